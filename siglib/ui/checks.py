"""A page's current check: made once for its inputs, and kept in the history unless the user says not to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from siglib.reading import Upload
from siglib.workspace import Workspace

Result = TypeVar("Result")


@dataclass
class CurrentCheck(Generic[Result]):
    questioned: Upload
    against: list[object]
    result: Result
    earlier: "CurrentCheck[Result] | None"  # of the same signature, against something else
    settled: bool = False  # whether to keep it has been decided
    kept_as: str | None = None


@dataclass(frozen=True)
class Keeping:
    wanted: bool
    just_turned_off: bool  # in this run, so the page has to erase what it kept of what it shows


def remembered(slot: str, inputs: object, make: Callable[[], Result]) -> Result:
    held: dict[str, tuple[object, Result]] = st.session_state.setdefault("remembered", {})
    if slot not in held or held[slot][0] != inputs:
        held[slot] = (inputs, make())
    return held[slot][1]


def current_check(
    slot: str, questioned: Upload, against: list[object], make: Callable[[], Result]
) -> CurrentCheck[Result]:
    checks: dict[str, CurrentCheck[Result]] = st.session_state.setdefault("checks", {})
    last = checks.get(slot)
    earlier = last if last and last.questioned is questioned else None
    if earlier is None or earlier.against != against:
        checks[slot] = CurrentCheck(
            questioned, against, make(), earlier if earlier and earlier.kept_as else earlier and earlier.earlier
        )
    return checks[slot]


def keep_switch() -> Keeping:
    """It is part of the page's address, so that a reload does not turn it back on."""
    st.session_state["keep-switched"] = st.session_state.pop("keep-switching", False)
    wanted = st.toggle(
        "Keep checks in History",
        True,
        help="Off: nothing is written to disk. Turning it off also erases the check on screen.",
        key="keep",
        on_change=lambda: st.session_state.update({"keep-switching": True}),
        bind="query-params",
        persist_state="session",
    )
    return Keeping(wanted, st.session_state["keep-switched"] and not wanted)


def keep(workspace: Workspace, check: CurrentCheck[Result], save: Callable[[], str]) -> None:
    """A check is stored or erased only when it is made, or when the switch is turned while it is on screen."""
    history, wanted, switched = workspace.history, st.session_state["keep"], st.session_state["keep-switched"]
    if switched and not wanted and check.kept_as:
        history.delete([check.kept_as])
        check.kept_as = None
    elif wanted and not check.kept_as and (switched or not check.settled):
        earlier = check.earlier
        earlier_note = history.note(earlier.kept_as) if earlier and earlier.kept_as else ""
        # A signature that was erased from the history, or with its owner, is not brought back by a page's memory.
        if switched or earlier_note is not None:
            check.kept_as = save()
        if earlier and earlier.kept_as and earlier_note == "" and check.against[:-1] == earlier.against:
            history.drop_superseded(earlier.kept_as)  # references added one by one make one check
    check.settled = True
    if check.kept_as and (note := history.note(check.kept_as)) is not None:
        note_field(workspace, check.kept_as, note, "Kept in History. Add a note, if you like")
    else:
        st.caption("This check is not kept.")


def kept_facts(workspace: Workspace, check: CurrentCheck[Result]) -> list[tuple[str, str]]:
    """For its report."""
    return [("Note", (check.kept_as and workspace.history.note(check.kept_as)) or "")]


def note_field(workspace: Workspace, check_id: str, note: str, label: str) -> None:
    typed = st.text_input(label, note, key=f"note-{check_id}-{hash(note)}", placeholder="A case number, a remark")
    if typed != note:
        workspace.history.set_note(check_id, typed)
        st.rerun()
