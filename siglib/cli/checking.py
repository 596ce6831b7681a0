"""The commands that check a signature."""

import json
from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.output import BAD_INPUT, AsJson, exit_on_bad_input, say
from siglib.errors import InputError
from siglib.reading import Upload
from siglib.verification.decisions import Strictness
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier, check_reference_count
from siglib.wording import counted, percent
from siglib.workspace import Workspace

NOT_ALL_MATCH = 1

Keep = Annotated[bool, typer.Option(help="Keep the check in the history.")]
Note = Annotated[str, typer.Option(help="A note to keep with the check.")]
Model = Annotated[str | None, typer.Option(metavar="RUN", help="A run's model, instead of the built-in one.")]


@exit_on_bad_input()
def verify(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The questioned signatures.")],
    ref: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A reference. Repeat it for more.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="An enrolled person, instead of --ref.")] = None,
    model: Model = None,
    strictness: Annotated[Strictness, typer.Option(help="How much evidence a match takes.")] = "balanced",
    keep: Keep = True,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Check signatures against references. Exits 0 if all match, 2 on bad input, else 1."""
    if bool(ref) == (person is not None):
        raise InputError("Give either --ref FILE (one or more times) or --person NAME.")
    check_reference_count(len(ref or []))
    workspace = Workspace()
    claimed = None if person is None else workspace.people.named(person)
    references = claimed.uploads() if claimed else [Upload.from_path(path) for path in ref or []]
    chosen = workspace.runs.model(model, "verify") if model else None
    verifier = Verifier((upload.signature for upload in references), chosen, strictness=strictness)
    rows, status = [], 0
    for file in files:
        try:
            questioned = Upload.from_path(file)
            verdict = verifier.verify(questioned.signature)
        except InputError as error:  # one bad file does not stop the rest
            say(f"Error: {error}", err=True)
            status = BAD_INPUT
            continue
        if keep:
            workspace.keep_verdict(verdict, questioned, references, claimed, note)
        if not as_json:
            _print_verdict(file, verdict)
        rows.append({"file": file, "page": 1, "box": None, "decision": verdict.decision, "score": verdict.score})
        status = max(status, 0 if verdict.decision == "match" else NOT_ALL_MATCH)
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    raise typer.Exit(status)


def _print_verdict(file: str, verdict: Verdict) -> None:
    say(f"{file}: {verdict.decision} (score {verdict.score:+.2f}, {counted(verdict.references, 'reference')})")
    lines = [verdict.strength, *verdict.notes, *(f"It would help: {advice}" for advice in verdict.advice)]
    if verdict.decision != "copy":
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
def identify(file: Path, model: Model = None, keep: Keep = True, note: Note = "", as_json: AsJson = False) -> None:
    """Find whose signature this is, among the enrolled people."""
    workspace, questioned = Workspace(), Upload.from_path(file)
    people = workspace.people.all()
    found = workspace.identify(questioned, people, workspace.runs.model(model, "identify") if model else None)
    if keep:
        workspace.keep_identification(found, questioned, people, note)
    for said in found.notes:
        say(said, err=True)
    if as_json:
        candidates = [{"person": candidate.person, "score": candidate.score} for candidate in found.candidates]
        typer.echo(json.dumps({"person": found.person, "candidates": candidates}, indent=2))
        return
    say(found.person or ("Nobody enrolled signs like this." if people else "Nobody enrolled."))
    for candidate in found.candidates:
        remark = " (a copy of a reference)" if candidate.copy else " (compared as images)" * candidate.as_pictures
        say(f"  {candidate.score:+6.1f}  {candidate.person}{remark}")
