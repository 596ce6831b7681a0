"""What every page has around it."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from siglib.errors import InputError, WorkspaceError
from siglib.ui import WEB, web_file
from siglib.ui.text import Tone, notice


@contextmanager
def page_frame(title: str) -> Iterator[None]:
    st.set_page_config(f"{title} · Siglib", page_icon=str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(f"<style>{web_file('page.css')}</style>")
    st.title(title, anchor=False)
    with st.container():  # always there, so that a message does not shift the page's other elements
        for tone, message in st.session_state.pop("announcements", []):
            notice(tone, message)
    with errors_shown():
        yield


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
    script = "document.querySelector('.answer')?.scrollIntoView({behavior: 'smooth', block: 'nearest'})"
    with st.container(key="scroller"):
        st.html(f"<script data-occasion='{occasion:d}'>{script}</script>", unsafe_allow_javascript=True)
