"""The commands that save a whole workspace, and bring it back."""

from pathlib import Path
from typing import Annotated

import typer

from siglib.cli.common import exit_on_bad_input, progress_bar, say
from siglib.workspace import backup as backups
from siglib.workspace.store import Store

AllowDamage = Annotated[bool, typer.Option("--allow-damage", help="Go on although files are damaged or missing.")]


@exit_on_bad_input()
def backup(file: Annotated[Path, typer.Argument(help="A new zip.")], allow_damage: AllowDamage = False) -> None:
    """Save the whole workspace as one file. The dashboard and jobs can go on meanwhile."""
    with progress_bar() as show:
        damage = backups.back_up(Store(), file, lambda share: show(share, "Saving"), allow_damage=allow_damage)
    for one in damage:
        say(f"In the workspace, and so in the backup, {one}.", err=True)
    say(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB). It holds names and signatures, and is not encrypted.")


@exit_on_bad_input()
def restore(
    file: Annotated[Path, typer.Argument(help="What siglib backup saved.")],
    replace: Annotated[bool, typer.Option("--replace", help="Erase what the workspace holds now.")] = False,
    allow_damage: AllowDamage = False,
) -> None:
    """Bring a backup into an empty workspace."""
    store = Store()
    with progress_bar() as show:
        damage = backups.restore(
            store, file, replace=replace, allow_damage=allow_damage, progress=lambda share: show(share, "Unpacking")
        )
    for one in damage:
        say(f"In the backup, {one}.", err=True)
    say(f"Restored {file} into {store.home}.")
