"""Whether a part of a page has been on screen all along, or has only just come into view."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st


@dataclass
class _Screen:
    page: str
    shown: set[str] = field(default_factory=set)
    drawn: set[str] = field(default_factory=set)  # so far in this run


@contextmanager
def watching(page: str) -> Iterator[None]:
    """Around a run of the page. One that is cut short takes nothing off the screen."""
    if "screen" not in st.session_state or _screen().page != page:
        st.session_state["screen"] = _Screen(page)
    screen = _screen()
    screen.drawn = set()
    yield
    screen.shown &= screen.drawn


def stays(part: str) -> bool:
    """Call it where `part` is drawn. False if this brings it into view."""
    screen, was_shown = _screen(), on_screen(part)
    screen.shown.add(part)
    screen.drawn.add(part)
    return was_shown


def on_screen(part: str) -> bool:
    return part in _screen().shown


def _screen() -> _Screen:
    screen: _Screen = st.session_state["screen"]
    return screen
