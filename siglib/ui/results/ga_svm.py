"""A GA-SVM run's charts."""

import numpy as np
import streamlit as st

from siglib.core.tables import Row
from siglib.methods.ga_svm.evaluate import table_two
from siglib.methods.ga_svm.features import GROUPS
from siglib.ui.components.charts import COLOURS, chart, det_chart, line, title
from siglib.ui.plotting import go
from siglib.ui.results import RunView, show_tabs

SUBSETS = {"chosen": "Chosen features", "all": "All features"}
HATCHINGS = ("", "/", ".", "\\", "x", "|")


def show(run: RunView) -> None:
    show_tabs(run, {"Search": _search, "Features": _choices, "Errors": _errors, "Groups": _groups})


def _search(run: RunView) -> None:
    _fitness(run)
    _feature_counts(run)


def _errors(run: RunView) -> None:
    _roc(run)
    _det(run)


def _fitness(run: RunView) -> None:
    title("Fitness", "Measured inside the training folds, and averaged over their searches.")
    rows = run.tables["fitness"]
    generations = sorted({row["generation"] for row in rows})
    figure = go.Figure()
    for index, (column, name) in enumerate({"best": "Best subset", "mean": "Population's mean"}.items()):
        means = np.reshape([row[column] for row in rows], (-1, len(generations))).mean(axis=0)
        figure.add_scatter(x=generations, y=means, name=name, mode="lines", line=line(index))
    chart(figure, key=f"{run.key}-fitness", x="Generation", y="Fitness, 1 at best", height=280)


def _feature_counts(run: RunView) -> None:
    title(
        "Accuracy against feature count",
        "On the test folds. The line adds features in the order in which each fold's search favoured them.",
    )
    rows = run.tables["feature_counts"]
    figure = go.Figure()
    figure.add_scatter(
        x=[row["n_features"] for row in rows], y=[100 * row["accuracy"] for row in rows], name="Most favoured first"
    )
    figure.add_scatter(
        x=[run.metrics["n_features"]],
        y=[100 * run.metrics["accuracy"]],
        name="Chosen",
        mode="markers",
        marker={"symbol": "diamond", "size": 13},
    )
    chart(figure, key=f"{run.key}-counts", x="Features", y="Accuracy, %", height=280)


def _choices(run: RunView) -> None:
    rows = run.tables["features"]
    kept = " A star marks those of the final model." if any(row["in_model"] for row in rows) else ""
    title("How often each feature is chosen", f"The numbers are those of the paper's table I.{kept}")
    figure = go.Figure()
    for colour, hatching, group in zip(COLOURS, HATCHINGS, GROUPS, strict=False):
        if own := [row for row in rows if row["group"] == group]:
            figure.add_bar(
                x=[100 * row["chosen"] for row in own],
                y=[f"{'★ ' if row['in_model'] else ''}{row['number']} {row['feature']}" for row in own],
                name=group,
                orientation="h",
                marker={"color": colour, "pattern": {"shape": hatching, "fillmode": "overlay", "size": 5}},
            )
    figure.update_xaxes(range=[0, 100]).update_yaxes(range=[len(rows) - 0.5, -0.5], dtick=1)
    chart(figure, key=f"{run.key}-choices", x="Folds that chose it, %", y="", height=140 + 17 * len(rows))


def _error_rates(rows: list[Row], subset: str) -> list[list[float]]:
    own = [row for row in rows if row["features"] == subset]
    return [[row[column] for row in own] for column in ("forgeries_accepted", "genuine_rejected")]


def _roc(run: RunView) -> None:
    title("ROC", "Each point is one threshold, the same for all writers.")
    figure = go.Figure()
    for index, (subset, name) in enumerate(SUBSETS.items()):
        accepted, rejected = 100 * np.array(_error_rates(run.tables["errors"], subset))
        figure.add_scatter(x=accepted, y=100 - rejected, name=name, mode="lines", line=line(index))
    chart(figure, key=f"{run.key}-roc", x="Forgeries accepted, %", y="Genuine accepted, %")


def _det(run: RunView) -> None:
    rows = run.tables["errors"]
    det_chart(
        {name: [row for row in rows if row["features"] == subset] for subset, name in SUBSETS.items()},
        key=f"{run.key}-det",
    )


def _groups(run: RunView) -> None:
    title(
        "Groups of features",
        "The paper's table II: accuracy with no search. Its figures are on SVC2004, with a split that it does not "
        "state, and do not say which groups they combine. Ours are on the test folds, so the "
        "best of each size is a little flattered.",
    )
    rows = run.tables["groups"]
    st.table(table_two(rows), hide_index=True)
    with st.expander(f"All {len(rows)} combinations"):
        everything = [
            {"Accuracy %": round(100 * row["accuracy"], 1), "Features": row["n_features"], "Groups": row["groups"]}
            for row in rows
        ]
        st.dataframe(everything, hide_index=True, key=f"{run.key}-groups")
