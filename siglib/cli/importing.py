"""The command that imports a dataset."""

from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.output import exit_on_bad_input, progress_bar, say
from siglib.workspace import Workspace
from siglib.workspace.datasets import preview


@exit_on_bad_input()
def import_dataset(
    path: Path,
    name: Annotated[str, typer.Option(help="What to call the dataset.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the files are read, and stop.")] = False,
) -> None:
    """Import a folder or zip of signatures, labelled by their paths or by a labels.csv."""
    if dry_run:
        plan = preview(path)
        examples = (f"  {file}: writer {place.writer}, {place.label}" for file, place in plan.examples.items())
        skipped, said = plan.skipped, [plan.summary, *plan.remarks, *examples]
    else:
        with progress_bar() as show:
            stored = Workspace().datasets.import_from(path, name, lambda done, total: show(done / total, "Importing"))
        skipped, said = stored.skipped, [stored.summary]
    for file in skipped:
        say(f"Skipped {file.path}: {file.reason}", err=True)
    for line in said:
        say(line)
