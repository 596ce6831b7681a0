"""Evaluate, recalibrate or retrain the built-in scan matcher."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.lab import lab_page

st.markdown(
    "What Verify uses for scans. Measure it on your own dataset, or fit it to that dataset. "
    "The leaderboard sets it against SigNet and the hierarchy."
)
lab_page(method_named("scan-matcher"), shortcuts={"Run the leaderboard": "leaderboard"})
