"""Enrol people and look after their references."""

import streamlit as st

from siglib.errors import InputError
from siglib.reading import Upload
from siglib.ui.checks import remembered
from siglib.ui.examples import enrol_demo_people
from siglib.ui.frame import announce, errors_shown
from siglib.ui.gallery import gallery, numbered, save_button
from siglib.ui.intake import Tray, intake
from siglib.ui.printing import signing_sheet
from siglib.ui.text import heading, notice
from siglib.verification.caveats import on_mixed
from siglib.verification.verifier import Verifier
from siglib.wording import counted
from siglib.workspace import Workspace
from siglib.workspace.enrolling import TOO_SIMPLE, MixedReferencesError
from siglib.workspace.forgetting import Remains
from siglib.workspace.people import Person

workspace = Workspace()
people = workspace.people.names()


def enrol(name: str, held: Tray, *, only_new: bool, several_styles: bool = False) -> None:
    try:
        enrolment = workspace.enrol(name, held.uploads, only_new=only_new, several_styles=several_styles)
    except MixedReferencesError as error:
        st.session_state["mixed"] = (name, held.uploads, error.hands)
        return
    held.empty()
    announce("success", enrolment.summary)
    for doubt in enrolment.doubts:
        announce("warning", doubt)
    st.session_state.update(just_enrolled=enrolment.person.id)
    st.rerun()


def enrol_button(label: str, key: str, name: str, held: Tray, *, only_new: bool) -> None:
    """It stops and asks if the signatures look like several people's."""
    with errors_shown():
        if st.button(label, type="primary", key=key, disabled=not held.uploads):
            enrol(name, held, only_new=only_new)
        asked_of, uploads, hands = st.session_state.get("mixed", ("", [], []))
        if held.uploads is not uploads or name != asked_of:
            return
        notice("warning", f"These look like {len(hands)} different people's signatures, so nothing was enrolled.")
        for number, hand in enumerate(hands, start=1):
            with st.container(border=True):
                st.markdown(f"**Group {number}**")
                gallery([(upload.signature, upload.name) for upload in hand], width=90)
                given = [upload for upload in hand if any(upload is own for own in uploads)]
                if given and st.button("Not theirs: take out", key=f"{key}-without-{number}"):
                    for upload in given:
                        held.remove(upload)
                    st.rerun()
        if st.button(f"All are theirs: enrol as {len(hands)} styles", key=f"{key}-styles"):
            enrol(name, held, only_new=only_new, several_styles=True)


def show_references(person: Person) -> None:
    def study() -> tuple[list[Upload], Verifier | None]:
        uploads = person.uploads()
        return uploads, Verifier((upload.signature for upload in uploads), styles=person.styles) if uploads else None

    uploads, verifier = remembered("people", person.references, study)
    disagreeing, mixed = (verifier.disagreeing(), verifier.mixed()) if verifier else ([], [])
    styles = list(dict.fromkeys(person.styles))

    def actions(position: int) -> None:
        reference = person.references[position]
        with st.popover("Remove", type="tertiary", key=f"ask-{reference.id}"):
            if st.button("Remove this reference", key=f"remove-{reference.id}", type="primary"):
                workspace.people.remove_reference(reference)
                st.rerun()
        save_button(uploads[position], f"save-{reference.id}")
        if len(styles) > 1:
            st.badge(f"Style {styles.index(reference.style) + 1}", color="gray")
        if position in disagreeing:
            st.badge("Unlike the others", icon=":material/warning:", color="orange")

    if mixed:
        notice("warning", f"{on_mixed(mixed)} There can be no match until you remove those that are not theirs.")
        if st.button("All are theirs: they sign in several styles", key=f"styles-{person.id}"):
            workspace.people.accept_styles(person)
            st.rerun()
    if verifier and verifier.too_simple():
        notice("warning", TOO_SIMPLE)
    for position in [] if mixed else disagreeing:
        notice("warning", f"Reference {position + 1} disagrees with the others. Is it this person's usual signature?")
    if not uploads:
        notice("info", "No references are left. Add one to check signatures against this person.")
    gallery(numbered(uploads), actions=actions)


def show_damaged(person: Person) -> bool:
    """Offer to remove each reference that cannot be opened. Returns whether there is one."""
    damaged = False
    for reference in person.references:
        try:
            reference.upload()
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
        held = intake(f"more-{person.id}", several=True, action="Add as a reference")
        enrol_button("Add to this person", f"add-to-{person.id}", person.name, held, only_new=False)
    with st.expander("Rename"), st.form(f"rename-{person.id}", border=False):
        name = st.text_input("New name", person.name)
        if st.form_submit_button("Rename"):
            with errors_shown():
                workspace.people.rename(person, name)
                st.session_state.update(just_enrolled=person.id)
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
    for said in remains.said:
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
    if (remains := st.session_state.get("remains")) and remains.said:
        offer_to_delete(remains)

if shown := st.session_state.pop("just_enrolled", None):
    st.session_state.update(person=shown, new_name="")

left, right = st.columns([2, 3], border=True)
with left:
    st.subheader("Enrol a person", anchor=False)
    name = st.text_input("Name", key="new_name", persist_state="session")
    st.caption("Five signatures work well, best from different days. A photo or scan of a whole sheet will do.")
    st.download_button(
        "A sheet to print and sign", signing_sheet, "signature-sheet.pdf", "application/pdf",
        type="tertiary", icon=":material/print:", on_click="ignore",
    )  # fmt: skip
    held = intake("new-person", several=True, action="Add as a reference")
    enrol_button("Enrol", "enrol", name, held, only_new=True)
with right:
    st.subheader(counted(len(people), "person", "people") + " enrolled" if people else "Nobody enrolled", anchor=False)
    if people:
        chosen = workspace.people.with_id(st.selectbox("Person", people, format_func=people.__getitem__, key="person"))
        heading(f"{chosen.name}: {counted(len(chosen.references), 'reference')}")
        manage(chosen)
    else:
        st.write("Give a name and some signatures, and Verify and Identify can use them from then on.")
        if st.button("Enrol six synthetic people"):
            enrol_demo_people(workspace)
            st.rerun()
