"""The tables of a method that has no charts of its own."""

import streamlit as st

from siglib.ui.results import RunView
from siglib.ui.text import heading, label_of


def show(run: RunView) -> None:
    for name, rows in run.tables.items():
        heading(label_of(name))
        st.dataframe(rows, hide_index=True, key=f"{run.key}-{name}")
