"""A hierarchy run's charts."""

import streamlit as st

from siglib.core.wording import counted
from siglib.ui.charts import COLOURS, WHISKER, chart, chart_text, marker
from siglib.ui.gallery import gallery
from siglib.ui.plotting import go
from siglib.ui.results import RunView, show_tabs
from siglib.ui.results.hierarchy_studies import MODEL_NAMES, show_grid, show_learning_curves
from siglib.ui.text import caption

LEGEND_CLUSTERS = 12  # more would crowd out the map
PAIRS_SHOWN = 4
SIGNATURES_SHOWN = 2  # of each writer in a pair


def show(run: RunView) -> None:
    st.write(
        "**Within cluster** is the paper's measure: each signature is handed to its own writer's cluster, as if "
        "routing never failed. **End to end** accuracy makes the model find the cluster itself, so it is the one to "
        "compare with **flat** Naive Bayes, and it suffers where **impurity** puts signatures in other clusters."
    )
    views = {
        "Rivals": _rivals,
        "Clusters": _clusters,
        "Confusions": _confusions,
        "Features": _features,
        "Learning curves": show_learning_curves,
        "Grid": show_grid,
    }
    show_tabs(run, views)


def _rivals(run: RunView) -> None:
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
