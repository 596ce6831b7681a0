"""What every page has around it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from siglib.errors import InputError, WorkspaceError
from siglib.ui import WEB, web_file
from siglib.ui.drafts import carry_drafts
from siglib.ui.session import tracking_screen
from siglib.ui.text import Tone, notice

DEMO_VARIABLE = "SIGLIB_DEMO"  # set while the workspace is that of `siglib app --demo`


@contextmanager
def page_frame(title: str, *reminders: Callable[[], None]) -> Iterator[None]:
    """`reminders` may each put something small beside the title."""
    st.set_page_config(f"{title} · Siglib", page_icon=str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(f"<style>{web_file('page.css')}</style>")
    with st.container(key="unseen-drafts"):
        carry_drafts()
    with tracking_screen(title):
        _top(title, reminders)
        with errors_shown():
            yield


def _top(title: str, reminders: Sequence[Callable[[], None]]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="title"):
        st.title(title, anchor=False, width="content")
        st.space("stretch")
        if os.environ.get(DEMO_VARIABLE):
            st.badge(
                "Demo: synthetic people, erased on exit",
                icon=":material/co_present:",
                color="orange",
                help="Your own workspace is not open. What visitors add here is erased when the dashboard stops.",
            )
        for remind in reminders:
            remind()
    with st.container():  # always there, so that a message does not shift the page's other elements
        for tone, message in st.session_state.pop("announcements", []):
            notice(tone, message)


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except (InputError, WorkspaceError) as error:
        notice("error", str(error))


def announce(tone: Tone, message: str) -> None:
    """Show a message at the top of the next run."""
    st.session_state.setdefault("announcements", []).append((tone, message))


def scroll_to_answer(occasion: int) -> None:
    """Bring the answer into view, once for each `occasion`: on a phone it lies a screen or two down."""
    scroll_to(".answer", occasion)


def scroll_to(selector: str, occasion: int) -> None:
    """One for a page."""
    _run_once(_scrolling(selector), occasion)


def scroll_when_drawn(selector: str, occasion: int) -> None:
    """For a place that still moves, since what the last run showed above it goes only when this one ends."""
    running = "document.querySelector('.stApp').dataset.testScriptState == 'running'"
    _run_once(f"(function go() {{ setTimeout({running} ? go : () => {_scrolling(selector)}, 100) }})()", occasion)


def _scrolling(selector: str) -> str:
    return f"document.querySelector('{selector}')?.scrollIntoView({{behavior: 'smooth', block: 'nearest'}})"


def _run_once(script: str, occasion: int) -> None:
    with st.container(key="unseen-scroller"):
        st.html(f"<script data-occasion='{occasion:d}'>{script}</script>", unsafe_allow_javascript=True)
