"""Evaluate, recalibrate or retrain the built-in ink matcher."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.lab import lab_page

st.markdown(
    "What Verify uses for drawn signatures. Measure it on your own dataset, or fit it to that dataset. "
    "The leaderboard sets it against GA-SVM, and against the methods for scans on pictures of the ink."
)
lab_page(method_named("ink-matcher"), shortcuts={"Run the leaderboard": "leaderboard"})
