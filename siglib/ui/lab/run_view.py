"""One run on screen."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import streamlit as st

from siglib.core.tables import Row, as_csv, as_parquet
from siglib.core.wording import duration
from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods import method_named, module_of
from siglib.methods.base import DEMO_PRESET
from siglib.signature import Signature
from siglib.ui.components.choices import use_run
from siglib.ui.results import RunView
from siglib.ui.text import caption, heading, label_of, notice
from siglib.workspace import Workspace
from siglib.workspace.datasets import ENROLLED, load_for_display
from siglib.workspace.runs import Run

CUT_SHORT = "This is the short run of the preset 'demo'. For a full one, start from 'default'."
SHARED_CHARTS = {"scan-matcher": "matchers", "ink-matcher": "matchers"}


def results_module(method: str) -> str:
    own = f"siglib.ui.results.{SHARED_CHARTS.get(method, module_of(method))}"
    return own if find_spec(own) else "siglib.ui.results.plain"


def show_run(workspace: Workspace, run: Run) -> None:
    method = method_named(run.method)
    heading(f"Run {run.id}: {method.title} on {run.dataset}")
    if run.seconds is not None:
        caption(f"Took {duration(run.seconds)} on the {run.device}.")
    if run.status == "failed":
        notice("error", f"This run failed. {run.error}")
    elif run.status != "done":
        notice("info", f"This run is {run.status}." if run.status != "cancelled" else "This run was cancelled.")
    with st.grid(min_column_width=168):
        for name, explanation in method.metric_help.items():
            if name in run.metrics:
                st.metric(label_of(name), run.metric_text(name), help=explanation)
    if run.synthetic:
        notice("warning", "The signatures are synthetic: these figures say nothing about accuracy on real ones.")
    demo = method.settings.presets.get(DEMO_PRESET)
    notes = [CUT_SHORT, *run.notes] if demo and demo.items() <= run.settings.items() else run.notes
    if notes:
        notice("info", " ".join(notes))
    _actions(run)
    if run.status == "done":
        view = view_of(workspace, run)
        import_module(results_module(run.method)).show(view)
        _record(workspace, run, view)


def download_buttons(rows: Callable[[], list[Row]], stem: str) -> None:
    for label, encode in (("CSV", as_csv), ("Parquet", as_parquet)):
        st.download_button(
            label,
            lambda encode=encode: encode(rows()),  # type: ignore[misc]
            f"{stem}.{label.lower()}",
            icon=":material/download:",
            key=f"{stem}-{label}",
            on_click="ignore",
        )


def _actions(run: Run) -> None:
    with st.container(horizontal=True):
        if run.task and st.button(f"Use on {run.task.capitalize()}", type="primary", key=f"use-{run.id}"):
            use_run(run.task, run.id)
            st.switch_page(f"pages/{run.task}.py")
        if st.button("Rerun with changes", key=f"rerun-{run.id}"):
            st.session_state.pop("started-from", None)
            st.switch_page(f"pages/{module_of(run.method)}.py", query_params={"show": run.id, "from": run.id})


def _record(workspace: Workspace, run: Run, view: RunView) -> None:
    record = st.expander("Settings, versions and predictions", key=f"record-{run.id}", on_change="rerun")
    if not record.open:
        return
    with record:
        facts = {"started": f"{run.created_at.astimezone():%d %b %Y, %H:%M}", "took": f"{run.seconds:.1f} s"}
        facts |= {"device": run.device or "", "dataset fingerprint": run.fingerprint}
        st.text(
            "\n\n".join(
                ", ".join(f"{key}: {value}" for key, value in part.items())
                for part in (run.settings, facts, run.versions)
            )
        )
        predictions = workspace.runs.predictions(run)
        if not predictions:
            return
        for row in predictions:
            if row["predicted"] not in ("genuine", "forged"):
                row["predicted"] = view.writer_name(row["predicted"])
            row["writer"] = view.writer_name(row["writer"])
        st.dataframe(predictions, hide_index=True)
        with st.container(horizontal=True):
            download_buttons(lambda: predictions, f"predictions-{run.id}")


def view_of(workspace: Workspace, run: Run) -> RunView:
    enrolled = run.dataset == ENROLLED
    names = workspace.people.names() if enrolled else {}

    @cache
    def dataset() -> Dataset | None:
        try:
            found = workspace.datasets.for_training(run.dataset, method_named(run.method).kind)
        except InputError:
            return None
        return found if enrolled or found.fingerprint == run.fingerprint else None  # else only the name is the same

    def signatures_of(writer: str, count: int) -> list[Signature]:
        return (
            [load_for_display(sample) for sample in found.of(writer, "genuine")[:count]] if (found := dataset()) else []
        )

    def sample(digest: str) -> Sample | None:
        return next((one for one in found.samples if one.digest == digest), None) if (found := dataset()) else None

    def writer_name(writer: str) -> str:
        return names.get(writer, "(forgotten)") if enrolled else writer

    return RunView(
        run.id, run.settings, run.metrics, workspace.runs.tables(run), writer_name, signatures_of, sample, workspace
    )
