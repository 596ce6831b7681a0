"""The figures and table 2 of the hierarchy's paper, drawn from a run."""

from collections.abc import Mapping, Sequence

import streamlit as st

from siglib.core.rows import Row
from siglib.ui.charts import chart, line, title
from siglib.ui.plotting import go
from siglib.ui.results import RunView
from siglib.ui.text import notice

MODEL_NAMES = {
    "accuracy": "Hierarchy",
    "accuracy_flat": "Flat NB",
    "accuracy_flat_transformed": "Flat NB, same transform",
    "accuracy_bayes_net": "Bayesian network",
    "accuracy_mlp": "MLP",
}

Lines = Mapping[str, tuple[Sequence[Row], str]]  # each line's name, its rows, and the share to draw from them


def show_learning_curves(run: RunView) -> None:
    if "by_writers" not in run.tables:
        notice("info", "Under More settings, tick Learning curves and train again to draw the paper's figures 3 to 5.")
        return
    by_writers, by_instances = run.tables["by_writers"], run.tables["by_instances"]
    title("Accuracy by writers", f"The paper's figure 3, with up to {by_writers[0]['instances']} signatures each.")
    chart(_figure(_per_model(by_writers), "writers"), key=f"{run.key}-figure-3", x="Writers", y="Accuracy (%)")
    title("Accuracy by instances", f"The paper's figure 4, with {by_instances[0]['writers']} writers.")
    figure = _figure(_per_model(by_instances), "instances")
    chart(figure, key=f"{run.key}-figure-4", x="Instances per class", y="Accuracy (%)")
    title("Flat Naive Bayes by both", "The paper's figure 5. Each line is a number of instances per class.")
    figure = _figure(_per_instances(run.tables["by_both"], "accuracy_flat"), "writers")
    chart(figure, key=f"{run.key}-figure-5", x="Writers", y="Accuracy (%)")


def show_grid(run: RunView) -> None:
    if "grid" not in run.tables:
        notice(
            "info",
            "Under More settings, tick Grid and train again to draw the paper's figures 8 to 10 and its table 2.",
        )
        return
    rows, within = run.tables["grid"], "accuracy_within_cluster"

    def by_clusters(figure: go.Figure, name: str, y: str) -> None:
        chart(figure.update_xaxes(dtick=1), key=f"{run.key}-{name}", x="Clusters", y=y)

    title("Accuracy within cluster", "The paper's figure 8. Each line is a number of instances per class.")
    by_clusters(_figure(_per_instances(rows, within), "clusters"), "figure-8", "Accuracy (%)")
    title("Accuracy end to end", "The same models when they must find the cluster, which the paper did not test.")
    by_clusters(_figure(_per_instances(rows, "accuracy"), "clusters"), "end-to-end", "Accuracy (%)")

    title("The best at each number of clusters", "The paper's figure 9. Labels give the instances per class.")
    leaders = _best(rows, "clusters")
    figure = _figure({"Best": (leaders, within)}, "clusters").update_traces(
        mode="lines+markers+text",
        text=[row["instances"] for row in leaders],
        textposition="top center",
        cliponaxis=False,
    )
    by_clusters(figure, "figure-9", "Accuracy within cluster (%)")
    title("Impurity", "The paper's figure 10, as a share of the signatures.")
    by_clusters(_figure(_per_instances(rows, "impurity"), "clusters"), "figure-10", "Impurity (%)")

    title(
        "The best number of clusters",
        "The paper's table 2. As there, the best is picked by the accuracy that is shown, which flatters it a little.",
    )
    columns = {str(row["instances"]): _table_2_column(row) for row in _best(rows, "instances")}
    names = list(next(iter(columns.values())))
    table = [{"Instances": name} | {each: column[name] for each, column in columns.items()} for name in names]
    st.dataframe(table, hide_index=True, key=f"{run.key}-table-2")


def _table_2_column(row: Row) -> dict[str, str]:
    return {
        "Clusters": str(row["clusters"]),
        "Fewest writers": f"{row['fewest_writers']:.1f}",
        "Most writers": f"{row['most_writers']:.1f}",
        "Mean writers": f"{row['mean_writers']:.1f}",
        "Within cluster": f"{row['accuracy_within_cluster']:.1%}",
        "End to end": f"{row['accuracy']:.1%}",
        "Impurity": f"{row['impurity']:.1%}",
    }


def _grouped(rows: Sequence[Row], column: str) -> dict[int, list[Row]]:
    return {value: [row for row in rows if row[column] == value] for value in sorted({row[column] for row in rows})}


def _best(rows: Sequence[Row], column: str) -> list[Row]:
    return [max(group, key=lambda row: row["accuracy_within_cluster"]) for group in _grouped(rows, column).values()]


def _per_model(rows: Sequence[Row]) -> Lines:
    return {name: (rows, metric) for metric, name in MODEL_NAMES.items() if metric in rows[0]}


def _per_instances(rows: Sequence[Row], share: str) -> Lines:
    return {str(instances): (group, share) for instances, group in _grouped(rows, "instances").items()}


def _figure(lines: Lines, x: str) -> go.Figure:
    figure = go.Figure()
    for index, (name, (rows, share)) in enumerate(lines.items()):
        values = [round(100 * row[share], 2) for row in rows]
        figure.add_scatter(x=[row[x] for row in rows], y=values, name=name, mode="lines+markers", line=line(index))
    return figure
