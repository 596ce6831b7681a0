"""What the tabs share: the example's writer, and a paper's claims beside what this workspace's runs measured."""

from collections.abc import Callable, Sequence

import streamlit as st

from siglib.methods import method_named, module_of
from siglib.methods.running import plan
from siglib.synthetic import DEMO_NAMES, WRITERS
from siglib.ui.frame import errors_shown
from siglib.ui.lab.job_panel import job_panel
from siglib.ui.text import notice, table
from siglib.workspace import Workspace
from siglib.workspace.runs import Run

Claim = tuple[str, str, str]  # in plain words; the paper's figure; the name of the run's metric
MAX_OFFERED = 200
SYNTHETIC = "Synthetic signatures: this shows the method at work, and neither backs nor refutes the paper."

FIRST_WRITER = 5


def claimed_and_measured(
    method_name: str, preset: str, claims: Sequence[Claim], describe: Callable[[Run], str]
) -> Run | None:
    """Returns the run on show. With none, a button trains `preset` on the demo set."""
    workspace, method = Workspace(), method_named(method_name)
    st.subheader("Claimed, and measured here", anchor=False)
    busy = job_panel(workspace, only=method_name)
    runs = finished(workspace, method_name, method.settings.presets["paper"])
    with st.container():
        run = _choose(runs, method_name) if len(runs) > 1 else next(iter(runs), None)
    claims_table(claims, run)
    if run:
        st.text(f"{run.dataset}, run {run.id}. {describe(run)}")
        if run.synthetic:
            notice("warning", SYNTHETIC)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not run and st.button("Measure it on the demo set", type="primary", disabled=bool(busy)):
            with errors_shown():
                dataset = workspace.datasets.for_training(DEMO_NAMES[method.kind], method.kind)
                workspace.jobs.submit(method, dataset, plan(method, dataset, {}, preset=preset))
                st.rerun()
        st.page_link(
            f"pages/{module_of(method_name)}.py",
            label="This run in the lab" if run else "Or on your own data, in the lab",
            icon=":material/science:",
            query_params={"show": run.id} if run else None,
        )
    if not run and not busy:
        workspace.jobs.get_ready(method)
    return run


def claims_table(claims: Sequence[Claim], run: Run | None) -> None:
    def measured(name: str) -> str:
        return run.metric_text(name) if run and name in run.metrics else "not yet"

    here = "Here, synthetic" if run and run.synthetic else "Here"
    table(["", "The paper", here], [[words, claimed, measured(name)] for words, claimed, name in claims])


def finished(workspace: Workspace, method_name: str, like: dict[str, object]) -> list[Run]:
    """Real data first, then those with the settings `like`, then the newest. Never by how well they did."""
    runs = workspace.runs.finished(method_name, MAX_OFFERED)
    return sorted(runs, key=lambda run: (run.synthetic, not like.items() <= run.settings.items()))


def _choose(runs: list[Run], key: str) -> Run:
    by_id = {run.id: run for run in runs}
    return by_id[
        st.selectbox(
            "Run",
            by_id,
            format_func=lambda one: f"{by_id[one].dataset}, run {one}",
            help="Runs on real signatures come first, then those nearest the paper's settings.",
            key=f"tour-{key}-{runs[0].id}",
            width=420,
        )
    ]


def example_writer() -> int:
    """The synthetic writer in the pictures, under a button for the next one."""
    if st.button("Another writer", icon=":material/refresh:", help="The pictures are computed as you look."):
        st.session_state["tour-writer"] = st.session_state.get("tour-writer", FIRST_WRITER) % WRITERS + 1
    return int(st.session_state.get("tour-writer", FIRST_WRITER))
