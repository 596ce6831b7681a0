"""The stops of How it works. Each module has a `show()`, and is loaded only when its tab is open."""

import streamlit as st

from siglib.synthetic.demo import WRITERS

FIRST_WRITER = 5


def example_writer() -> int:
    """The synthetic writer in the pictures, under a button for the next one."""
    if st.button("Another writer", icon=":material/refresh:", help="The pictures are computed as you look."):
        st.session_state["tour-writer"] = st.session_state.get("tour-writer", FIRST_WRITER) % WRITERS + 1
    return int(st.session_state.get("tour-writer", FIRST_WRITER))
