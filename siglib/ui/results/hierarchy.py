"""A hierarchy run's charts, with the figures and table 2 of its paper."""

from collections.abc import Mapping, Sequence

import streamlit as st

from siglib.core.tables import Row
from siglib.core.wording import counted
from siglib.ui.components.charts import COLOURS, WHISKER, chart, chart_text, line, marker, title
from siglib.ui.components.gallery import gallery
from siglib.ui.plotting import go
from siglib.ui.results import RunView, show_tabs
from siglib.ui.text import caption, notice

LEGEND_CLUSTERS = 12  # more would crowd out the map
PAIRS_SHOWN = 4
SIGNATURES_SHOWN = 2  # of each writer in a pair

MODEL_NAMES = {
    "accuracy": "Hierarchy",
    "accuracy_flat": "Flat NB",
    "accuracy_flat_transformed": "Flat NB, same transform",
    "accuracy_bayes_net": "Bayesian network",
    "accuracy_mlp": "MLP",
}

Lines = Mapping[str, tuple[Sequence[Row], str]]  # each line's name, its rows, and the share to draw from them


def show(run: RunView) -> None:
    st.write(
        "**Within cluster** is the paper's measure: each signature is handed to its own writer's cluster, as if "
        "routing never failed. **End to end** accuracy makes the model find the cluster itself, so it is the one to "
        "compare with **flat** Naive Bayes, and it suffers where **impurity** puts signatures in other clusters."
    )
    views = {
        "Rivals": _baselines,
        "Clusters": _clusters,
        "Confusions": _confusions,
        "Features": _features,
        "Learning curves": _learning_curves,
        "Grid": _grid,
    }
    show_tabs(run, views)


def _baselines(run: RunView) -> None:
    rows = run.tables["rivals"]
    bars = go.Bar(
        x=[100 * row["accuracy"] for row in rows],
        y=[MODEL_NAMES[row["metric"]].replace(", ", ",<br>") for row in rows],
        error_x={"array": [100 * row["deviation"] for row in rows], "color": WHISKER},
        orientation="h",
        marker_color=[COLOURS[0]] + [COLOURS[-1]] * (len(rows) - 1),
        texttemplate="%{x:.1f}",
        insidetextanchor="start",
    )
    figure = go.Figure(bars).update_yaxes(autorange="reversed")
    chart(figure, key=f"{run.key}-rivals", x="Accuracy (%), ± deviation of folds", y="", height=110 + 48 * len(rows))
    st.dataframe(
        [
            {
                "Model": MODEL_NAMES[row["metric"]],
                "Fit (ms)": round(1000 * row["fit_seconds"], 1),
                "Predict (ms)": round(1000 * row["predict_seconds"], 1),
            }
            for row in rows
        ],
        hide_index=True,
        key=f"{run.key}-times",
    )
    st.caption("All get the same folds and features. Times are for one fold; the hierarchy's fit includes selection.")
    if not run.settings["rivals"]:
        st.caption("Under More settings, tick **Rivals** and train again to add the paper's Bayesian network and MLP.")


def cluster_map(run: RunView) -> None:
    clusters = run.tables["clusters"]
    figure = go.Figure(layout={"showlegend": len(clusters) <= LEGEND_CLUSTERS})
    for index, cluster in enumerate(clusters):
        rows = [row for row in run.tables["map"] if row["cluster"] == cluster["cluster"]]
        figure.add_scatter(
            x=[row["x"] for row in rows],
            y=[row["y"] for row in rows],
            text=[chart_text(run.writer_name(row["writer"])) for row in rows],
            name=str(cluster["cluster"]),
            mode="markers",
            marker=marker(index),
            hovertemplate="%{text}<extra>Cluster %{fullData.name}</extra>",
        )
    chart(figure, key=f"{run.key}-map", x="First principal axis", y="Second principal axis", height=420)


def _clusters(run: RunView) -> None:
    clusters = run.tables["clusters"]
    st.subheader("Map of the clusters", anchor=False)
    st.caption(
        "Each mark is a writer, in the model fitted on all signatures. Two axes show only part of the distances."
    )
    cluster_map(run)

    st.subheader("Writers per cluster", anchor=False)
    bars = go.Bar(
        x=[str(row["cluster"]) for row in clusters],
        y=[row["writers"] for row in clusters],
        text=[f"{row['writers']}<br>{row['shared']} shared" if row["shared"] else row["writers"] for row in clusters],
        textangle=0,
        marker_color=[marker(index)["color"] for index in range(len(clusters))],
    )
    chart(go.Figure(bars).update_xaxes(type="category"), key=f"{run.key}-sizes", x="Cluster", y="Writers", height=280)
    if run.settings["automatic_structure"]:
        choices = (
            f"{counted(row['clusters'], 'cluster')} on {counted(row['levels'], 'level')} "
            f"in {counted(row['folds'], 'fold')}"
            for row in run.tables["structures"]
        )
        st.caption(f"The automatic choice was {'; '.join(choices)}.")


def _confusions(run: RunView) -> None:
    pairs = run.tables["confusions"]
    if not pairs:
        st.write("No signature was given to the wrong writer.")
        return
    st.caption("The pairs of writers most often taken for each other, with their first signatures.")
    for pair in pairs[:PAIRS_SHOWN]:
        writers = [pair["writer"], pair["other"]]
        with st.container(border=True):
            caption(f"{counted(pair['mistakes'], 'mistake')}: {' and '.join(map(run.writer_name, writers))}")
            gallery(
                [
                    (signature, run.writer_name(writer))
                    for writer in writers
                    for signature in run.signatures_of(writer, SIGNATURES_SHOWN)
                ]
            )
    if len(pairs) > PAIRS_SHOWN:
        rows = [
            {
                "Writer": run.writer_name(row["writer"]),
                "And": run.writer_name(row["other"]),
                "Mistakes": row["mistakes"],
            }
            for row in pairs[PAIRS_SHOWN:]
        ]
        st.dataframe(rows, hide_index=True, key=f"{run.key}-confusions")


def _features(run: RunView) -> None:
    rows = sorted(run.tables["features"], key=lambda row: row["gain"])
    selecting = run.settings["feature_selection"] != "none"
    bars = go.Bar(
        x=[row["gain"] for row in rows],
        y=[row["feature"] for row in rows],
        text=[f"{row['chosen']:.0%}" if selecting else "" for row in rows],
        textposition="outside",
        cliponaxis=False,
        hovertext=[f"{row['group']} features" for row in rows],
        orientation="h",
        marker_color=[COLOURS[0] if row["chosen"] >= 0.5 else COLOURS[-1] for row in rows],
    )
    st.caption(
        "Each bar is labelled with the share of folds that selected the feature, and is grey if most did not."
        if selecting
        else "All 25 were used. Set **Feature selection** to keep only some."
    )
    figure = go.Figure(bars).update_yaxes(dtick=1)
    chart(figure, key=f"{run.key}-features", x="Information gain (bits)", y="", height=620)


def _learning_curves(run: RunView) -> None:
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


def _grid(run: RunView) -> None:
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
