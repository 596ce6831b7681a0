"""Enrol people and look after their references."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from siglib.core.wording import counted, style_names
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.reports.typesetting import signing_sheet
from siglib.ui.components.gallery import gallery, numbered, save_button, show_groups, show_signature
from siglib.ui.components.intake import intake, take_out_button
from siglib.ui.components.tray import Tray
from siglib.ui.drafts import draft
from siglib.ui.examples import enrol_demo_people
from siglib.ui.frame import announce, errors_shown, scroll_when_drawn
from siglib.ui.session import session_cached
from siglib.ui.text import heading, notice
from siglib.verification.explaining import SIGN_IN_FULL
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.forgetting import Remains
from siglib.workspace.people import Person, Reference
from siglib.workspace.people.enrolment import TOO_SIMPLE, MixedReferencesError

workspace = Workspace()
people = workspace.people.names()


@dataclass(frozen=True)
class PendingEnrolment:
    """An enrolment that waits for an answer. It lapses when the signatures change."""

    known: tuple[Reference, ...]
    given: list[Upload]
    groups: list[list[int]]  # positions count through the known references, then the given ones


def enrol(key: str, name: str, tray: Tray, person: Person | None, *, several_styles: bool = False) -> None:
    known = person.usable if person else ()
    try:
        enrolment = workspace.enrol(name, tray.uploads, only_new=not person, several_styles=several_styles)
    except MixedReferencesError as error:
        hashes = [*(one.file.key for one in known), *(one.sha256 for one in tray.uploads)]
        groups = [[hashes.index(one.sha256) for one in hand if one.sha256 in hashes] for hand in error.hands]
        st.session_state[f"stopped-{key}"] = PendingEnrolment(known, tray.uploads, list(filter(None, groups)))
        return
    tray.empty()
    st.session_state.pop(f"stopped-{key}", None)
    # Its other doubts are shown with the person's references, for as long as they hold.
    doubts = [("warning", enrolment.duplicate_warning)] if enrolment.duplicate_warning else []
    st.session_state.update(just_enrolled=enrolment.person.id, news=[("success", enrolment.summary), *doubts])
    if not person:
        st.session_state["enrolled"] += 1
    st.rerun()


def enrol_button(label: str, key: str, name: str, tray: Tray, person: Person | None = None) -> None:
    """It stops and asks if the signatures look like several people's."""
    pressed = st.button(label, type="primary", key=key, disabled=not tray.uploads)
    with st.container(), errors_shown():
        if pressed:
            enrol(key, name, tray, person)
    pending: PendingEnrolment | None = st.session_state.get(f"stopped-{key}")
    if not pending or pending.given is not tray.uploads or pending.known != (person.usable if person else ()):
        st.session_state.pop(f"stopped-{key}", None)
        return
    uploads = [*(person.uploads() if person else ()), *tray.uploads]

    def offer(group: Sequence[int]) -> None:
        if min(group) < len(pending.known):
            st.caption("Like those already enrolled.")
        elif take_out_button(tray, [uploads[at] for at in group], key):
            st.rerun()

    count = len(pending.groups)
    with st.container(key=f"asking-{key}"), errors_shown():
        notice("warning", f"These look like {count} different people's signatures, so nothing was enrolled.")
        show_groups(uploads, pending.groups, offer)
        if st.button(f"All are theirs: enrol as {count} styles", key=f"{key}-styles"):
            enrol(key, name, tray, person, several_styles=True)
    if pressed:
        scroll_when_drawn(f".st-key-asking-{key}", id(pending))


def sort_out(person: Person, uploads: Sequence[Upload], groups: Sequence[Sequence[int]]) -> None:
    def offer(group: Sequence[int]) -> None:
        references = [person.usable[at] for at in group]
        key = "-".join(reference.id for reference in references)
        with st.popover("Not theirs: remove", key=f"ask-group-{key}"):
            if st.button(f"Remove {counted(len(group), 'reference')}", key=f"remove-group-{key}", type="primary"):
                for reference in references:
                    workspace.people.remove_reference(reference)
                st.rerun()

    notice("warning", f"These look like {len(groups)} different people's, and give no match until they are sorted.")
    show_groups(uploads, groups, offer)
    if st.button(f"All are theirs: keep as {len(groups)} styles", key=f"styles-{person.id}"):
        workspace.people.accept_styles(person)
        st.rerun()


