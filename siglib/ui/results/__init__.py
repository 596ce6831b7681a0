"""A finished run's charts. A method may have a module here, named like its own, with `show(run: RunView)`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from siglib.core.tables import Row
from siglib.dataset import Sample
from siglib.signature import Signature
from siglib.workspace import Workspace


@dataclass(frozen=True)
class RunView:
    key: str  # the run's id; it goes into every widget's key, since two runs can stand side by side
    settings: dict[str, Any]
    metrics: dict[str, float]
    tables: dict[str, list[Row]]
    writer_name: Callable[[str], str]  # enrolled people are known to a run by their ids; the result is users' text
    signatures_of: Callable[[str, int], list[Signature]]  # a writer's first genuine ones; none if since erased
    sample: Callable[[str], Sample | None]  # of its dataset, by digest
    workspace: Workspace


def show_tabs(run: RunView, views: Mapping[str, Callable[[RunView], None]]) -> None:
    """Only the open one is drawn."""
    for tab, view in zip(st.tabs(list(views), on_change="rerun", key=f"{run.key}-view"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(run)
