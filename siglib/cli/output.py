"""What all commands share: how they print, and how they end on bad input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from siglib.errors import InputError, WorkspaceError

BAD_INPUT = 2
NOT_ALL_MATCH = 1
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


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


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """On standard error. Yields a function of the share done and what is being done."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, doing: bar.update(task, completed=share, description=doing)
