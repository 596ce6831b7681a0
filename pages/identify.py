"""Whose signature is this?"""

import streamlit as st

from siglib.ui.checks import current_check, keep, keep_switch, kept_facts
from siglib.ui.examples import DEMO_PEOPLE, demo_upload, enrol_demo_people
from siglib.ui.frame import errors_shown, scroll_to_answer
from siglib.ui.gallery import report_button, show_signature
from siglib.ui.intake import intake, tray
from siglib.ui.model_choice import choose_model
from siglib.ui.printing.report import identification_report
from siglib.ui.text import answer, heading, notice
from siglib.verification.identification import Identification
from siglib.wording import counted
from siglib.workspace import Workspace
from siglib.workspace.people import Person

workspace = Workspace()
people = workspace.people.all()
by_name = {person.name: person for person in people if person.references}


def show_answer(found: Identification) -> None:
    if found.person is None:
        answer("warning", "?", "Nobody enrolled", "This is not close enough to any enrolled person's signature.")
    elif found.candidates[0].copy:
        answer("info", "=", found.person, "This is a copy of one of their references, not a new signature.")
    else:
        answer("success", "✓", found.person, "It is their signature or an imitation of it. Verify it to tell which.")
    for note in found.notes:
        notice("info", note)
    if found.candidates and found.candidates[0].as_pictures:
        notice("info", "Drawn and scanned signatures are compared as images. Such a candidate is listed, never named.")


def verify_as(person: Person) -> None:
    tray("questioned").receive(list(held.uploads))
    st.session_state.update(source="An enrolled person", claimed=person.id)
    st.switch_page("pages/verify.py")


def show_candidates(found: Identification) -> None:
    st.subheader("Best candidates", anchor=False)
    grid = st.grid(min_column_width=170)
    for rank, candidate in enumerate(found.candidates, start=1):
        person = by_name[candidate.person]
        with grid.cell(), st.container(border=True, gap="xsmall"):
            heading(f"{rank}. {person.name}")
            label = f"Score {candidate.score:+.1f}{', as images' if candidate.as_pictures else ''}"
            show_signature(person.references[candidate.nearest].upload().signature, label)
            if st.button("Verify as them", key=f"verify-{person.id}"):
                verify_as(person)
    st.caption("Each picture is that person's nearest reference. A score above 0 favours them over a stranger.")


def report(found: Identification) -> bytes:
    candidates = [
        (one.person, one.score, by_name[one.person].references[one.nearest].upload()) for one in found.candidates
    ]
    facts = kept_facts(workspace, current)
    return identification_report(questioned, found.person, candidates, found.model_version, found.notes, facts)


if not by_name:
    notice("info", "Nobody enrolled yet. Identify compares a signature with everyone on the People page.")
    st.page_link("pages/people.py", label="Enrol someone", icon=":material/person_add:")
    if st.button("Enrol six synthetic people and try it"):
        enrol_demo_people(workspace)
        writer, kind = next(iter(DEMO_PEOPLE.items()))
        tray("unknown").receive([demo_upload(kind, writer, "genuine", 6)])
        st.rerun()
    st.stop()

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    st.markdown(f"Whose signature is this, among {counted(len(by_name), 'enrolled person', 'enrolled people')}?")
    keep_switch()
with st.container():
    model = choose_model(workspace, "identify")
with st.container(border=True, width=620):
    held = intake("unknown", action="Identify it")

if held.uploads:
    questioned = held.uploads[0]
    current = current_check(
        "identify",
        questioned,
        [model and model.version, people],
        lambda: workspace.identify(questioned, people, model),
    )
    show_answer(current.result)
    scroll_to_answer(id(questioned))
    with errors_shown():
        keep(workspace, current, lambda: workspace.keep_identification(current.result, questioned, people))
    show_candidates(current.result)
    report_button(lambda: report(current.result), questioned, "report")
