"""The page of any method: choose data and settings, train, follow the job, see the result."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Literal

import streamlit as st

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Method, Settings
from siglib.methods.running import forecast, parse_values, plan
from siglib.nn.downloads import Download
from siglib.synthetic import DEMO_NAMES
from siglib.ui.frame import announce, errors_shown, scroll_to
from siglib.ui.lab.comparing import sweep_table
from siglib.ui.lab.job_panel import job_panel
from siglib.ui.lab.run_view import results_module, show_run
from siglib.ui.lab.settings_form import settings_form, sweep_form
from siglib.ui.lab.training_data import Chooser, TrainingData, choose_dataset
from siglib.ui.text import notice
from siglib.workspace import Workspace
from siglib.workspace.runs import Run, ranked
from siglib.workspace.runs.cluster import SCHEDULER_VARIABLE


def lab_page(method: Method, choose: Chooser = choose_dataset, shortcuts: Mapping[str, str] | None = None) -> None:
    """Draw a method's whole page: the form, the jobs under way, and the latest run.

    Parameters
    ----------
    method : Method
        What to train. The form follows from its settings, and the charts from its module in `siglib.ui.results`.
    choose : callable, optional
        Draws the choice of data. It takes the workspace, the method and the run to start from or None, and returns
        `TrainingData`, or None while nothing is chosen. By default, a list of the datasets.
    shortcuts : mapping of str to str, optional
        The labels of further buttons, each with the preset that it runs.

    Examples
    --------
    In a script under `pages/`, which Streamlit runs:

    >>> from siglib.methods import method_named
    >>> lab_page(method_named("signet"), shortcuts={"Run the study": "study"})  # doctest: +SKIP
    """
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
            _download_panel(method.download)

    def run_button(label: str, key: str, make: Callable[[Dataset], list[Settings]]) -> None:
        runs, main, refusal = [], key == "train", ""
        try:
            if data:
                runs = make(data.dataset)
            elif not scheduler:  # say that torch is missing before the user has gone to find data
                method.settings.build({}).hardware()
        except InputError as error:
            refusal = str(error)
        with st.container():
            if refusal and main:
                notice("error", refusal)
        label = runs[0].verb if main and runs else label
        label = f"{label} {len(runs)} runs" if len(runs) > 1 else label
        with st.container(horizontal=True, vertical_alignment="center"):
            button_type: Literal["primary", "secondary"] = "primary" if main else "secondary"
            pressed = st.button(label, type=button_type, disabled=not runs, key=f"{method.name}-{key}")
            if runs and data:
                st.caption(forecast(runs, data.dataset, scheduler))
            elif refusal and not main:
                notice("info", refusal)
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

    run_button("Train", "train", as_filled_in)
    for label, name in shortcuts.items():  # what the user changed counts, unless the preset itself sets it
        own = method.settings.presets[name]
        changes = {key: value for key, value in values.items() if value != start[key] and key not in own}
        run_button(label, f"run-{name}", partial(plan, method, changes=changes, preset=name, scheduler=scheduler))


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


def _choose_preset(method: Method, names: list[str], data: TrainingData | None) -> str:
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


def _download_panel(download: Download) -> None:
    with st.expander(f"{download.purpose} needs a download"), errors_shown():
        st.write(download.offer)
        if st.button(f"Download {download.megabytes} MB"):
            with st.spinner("Downloading"):
                download.fetch()
            announce("success", f"From now on, runs have {download.purpose}.")
            st.rerun()
