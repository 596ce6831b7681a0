"""What a check is made with: its strictness, and a trained model in place of the built-in one."""

import streamlit as st

from siglib.methods import method_named
from siglib.ui.session import choice, choose, set_cookie
from siglib.ui.text import notice
from siglib.verification.thresholds import MATCH_FROM, Strictness
from siglib.verification.trained import Model, Task
from siglib.workspace import Workspace

BUILT_IN = "built-in"


def chosen_run(task: Task) -> str:
    return choice(f"{task}-model", BUILT_IN)


def use_run(task: Task, run: str) -> None:
    choose(f"{task}-model", run)


def choose_model(workspace: Workspace, task: Task) -> Model | None:
    """Shows nothing until there is a choice."""
    labels = {BUILT_IN: "Built-in"} | {
        run: f"{method_named(method).title} on {dataset} (run {run})"
        for run, method, dataset in workspace.runs.able_to(task)
    }
    last, usable = chosen_run(task), set(labels)
    labels.setdefault(last, f"Run {last} (deleted)")  # it stays chosen, and pointed out, until the user moves on
    chosen = BUILT_IN
    if len(labels) > 1:
        key = f"{task}-model-{last in usable}"
        with st.container(width=520):
            chosen = st.selectbox(
                "Model", labels, list(labels).index(last), labels.__getitem__, key=key,
                on_change=lambda: use_run(task, st.session_state[key]),
            )  # fmt: skip
            use_run(task, chosen)
            if chosen not in usable:
                notice("warning", f"The model that you chose, of run {chosen}, was deleted. The built-in one answers.")
    set_cookie(f"{task}-model", chosen)
    return workspace.runs.model(chosen, task) if chosen in usable - {BUILT_IN} else None


def choose_strictness() -> Strictness:
    last = choice("strictness", "balanced")
    chosen: Strictness = st.segmented_control(
        "Strictness",
        list(MATCH_FROM),
        default=next((level for level in MATCH_FROM if level == last), "balanced"),
        required=True,
        format_func=str.capitalize,
        help="How much evidence a match takes. Stricter lets fewer forgeries pass, and is more often inconclusive. "
        "The measured figures come with each answer.",
        key="strictness",
        on_change=lambda: choose("strictness", st.session_state["strictness"]),
    )
    choose("strictness", chosen)
    set_cookie("strictness", chosen)
    return chosen
