"""Train the GA-SVM."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.lab import lab_page

st.markdown(
    "Tells genuine ink from forged with a support vector machine, on those of 75 measurements that a genetic "
    "algorithm picks. After Kour, Hanmandlu and Ansari (2011)."
)
lab_page(method_named("ga-svm"))
