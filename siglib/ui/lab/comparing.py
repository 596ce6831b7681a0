"""Runs set against each other."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from math import inf
from typing import Any

import streamlit as st

from siglib.core.tables import columns_of
from siglib.core.wording import with_unit
from siglib.ui.components.charts import COLOURS, chart, chart_text, line, marker
from siglib.ui.text import label_of
from siglib.workspace.runs import Run, ranked

COSTS = {"training_seconds": "Training time (s)", "model_size": "Model size (parameters)"}
MAX_DRAWN = 500  # runs; more would hide each other, and take the browser seconds


def differing_settings(runs: Sequence[Run]) -> list[str]:
    names = columns_of([run.settings for run in runs])
    return [name for name in names if len({run.settings[name] for run in runs if name in run.settings}) > 1]


def sweep_table(runs: Sequence[Run]) -> None:
    swept = differing_settings(runs)
    order, scored = ranked(runs), any("validation_score" in run.metrics for run in runs)
    rows = [
        ({"Rank": sum(other.protocol == run.protocol for other in order[:place])} if scored else {})
        | {"Run": run.id}
        | {label_of(name): run.settings[name] for name in swept}
        | {label_of(name): run.metric_text(name) for name in ("validation_score", run.headline) if name in run.metrics}
        | {"Status": run.status}
        for place, run in enumerate(order, start=1)
    ]
    st.dataframe(rows, hide_index=True)
    if scored:
        st.caption(
            "Ranked by validation score, which never saw a test fold. Picking by accuracy would flatter the best."
        )
    if "protocol" in swept:
        st.caption("Each protocol is ranked on its own: some let the model see more than others.")


def _truncation_note(runs: Sequence[Run], and_more: str = "") -> str:
    return f" Drawn: the newest {MAX_DRAWN} of {len(runs):,} runs{and_more}." if len(runs) > MAX_DRAWN else ""


def _scope(run: Run) -> str:
    return ", ".join(filter(None, (run.method, run.dataset, run.protocol)))


def side_by_side(runs: Sequence[Run]) -> None:
    def facts(run: Run) -> dict[str, str]:
        cells = {"method": run.method, "dataset": run.dataset, "status": run.status}
        cells |= {name: str(run.settings.get(name, "")) for name in differing_settings(runs)}
        timing = {} if run.seconds is None else {"seconds": with_unit(run.seconds, "seconds")}
        return cells | {name: run.metric_text(name) for name in run.metrics} | timing

    each = {run.id: facts(run) for run in runs}
    rows = [
        {"": label_of(name)} | {key: cells.get(name, "") for key, cells in each.items()}
        for name in columns_of(list(each.values()))
    ]
    st.dataframe(rows, hide_index=True, height="content")
    st.caption("Settings that are the same in all of these runs are left out.")


def parallel_coordinates(runs: Sequence[Run]) -> None:
    from siglib.ui.plotting import go

    def axis(label: str, values: list[Any]) -> dict[str, Any]:
        if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
            return {"label": label, "values": values}
        levels = sorted(set(map(str, values)))
        ticks = {"tickvals": list(range(len(levels))), "ticktext": list(map(chart_text, levels))}
        return {"label": label, "values": [levels.index(str(value)) for value in values], **ticks}

    note, runs = _truncation_note(runs), runs[:MAX_DRAWN]
    axes = [axis("Dataset", [run.dataset for run in runs])] if len({run.dataset for run in runs}) > 1 else []
    axes += [axis(label_of(name), [run.settings.get(name, "") for run in runs]) for name in differing_settings(runs)]
    wanted = dict.fromkeys(("validation_score", runs[0].headline))
    metrics = [name for name in wanted if all(name in run.metrics for run in runs)]
    results = [axis(f"{label_of(name)} (%)", [round(100 * run.metrics[name], 1) for run in runs]) for name in metrics]
    axes, scores = axes + results, results[0]["values"]
    figure = go.Figure(
        go.Parcoords(dimensions=axes, line={"color": scores, "colorscale": [COLOURS[4], COLOURS[0]]}, labelangle=-20)
    )
    figure.update_layout(font_size=14, height=400, margin={"l": 100, "r": 50, "t": 80, "b": 20})
    st.container(key="wide").plotly_chart(figure, key="parallel", config={"displayModeBar": False})
    st.caption("One line a run; bluer is higher on the first score. Drag along an axis to pick out a range." + note)


def trade_off(runs: Sequence[Run]) -> None:
    from siglib.ui.plotting import go

    cost = st.segmented_control(
        "Against",
        COSTS,
        default="training_seconds",
        required=True,
        format_func=COSTS.__getitem__,
        help="The cost along the bottom.",
    )
    figure, groups, newest = go.Figure(), defaultdict(list), {run.id for run in runs[:MAX_DRAWN]}
    for run in runs:
        groups[_scope(run)].append(run)
    for index, (scope, group) in enumerate(groups.items()):
        points = sorted((run.metrics[cost], -100 * run.metrics["accuracy"], run.id) for run in group)
        least = [inf, *accumulate((error for _, error, _ in points), min)]
        front = [point for point, before in zip(points, least, strict=False) if point[1] < before]
        points = sorted({*front, *(point for point in points if point[2] in newest)})
        dotted = line(index) | {"dash": "dot", "shape": "hv"}
        for shown, style in (
            (points, {"mode": "markers", "marker": marker(index), "cliponaxis": False}),
            (front, {"mode": "lines", "line": dotted, "showlegend": False}),
        ):
            x, errors, ids = zip(*shown, strict=True)
            figure.add_scatter(x=x, y=[-error for error in errors], text=ids, name=chart_text(scope), **style)
    figure.update_layout(showlegend=True).update_yaxes(autorangeoptions={"clipmax": 100.4})
    chart(figure, key="trade-off", x=COSTS[cost], y="Accuracy (%)", height=420)
    st.caption(
        "A dotted line joins the runs that nothing cheaper beats. Time leaves out computing the features. "
        "Accuracies compare only within one entry of the legend: the methods answer different questions."
        + _truncation_note(runs, ", and those on a line")
    )
