"""The third paper: OffSig-SinGAN, and whether its pictures help SigNet."""

import cv2
import numpy as np
import streamlit as st

from siglib.core.wording import counted
from siglib.methods.base import DEMO_PRESET
from siglib.methods.canvas import HEIGHT, WIDTH, on_canvas
from siglib.methods.singan.settings import SinGanSettings
from siglib.reports.pictures import changes_in_red
from siglib.signature import Pixels
from siglib.synthetic import demo_signature
from siglib.ui.frame import errors_shown
from siglib.ui.session import session_cached
from siglib.ui.text import notice
from siglib.ui.tour.shared import SYNTHETIC, claimed_and_measured, claims_table, example_writer, finished
from siglib.workspace import Workspace
from siglib.workspace.runs import Run

CLAIMS = (
    ("Likeness to the original (SSIM; a copy is 1)", "0.922", "ssim"),
    ("Likeness, pixel by pixel (PSNR)", "40.5 dB", "psnr"),
    ("Variety (a copy is 0, a fresh signature about 1)", "not measured", "variety"),
)
STUDY_CLAIMS = (
    ("Judged rightly, with no extra pictures", "59.3%", "accuracy_none"),
    ("With flipped and turned copies", "61.4%", "accuracy_conventional"),
    ("With generated pictures", "62.2%", "accuracy_singan"),
)
SAMPLES = 3


def show() -> None:
    st.subheader("Make many training pictures from one signature", anchor=False)
    st.caption("*OffSig-SinGAN: A Deep Learning-Based Image Augmentation Model for Offline Signature Verification*")
    st.write(
        "Neural networks need many examples, and people give few. This paper trains a stack of small networks on a "
        "single signature: the first learns its rough layout, and each next one adds finer detail. Fed with chance, "
        "they draw variations. **It claims that these look like the original, and train a better forgery detector.**"
    )
    canvas = on_canvas(demo_signature("scan", example_writer(), "genuine", 1))
    shrunk = [_pixelated(canvas, *size) for size in SinGanSettings().sizes()]
    _row({f"Network {n} sees": pixels for n, pixels in enumerate(shrunk, start=1)}, width=140)
    st.caption("A synthetic signature, as each network of the stack gets it.")
    if run := claimed_and_measured("singan", DEMO_PRESET, CLAIMS, _describe):
        with errors_shown(), st.spinner("Drawing variations"):
            _row(session_cached("tour-samples", run.id, lambda: _samples(run)), width=240)
            st.caption("Drawn by that run's networks. Red is ink that was added, and pale red ink that went.")
    _study()
    st.write(
        "**The catch:** a plain copy would score best on likeness, and the paper's detector was tested on only two "
        "writers. When Siglib repeated that test on a public dataset, the generated pictures did not help."
    )


def _study() -> None:
    st.subheader("Does it train a better detector?", anchor=False)
    run = next((one for one in finished(Workspace(), "signet", {}) if one.settings["study"]), None)
    claims_table(STUDY_CLAIMS, run)
    if run:
        st.text(f"{run.dataset}, run {run.id}. The detector is SigNet.")
        if run.synthetic:
            notice("warning", SYNTHETIC)
    st.page_link(
        "pages/signet.py",
        label="This study in the lab" if run else "Run the study (takes minutes)",
        icon=":material/science:",
        query_params={"show": run.id} if run else None,
    )


def _samples(run: Run) -> dict[str, Pixels]:
    from siglib.workspace.gans import RunGans

    gan = RunGans(Workspace(), run.id).open(0)
    made = enumerate(gan.scans(SAMPLES), start=1)
    return {"Original": gan.canvas} | {f"Generated {n}": changes_in_red(gan.canvas, one.pixels) for n, one in made}


def _row(pictures: dict[str, Pixels], width: int) -> None:
    with st.grid(min_column_width=width, gap="small"):
        for label, pixels in pictures.items():
            st.image(pixels, label, width="stretch", output_format="PNG", alt=label)


def _pixelated(canvas: Pixels, height: int, width: int) -> Pixels:
    small = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST), np.uint8)


def _describe(run: Run) -> str:
    length = counted(run.settings["iterations"], "iteration")
    return f"The first network trained for {length}; the paper trained for two hours an image on a graphics card."
