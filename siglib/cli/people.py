"""The commands that enrol people, and forget them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.common import BoxText, Page, exit_on_bad_input, parse_box, say
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.signature import Box
from siglib.verification.references import check_reference_count
from siglib.workspace import Workspace
from siglib.workspace.people.enrolment import MixedReferencesError, references_in
from siglib.workspace.people.names import tidy


def read_references(paths: Sequence[Path], page: int | None = None, box: Box | None = None) -> list[Upload]:
    check_reference_count(len(paths))
    own, others = references_in([Upload.from_path(path) for path in paths], page, box)
    for other in others:
        why = "doubtful, since it may be no signature" if other.doubtful else "unlike the rest of its sheet"
        say(f"Left out as {why}: {other.origin}", err=True)
    return own


@exit_on_bad_input()
def enrol(
    name: str,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    page: Page = None,
    box: BoxText = None,
    several_styles: Annotated[
        bool, typer.Option("--several-styles", help="Signatures that look like different people's are all theirs.")
    ] = False,
) -> None:
    """Store references for a person, new or already enrolled. A file may be a sheet of many."""
    uploads = read_references(files, page, parse_box(box))
    try:
        enrolment = Workspace().enrol(name, uploads, several_styles=several_styles)
    except MixedReferencesError as error:
        raise InputError(f"{error} Leave out those that are not theirs. If all are, add --several-styles.") from error
    say(enrolment.summary)
    for doubt in enrolment.doubts:
        say(doubt, err=True)


@exit_on_bad_input()
def forget(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    models: Annotated[bool, typer.Option("--models", help="Also delete the runs that learnt from them.")] = False,
) -> None:
    """Erase a person, their references, their checks, and what was generated from them."""
    workspace = Workspace()
    person = workspace.people.named(name)
    if person.name != tidy(name):
        say(f'"{tidy(name)}" is taken to mean {person.name}.')
    if not yes:
        typer.confirm(f"Erase {person.name}, their references and their checks for good?", abort=True)
    remains = workspace.forget(person)
    for line in (f"{person.name} was forgotten.", *remains.messages):
        say(line)
    if remains.runs and (models or (not yes and typer.confirm("Delete those runs too?"))):
        workspace.runs.delete(list(remains.runs))
        say("Those runs were deleted.")
    elif remains.runs:
        say("They are kept. The Runs page can delete them.")
