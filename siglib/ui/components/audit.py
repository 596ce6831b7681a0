"""A dataset's audit on screen."""

import streamlit as st

from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.evaluation.audit import MIN_WRITERS, Cue, audit
from siglib.ui.session import session_cached
from siglib.ui.text import notice, table


def show_audit(dataset: Dataset) -> None:
    st.subheader("Can the label be guessed without the writing?", anchor=False)
    if cues := session_cached("audit", dataset.fingerprint, lambda: _audited(dataset)):
        _show_cues(cues)
    else:
        notice("info", f"That takes genuine and forged signatures of at least {MIN_WRITERS} writers.")
    st.subheader("Duplicates", anchor=False)
    if not (groups := dataset.duplicates):
        notice("success", "No two files have the same pixels or points.")
        return
    mixed = sum(len({(sample.writer, sample.label) for sample in group}) > 1 for group in groups)
    notice(
        "warning",
        f"Files with the same pixels or points: {counted(len(groups), 'group')}, {mixed or 'none'} with "
        "different writers or labels. Training keeps one file of a group, or none if they disagree.",
    )
    rows = [
        {"Group": number, "File": sample.name, "Writer": sample.writer, "Label": sample.label}
        for number, group in enumerate(groups, start=1)
        for sample in group
    ]
    st.dataframe(rows, hide_index=True)


def _audited(dataset: Dataset) -> list[Cue]:
    with st.spinner("Looking at the files", show_time=True):
        return audit(dataset)


def _show_cues(cues: list[Cue]) -> None:
    from siglib.ui.plotting import go

    worst = cues[0]
    finding = f"{worst.name.partition(' (')[0]} alone tells genuine from forged in {worst.accuracy:.0%} of cases."
    if worst.leaks:
        notice("error", f"Yes. {finding} A model that sees it will learn that instead of the hand, and flatter itself.")
    elif worst.hints:
        notice("warning", f"In part. {finding} Figures of a model that sees it will run a little high.")
    else:
        notice("success", "No sign of it: none of these does clearly better than a coin.")
    figures, chart = st.columns(2, gap="medium")
    with figures:
        rows = [
            [
                cue.name,
                f"{cue.accuracy:.0%} ({cue.low:.0%} to {cue.high:.0%})",
                "leaks" if cue.leaks else "hints" if cue.hints else "",
            ]
            for cue in cues
        ]
        table(["Guessing from", "Right (95% interval)", ""], rows)
        st.caption(
            f"On {len(worst.genuine) + len(worst.forged):,} signatures, each writer's guessed from the other writers'. "
            "A coin gets 50%. The built-in matchers see none of these."
        )
    bars = [
        go.Histogram(x=worst.genuine, name="Genuine", marker={"color": "#3565d0"}),
        go.Histogram(x=worst.forged, name="Forged", marker={"color": "#e8890c", "pattern": {"shape": "/"}}),
    ]
    figure = go.Figure(bars).update_layout(
        height=280,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        legend={"orientation": "h", "y": 1.15},
        xaxis_title=worst.name,
        yaxis_title="Signatures",
    )
    chart.plotly_chart(figure, config={"displayModeBar": False})
