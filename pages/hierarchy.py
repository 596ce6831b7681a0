"""Train the hierarchical Naive Bayes."""

import streamlit as st

from siglib.ink.rendering import as_scan
from siglib.methods import method_named
from siglib.ui.components.intake import intake
from siglib.ui.examples import EXAMPLES
from siglib.ui.frame import errors_shown
from siglib.ui.lab import lab_page

st.markdown(
    "Finds whose scanned signature it is: k-means sorts the writers into clusters, and a Naive Bayes model in each "
    "tells them apart. After Bărbănţan, Lemnaru and Potolea (2010)."
)
steps = st.expander("The paper's pipeline, step by step", key="steps", on_change="rerun")
if steps.open:
    from siglib.ui.lab.hierarchy_steps import show_steps

    with steps, errors_shown():
        given = intake("pipeline", action="Show its steps").uploads
        if not given:
            st.caption("Until you give a signature, this is a synthetic one.")
        signature = (given or [EXAMPLES["Genuine scan"].questioned])[0].decoded()
        show_steps(as_scan(signature))
lab_page(method_named("hierarchy"))
