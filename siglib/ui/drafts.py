"""Text that counts as soon as it is typed, without Enter.

On the way to another page, the browser drops what a page's own fields have not yet delivered. So an unseen widget that
belongs to no page watches them, and carries their text.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import streamlit as st

from siglib.errors import InputError, WorkspaceError
from siglib.ui import web_file

MAX_NUMBER = 2**53 - 1  # a number field refuses to show more

_carrier = st.components.v2.component("siglib_drafts", js=web_file("drafts.js"))


@dataclass
class _Drafts:
    texts: dict[str, str] = field(default_factory=dict)
    savers: dict[str, Callable[[str], None]] = field(default_factory=dict)
    saved: int = 0  # the number of the last edit that was dealt with
    entered: int = 0  # and of the last press of Enter
    lock: Lock = field(default_factory=Lock)  # the next page's run begins while the last one may still be saving

    def take(self, texts: dict[str, tuple[int, str]], edits: int) -> None:
        """`texts` has each field's last edit: its number, and what the field then held."""
        with self.lock:
            fresh = {key: text for key, (edit, text) in texts.items() if edit > self.saved}
            self.saved = max(self.saved, edits)
            self.texts |= {key: text for key, text in fresh.items() if key not in self.savers}
            for key in fresh.keys() & self.savers:
                self.savers[key](fresh[key])


def draft(name: str, value: str = "", save: Callable[[str], None] | None = None) -> dict[str, Any]:
    """The `key` and `value` for a text field. Its text goes to `save`, or else stays for the browser session."""
    drafts, key = _drafts(), "draft-" + re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
    if save:
        drafts.savers[key] = save
        drafts.texts.pop(key, None)  # what a browser tab brings along from before the dashboard was restarted
    return {"key": key, "value": drafts.texts.get(key, value)}


def number_draft(name: str, value: float) -> dict[str, Any]:
    """The same for a number field. `value` gives the type, and stands in for text that is not yet such a number."""
    key, text = draft(name).values()

    def changed() -> None:  # its + and - buttons type nothing
        _drafts().texts[key] = str(st.session_state[key])

    with suppress(ValueError):
        if abs(typed := type(value)(text)) <= MAX_NUMBER:
            value = typed
    return {"key": key, "value": value, "on_change": changed}


@st.fragment
def carry_drafts() -> None:
    """Once in every run, before the page."""
    drafts, typed = _drafts(), st.session_state.get("drafts-carrier", {}).get("typed") or {}
    try:
        drafts.take(typed.get("texts", {}), typed.get("edits", 0))
    except (InputError, WorkspaceError):
        st.toast("What you typed could not be saved. Is the workspace read-only, or its disk full?", duration="long")
    _carrier(key="drafts-carrier", data={"saved": drafts.saved}, on_typed_change=lambda: None)
    if typed.get("entered", 0) > drafts.entered:
        drafts.entered = typed["entered"]
        st.rerun()  # the page may show the text elsewhere


def _drafts() -> _Drafts:
    drafts: _Drafts = st.session_state.setdefault("drafts", _Drafts())
    return drafts
