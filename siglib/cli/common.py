"""What the commands share: their options, how they print, and how they end on an error."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from siglib.errors import InputError, WorkspaceError
from siglib.signature import Box
from siglib.verification.thresholds import Strictness

Keep = Annotated[bool, typer.Option(help="Keep the check in the history.")]
Note = Annotated[str, typer.Option(help="A note to keep with the check.")]
Model = Annotated[str | None, typer.Option(metavar="RUN", help="A run's model, instead of the built-in one.")]
HowStrict = Annotated[Strictness, typer.Option(help="How much evidence a match takes.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on the Dask cluster that it leads.")]
Page = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only this page of a document, counted from 1.")]
BoxText = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the signature is, in the page's pixels.")]

BAD_INPUT = 2
NOT_ALL_MATCH = 1
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


def parse_box(text: str | None) -> Box | None:
    """With or without the brackets and spaces that the JSON output has."""
    if text is None:
        return None
    if not (numbers := re.fullmatch(r"[\[(]?" + ",".join([r"\s*(-?[0-9]{1,9})\s*"] * 4) + r"[\])]?", text)):
        raise InputError(f"A box is four whole numbers, such as 120,900,400,150; not {text!r}.")
    x, y, width, height = map(int, numbers.groups())
    return x, y, width, height


def say(text: str, *, err: bool = False) -> None:
    """File names come from archives too, and must not steer the terminal."""
    typer.echo("".join(character if character.isprintable() else ascii(character)[1:-1] for character in text), err=err)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """And on any other error. Python would exit with 1, which a script takes for "no match"."""
    try:
        yield
    except (typer.Exit, typer.Abort, typer.BadParameter):
        raise
    except BrokenPipeError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or flushing it at the end fails again
        raise typer.Exit(BAD_INPUT) from error
    except (InputError, WorkspaceError) as error:
        say(f"Error: {error}", err=True)
        raise typer.Exit(BAD_INPUT) from error
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
        say(f"Error: Siglib failed unexpectedly ({cause}): {error}", err=True)
        raise typer.Exit(BAD_INPUT) from error


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """On standard error. Yields a function of the share done and what is being done."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, doing: bar.update(task, completed=share, description=doing)
