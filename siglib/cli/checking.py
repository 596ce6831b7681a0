"""The commands that check a signature."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from siglib.cli.keeping import read_references
from siglib.cli.options import BoxText, HowStrict, Keep, Model, Note, Page, parse_box
from siglib.cli.output import BAD_INPUT, NOT_ALL_MATCH, AsJson, exit_on_bad_input, say
from siglib.core.wording import counted, percent
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.verification.identification import Identification
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier
from siglib.workspace import Workspace
from siglib.workspace.people import Person
from siglib.workspace.signers import identified_as, is_co_signers, telling, together, verify_each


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
    sightings, rows, status = workspace.sightings(), [], 0
    for file in files:
        try:
            signatures = Document(Upload.from_path(file)).signatures(page, marked)
            answers = verify_each(workspace, verifier, signatures, claimed)
        except InputError as error:  # one bad file does not stop the rest
            say(f"Error: {error}", err=True)
            status = BAD_INPUT
            continue
        pairs = zip(answers, signatures, strict=True)
        verdicts = together([sightings.judge(verdict, questioned, claimed) for (verdict, _), questioned in pairs])
        for questioned, verdict, (_, signer) in zip(signatures, verdicts, answers, strict=True):
            if keep:
                workspace.keep_verdict(verdict, questioned, references, claimed, note)
            if not as_json:
                _print_verdict(
                    str(replace(questioned.origin, file=file)) if questioned.origin else file, verdict, signer
                )
            rows.append({"file": file, **questioned.place, "decision": verdict.decision, "score": verdict.score})
        status = max(status, 0 if telling(verdicts).decision == "match" else NOT_ALL_MATCH)
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    raise typer.Exit(status)


def _print_verdict(file: str, verdict: Verdict, signer: Person | None) -> None:
    decision = "someone else's" if is_co_signers(verdict) else verdict.decision
    say(f"{file}: {decision} (score {verdict.score:+.2f}, {counted(verdict.references, 'reference')})")
    lines = [verdict.strength, *verdict.notes, *(f"It would help: {advice}" for advice in verdict.advice)]
    lines += [identified_as(signer)] if signer else []
    if verdict.decision != "copy" and not is_co_signers(verdict):
        lines += [verdict.unmeasured] if verdict.unmeasured else []
        lines += [
            f"Measured on {rates.dataset}: skilled forgeries accepted, {percent(rates.skilled_accepted)}; "
            f"genuine signatures rejected, {percent(rates.genuine_rejected)}; "
            f"inconclusive, {percent(rates.inconclusive)}."
            for rates in verdict.error_rates
        ]
    for line in lines:
        say(f"  {line}")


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


def _print_identification(questioned: Upload, found: Identification) -> None:
    answer = found.person or (found.why_nobody if found.candidates else "Nobody enrolled.")
    say(f"{questioned.origin}: {answer}" if questioned.origin else answer)
    for candidate in found.candidates:
        remark = " (a copy of a reference)" if candidate.copy else " (compared as images)" * candidate.as_pictures
        say(f"  {candidate.score:+6.1f}  {candidate.person}{remark}")
