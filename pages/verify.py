"""Is this signature genuine?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from siglib.core.wording import style_names
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.reports.report import verdict_report
from siglib.ui.cases import Answer, Claim, Question
from siglib.ui.components.choices import choose_model, choose_strictness, chosen_run
from siglib.ui.components.gallery import gallery, numbered, report_button, show_groups
from siglib.ui.components.intake import intake, intake_with_slot, take_out_button
from siglib.ui.components.keeping import case_on, keep_switch, kept_facts, own_entries, show_kept_status
from siglib.ui.components.tray import Tray, get_tray
from siglib.ui.components.verdict import show_decision, show_notes, show_why
from siglib.ui.examples import EXAMPLES
from siglib.ui.frame import errors_shown, scroll_to, scroll_when_drawn
from siglib.ui.session import session_cached, stayed_on_screen
from siglib.ui.text import notice
from siglib.verification.matchers import Difference
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.batch import verify_each
from siglib.workspace.checks.co_signers import combine_verdicts, identified_as
from siglib.workspace.people import Person

workspace = Workspace()


def choose_references() -> tuple[list[Upload], Person | None]:
    sources = ["Add them here", "An enrolled person"]
    source = st.segmented_control(
        "References", sources, default=sources[0], required=True, label_visibility="collapsed",
        key="source", persist_state="session",
    )  # fmt: skip
    if source == sources[0]:
        return list(intake("references", several=True, action="Add as a reference").uploads), None
    people = workspace.people.names()
    if not people:
        st.page_link("pages/people.py", label="Nobody is enrolled yet. Enrol someone", icon=":material/person_add:")
        return [], None
    chosen = st.selectbox(
        "Person", people, index=None, format_func=people.__getitem__, key="claimed", persist_state="session"
    )
    if chosen not in people:
        return [], None
    person = workspace.people.with_id(chosen)
    uploads = held_uploads(person)
    gallery(numbered(uploads), width=110, badges=style_names(person.styles))
    if not uploads:
        st.page_link("pages/people.py", label="This person has no usable references. Add some", icon=":material/add:")
    return uploads, person


def held_uploads(person: Person) -> list[Upload]:
    return session_cached("claimed", [reference.id for reference in person.references], person.uploads)


def prepared() -> Verifier:
    styles = person.styles if person else []
    return session_cached(  # comparing the references with each other is most of the work
        "verifier",
        [model and model.version, strictness, styles, *references],
        lambda: Verifier((upload.signature for upload in references), model, strictness=strictness, styles=styles),
    )


def suggest(tray: Tray) -> None:
    """Rank a document's boxes by the references, and pick the likeliest signature until the user picks."""
    if not tray.documents:
        return
    opened, verdicts = tray.documents[0], {}
    if references and len(opened.signatures) > 1:
        with suppress(InputError):  # the check itself says what is wrong with the references
            verdicts = session_cached(
                "likeness",
                [verifier := prepared(), *opened.signatures],
                lambda: {one: verifier.verify(one.signature) for one in opened.signatures},
            )
    opened.likeness = {one: verdict.score for one, verdict in verdicts.items()}
    best, last = opened.likeliest, opened.suggested
    if not best or best is last or tray.uploads != ([last] if last else []):
        return
    if last:
        if verdicts[best].unrelated:  # these are the next case's references
            return
        case.exchange(best)
    tray.take(best)
    opened.suggested = best


def check(question: Question, questioned: Upload) -> Answer[tuple[Verdict, Difference, Person | None]]:
    verifier, file = prepared(), get_tray("questioned").on_same_file(questioned)
    answers = session_cached(  # so that picking another of them checks nothing again
        "file",
        [verifier, person, workspace.people.names(), *file],
        lambda: verify_each(workspace, verifier, file, person),
    )
    reuse, at = workspace.reuse_detector(replacing=own_entries(questioned)), file.index(questioned)
    verdict = combine_verdicts([reuse.judge(own, one, person) for (own, _), one in zip(answers, file, strict=True)])[at]
    alone, signer = answers[at]

    def save(note: str, replacing: Sequence[str]) -> str:
        return workspace.keep_verdict(verdict, questioned, references, person, note, replacing=replacing)

    return Answer(question, (verdict, verifier.explain(questioned.signature, alone), signer), save, alone)


def sorted_on_screen(verdict: Verdict) -> Verdict:
    """Show its groups of references, and give it back without the advice to sort them."""
    sort_out(prepared().mixed())
    return replace(verdict, advice=verdict.advice if verdict.too_simple else ())


