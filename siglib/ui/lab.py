"""The page of any method: choose data and settings, train, follow the job, see the result."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Literal

import streamlit as st

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Method, Settings
from siglib.methods.sweeps import forecast, parse_values, plan
from siglib.nn.downloads import Download
from siglib.synthetic.demo import DEMO_NAMES
from siglib.ui.comparing import sweep_table
from siglib.ui.frame import announce, errors_shown, scroll_to
from siglib.ui.job_panel import job_panel
from siglib.ui.run_view import results_module, show_run
from siglib.ui.settings_form import settings_form, sweep_form
from siglib.ui.text import notice
from siglib.workspace import Workspace
from siglib.workspace.cluster import SCHEDULER_VARIABLE
from siglib.workspace.runs import Run, ranked


@dataclass(frozen=True)
class Data:
    """What the user chose to train on."""

    dataset: Dataset
    fixed: dict[str, object] = field(default_factory=dict)  # settings that follow from the choice, and leave the form
    keep: Callable[[], object] = lambda: None  # stores it, if the workspace does not hold it yet


Chooser = Callable[[Workspace, Method, Run | None], Data | None]  # is given the run that the form starts over from


def choose_dataset(workspace: Workspace, method: Method, earlier: Run | None) -> Data | None:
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
    return Data(dataset)


def lab_page(method: Method, choose: Chooser = choose_dataset, shortcuts: Mapping[str, str] | None = None) -> None:
    """`shortcuts` gives the labels of further buttons, each with the preset that it runs."""
    workspace = Workspace()
    with st.container(border=True):
        _train_form(workspace, method, choose, shortcuts or {})
    active = {job.id for job in job_panel(workspace)}
    if not active:
        workspace.jobs.get_ready(method)
    if not (job := workspace.runs.latest_job(method.name)):
        st.caption("No runs yet. Press the filled button above: on the demo set, a result takes seconds.")
        return
    linked = workspace.runs.with_id(st.query_params["show"]) if "show" in st.query_params else None
    if linked and linked.method == method.name:
        job = workspace.runs.all(linked.job_id)
    elif "show" in st.query_params:
        linked = None
        notice("warning", "The linked run no longer exists. This is the latest one.")
    awaited = job[0].job_id == st.session_state.get("awaited")
    if not linked and job[0].job_id in active:
        if awaited:
            scroll_to(f".st-key-job-{job[0].job_id}", 0)
        return
    if len(job) > 1:
        st.subheader(f"Sweep of {len(job)} runs", anchor=False)
        sweep_table(job)
    show_run(workspace, linked or ranked(job)[0])
    st.page_link("pages/runs.py", label="All runs, and comparisons", icon=":material/arrow_forward:")
    if awaited:  # on a laptop, the form fills the screen
        del st.session_state["awaited"]
        scroll_to("h3.plain", 1)


def _train_form(workspace: Workspace, method: Method, choose: Chooser, shortcuts: Mapping[str, str]) -> None:
    starts = st.session_state.setdefault(f"{method.name}-starts", {"default": {}, **method.settings.presets})
    if earlier := _run_to_start_from(workspace, method):
        known = {name: value for name, value in earlier.settings.items() if name in method.settings.model_fields}
        starts[f"run {earlier.id}"] = known
        st.session_state[f"{method.name}-reruns"] = st.session_state.get(f"{method.name}-reruns", 0) + 1
        st.session_state[f"{method.name}-preset"] = f"run {earlier.id}"
        st.session_state[f"{method.name}-preset-chosen"] = True
        st.session_state[f"{method.name}-swept"] = []
    left, right = st.columns([2, 1])
    data = None
    with left, errors_shown():
        data = choose(workspace, method, earlier)
    with right:
        preset = _choose_preset(method, list(starts), data)
    scheduler = os.environ.get(SCHEDULER_VARIABLE) or None
    start, fixed = method.settings.build(starts[preset]).model_dump(), data.fixed if data else {}
    form = f"{method.name}-{preset}-{st.session_state.get(f'{method.name}-reruns')}"
    values = settings_form(method.settings, start, form, without=fixed) | fixed
    swept = sweep_form(method.settings, values, method.name)
    with st.container():
        if method.download and not scheduler and not method.download.path():
            _offer(method.download)

    def offer_to_run(label: str, key: str, make: Callable[[Dataset], list[Settings]]) -> None:
        runs, main, fault = [], key == "train", ""
        try:
            runs = make(data.dataset) if data else []
        except InputError as error:
            fault = str(error)
        with st.container():
            if fault and main:
                notice("error", fault)
        label = runs[0].verb if main and runs else label
        label = f"{label} {len(runs)} runs" if len(runs) > 1 else label
        with st.container(horizontal=True, vertical_alignment="center"):
            look: Literal["primary", "secondary"] = "primary" if main else "secondary"
            pressed = st.button(label, type=look, disabled=not runs, key=f"{method.name}-{key}")
            if runs and data:
                st.caption(forecast(runs, data.dataset, scheduler))
            elif fault and not main:
                notice("info", fault)
        if pressed and runs and data:
            with errors_shown():
                data.keep()
                st.session_state["awaited"] = workspace.jobs.submit(method, data.dataset, runs, scheduler).id
                # What shows the result can take seconds to load, so it loads while the job runs.
                Thread(target=import_module, args=[results_module(method.name)], daemon=True).start()
                st.query_params.pop("show", None)

    def as_filled_in(dataset: Dataset) -> list[Settings]:
        sweep = {key: parse_values(key, text) for key, text in swept.items()}
        return plan(method, dataset, values, sweep, scheduler=scheduler)

    offer_to_run("Train", "train", as_filled_in)
    for label, name in shortcuts.items():  # what the user changed counts, unless the preset itself sets it
        own = method.settings.presets[name]
        changes = {key: value for key, value in values.items() if value != start[key] and key not in own}
        offer_to_run(label, f"run-{name}", partial(plan, method, changes=changes, preset=name, scheduler=scheduler))


def _run_to_start_from(workspace: Workspace, method: Method) -> Run | None:
    """Once, so that changes to the form stay. The address names it, so that a reload starts from it again."""
    named, last = st.query_params.get("from"), st.session_state.get("started-from")
    if not named or (last and last.id == named):
        return None
    run = workspace.runs.with_id(named)
    if not run or run.method != method.name:
        notice("warning", "The run to start from no longer exists. The form has neither its dataset nor its settings.")
        return None
    st.session_state["started-from"] = run
    return run


def _choose_preset(method: Method, names: list[str], data: Data | None) -> str:
    """It follows the dataset until the user chooses one."""
    key = f"{method.name}-preset"
    if not st.session_state.get(f"{key}-chosen"):
        on_demo = data and data.dataset.name in DEMO_NAMES.values()
        st.session_state[key] = method.settings.preset_for_demo() if on_demo else "default"
    return st.selectbox(
        "Start from",
        names,
        help="A preset fills in the settings below. 'paper' is the published method, and 'demo' is cut short so "
        "that it takes seconds.",
        key=key,
        on_change=lambda: st.session_state.update({f"{key}-chosen": True}),
        persist_state="session",
    )


def _offer(download: Download) -> None:
    with st.expander(f"{download.purpose} needs a download"), errors_shown():
        st.write(download.offer)
        if st.button(f"Download {download.megabytes} MB"):
            with st.spinner("Downloading"):
                download.fetch()
            announce("success", f"From now on, runs have {download.purpose}.")
            st.rerun()
