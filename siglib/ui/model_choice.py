"""Choosing a trained model in place of the built-in one."""

import streamlit as st

from siglib.methods import method_named
from siglib.verification.model import Model
from siglib.verification.trained import ChosenModel, Task
from siglib.workspace import Workspace

BUILT_IN = "built-in"


def choose_model(workspace: Workspace, task: Task) -> Model | ChosenModel | None:
    """Shows nothing until there is a choice."""
    labels = {BUILT_IN: "Built-in"} | {
        run: f"{method_named(method).title} on {dataset} (run {run})"
        for run, method, dataset in workspace.runs.able_to(task)
    }
    if len(labels) == 1:
        return None
    chosen = st.selectbox(
        "Model",
        labels,
        format_func=labels.__getitem__,
        key=f"{task}-model",
        persist_state="session",
        bind="query-params",
        width=520,
    )
    return None if chosen == BUILT_IN else workspace.runs.model(chosen, task)
