"""Check many files at once."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial

import streamlit as st

from siglib.core.tables import Row, as_csv, as_excel
from siglib.core.wording import counted
from siglib.detection.document import NothingFoundError
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.io.sources import Entry, Source
from siglib.reports.report import verdict_report
from siglib.ui.batch import RunningBatch, current_batch, start_batch
from siglib.ui.components.choices import choose_model, choose_strictness
from siglib.ui.components.gallery import page_start, report_button
from siglib.ui.components.intake import show_picker
from siglib.ui.components.keeping import keep_switch
from siglib.ui.components.sources import choose_source
from siglib.ui.components.tray import OpenDocument, Tray
from siglib.ui.components.verdict import SYMBOLS, show_decision, show_notes, show_why
from siglib.ui.examples import DEMO_PEOPLE, demo_upload, enrol_demo_people
from siglib.ui.frame import errors_shown, scroll_when_drawn
from siglib.ui.session import session_cached
from siglib.ui.text import answer, heading, notice, remark
from siglib.workspace import Workspace
from siglib.workspace.batch import (
    NOBODY_CLAIMED,
    Batch,
    Outcome,
    co_signer_summary,
    document_of,
    doubtful_first,
    file_decision,
)
from siglib.workspace.checks.claims import open_claims
from siglib.workspace.checks.co_signers import CO_SIGNER, DOUBTFUL_FIRST, ERROR

PAGE = 100
HOW = (
    "Say whose each file is in one of these ways: a CSV or Excel list with the columns `file` and `person`, given with "
    "the files; a folder named after each person; or file names that hold the name. Or choose one person for all. "
    "Loose files that name nobody are identified first."
)
IDENTIFY = "identify"  # among people's ids

workspace = Workspace()
people = workspace.people.all()
by_id = {person.id: person for person in people}


def start(source: Source, checker: Batch, claimed: str | None = None) -> None:
    with errors_shown():
        claims = open_claims(source, checker.people, by_id.get(claimed or ""), identify=claimed == IDENTIFY)
        start_batch(checker, claims, keep=keeping)
        st.rerun()


def example() -> list[Entry]:
    files = {f"Synthetic {next(iter(DEMO_PEOPLE))}/damaged.png": demo_upload("scan", 5, "genuine", 6).data[:999]}
    for writer, kind in DEMO_PEOPLE.items():
        for upload in (demo_upload(kind, writer, "genuine", 6), demo_upload(kind, writer, "forged", 1)):
            files[f"Synthetic {writer}/{upload.name}"] = upload.data
    return [Entry(path, len(data), data.__bytes__) for path, data in files.items()]


@st.fragment(run_every=1)
def show_progress(batch: RunningBatch) -> None:
    if not batch.running:
        st.rerun()
    done, total = len(batch.files), len(batch.claims)
    st.progress(done / total, f"{done:,} of {counted(total, 'file')}. It goes on while you visit other pages.")
    st.button("Stop", on_click=batch.stop)
    show_what_is_kept(batch)


def show_what_is_kept(batch: RunningBatch) -> None:
    """As History has it now, since checks can be deleted there."""
    if batch.running and batch.keeping:
        message, erasable = "Its checks go into History.", True
    elif erasable := bool(kept := set(batch.kept_ids()).intersection(workspace.history.ids())):
        message = f"In History: {counted(len(kept), 'check')} of this batch."
        message += "" if batch.keeping else " Nothing has been kept since the switch was turned off."
    else:
        message = "Nothing of this batch is kept."
    with st.container(horizontal=True, vertical_alignment="center"):
        remark(f"{message} Turn the switch off to erase them." if erasable and keeping else message)
        if erasable and not keeping and st.button("Erase them", key=f"erase-{id(batch)}"):
            with errors_shown():
                batch.erase()
                st.rerun()


def all_enrolled(file: Sequence[Outcome], enrolled: Container[str]) -> bool:
    return all(person.id in enrolled for one in file for person in (one.person, one.signer) if person)


def show_results(batch: RunningBatch) -> None:
    if batch.error:
        notice("error", batch.error)
    if left := batch.not_reached():
        notice("warning", f"Stopped with {counted(len(left), 'file')} not checked.")
    files = [file for file in batch.files + left if all_enrolled(file, by_id)]
    if gone := len(batch.claims) - len(files):
        notice("info", f"Left out: {counted(gone, 'file')} of someone who has since been forgotten.")
    show_what_is_kept(batch)
    if not files:
        return
    outcomes, counts = doubtful_first(files), Counter(map(file_decision, files))
    with st.grid(min_column_width=120):
        for decision in filter(counts.get, DOUBTFUL_FIRST):
            st.metric(label(decision), f"{counts[decision]:,}")
    if message := co_signer_summary(files):
        notice("info", message)
    if any(not (claim.person or claim.problem) for claim in batch.claims):
        notice("info", NOBODY_CLAIMED)
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, suffix, writer in (("CSV", "csv", as_csv), ("Excel", "xlsx", as_excel)):
            st.download_button(
                name, partial(exported, writer, outcomes), f"batch.{suffix}",
                icon=":material/download:", on_click="ignore",
            )  # fmt: skip
        st.caption("The doubtful files come first. Tick a row to see why, or to fix its box.")
    first = page_start(len(outcomes), PAGE, f"batch-{id(batch)}")
    shown = outcomes[first : first + PAGE]
    fixed = [at for at, outcome in enumerate(outcomes) if outcome is batch.fixed]
    chosen = st.dataframe(
        [table_row(batch, outcome) for outcome in shown],
        column_config={
            "File": st.column_config.TextColumn(width=170),
            "Signature": st.column_config.ImageColumn(width=120),
            "Score": st.column_config.NumberColumn(format="%+.1f", help="Above 0 leans to genuine, below 0 to forged."),
        },
        row_height=52,
        height=min(len(shown), 9) * 52 + 38,
        placeholder="",
        on_select="rerun",
        selection_mode="single-row",
        selection_default={"selection": {"rows": [at - first for at in fixed if first <= at < first + PAGE]}},
        key=f"batch-table-{id(batch)}-{first}-{gone}-{id(batch.fixed)}",
    ).selection.rows
    moved_away = [at for at in fixed if not first <= at < first + PAGE]
    for at in [first + row for row in chosen] or moved_away:
        show_outcome(batch, outcomes[at])


def exported(writer: Callable[[Sequence[Row]], bytes], outcomes: list[Outcome]) -> bytes:
    """On a click, by when someone may have been forgotten in another tab."""
    enrolled = workspace.people.names()
    return writer([one.row for one in outcomes if all_enrolled([one], enrolled)])


def label(decision: str) -> str:
    return f"{SYMBOLS.get(decision, '!')} {'Not checked' if decision == ERROR else decision.capitalize()}"


def table_row(batch: RunningBatch, outcome: Outcome) -> dict[str, object]:
    row = outcome.row
    row |= {
        "result": "? Co-signer" if outcome.co_signer else label(outcome.decision),
        "signature": batch.thumbnails.get(id(outcome)),
    }
    return {
        name.capitalize(): row[name] for name in ("result", "file", "signature", "person", "page", "score", "remark")
    }


def show_outcome(batch: RunningBatch, outcome: Outcome) -> None:
    heading(outcome.claim.file)
    if not (outcome.verdict and outcome.person):
        notice("error" if outcome.decision == ERROR else "warning", outcome.remark)
        offer_fix(batch, outcome)
        return
    questioned = session_cached("batch", outcome, lambda: batch.signature(outcome))
    verifier, references = batch.checker.verifier(outcome.person)
    if outcome.co_signer:
        answer("info", "?", CO_SIGNER, outcome.remark)
    else:
        show_decision(outcome.verdict)
        show_notes(outcome.verdict)
    offer_fix(batch, outcome)
    if outcome is batch.fixed:
        scroll_when_drawn(".answer", id(outcome))
    difference = verifier.explain(questioned.signature, outcome.verdict)
    show_why(outcome.verdict, difference, questioned.signature, references[outcome.verdict.nearest].signature)
    verdict, name = outcome.verdict, outcome.person.name
    report_button(lambda: verdict_report(verdict, difference, questioned, references, name), questioned, "report")


def offer_fix(batch: RunningBatch, outcome: Outcome) -> None:
    """The picker, for a file that has pages. What is picked takes the place of this row."""
    claim, file = outcome.claim, batch.file_of(outcome)
    if claim.problem or not file:
        return
    try:
        document = session_cached("batch-document", claim, lambda: document_of(claim))
    except InputError:
        return  # its row says why
    label, is_open = "Pick or mark another box for this row", outcome.decision == ERROR
    if not (document.pages and st.toggle(label, is_open, key=f"fix-{id(outcome)}")):
        return

    def open_file() -> tuple[OpenDocument, list[Upload], Tray]:
        in_rows = [batch.signature(one) for one in file if one.origin]
        opened = OpenDocument(document, list(in_rows), outcome.origin.page if outcome.origin else claim.page or 1)
        with suppress(NothingFoundError):
            opened.signatures += [one for one in document.candidates(claim.page) if one.origin and one not in in_rows]
        return opened, in_rows, Tray(several=False, uploads=in_rows)

    with errors_shown():
        opened, in_rows, tray = session_cached("batch-picker", (id(outcome), outcome), open_file)
        if tray.uploads is not in_rows:
            (picked,), tray.uploads = tray.uploads, in_rows
            batch.fix(outcome, picked)
            st.rerun()
        show_picker(tray, opened, "fix")


current = current_batch()
with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    st.markdown("Check many signatures or documents, each against the person who is said to have signed it.")
    keeping = keep_switch(current)

if not people:
    notice("info", "Nobody enrolled yet. A batch checks each file against a person from the People page.")
    st.page_link("pages/people.py", label="Enrol someone", icon=":material/person_add:")
    if st.button("Enrol six synthetic people and try it"):
        enrol_demo_people(workspace)
        start(example(), Batch(workspace, workspace.people.all()))
    st.stop()

with st.container(border=True):
    source = choose_source("batch", loose="Files, with or without a list")
    st.caption(HOW)
    with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
        claimed = st.selectbox(
            "One person for all", [IDENTIFY, *by_id], index=None, width=260,
            format_func=lambda key: by_id[key].name if key in by_id else "Whoever it is identified as",
            placeholder="As the list or the names say", help="A list's own person column still comes first.",
        )  # fmt: skip
        strictness = choose_strictness()
        model = choose_model(workspace, "verify")
    if st.button("Check them", type="primary", disabled=bool(current and current.running)):
        if source is None:
            notice("error", "Give files, a zip, a folder or a path first.")
        else:
            start(source.content, Batch(workspace, people, model, strictness), claimed)

with st.container():
    if current and current.running:
        show_progress(current)
    elif current:
        show_results(current)
