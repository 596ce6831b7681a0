"""Whose signature is this?"""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from siglib.core.wording import counted
from siglib.detection.upload import Upload
from siglib.reports.report import identification_report
from siglib.ui.cases import Answer, Claim, Question
from siglib.ui.components.choices import choose_model, chosen_run
from siglib.ui.components.gallery import report_button, show_signature
from siglib.ui.components.intake import intake_with_slot
from siglib.ui.components.keeping import case_on, keep_switch, kept_facts, show_kept_status
from siglib.ui.components.tray import get_tray
from siglib.ui.examples import DEMO_PEOPLE, demo_upload, enrol_demo_people
from siglib.ui.frame import errors_shown, scroll_to_answer
from siglib.ui.session import stayed_on_screen
from siglib.ui.text import answer, heading, notice
from siglib.verification.identification import Identification
from siglib.workspace import Workspace
from siglib.workspace.people import Person

workspace = Workspace()
people = workspace.people.all()
by_name = {person.name: person for person in people if person.references}
case = case_on("identify", workspace)


def identify(question: Question, questioned: Upload) -> Answer[Identification]:
    found = workspace.identify(questioned, people, model)

    def save(note: str, replacing: Sequence[str]) -> str:
        return workspace.keep_identification(found, questioned, people, note, replacing=replacing)

    return Answer(question, found, save)


def show_answer(found: Identification) -> None:
    if found.tied or found.too_simple:
        answer("warning", "?", "Cannot tell", found.why_nobody)
    elif found.person is None:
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
    get_tray("questioned").receive(list(tray.uploads))
    get_tray("questioned").found = tray.found  # so that Verify knows who else signed its document
    st.session_state.update(source="An enrolled person", claimed=person.id)
    case_on("verify", workspace).reopen(insist=True)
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


def report(found: Identification, questioned: Upload) -> bytes:
    candidates = [
        (one.person, one.score, by_name[one.person].references[one.nearest].upload()) for one in found.candidates
    ]
    facts = kept_facts(workspace, case)
    notes = found.notes if found.person else (found.why_nobody, *found.notes)
    return identification_report(questioned, found.person, candidates, found.model_version, notes, facts)


if not by_name:
    notice("info", "Nobody enrolled yet. Identify compares a signature with everyone on the People page.")
    st.page_link("pages/people.py", label="Enrol someone", icon=":material/person_add:")
    if st.button("Enrol six synthetic people and try it"):
        enrol_demo_people(workspace)
        writer, kind = next(iter(DEMO_PEOPLE.items()))
        get_tray("unknown").receive([demo_upload(kind, writer, "genuine", 6)])
        st.rerun()
    st.stop()

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    st.markdown(f"Whose signature is this, among {counted(len(by_name), 'enrolled person', 'enrolled people')}?")
    keeping = keep_switch(case)
with st.container():
    model = choose_model(workspace, "identify")
with st.container(border=True, width=620):
    tray, beside = intake_with_slot("unknown", action="Identify it")

questioned = tray.uploads[0] if tray.uploads else None
question = Question(Claim(), [chosen_run("identify")], [model and model.version, people])
shown = case.show(questioned, question, identify, stayed=stayed_on_screen("identify"))
if questioned and shown:
    with (beside if questioned.origin else st).container():
        show_answer(shown.result)
        with errors_shown():
            case.settle(wanted=keeping)
    scroll_to_answer(id(questioned))
    with st.container():
        show_kept_status(workspace, case)
    if not shown.result.too_simple:  # or their order would mean nothing
        show_candidates(shown.result)
    report_button(partial(report, shown.result, questioned), questioned, "report")
