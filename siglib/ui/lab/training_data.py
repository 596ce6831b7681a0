"""Choosing what to train on: a dataset or, for a GAN, one signature."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from siglib.dataset import Dataset
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.methods.base import Method
from siglib.methods.canvas import on_canvas
from siglib.methods.singan.settings import in_order
from siglib.ui.components.intake import intake
from siglib.ui.components.tray import get_tray
from siglib.ui.text import notice
from siglib.workspace import Workspace
from siglib.workspace.datasets import ENROLLED, image_dataset
from siglib.workspace.runs import Run

PICK, GIVE = "Pick from a dataset", "Upload or draw"


@dataclass(frozen=True)
class TrainingData:
    """What the user chose to train on."""

    dataset: Dataset
    fixed: dict[str, object] = field(default_factory=dict)  # settings that follow from the choice, and leave the form
    keep: Callable[[], object] = lambda: None  # stores it, if the workspace does not hold it yet


Chooser = Callable[
    [Workspace, Method, Run | None], TrainingData | None
]  # is given the run that the form starts over from


def choose_signature(workspace: Workspace, method: Method, earlier: Run | None) -> TrainingData | None:
    if earlier:
        st.session_state["gan-way"] = PICK
        if earlier.dataset not in workspace.datasets.names():
            with suppress(InputError):  # if it has been deleted
                (sample,) = workspace.datasets.for_training(earlier.dataset, "scan").samples
                get_tray("gan-source").receive([Upload.from_signature(sample.load(), earlier.dataset)])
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
    return TrainingData(
        image_dataset(given[0]), {"first": 1, "images": 1}, lambda: workspace.datasets.keep_image(given[0])
    )


def _picked(workspace: Workspace, method: Method, earlier: Run | None) -> TrainingData | None:
    with st.grid(min_column_width=210):
        if not (data := choose_dataset(workspace, method, earlier)):
            return None
        dataset = data.dataset
        samples, key = in_order(dataset), f"gan-{dataset.fingerprint}"
        if not samples:
            return TrainingData(dataset)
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
    return TrainingData(dataset, {"first": at + 1})


def choose_dataset(workspace: Workspace, method: Method, earlier: Run | None) -> TrainingData | None:
    """When the dataset that was chosen is gone, no other takes its place."""
    names, key = workspace.datasets.names(method.kind), f"{method.name}-dataset"
    if earlier:
        st.session_state[key] = st.session_state[f"{key}-wanted"] = earlier.dataset
    wanted = st.session_state.setdefault(f"{key}-wanted", names[0])
    if st.session_state.get(key) not in names:
        st.session_state[key] = wanted if wanted in names else None
    name = st.selectbox(
        "Dataset", names, index=None, help="Import your own under Datasets.", key=key, persist_state="session"
    )
    if name is None:
        notice("warning", f"The dataset {wanted} is no longer in this workspace. Choose one, or import it again.")
        return None
    st.session_state[f"{key}-wanted"] = name
    dataset = workspace.datasets.for_training(name, method.kind)
    run: Run | None = st.session_state.get("started-from")
    if run and (run.method, run.dataset) == (method.name, name) and run.fingerprint not in ("", dataset.fingerprint):
        notice("info", f"{name} no longer holds the same signatures as it did for run {run.id}.")
    return TrainingData(dataset)
