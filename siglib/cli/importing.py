"""The command that imports a dataset."""

from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.output import exit_on_bad_input, progress_bar, say
from siglib.workspace import Workspace


@exit_on_bad_input()
def import_dataset(path: Path, name: Annotated[str, typer.Option(help="What to call the dataset.")]) -> None:
    """Import a folder or zip of labelled signatures."""
    with progress_bar() as show:
        stored = Workspace().datasets.import_from(path, name, lambda done, total: show(done / total, "Importing"))
    for file in stored.skipped:
        say(f"Skipped {file.path}: {file.reason}", err=True)
    say(stored.summary)
