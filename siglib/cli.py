"""The `siglib` command."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from siglib.errors import InputError, WorkspaceError
from siglib.reading import Upload
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier, check_reference_count
from siglib.wording import counted, percent
from siglib.workspace import Workspace

NOT_ALL_MATCH, BAD_INPUT = 1, 2

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
Keep = Annotated[bool, typer.Option(help="Keep the check in the history.")]
Note = Annotated[str, typer.Option(help="A note to keep with the check.")]


def say(text: str, *, err: bool = False) -> None:
    """File names come from archives too, and must not steer the terminal."""
    typer.echo("".join(character if character.isprintable() else ascii(character)[1:-1] for character in text), err=err)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (InputError, WorkspaceError) as error:
        say(f"Error: {error}", err=True)
        raise typer.Exit(BAD_INPUT) from error


def _print_version(asked: bool) -> None:
    if asked:
        say(version("siglib"))
        raise typer.Exit


@cli.callback()
def options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Verify and identify handwritten signatures."""


@cli.command()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")] = None,
) -> None:
    """Open the dashboard, on this computer alone."""
    from siglib.ui.server import serve

    serve(port)


@cli.command()
@exit_on_bad_input()
def verify(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The questioned signatures.")],
    ref: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A reference. Repeat it for more.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="An enrolled person, instead of --ref.")] = None,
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
    verifier = Verifier(upload.signature for upload in references)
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
            f"genuine signatures rejected, {percent(rates.genuine_rejected)}."
            for rates in verdict.error_rates
        ]
    for line in lines:
        say(f"  {line}")


@cli.command()
@exit_on_bad_input()
def identify(file: Path, keep: Keep = True, note: Note = "", as_json: AsJson = False) -> None:
    """Find whose signature this is, among the enrolled people."""
    workspace, questioned = Workspace(), Upload.from_path(file)
    people = workspace.people.all()
    found = workspace.identify(questioned, people)
    if keep:
        workspace.keep_identification(found, questioned, people, note)
    if as_json:
        candidates = [{"person": candidate.person, "score": candidate.score} for candidate in found.candidates]
        typer.echo(json.dumps({"person": found.person, "candidates": candidates}, indent=2))
        return
    say(found.person or "Nobody enrolled.")
    for candidate in found.candidates:
        remark = " (a copy of a reference)" if candidate.copy else " (compared as images)" * candidate.as_pictures
        say(f"  {candidate.score:+6.1f}  {candidate.person}{remark}")


@cli.command()
@exit_on_bad_input()
def enrol(name: str, files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Store references for a person, new or already enrolled."""
    check_reference_count(len(files))
    say(Workspace().people.enrol(name, [Upload.from_path(file) for file in files]).summary)


@cli.command()
@exit_on_bad_input()
def forget(name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Erase a person, their references and their checks."""
    people = Workspace().people
    person = people.named(name)
    if not yes:
        typer.confirm(f"Erase {person.name}, their references and their checks for good?", abort=True)
    people.forget(person)
    say(f"{person.name} was forgotten.")


@cli.command("import")
@exit_on_bad_input()
def import_dataset(path: Path, name: Annotated[str, typer.Option(help="What to call the dataset.")]) -> None:
    """Import a folder or zip of labelled signatures."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Importing", total=None)
        stored = Workspace().datasets.import_from(
            path, name, lambda done, total: bar.update(task, completed=done, total=total)
        )
    for file in stored.skipped:
        say(f"Skipped {file.path}: {file.reason}", err=True)
    say(stored.summary)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a Windows pipe may lack a name's letters
    cli(prog_name="siglib")
