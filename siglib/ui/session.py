"""What outlasts a run of a page: choices, results that are slow to make, and which parts were on screen.

Choices are cookies. The address cannot hold them: Back, and every other page, has another.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from secrets import token_hex
from typing import TypeVar
from urllib.parse import quote, unquote

import streamlit as st

Result = TypeVar("Result")


MAX_COOKIE_AGE = 400 * 24 * 3600  # seconds; browsers grant no more


@dataclass
class _Screen:
    page: str
    shown: set[str] = field(default_factory=set)
    drawn: set[str] = field(default_factory=set)  # so far in this run


def choice(name: str, default: str) -> str:
    """What was last chosen on any page. The page that offers it calls `set_cookie`."""
    return str(st.session_state.setdefault(f"chosen-{name}", cookie(name) or default))


def choose(name: str, value: str) -> None:
    st.session_state[f"chosen-{name}"] = value


def browser_id() -> str:
    """The same in every tab, once a page has put it in the cookie "browser"."""
    return choice("browser", token_hex(16))


def cookie(name: str) -> str:
    """As it was when the tab connected, and empty if there was none."""
    return unquote(st.context.cookies.get(f"siglib-{name}", ""))


def set_cookie(name: str, value: str, *, lasting: bool = False) -> None:
    """Unless it is `lasting`, it goes when the browser is closed."""
    parts = [f"siglib-{name}={quote(value)}", "path=/", "samesite=strict"]
    if lasting:
        parts.append(f"max-age={MAX_COOKIE_AGE}")
    with st.container(key=f"unseen-{name}"):
        st.html(f"<script>document.cookie = '{'; '.join(parts)}'</script>", unsafe_allow_javascript=True)


@contextmanager
def tracking_screen(page: str) -> Iterator[None]:
    """Around a run of the page. One that is cut short takes nothing off the screen."""
    if "screen" not in st.session_state or _screen().page != page:
        st.session_state["screen"] = _Screen(page)
    screen = _screen()
    screen.drawn = set()
    yield
    screen.shown &= screen.drawn


def stayed_on_screen(part: str) -> bool:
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


def session_cached(slot: str, inputs: object, make: Callable[[], Result]) -> Result:
    """What `make` gave last for this `slot`, until its `inputs` change."""
    cache: dict[str, tuple[object, Result]] = st.session_state.setdefault("cache", {})
    if slot not in cache or cache[slot][0] != inputs:
        cache[slot] = (inputs, make())
    return cache[slot][1]
