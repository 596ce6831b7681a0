"""A GA-SVM run's charts."""

from statistics import NormalDist

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from siglib.methods.base import Row
from siglib.methods.ga_svm.feature_names import GROUPS
from siglib.methods.ga_svm.paper import table_two
from siglib.ui.charts import COLOURS, chart, line
from siglib.ui.results import RunView

DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
SUBSETS = {"chosen": "Chosen features", "all": "All features"}


def show(run: RunView) -> None:
    search, features, errors, groups = st.tabs(["Search", "Features", "Errors", "Groups"])
    with search:
        _fitness(run)
        _feature_counts(run)
    with features:
        _choices(run)
    with errors:
        _roc(run)
        _det(run)
    with groups:
        _groups(run)


def _title(title: str, explanation: str) -> None:
    st.subheader(title, anchor=False)
    st.caption(explanation)


def _fitness(run: RunView) -> None:
    _title("Fitness", "Measured inside the training folds, and averaged over their searches.")
    rows = run.tables["fitness"]
    generations = sorted({row["generation"] for row in rows})
    figure = go.Figure()
    for index, (column, name) in enumerate({"best": "Best subset", "mean": "Population's mean"}.items()):
        means = np.reshape([row[column] for row in rows], (-1, len(generations))).mean(axis=0)
        figure.add_scatter(x=generations, y=means, name=name, mode="lines", line=line(index))
    chart(figure, key=f"{run.key}-fitness", x="Generation", y="Fitness", height=280)


def _feature_counts(run: RunView) -> None:
    _title(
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
    _title("How often each feature is chosen", f"The numbers are those of the paper's table I.{kept}")
    figure = go.Figure()
    for colour, group in zip(COLOURS, GROUPS, strict=False):
        if own := [row for row in rows if row["group"] == group]:
            figure.add_bar(
                x=[100 * row["chosen"] for row in own],
                y=[f"{'★ ' if row['in_model'] else ''}{row['number']} {row['feature']}" for row in own],
                name=group,
                orientation="h",
                marker_color=colour,
            )
    figure.update_xaxes(range=[0, 100]).update_yaxes(range=[len(rows) - 0.5, -0.5], dtick=1)
    chart(figure, key=f"{run.key}-choices", x="Folds that chose it, %", y="", height=140 + 17 * len(rows))


def _error_rates(rows: list[Row], subset: str) -> list[list[float]]:
    own = [row for row in rows if row["features"] == subset]
    return [[row[column] for row in own] for column in ("forgeries_accepted", "genuine_rejected")]


def _roc(run: RunView) -> None:
    _title("ROC", "Each point is one threshold, the same for all writers.")
    figure = go.Figure()
    for index, (subset, name) in enumerate(SUBSETS.items()):
        accepted, rejected = 100 * np.array(_error_rates(run.tables["errors"], subset))
        figure.add_scatter(x=accepted, y=100 - rejected, name=name, mode="lines", line=line(index))
    chart(figure, key=f"{run.key}-roc", x="Forgeries accepted, %", y="Genuine accepted, %")


def _det(run: RunView) -> None:
    _title("DET", "The same errors on axes that spread out the small ones. Rates beyond the axes lie on their edges.")
    deviate = np.vectorize(NormalDist().inv_cdf)
    figure = go.Figure()
    for index, (subset, name) in enumerate(SUBSETS.items()):
        rates = np.array(_error_rates(run.tables["errors"], subset))
        accepted, rejected = deviate(np.clip(rates, DET_TICKS[0], DET_TICKS[-1]))
        figure.add_scatter(
            x=accepted,
            y=rejected,
            name=name,
            mode="lines",
            line=line(index),
            customdata=rates.T,
            hovertemplate="%{customdata[0]:.1%} accepted, %{customdata[1]:.1%} rejected",
        )
    ticks = deviate(DET_TICKS)
    axis = {"tickvals": ticks, "ticktext": [f"{100 * tick:g}" for tick in DET_TICKS], "zeroline": False}
    axis["range"] = [ticks[0] - 0.1, ticks[-1] + 0.1]
    figure.update_xaxes(**axis).update_yaxes(**axis)
    chart(figure, key=f"{run.key}-det", x="Forgeries accepted, %", y="Genuine rejected, %")


def _groups(run: RunView) -> None:
    _title(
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
