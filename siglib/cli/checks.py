"""The commands that check signatures: verify, identify and batch."""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from siglib.cli.common import (
    BAD_INPUT,
    NOT_ALL_MATCH,
    AsJson,
    BoxText,
    HowStrict,
    Keep,
    Model,
    Note,
    Page,
    exit_on_bad_input,
    parse_box,
    progress_bar,
    say,
)
from siglib.cli.people import read_references
from siglib.core import tables
from siglib.core.wording import counted, percent
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.io.decoding import read_bytes
from siglib.io.lists import is_results
from siglib.verification.identification import Identification
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.batch import (
    NOBODY_CLAIMED,
    Batch,
    Outcome,
    co_signer_summary,
    doubtful_first,
    file_decision,
    verify_each,
)
from siglib.workspace.checks.claims import open_claims
from siglib.workspace.checks.co_signers import (
    DOUBTFUL_FIRST,
    ERROR,
    combine_verdicts,
    decisive_verdict,
    identified_as,
    is_co_signer,
)
from siglib.workspace.people import Person

WRITERS = {".csv": tables.as_csv, ".xlsx": tables.as_excel, ".json": tables.as_json}


@exit_on_bad_input()
def verify(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Signatures, or documents with some.")],
    ref: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A reference. Repeat it for more.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="An enrolled person, instead of --ref.")] = None,
    page: Page = None,
    box: BoxText = None,
    model: Model = None,
    strictness: HowStrict = "balanced",
    keep: Keep = True,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Check signatures against references. Exits 0 if every file counts as a match, 2 on bad input, else 1."""
    if bool(ref) == (person is not None):
        raise InputError("Give either --ref FILE (one or more times) or --person NAME.")
    workspace, marked = Workspace(), parse_box(box)
    claimed = None if person is None else workspace.people.named(person)
    if claimed:
        claimed.check_usable()
    references = claimed.uploads() if claimed else read_references(ref or [])
    chosen = workspace.runs.model(model, "verify") if model else None
    styles = claimed.styles if claimed else ()
    verifier = Verifier((upload.signature for upload in references), chosen, strictness=strictness, styles=styles)
    if not (keep or workspace.store.home.exists()):  # looking into its history would create it
        scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        workspace = Workspace(Path(context.with_resource(scratch)))
    detector, rows, status = workspace.reuse_detector(), [], 0
    for file in files:
        try:
            signatures = Document(Upload.from_path(file)).signatures(page, marked)
            answers = verify_each(workspace, verifier, signatures, claimed)
        except InputError as error:  # one bad file does not stop the rest
            say(f"Error: {error}", err=True)
            status = BAD_INPUT
            continue
        pairs = zip(answers, signatures, strict=True)
        verdicts = combine_verdicts(
            [detector.judge(verdict, questioned, claimed) for (verdict, _), questioned in pairs]
        )
        for questioned, verdict, (_, signer) in zip(signatures, verdicts, answers, strict=True):
            if keep:
                workspace.keep_verdict(verdict, questioned, references, claimed, note)
            if not as_json:
                where = str(replace(questioned.origin, file=file)) if questioned.origin else file
                _print_verdict(where, verdict, signer)
            rows.append({"file": file, **questioned.place, "decision": verdict.decision, "score": verdict.score})
        status = max(status, 0 if decisive_verdict(verdicts).decision == "match" else NOT_ALL_MATCH)
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    raise typer.Exit(status)


@exit_on_bad_input()
def identify(
    file: Path,
    page: Page = None,
    box: BoxText = None,
    model: Model = None,
    keep: Keep = True,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Find whose signature this is, among the enrolled people."""
    workspace, signatures = Workspace(), Document(Upload.from_path(file)).signatures(page, parse_box(box))
    people, chosen = workspace.people.all(), workspace.runs.model(model, "identify") if model else None
    answers = [workspace.identify(questioned, people, chosen) for questioned in signatures]
    for said in dict.fromkeys(said for found in answers for said in found.notes):
        say(said, err=True)
    rows = []
    for questioned, found in zip(signatures, answers, strict=True):
        if keep:
            workspace.keep_identification(found, questioned, people, note)
        candidates = [{"person": candidate.person, "score": candidate.score} for candidate in found.candidates]
        rows.append({"person": found.person, "candidates": candidates})
        if not as_json:
            _print_identification(questioned, found)
    if as_json:
        clearest = max(range(len(rows)), key=lambda at: [one.score for one in answers[at].candidates])
        placed = [questioned.place | row for questioned, row in zip(signatures, rows, strict=True)]
        typer.echo(json.dumps(rows[clearest] | ({"signatures": placed} if signatures[0].origin else {}), indent=2))


