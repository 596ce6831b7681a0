"""The hierarchy's pipeline on one signature, step by step."""

import cv2
import numpy as np
import streamlit as st

from siglib.methods.hierarchy.features import FEATURES, POWERS, measure
from siglib.methods.hierarchy.preprocessing import Steps, preprocess
from siglib.signature import Mask, Pixels, Scan


def show_steps(signature: Scan) -> None:
    """Raises InputError if the picture holds no ink."""
    steps = preprocess(signature.pixels)
    show_pictures(steps, width=300)
    _show_features(steps)


def show_pictures(steps: Steps, *, width: int) -> None:
    pictures = {
        "1. Cropped to the ink": steps.original,
        "2. Specks filtered out": steps.filtered,
        "3. Black and white": _black_on_white(steps.binary),
        "4. Thinned to one pixel": _black_on_white(steps.skeleton),
    }
    grid = st.grid(min_column_width=width, gap="small")
    for label, pixels in pictures.items():
        with grid.cell(), st.container(gap="xxsmall"):
            st.caption(label)
            enlarged = cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)  # or the line is lost
            st.image(enlarged, width="stretch", output_format="PNG", alt=label)


def _show_features(steps: Steps) -> None:
    groups: dict[str, list[str]] = {}
    for feature, value in zip(FEATURES, measure(steps.skeleton) * steps.scale**POWERS, strict=True):
        number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        groups.setdefault(feature.group, []).append(f"| **{feature.name}.** {feature.meaning} | {number} |")
    st.caption("The 25 features of the thinned line. Sizes are in the scan's own pixels.")
    grid = st.grid(min_column_width=300, gap="small")
    for group, rows in groups.items():
        grid.cell().markdown("\n".join([f"| {group} features | Value |", "|:--|--:|", *rows]))


def _black_on_white(mask: Mask) -> Pixels:
    return np.where(mask, 0, 255).astype(np.uint8)
