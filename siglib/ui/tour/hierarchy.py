"""The first paper: hierarchical Naive Bayes."""

import streamlit as st

from siglib.core.wording import counted
from siglib.methods.hierarchy.preprocessing import preprocess
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.signature import Scan
from siglib.synthetic import demo_signature
from siglib.ui.lab.hierarchy_steps import show_pictures
from siglib.ui.lab.run_view import view_of
from siglib.ui.results.hierarchy import cluster_map
from siglib.ui.tour.shared import claimed_and_measured, example_writer
from siglib.workspace import Workspace
from siglib.workspace.runs import Run

CLAIMS = (
    ("Named rightly, with no groups", "84.4%", "accuracy_flat"),
    ("Named rightly, if handed to the right group", "over 91%", "accuracy_within_cluster"),
    ("Named rightly, having to find the group too", "not measured", "accuracy"),
)


def show() -> None:
    st.subheader("Sort the writers into groups, then search one group", anchor=False)
    st.caption(
        "Bărbănțan, Lemnaru and Potolea, *A Hierarchical Handwritten Offline Signature Recognition System*, 2010"
    )
    st.write(
        "Naming the writer of a scan gets harder with every person added. This paper thins the ink to a line and "
        "takes 25 measurements, such as slant, proportions and crossings. It groups writers who measure alike, and "
        "trains a small classifier for each group. **It claims that this names more writers rightly.**"
    )
    scan = demo_signature("scan", example_writer(), "genuine", 1)
    assert isinstance(scan, Scan)
    show_pictures(preprocess(scan.pixels), width=230)
    st.caption("A synthetic signature, on its way to being measured.")
    if run := claimed_and_measured("hierarchy", "paper", CLAIMS, _describe):
        st.caption("That run's groups. Each mark is a writer, and writers whose signatures measure alike lie close.")
        cluster_map(view_of(Workspace(), run))
    st.write(
        "**The catch:** the paper hands each signature to its writer's group, which nobody knows in practice. On three "
        "public datasets its figure holds, but once the method has to find the group, it does worse than with no "
        "groups at all. Siglib's default settings ask several groups, and repair that."
    )


def _describe(run: Run) -> str:
    published = HierarchySettings.presets["paper"].items() <= run.settings.items()
    method = "The method as published" if published else "With Siglib's changes to the method"
    return f"{method}, and {counted(run.settings['clusters'], 'group')}. The paper used its own signatures."
