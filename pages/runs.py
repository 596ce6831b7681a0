"""Every run: filter, open, compare, export, query."""

from collections import Counter

import streamlit as st

from siglib.core.limits import MAX_SWEEP_RUNS
from siglib.core.wording import counted
from siglib.errors import InputError, WorkspaceError
from siglib.ui.components.gallery import page_start
from siglib.ui.drafts import draft
from siglib.ui.frame import announce, errors_shown
from siglib.ui.lab.comparing import differing_settings, parallel_coordinates, side_by_side, trade_off
from siglib.ui.lab.job_panel import job_panel
from siglib.ui.lab.run_view import download_buttons, show_run
from siglib.ui.session import stayed_on_screen
from siglib.ui.text import label_of, notice
from siglib.workspace import Workspace
from siglib.workspace.runs import Run, ranked
from siglib.workspace.store import sql

EXAMPLE_QUERY = """SELECT method, dataset, count(*) AS runs, max(value) AS best_validation
FROM runs JOIN metrics ON run_id = id
WHERE name = 'validation_score'
GROUP BY ALL"""
FILTERS = {"method": "Method", "dataset": "Dataset", "status": "Status", "job_id": "Job or sweep"}
FILTER_HELP = {
    "method": "With one method, the table also shows the settings that differ.",
    "dataset": "Scores compare only on the same dataset.",
    "status": "Open a failed run to see the cause.",
    "job_id": "The runs of one press of Train, best first.",
}
PAGE = MAX_SWEEP_RUNS  # so that a sweep is on one
SHARES = {"Validation": "validation_score", "Accuracy": "accuracy", "EER": "eer"}

workspace = Workspace()


def filtered(runs: list[Run]) -> list[Run]:
    wanted = {}
    with st.grid(min_column_width=150):
        for field, label in FILTERS.items():
            options = dict.fromkeys(getattr(run, field) for run in runs)
            wanted[field] = st.selectbox(
                label, options, index=None, placeholder="All", help=FILTER_HELP[field], key=field, bind="query-params"
            )
    for field, value in wanted.items():
        runs = runs if value is None else [run for run in runs if getattr(run, field) == value]
    return ranked(runs) if wanted["job_id"] else runs


def opened_ids() -> list[str]:
    return list(st.session_state.get("run", st.query_params.get_all("run")))


def table(runs: list[Run]) -> None:
    def selected() -> None:
        st.session_state["run"] = [runs[row].id for row in st.session_state[key].selection.rows]

    key = f"table-{hash(tuple(run.id for run in runs))}-{st.session_state.get('picks')}"  # a new one takes new ticks
    varied = differing_settings(runs) if len({run.method for run in runs}) == 1 else []
    shares = {label: name for label, name in SHARES.items() if any(name in run.metrics for run in runs)}
    rows = [
        {"Run": run.id, "Method": run.method, "Dataset": run.dataset, "Status": run.status}
        | {label: 100 * run.metrics[name] if name in run.metrics else None for label, name in shares.items()}
        | {"Seconds": run.seconds, "Started": run.created_at.astimezone().replace(tzinfo=None, microsecond=0)}
        | {label_of(name): run.settings.get(name) for name in varied}
        for run in runs
    ]
    opened = set(opened_ids())
    ticked = [row for row, run in enumerate(runs) if run.id in opened]
    formats = dict.fromkeys(SHARES, "%.1f%%") | {"Seconds": "%.1f"}
    columns = {name: st.column_config.NumberColumn(format=form) for name, form in formats.items()}
    st.dataframe(
        rows,
        hide_index=True,
        column_config=columns,
        placeholder="",
        key=key,
        on_select=selected,
        selection_default={"selection": {"rows": ticked}},
    )


def delete_button(runs: list[Run], label: str) -> None:
    key = f"{label}-{hash(tuple(run.id for run in runs))}"
    with st.popover(label, icon=":material/delete:", key=f"delete-{key}"):
        st.write("Their models and predictions are erased too. It cannot be undone.")
        if st.button(f"Delete {counted(len(runs), 'run')}", type="primary", key=f"confirm-{key}"):
            with errors_shown():
                workspace.runs.delete([run.id for run in runs])
                announce("success", f"Deleted {counted(len(runs), 'run')}.")
                st.rerun()


