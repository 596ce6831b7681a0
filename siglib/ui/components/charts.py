"""One look for every chart."""

from collections.abc import Mapping, Sequence
from html import escape
from statistics import NormalDist
from typing import Any

import numpy as np
import streamlit as st

# Okabe and Ito's colours, which stay apart under colour blindness. Dashes and markers differ too.
COLOURS = ["#3565d0", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a8f9c"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash"]
MARKERS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down"]
WHISKER = "#b86a00"  # an error bar that shows on a bar, and on either theme
DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


def title(text: str, explanation: str) -> None:
    st.subheader(text, anchor=False)
    st.caption(explanation)


def chart_text(text: str) -> str:
    """Plotly reads labels as HTML, so users' text goes through here."""
    return escape(text, quote=False)


def line(index: int) -> dict[str, str]:
    return {"color": COLOURS[index % len(COLOURS)], "dash": DASHES[index % len(DASHES)]}


def marker(index: int) -> dict[str, object]:
    return {"color": COLOURS[index % len(COLOURS)], "symbol": MARKERS[index % len(MARKERS)], "size": 10}


def chart(figure: Any, *, key: str, x: str, y: str, height: int = 340) -> None:
    """`x` and `y` title the axes, with their units."""
    figure.update_layout(
        height=height,
        colorway=COLOURS,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "title": None},
        dragmode=False,  # a finger on a chart scrolls the page
    )
    figure.update_xaxes(title=x).update_yaxes(title=y)
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})


def det_chart(curves: Mapping[str, Sequence[Mapping[str, float]]], *, key: str, first_look: int = 0) -> None:
    """Each curve is rows of `forgeries_accepted` and `genuine_rejected`. A single row is shown as a dot."""
    from siglib.ui.plotting import go

    title("DET", "Both errors at each threshold. The lower left corner is best.")
    deviate = np.vectorize(NormalDist().inv_cdf)
    figure = go.Figure()
    for index, (name, rows) in enumerate(curves.items(), start=first_look):
        rates = np.array([(row["forgeries_accepted"], row["genuine_rejected"]) for row in rows])
        accepted, rejected = deviate(np.clip(rates.T, DET_TICKS[0], DET_TICKS[-1]))
        figure.add_scatter(
            x=accepted,
            y=rejected,
            name=name,
            mode="lines" if len(rows) > 1 else "markers",
            marker={"size": 13, "color": line(index)["color"]},
            line=line(index),
            customdata=rates,
            hovertemplate="%{customdata[0]:.1%} accepted, %{customdata[1]:.1%} rejected",
        )
    ticks = deviate(DET_TICKS)
    axis = {"tickvals": ticks, "ticktext": [f"{100 * tick:g}" for tick in DET_TICKS], "zeroline": False}
    axis["range"] = [ticks[0] - 0.1, ticks[-1] + 0.1]
    figure.update_xaxes(**axis).update_yaxes(**axis)
    chart(figure, key=key, x="Forgeries accepted, %", y="Genuine rejected, %")
