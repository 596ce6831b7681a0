"""One look for every chart."""

from html import escape
from typing import Any

import streamlit as st

# Okabe and Ito's colours, which stay apart under colour blindness. Dashes and markers differ too.
COLOURS = ["#3565d0", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a8f9c"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash"]


def chart_text(text: str) -> str:
    """Plotly reads labels as HTML, so users' text goes through here."""
    return escape(text, quote=False)


def line(index: int) -> dict[str, str]:
    return {"color": COLOURS[index % len(COLOURS)], "dash": DASHES[index % len(DASHES)]}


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
