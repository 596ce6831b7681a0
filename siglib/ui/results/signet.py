"""A SigNet run's charts, or the augmentation study's."""

import numpy as np
import streamlit as st

from siglib.core.tables import Row
from siglib.core.wording import with_interval
from siglib.methods.canvas import on_canvas
from siglib.methods.signet.settings import ARMS
from siglib.ui.components.charts import COLOURS, chart, chart_text, det_chart, line, title
from siglib.ui.plotting import go
from siglib.ui.results import RunView, show_tabs
from siglib.ui.text import caption, table


def show(run: RunView) -> None:
    if "arms" in run.tables:
        _study(run)
    else:
        show_tabs(run, {"Training": _training, "DET": _det, "Embedding map": _map, "Worst pairs": _worst})


def _training(run: RunView) -> None:
    rows = run.tables["history"]
    steps, kept = [row["step"] for row in rows], max(rows, key=lambda row: row["validation_accuracy"])["step"]
    title("Training", f"The network of step {kept:,.0f} was kept: it did best on the validation writers.")
    losses = go.Figure()
    for index, name in enumerate(("training", "validation")):
        losses.add_scatter(x=steps, y=[row[f"{name}_loss"] for row in rows], name=name.capitalize(), line=line(index))
    accuracy = go.Figure(go.Scatter(x=steps, y=[100 * row["validation_accuracy"] for row in rows], line=line(1)))
    left, right = st.columns(2)
    with left:
        chart(losses, key=f"{run.key}-loss", x="Step", y="Contrastive loss")
    with right:
        chart(accuracy, key=f"{run.key}-accuracy", x="Step", y="Validation accuracy, %")


def _det(run: RunView) -> None:
    rows = run.tables["errors"]
    curves = {
        f"{name.capitalize()} writers": [row for row in rows if row["writers"] == name]
        for name in ("test", "validation")
    }
    det_chart(curves, key=f"{run.key}-det")


def _map(run: RunView) -> None:
    title(
        "Embedding map",
        "The first test writers, along the two main axes of their embeddings. Dots are genuine and crosses forged.",
    )
    rows, figure = run.tables["map"], go.Figure()
    for colour, writer in zip(COLOURS, dict.fromkeys(row["writer"] for row in rows), strict=False):
        own = [row for row in rows if row["writer"] == writer]
        figure.add_scatter(
            x=[row["x"] for row in own],
            y=[row["y"] for row in own],
            text=[row["label"] for row in own],
            name=chart_text(run.writer_name(writer)),
            mode="markers",
            marker={
                "color": colour,
                "size": 8,
                "symbol": ["circle" if row["label"] == "genuine" else "x" for row in own],
            },
        )
        x, y = (float(np.median([row[axis] for row in own if row["label"] == "genuine"])) for axis in "xy")
        figure.add_annotation(x=x, y=y, text=chart_text(run.writer_name(writer)), arrowcolor=colour, ax=0, ay=-28)
    chart(figure, key=f"{run.key}-map", x="First axis", y="Second axis", height=480)


def _worst(run: RunView) -> None:
    threshold = run.tables["threshold"][0]["distance"]
    for label, heading in (
        ("genuine", "Genuine pairs that lie farthest apart"),
        ("forged", "Forgeries that come closest"),
    ):
        title(heading, f"Of the test writers. A pair passes up to a distance of {threshold:.2f}.")
        with st.grid(min_column_width=280):
            for row in (row for row in run.tables["worst"] if row["label"] == label):
                with st.container(gap="xxsmall"):
                    _pair(run, row)


def _pair(run: RunView, row: Row) -> None:
    canvases = [on_canvas(sample.load()) for side in ("first", "second") if (sample := run.sample(row[side]))]
    if canvases:
        st.image(np.hstack(canvases), width="stretch", output_format="PNG", alt=f"Genuine beside {row['label']}")
    gone = "" if canvases else " The dataset is no longer there."
    caption(f"{run.writer_name(row['writer'])}: genuine and {row['label']}, {row['distance']:.2f} apart.{gone}")


def _study(run: RunView) -> None:
    title(
        "Does augmentation help?",
        "The same test writers and number of steps for each kind. Intervals are 95%, over the seeds and the test "
        "writers. A gain is paired with no augmentation on the same seed and writer, so it is the sharper test.",
    )
    arms, seeds = run.tables["arms"], run.tables["seeds"]
    figure = go.Figure()
    figure.add_scatter(
        x=[100 * row["accuracy"] for row in arms],
        y=[ARMS[row["arm"]] for row in arms],
        error_x={"array": [100 * (row["accuracy_high"] - row["accuracy"]) for row in arms]},
        name="Mean",
        mode="markers",
        marker={"size": 13, "symbol": "diamond"},
    )
    figure.add_scatter(
        x=[100 * row["accuracy"] for row in seeds],
        y=[ARMS[row["arm"]] for row in seeds],
        name="Each seed",
        mode="markers",
        marker={"symbol": "circle-open"},
    )
    chart(figure.update_yaxes(autorange="reversed"), key=f"{run.key}-study", x="Pair accuracy, %", y="", height=300)
    table(
        ["Augmentation", "Accuracy, %", "Gain, points", "EER, %"],
        [
            [
                ARMS[row["arm"]],
                with_interval(row, "accuracy"),
                with_interval(row, "gain") if row["arm"] != "none" else "",
                f"{100 * row['eer']:.1f}",
            ]
            for row in arms
        ],
    )
