"""Propose the signatures on a page."""

from dataclasses import dataclass

from siglib.errors import InputError
from siglib.scan.screening import one_signature
from siglib.signature import Box, Scan


@dataclass(frozen=True)
class Found:
    box: Box
    scan: Scan  # upright and alone on plain paper: the page itself, if it already was that


def find_signatures(page: Scan) -> list[Found]:
    """In reading order."""
    try:
        one_signature(page.pixels)
    except InputError:
        return []
    return [Found((0, 0, page.pixels.shape[1], page.pixels.shape[0]), page)]
