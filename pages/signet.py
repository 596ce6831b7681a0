"""Train SigNet."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.lab import lab_page

st.markdown(
    "Tells genuine scans from forged by their distance in a space that a Siamese network learns. After Dey and others "
    "(2017). The augmentation study asks whether flips, a GAN or a warp help it when signatures are few."
)
lab_page(method_named("signet"), shortcuts={"Run the augmentation study": "study"})