def sort_out(groups: Sequence[Sequence[int]]) -> None:
    def offer(group: Sequence[int]) -> None:
        if take_out_button(get_tray("references", several=True), [references[at] for at in group], "mixed"):
            st.session_state["sortings"] = questioned, sortings() + 1
            st.rerun()

    st.markdown(f"**The references look like {len(groups)} different people's. Which are this person's?**")
    if person:
        show_groups(references, groups)
        if st.button("Sort them out on People", type="primary"):
            st.session_state.update(just_enrolled=person.id, news=[])
            st.switch_page("pages/people.py")
        return
    show_groups(references, groups, offer)
    if st.button("All are theirs: enrol them on People"):
        waiting = get_tray("new-person", several=True)
        with errors_shown():
            waiting.take(*(upload for upload in references if upload not in waiting.uploads))
            st.switch_page("pages/people.py")


def sortings() -> int:
    """How often a group was taken out for the signature on screen."""
    signature, count = st.session_state.get("sortings", (None, 0))
    return count if signature is questioned else 0


def scroll_to_verdict(questioned: Upload, verdict: Verdict) -> None:
    """Once for each signature and each sorting, and not while references are being added."""
    if count := sortings():
        scroll_when_drawn(".answer", count)
    elif questioned.origin and not verdict.mixed:
        scroll_when_drawn(".answer", id(questioned))
    else:
        place = session_cached("scroll", id(questioned), lambda: ".st-key-verdict" if verdict.mixed else ".answer")
        scroll_to(place, id(questioned))


def report(questioned: Upload, verdict: Verdict, difference: Difference) -> bytes:
    claimed = person.name if person else None
    return verdict_report(verdict, difference, questioned, references, claimed, kept_facts(workspace, case))


def question_on_screen() -> Question:
    claim = Claim(person.id if person else None, frozenset(upload.sha256 for upload in references))
    choices = [strictness, chosen_run("verify"), person.id if person else references]
    return Question(claim, choices, [model and model.version, person and person.styles])


with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    example = EXAMPLES.get(
        st.pills("Give a signature and its references, or try a synthetic example", EXAMPLES, key="example", wrap=True)
        or ""
    )
    slot = "verify-example" if example else "verify"
    case = case_on(slot, workspace)
    keeping = keep_switch(case)

with st.container(horizontal=True, gap="large"):
    strictness = choose_strictness()
    model = choose_model(workspace, "verify")

left, right = st.columns([3, 2], border=True)
person, beside = None, right
with left:
    st.subheader("1. Known signatures", anchor=False, help="The references. One is enough; five decide more often.")
    if example:
        references = example.references
        gallery(numbered(references), width=110)
        st.button("Use my own signatures", type="primary", on_click=lambda: st.session_state.update(example=None))
    else:
        references, person = choose_references()
with right:
    st.subheader("2. Signature to check", anchor=False)
    if example:
        given = [example.questioned]
        gallery([(example.questioned.signature, example.questioned.name)], width=250)
    else:
        tray, beside = intake_with_slot("questioned", action="Check it", suggest=suggest)
        given = tray.uploads

questioned = given[0] if given else None
answer = case.show(questioned, question_on_screen() if references else None, check, stayed=stayed_on_screen(slot))
if not example:  # so that choosing it again is a new check
    case_on("verify-example", workspace).show(None, None, check, stayed=False)
if questioned and answer:
    verdict, difference, signer = answer.result
    below = st.container(key="verdict")  # keeps the pictures in place as notes come and go
    place = beside if questioned.origin and not verdict.mixed else below
    with place:
        show_decision(verdict)
        if signer and (name := workspace.people.names().get(signer.id)):  # it may be renamed or forgotten since
            notice("info", identified_as(replace(signer, name=name)))
    # A match must not be read without its notes. Any other's would push the file's other signatures off the screen.
    with place if verdict.decision == "match" else below:
        show_notes(sorted_on_screen(verdict) if verdict.mixed else verdict)
        with errors_shown():
            case.settle(wanted=keeping)
    scroll_to_verdict(questioned, verdict)
    with st.container():
        show_kept_status(workspace, case)
    show_why(verdict, difference, questioned.signature, references[verdict.nearest].signature)
    report_button(partial(report, questioned, verdict, difference), questioned, "report")
elif given or references:
    st.caption(f"The answer appears here once you add {'a known signature' if given else 'the signature to check'}.")
    show_kept_status(workspace, case)
