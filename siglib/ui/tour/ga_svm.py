"""The second paper: GA-SVM."""

import streamlit as st

from siglib.methods.ga_svm.features import NAMES, dynamic_features
from siglib.synthetic import sign
from siglib.ui.components.widgets import replay_together
from siglib.ui.text import table
from siglib.ui.tour.shared import claimed_and_measured, example_writer
from siglib.workspace import Workspace
from siglib.workspace.runs import Run

CLAIMS = (
    ("Judged rightly, with all measurements", "83.4%", "accuracy_all_features"),
    ("Judged rightly, with the chosen ones", "83.6%", "accuracy"),
    ("Measurements chosen", "41", "n_features"),
)
SHOWN = {
    "height / width": ("Height over width", "{:.2f}"),
    "total time": ("Time taken", "{:.1f} s"),
    "pen-down share": ("Share of it with the pen down", "{:.0%}"),
    "turns in y": ("Turns up and down", "{:.0f}"),
}
TESTED_ON = {
    "pooled": "It had seen forgeries of the people that it was tested on.",
    "per-writer": "It had seen forgeries of the people that it was tested on.",
    "pooled-unseen": "It was tested on new people, with no known signatures to compare with.",
    "references": "It was tested on new people, from a few known signatures each.",
}
FAVOURITES = 5


def show() -> None:
    st.subheader("Let evolution pick the measurements that matter", anchor=False)
    st.caption("Kour, Hanmandlu and Ansari, *Online Signature Verification using GA-SVM*, 2011")
    st.write(
        "A tablet records how a signature was written. This paper turns that into 75 measurements, from which a "
        "classifier tells genuine from forged. A genetic algorithm breeds sets of measurements and keeps the fittest. "
        "**It claims that about half of them do as well as all.**"
    )
    writer = example_writer()
    inks = {"Synthetic writer": sign(writer, 1), "Synthetic forger": sign(writer, 1, forged=True)}
    replay_together(inks, key=f"tour-replay-{writer}", at_once=True)
    measured = [dict(zip(NAMES, dynamic_features(ink), strict=True)) for ink in inks.values()]
    table(
        ["Four of the 75", "Writer", "Forger"],
        [[words, *(form.format(own[name]) for own in measured)] for name, (words, form) in SHOWN.items()],
    )
    if run := claimed_and_measured("ga-svm", "paper", CLAIMS, _describe):
        rows = sorted(Workspace().runs.tables(run)["features"], key=lambda row: -row["chosen"])
        st.caption(f"Among those chosen most often: {', '.join(row['feature'] for row in rows[:FAVOURITES])}.")
    st.write(
        "**The catch:** the paper does not say whether it tested on new people, and that decides the figure. On its "
        "own dataset the method is nearly perfect for people whose forgeries it has seen, and poor for new ones "
        "unless it gets their known signatures to compare with."
    )


def _describe(run: Run) -> str:
    return f"{TESTED_ON[run.protocol]} The paper used SVC2004."