def show_references(person: Person) -> None:
    def study() -> tuple[list[Upload], Verifier | None]:
        uploads = person.uploads()
        return uploads, Verifier((upload.signature for upload in uploads), styles=person.styles) if uploads else None

    uploads, verifier = session_cached("people", person.references, study)
    if not verifier:
        notice("info", "No references are left. Add one to check signatures against this person.")
        return
    mixed = verifier.mixed()
    disagreeing = [] if mixed else verifier.disagreeing()

    def actions(position: int) -> None:
        reference = person.usable[position]
        with st.popover("Remove", type="tertiary", key=f"ask-{reference.id}"):
            if st.button("Remove this reference", key=f"remove-{reference.id}", type="primary"):
                workspace.people.remove_reference(reference)
                st.rerun()
        save_button(uploads[position], f"save-{reference.id}")
        if position in disagreeing:
            st.badge("Unlike the others", icon=":material/warning:", color="orange")

    if verifier.too_simple():
        notice("warning", f"{TOO_SIMPLE} {SIGN_IN_FULL}")
    if mixed:
        sort_out(person, uploads, mixed)
    for position in disagreeing:
        notice("warning", f"Reference {position + 1} disagrees with the others. Is it this person's usual signature?")
    with st.expander("Each reference") if mixed else st.container():
        gallery(numbered(uploads), actions=actions, badges=style_names(person.styles))


def show_damaged(person: Person) -> bool:
    """Offer to remove each reference that cannot be opened or checked. Returns whether one is damaged."""
    damaged = False
    for reference in person.references:
        try:
            if reference in person.usable:
                reference.upload()
                continue
            refused = reference.file.open()
            notice("warning", f"Checks now go without this reference. {refused.refusal}")
            with st.container(width=170, gap="xxsmall"):
                show_signature(refused.shown, refused.name)
                save_button(refused, f"save-{reference.id}")
        except InputError as error:
            damaged = True
            notice("error", str(error))
        if st.button("Remove this reference", key=f"remove-{reference.id}"):
            workspace.people.remove_reference(reference)
            st.rerun()
    return damaged


def manage(person: Person) -> None:
    with st.container():  # keeps what follows in place, and so open, as warnings come and go
        if not show_damaged(person):
            show_references(person)
    with st.expander("Add references"):
        tray = intake(f"more-{person.id}", several=True, action="Add as a reference", first=len(person.usable) + 1)
        enrol_button("Add to this person", f"add-to-{person.id}", person.name, tray, person)
    with st.expander("Rename"), st.form(f"rename-{person.id}", border=False):
        renamed = st.session_state.get("renamed", 0)  # a new key drops what was typed for the last name
        name = st.text_input("New name", **draft(f"rename-{person.id}-{renamed}", person.name))
        if st.form_submit_button("Rename"):
            with errors_shown():
                workspace.people.rename(person, name)
                st.session_state.update(just_enrolled=person.id, renamed=renamed + 1)
                st.rerun()
    with st.expander("Forget", key=f"forget-{person.id}"):
        st.write(
            "Erases this person, their references, every check in History that is against them or holds their "
            "signature, and GANs and images made from their signatures. It cannot be undone."
        )
        if st.button("Forget for good", type="primary", key=f"really-forget-{person.id}"):
            with st.spinner("Looking through History for their signatures"):
                st.session_state["remains"] = workspace.forget(person)
            announce("success", f"{person.name} was forgotten.")
            st.rerun()


def offer_to_delete(remains: Remains) -> None:
    for said in remains.messages:
        notice("warning", said)
    with st.container(horizontal=True):
        delete = bool(remains.runs) and st.button("Delete those runs too", type="primary", key=f"runs-{id(remains)}")
        if delete or st.button("Keep them"):
            if delete:
                workspace.runs.delete(list(remains.runs))
                announce("success", f"Deleted {counted(len(remains.runs), 'run')}.")
            del st.session_state["remains"]
            st.rerun()


with st.container(), errors_shown():
    if (remains := st.session_state.get("remains")) and remains.messages:
        offer_to_delete(remains)

if shown := st.session_state.pop("just_enrolled", None):
    st.session_state.update(person=shown)
enrolled = st.session_state.setdefault("enrolled", 0)  # part of the name's key, which is the way to empty it

left, right = st.columns([2, 3], border=True)
with left:
    st.subheader("Enrol a person", anchor=False)
    name = st.text_input("Name", **draft(f"new-name-{enrolled}"))
    st.caption("Five signatures work well, best from different days. A photo or scan of a whole sheet will do.")
    st.download_button(
        "A sheet to print and sign", signing_sheet, "signature-sheet.pdf", "application/pdf",
        type="tertiary", icon=":material/print:", on_click="ignore",
    )  # fmt: skip
    tray = intake("new-person", several=True, action="Add as a reference")
    enrol_button("Enrol", "enrol", name, tray)
with right:
    st.subheader(counted(len(people), "person", "people") + " enrolled" if people else "Nobody enrolled", anchor=False)
    if people:
        chosen = workspace.people.with_id(st.selectbox("Person", people, format_func=people.__getitem__, key="person"))
        heading(f"{chosen.name}: {counted(len(chosen.references), 'reference')}")
        with st.container():
            if (news := st.session_state.pop("news", None)) is not None:  # an empty list only brings them into view
                with st.container(key="news"):
                    for tone, message in news:
                        notice(tone, message)
                    scroll_when_drawn(".st-key-news", id(news))
        manage(chosen)
    else:
        st.write("Give a name and some signatures, and Verify and Identify can use them from then on.")
        if st.button("Enrol six synthetic people"):
            enrol_demo_people(workspace)
            st.rerun()