@exit_on_bad_input()
def batch(
    source: Annotated[Path, typer.Argument(metavar="LIST", help="A CSV or Excel list, a folder or a zip.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to save the table: .csv, .xlsx, .json.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Whose they are, where no list says.")] = None,
    identify: Annotated[
        bool, typer.Option("--identify", help="Find whose they are, whatever the folders say.")
    ] = False,
    model: Model = None,
    strictness: HowStrict = "balanced",
    keep: Keep = True,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Check many files against the people they claim. Exits 0 if each counts as a match, 2 if any is bad, else 1."""
    if identify and person:
        raise InputError("Give either --person NAME or --identify.")
    if out:
        _check_target(out)
    workspace, files = Workspace(), []
    if not (people := workspace.people.all()):
        raise InputError("Nobody is enrolled. Enrol the people first, with siglib enrol.")
    checker = Batch(workspace, people, workspace.runs.model(model, "verify") if model else None, strictness)
    claimed = workspace.people.named(person) if person else None
    with open_claims(source, people, claimed, identify=identify, out=out) as claims, progress_bar() as show:
        for checked in checker.run(claims, keep=keep, note=note):
            files.append([outcome for outcome, _ in checked])
            show(len(files) / len(claims), "Checking")
    outcomes, decisions = doubtful_first(files), Counter(map(file_decision, files))
    rows = [outcome.row for outcome in outcomes]
    if as_json:
        typer.echo(tables.as_json(rows))
    for outcome in outcomes:
        if outcome.decision == ERROR or not (as_json or out):
            say(_outcome_line(outcome), err=outcome.decision == ERROR)
    tally = ", ".join(f"{decisions[one]:,} {one}" for one in DOUBTFUL_FIRST if decisions[one])
    say(f"{counted(len(files), 'file')}: {tally}.", err=True)
    if said := co_signer_summary(files):
        say(said, err=True)
    if not identify and any(not (claim.person or claim.problem) for claim in claims):
        say(NOBODY_CLAIMED, err=True)
    if out:
        try:
            out.write_bytes(WRITERS[out.suffix.lower()](rows))
        except OSError as error:
            raise InputError(f"{out} cannot be written ({error.strerror}).") from error
    if decisions["match"] < len(files):
        raise typer.Exit(BAD_INPUT if decisions[ERROR] else NOT_ALL_MATCH)


def _print_verdict(file: str, verdict: Verdict, signer: Person | None) -> None:
    decision = "someone else's" if is_co_signer(verdict) else verdict.decision
    say(f"{file}: {decision} (score {verdict.score:+.2f}, {counted(verdict.references, 'reference')})")
    lines = [verdict.strength, *verdict.notes, *(f"It would help: {advice}" for advice in verdict.advice)]
    lines += [identified_as(signer)] if signer else []
    if verdict.decision != "copy" and not is_co_signer(verdict):
        lines += [verdict.unmeasured] if verdict.unmeasured else []
        lines += [
            f"Measured on {rates.dataset}: skilled forgeries accepted, {percent(rates.skilled_accepted)}; "
            f"genuine signatures rejected, {percent(rates.genuine_rejected)}; "
            f"inconclusive, {percent(rates.inconclusive)}."
            for rates in verdict.error_rates
        ]
    for line in lines:
        say(f"  {line}")


def _print_identification(questioned: Upload, found: Identification) -> None:
    answer = found.person or (found.why_nobody if found.candidates else "Nobody enrolled.")
    say(f"{questioned.origin}: {answer}" if questioned.origin else answer)
    for candidate in found.candidates:
        remark = " (compared as images)" if candidate.as_pictures else ""
        if candidate.copy:
            remark = " (a copy of a reference)"
        say(f"  {candidate.score:+6.1f}  {candidate.person}{remark}")


def _check_target(out: Path) -> None:
    """Before the work, not after it."""
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"--out takes a name that ends in {', '.join(WRITERS)}.")
    if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"{out} cannot be written. Does its folder exist?")
    if out.is_file() and out.stat().st_size and not is_results(read_bytes(out)):
        raise InputError(f"--out would replace {out.name}, which is not a batch's results. Choose another name.")


def _outcome_line(outcome: Outcome) -> str:
    place = f", {outcome.origin.page_and_box}" if outcome.origin else ""
    verdict, start = outcome.verdict, f"{outcome.claim.file}{place}"
    if not (verdict and outcome.person):
        return f"{start}: {outcome.remark}"
    if outcome.co_signer:
        return f"{start}: not {outcome.person.name}'s ({verdict.score:+.2f}). {outcome.remark}"
    line = f"{start}: {outcome.decision} for {outcome.person.name} ({verdict.score:+.2f})"
    return f"{line}. {outcome.remark}" if verdict.beside_a_match or verdict.seen_on else line
