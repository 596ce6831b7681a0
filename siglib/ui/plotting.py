"""Plotly, made safe for threads. It takes a second to load, so pages that seldom draw import this where they do."""

# Plotly uses pandas if it finds it loaded, even half loaded by another session. This waits for that to end.
import pandas  # noqa: F401
import plotly.graph_objects as go

__all__ = ["go"]