def browse(runs: list[Run], everything: dict[str, Run]) -> None:
    above = st.container()  # or the table's own buttons would cover the page numbers
    start = page_start(len(runs), PAGE, "runs")
    with above:
        table(listed := runs[start : start + PAGE])
    with st.container(horizontal=True):
        download_buttons(lambda: [run.as_row() for run in runs], "runs")
        delete_button(runs, "Delete all shown" if len(runs) <= PAGE else f"Delete all {len(runs):,}")
    chosen = st.multiselect(
        "Open one run, or compare several",
        dict.fromkeys([*(run.id for run in listed), *filter(everything.__contains__, opened_ids())]),
        placeholder="Tick rows above, or pick here",
        help="The page's address then links to them.",
        key="run",
        on_change=lambda: st.session_state.update(picks=st.session_state.get("picks", 0) + 1),
        bind="query-params",
    )
    opened = [everything[run] for run in chosen]
    if len(opened) == 1:
        show_run(workspace, opened[0])
    elif opened:
        side_by_side(opened)
    if len(opened) == 2 and st.toggle("Their charts, side by side", help="Best on a wide screen."):
        for column, run in zip(st.columns(2, border=True), opened, strict=True):
            with column:
                show_run(workspace, run)
    if opened:
        delete_button(opened, "Delete")


def charts(runs: list[Run]) -> None:
    done = [run for run in runs if run.status == "done"]
    if len(done) < 2:
        notice("info", "Charts need two finished runs. A sweep is the quickest way to get many.")
        return
    if accurate := [run for run in done if "accuracy" in run.metrics]:
        st.subheader("Accuracy against cost", anchor=False)
        trade_off(accurate)
    st.subheader("Settings against scores", anchor=False)
    methods = [name for name, _ in Counter(run.method for run in done).most_common()]
    method = (
        st.segmented_control(
            "Of method", methods, default=methods[0], required=True, wrap=True, help="Each has its own settings."
        )
        if len(methods) > 1
        else methods[0]
    )
    parallel_coordinates([run for run in done if run.method == method])


def sql_box() -> None:
    with st.form("sql", border=False):
        query = st.text_area("Query", height="content", help="In DuckDB's SQL.", **draft("query", EXAMPLE_QUERY))
        st.caption(
            "Tables: `runs`, `metrics`, `predictions`, `run_tables`, `checks` and more (`SHOW TABLES`). "
            f"Read-only, with no access to files, for {sql.SECONDS} s at most."
        )
        asked = st.form_submit_button("Run the query", type="primary")
    # A job that ends reruns the page. Leaving drops the answer, which may hold what is erased elsewhere.
    if not stayed_on_screen("sql") or asked:
        st.session_state["sql-answer"] = None
    if asked:
        st.session_state["sql-answer"] = answer_to(query)
    if isinstance(answer := st.session_state["sql-answer"], str):
        notice("error", answer)
    elif answer:
        show_rows(answer)


def answer_to(query: str) -> sql.Answer | str:
    """Or why there is none."""
    try:
        return sql.ask(workspace.store, query)
    except (InputError, WorkspaceError) as error:
        return str(error)


def show_rows(answer: sql.Answer) -> None:
    names = [
        name if name not in answer.columns[:at] else f"{name} ({at + 1})" for at, name in enumerate(answer.columns)
    ]
    rows = [dict(zip(names, row, strict=True)) for row in answer.rows]
    st.dataframe(rows, hide_index=True)
    st.caption(f"Only the first {len(rows):,} rows." if answer.cut_short else f"{counted(len(rows), 'row')}.")
    with st.container(horizontal=True):
        download_buttons(lambda: rows, "query")


job_panel(workspace)
everything = {run.id: run for run in workspace.runs.all()}
with st.container():
    linked = {field: {getattr(run, field) for run in everything.values()} for field in FILTERS}
    linked["run"] = set(everything)
    if any(value not in known for field, known in linked.items() for value in st.query_params.get_all(field) if value):
        notice("warning", "The address names a run or a filter that no longer exists. It was left out.")
shown = filtered(list(everything.values())) if everything else []
listing, plots, querying = st.tabs(["Runs", "Charts", "SQL"], key="view", on_change="rerun", bind="query-params")
if querying.open:
    with querying:
        sql_box()
elif plots.open:
    with plots:
        charts(shown)
else:
    with listing:
        if shown:
            browse(shown, everything)
        elif everything:
            notice("info", "No run matches these filters.")
        else:
            notice("info", "No runs yet. Train a method under Lab, and it appears here. These take seconds:")
            st.page_link("pages/hierarchy.py", label="Hierarchical Naive Bayes", icon=":material/account_tree:")
            st.page_link("pages/ga_svm.py", label="GA-SVM", icon=":material/genetics:")
