"""Train OffSig-SinGAN."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.lab import lab_page
from siglib.ui.lab.training_data import choose_signature

st.markdown(
    "Makes variations of one signature, with a pyramid of small GANs that learn from that signature alone. After the "
    "OffSig-SinGAN paper. The images are for training verifiers, and are marked as generated."
)
lab_page(method_named("singan"), choose_signature)
