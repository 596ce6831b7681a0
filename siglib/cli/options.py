"""Options that several commands take."""

import re
from typing import Annotated

import typer

from siglib.errors import InputError
from siglib.signature import Box
from siglib.verification.thresholds import Strictness

Keep = Annotated[bool, typer.Option(help="Keep the check in the history.")]
Note = Annotated[str, typer.Option(help="A note to keep with the check.")]
Model = Annotated[str | None, typer.Option(metavar="RUN", help="A run's model, instead of the built-in one.")]
HowStrict = Annotated[Strictness, typer.Option(help="How much evidence a match takes.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on the Dask cluster that it leads.")]
Page = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only this page of a document, counted from 1.")]
BoxText = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Where the signature is, in the page's pixels.")]


def parse_box(text: str | None) -> Box | None:
    """With or without the brackets and spaces that the JSON output has."""
    if text is None:
        return None
    if not (numbers := re.fullmatch(r"[\[(]?" + ",".join([r"\s*(-?[0-9]{1,9})\s*"] * 4) + r"[\])]?", text)):
        raise InputError(f"A box is four whole numbers, such as 120,900,400,150; not {text!r}.")
    x, y, width, height = map(int, numbers.groups())
    return x, y, width, height
