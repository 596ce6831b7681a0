"""A page's check on screen: the switch that keeps it in the history, what is kept of it, and its note."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from siglib.detection.upload import Upload
from siglib.errors import InputError, WorkspaceError
from siglib.ui.batch import RunningBatch, current_batch
from siglib.ui.cases import Case
from siglib.ui.drafts import draft
from siglib.ui.frame import announce, errors_shown
from siglib.ui.session import browser_id, cookie, set_cookie, stayed_on_screen
from siglib.ui.text import remark
from siglib.workspace import Workspace


@dataclass
class _Switch:
    on: bool
    cases: dict[str, Case[Any]] = field(default_factory=dict)  # of each page
    cookie_is_old: bool = False  # it was turned during this visit to the page

    def cases_of(self, questioned: Upload) -> list[Case[Any]]:
        """There can be two, since Identify hands its signature on to Verify."""
        return [case for case in self.cases.values() if case.questioned == questioned]

    def turn(self, on: bool, shown: Case[Any] | RunningBatch | None) -> None:
        if on == self.on:
            return
        self.on, self.cookie_is_old = on, True
        if on:
            if isinstance(shown, Case):
                shown.reopen()
            return
        if batch := current_batch():
            batch.stop_keeping()
        try:
            if isinstance(shown, RunningBatch):
                shown.erase()
            elif shown and shown.questioned:
                for case in self.cases_of(shown.questioned):
                    case.erase()
        except (InputError, WorkspaceError) as error:
            announce("error", str(error))


def case_on(slot: str, workspace: Workspace) -> Case[Any]:
    return _switch().cases.setdefault(slot, Case(workspace.history))


def own_entries(questioned: Upload) -> list[str]:
    """The ids of what was kept of a signature since it was put on a page, which are no earlier sightings of it."""
    return [entry.id for case in _switch().cases_of(questioned) for entry in case.entries]


def keeping_wanted() -> bool:
    return _switch().on


def keep_switch(shown: Case[Any] | RunningBatch | None) -> bool:
    """One setting for all pages, which only the user's hand turns on. Turning it off erases what is kept of `shown`."""
    switch, stayed = _switch(), stayed_on_screen("keep")
    wanted = st.toggle(
        "Keep checks in History",
        switch.on,
        help="Off: nothing is written to disk. Turning it off also erases what was kept of the signatures on screen.",
        key="keep",
        on_change=lambda: switch.turn(st.session_state["keep"], shown),  # at once, since the user may be leaving
    )
    switch.turn(wanted, shown)  # the next click can cut a callback short
    switch.cookie_is_old &= stayed
    if switch.cookie_is_old or not wanted:  # a tab that is merely still on must not undo another's "off"
        set_cookie("keep", "on" if wanted else "off", lasting=True)
    set_cookie("browser", browser_id())
    return wanted


def show_kept_status(workspace: Workspace, case: Case[Any]) -> None:
    """What the history holds of the signature on screen."""
    status, entry = case.kept_status()
    if entry and status == "kept":
        label = "Kept in History. Add a note, if you like"
        note_field(workspace, entry.id, workspace.history.note(entry.id) or "", label)
        return
    sentences, offers = ["This check is not kept."] if case.shown else [], {"Keep it": False}
    if entry and status == "kept as it was":
        sentences, offers = ["History has this check as it was answered before."], {"Keep this answer instead": False}
    elif entry:
        person = entry.answer.question.claim.person
        signer = workspace.people.names().get(person or "", "the earlier references")
        sentences.append(f"History has this signature's check against {signer}.")
        offers = {"Keep this one too": False, "Keep it instead": True}
    with st.container(horizontal=True, vertical_alignment="center"):
        if sentences:
            remark(" ".join(sentences))
        for label, instead in offers.items() if case.shown and keeping_wanted() else ():
            if st.button(label, key=f"keep-{instead}-{id(case.shown)}"):
                with errors_shown():
                    case.keep(instead=instead)
                    st.rerun()


def kept_facts(workspace: Workspace, case: Case[Any]) -> list[tuple[str, str]]:
    """For its report."""
    status, entry = case.kept_status()
    return [("Note", (entry and status != "kept against another" and workspace.history.note(entry.id)) or "")]


def note_field(workspace: Workspace, check_id: str, note: str, label: str) -> None:
    def save(typed: str) -> None:
        if workspace.history.note(check_id) not in (None, typed):
            workspace.history.set_note(check_id, typed)

    st.text_input(
        label, placeholder="A case number, a remark", on_change="ignore", **draft(f"note-{check_id}", note, save)
    )


def _switch() -> _Switch:
    switch: _Switch = st.session_state.setdefault("keep-switch", _Switch(cookie("keep") != "off"))
    return switch
