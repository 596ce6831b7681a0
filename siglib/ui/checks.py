"""A page's current check: made once for its inputs, and kept in the history unless the user says not to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from siglib.workspace import Workspace

Result = TypeVar("Result")


@dataclass
class CurrentCheck(Generic[Result]):
    inputs: object
    result: Result
    kept_as: str | None = None


def current_check(task: str, inputs: object, make: Callable[[], Result]) -> CurrentCheck[Result]:
    checks: dict[str, CurrentCheck[Result]] = st.session_state.setdefault("checks", {})
    if task not in checks or checks[task].inputs != inputs:
        checks[task] = CurrentCheck(inputs, make())
    return checks[task]


def keep_switch() -> bool:
    explanation = "Off: nothing is written to disk. Turning it off also erases the check on screen."
    return st.toggle("Keep checks in History", True, key="keep", help=explanation, persist_state="session")


def keep(workspace: Workspace, check: CurrentCheck[Result], wanted: bool, save: Callable[[], str]) -> None:
    if wanted and check.kept_as is None:
        check.kept_as = save()
    elif not wanted and check.kept_as:
        workspace.history.delete([check.kept_as])
        check.kept_as = None
    if check.kept_as and (note := workspace.history.note(check.kept_as)) is not None:
        note_field(workspace, check.kept_as, note, "Kept in History. Add a note, if you like")
    else:
        st.caption("This check is not kept.")


def note_field(workspace: Workspace, check_id: str, note: str, label: str) -> None:
    typed = st.text_input(label, note, key=f"note-{check_id}-{hash(note)}", placeholder="A case number, a remark")
    if typed != note:
        workspace.history.set_note(check_id, typed)
        st.rerun()


def drop_everything_held() -> None:
    """After forgetting someone, so that a page cannot store their signature again from memory."""
    for held in ("trays", "checks"):
        st.session_state.pop(held, None)
