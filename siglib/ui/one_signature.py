"""Choosing the signature that a GAN learns from: one of a dataset, or an upload or a drawing."""

from contextlib import suppress

import streamlit as st

from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.methods.base import Method
from siglib.methods.canvas import on_canvas
from siglib.methods.singan.settings import in_order
from siglib.ui.intake import intake, tray
from siglib.ui.lab import Data, choose_dataset
from siglib.workspace import Workspace
from siglib.workspace.datasets import ENROLLED, image_dataset
from siglib.workspace.runs import Run

PICK, GIVE = "Pick from a dataset", "Upload or draw"


def choose_signature(workspace: Workspace, method: Method, earlier: Run | None) -> Data | None:
    if earlier:
        st.session_state["gan-way"] = PICK
        if earlier.dataset not in workspace.datasets.names():
            with suppress(InputError):  # if it has been deleted
                (sample,) = workspace.datasets.for_training(earlier.dataset, "scan").samples
                tray("gan-source").receive([Upload.from_signature(sample.load(), earlier.dataset)])
                st.session_state["gan-way"] = GIVE
    st.session_state.setdefault("gan-way", PICK)
    way = st.segmented_control(
        "Signature",
        [PICK, GIVE],
        required=True,
        help="The one that the GAN learns from.",
        key="gan-way",
        persist_state="session",
    )
    if way == PICK:
        return _picked(workspace, method, earlier)
    given = intake("gan-source", action="Use it").uploads
    if not given:
        return None
    return Data(image_dataset(given[0]), {"first": 1, "images": 1}, lambda: workspace.datasets.keep_image(given[0]))


def _picked(workspace: Workspace, method: Method, earlier: Run | None) -> Data | None:
    with st.grid(min_column_width=210):
        if not (data := choose_dataset(workspace, method, earlier)):
            return None
        dataset = data.dataset
        samples, key = in_order(dataset), f"gan-{dataset.fingerprint}"
        if not samples:
            return Data(dataset)
        if earlier and earlier.dataset == dataset.name:
            at = min(earlier.settings["first"], len(samples)) - 1
            st.session_state.update({key: samples[at].writer, f"{key}-{samples[at].writer}": at})
        names = workspace.people.names() if dataset.name == ENROLLED else {}
        writer = st.selectbox(
            "Writer",
            dataset.writers,
            format_func=lambda one: names.get(one, one),
            help="Whose signature to learn from.",
            key=key,
            persist_state="session",
        )
        own = [at for at, sample in enumerate(samples) if sample.writer == writer]
        at = st.selectbox(
            "Starting with",
            own,
            format_func=lambda at: f"{own.index(at) + 1}, {samples[at].label}",
            help="With more than one image, those after it follow.",
            key=f"{key}-{writer}",
            persist_state="session",
        )
    st.image(on_canvas(samples[at].load()), output_format="PNG", alt="The chosen signature, as the GAN gets it")
    return Data(dataset, {"first": at + 1})
