"""A short tour: how a verdict comes about, and the three papers."""

from importlib import import_module

import streamlit as st

from siglib.ui.frame import scroll_to

TABS = {
    "A verdict": "verdict",
    "Paper 1: Whose is it?": "hierarchy",
    "Paper 2: What counts?": "ga_svm",
    "Paper 3: Too few examples": "singan",
}

tabs = st.tabs(list(TABS), key="stop", on_change="rerun", bind="query-params")
for tab, module, following in zip(tabs, TABS.values(), [*list(TABS)[1:], None], strict=True):
    if tab.open:
        with tab:
            import_module(f"siglib.ui.tour.{module}").show()
            if following:
                st.button(f"Next · {following}", on_click=st.session_state.update, kwargs={"stop": following})
            else:
                st.page_link("pages/challenge.py", label="Now try to forge one", icon=":material/draw:")
scroll_to("h1", list(TABS).index(st.session_state["stop"]))  # the button to the next stop is far down
