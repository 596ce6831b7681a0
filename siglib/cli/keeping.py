"""The commands that put people and datasets into the workspace, or take them out."""

from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.output import exit_on_bad_input, progress_bar, say
from siglib.reading import Upload
from siglib.verification.verifier import check_reference_count
from siglib.workspace import Workspace


@exit_on_bad_input()
def enrol(name: str, files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Store references for a person, new or already enrolled."""
    check_reference_count(len(files))
    say(Workspace().people.enrol(name, [Upload.from_path(file) for file in files]).summary)


@exit_on_bad_input()
def forget(name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Erase a person, their references and their checks."""
    people = Workspace().people
    person = people.named(name)
    if not yes:
        typer.confirm(f"Erase {person.name}, their references and their checks for good?", abort=True)
    people.forget(person)
    say(f"{person.name} was forgotten.")


@exit_on_bad_input()
def import_dataset(path: Path, name: Annotated[str, typer.Option(help="What to call the dataset.")]) -> None:
    """Import a folder or zip of labelled signatures."""
    with progress_bar() as show:
        stored = Workspace().datasets.import_from(path, name, lambda done, total: show(done / total, "Importing"))
    for file in stored.skipped:
        say(f"Skipped {file.path}: {file.reason}", err=True)
    say(stored.summary)
