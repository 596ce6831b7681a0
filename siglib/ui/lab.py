"""The page of any method: choose data and settings, train, follow the job, see the result."""

import streamlit as st

from siglib.methods.base import Method
from siglib.methods.sweeps import forecast, parse_values, plan
from siglib.ui.comparing import sweep_table
from siglib.ui.frame import errors_shown
from siglib.ui.job_panel import job_panel
from siglib.ui.run_view import show_run
from siglib.ui.settings_form import settings_form, sweep_form
from siglib.ui.text import notice
from siglib.workspace import Workspace
from siglib.workspace.runs import ranked


def lab_page(method: Method) -> None:
    workspace = Workspace()
    with st.container(border=True):
        _train_form(workspace, method)
    active = {job.id for job in job_panel(workspace)}
    if not active:
        workspace.jobs.get_ready(method)
    runs = [run for run in workspace.runs.all() if run.method == method.name]
    if not runs:
        st.caption("No runs yet. Press Train: the defaults suit the demo set and the public ones.")
        return
    linked = next((run for run in runs if run.id == st.query_params.get("show")), None)
    if linked is None and "show" in st.query_params:
        notice("warning", "The linked run no longer exists. This is the latest one.")
    job = [run for run in runs if run.job_id == (linked or runs[0]).job_id]
    if not linked and job[0].job_id in active:
        return
    if len(job) > 1:
        st.subheader(f"Sweep of {len(job)} runs", anchor=False)
        sweep_table(job)
    show_run(workspace, linked or ranked(job)[0])
    st.page_link("pages/runs.py", label="All runs, and comparisons", icon=":material/arrow_forward:")


def _train_form(workspace: Workspace, method: Method) -> None:
    names = workspace.datasets.names(method.kind)
    starts = st.session_state.setdefault(f"{method.name}-starts", {"default": {}, **method.settings.presets})
    if earlier := st.session_state.pop("rerun", None):
        known = {name: value for name, value in earlier.settings.items() if name in method.settings.model_fields}
        starts[f"run {earlier.id}"] = known
        st.session_state[f"{method.name}-reruns"] = st.session_state.get(f"{method.name}-reruns", 0) + 1
        st.session_state[f"{method.name}-preset"] = f"run {earlier.id}"
        st.session_state[f"{method.name}-swept"] = []
        if earlier.dataset in names:
            st.session_state[f"{method.name}-dataset"] = earlier.dataset
    left, right = st.columns([2, 1])
    name = left.selectbox("Dataset", names, key=f"{method.name}-dataset", persist_state="session")
    preset = right.selectbox("Start from", starts, key=f"{method.name}-preset", persist_state="session")
    start = method.settings.build(starts[preset]).model_dump()
    values = settings_form(
        method.settings, start, f"{method.name}-{preset}-{st.session_state.get(f'{method.name}-reruns')}"
    )
    swept = sweep_form(method.settings, values, method.name)

    dataset, planned = workspace.datasets.for_training(name, method.kind), []
    with st.container(), errors_shown():
        planned = plan(method, dataset, values, {key: parse_values(key, text) for key, text in swept.items()})
        st.caption(forecast(planned, dataset))
    label = f"Train {len(planned)} runs" if len(planned) > 1 else "Train"
    if st.button(label, type="primary", disabled=not planned, key=f"{method.name}-train") and planned:
        with errors_shown():
            workspace.jobs.submit(method, dataset, planned)
            st.query_params.pop("show", None)
