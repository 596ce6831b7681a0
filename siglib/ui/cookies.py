"""Choices that outlast a reload. The address cannot hold them: Back, and every other page, has another."""

from secrets import token_hex
from urllib.parse import quote, unquote

import streamlit as st

LONGEST_LIFE = 400 * 24 * 3600  # seconds; browsers grant no more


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
        parts.append(f"max-age={LONGEST_LIFE}")
    with st.container(key=f"unseen-{name}"):
        st.html(f"<script>document.cookie = '{'; '.join(parts)}'</script>", unsafe_allow_javascript=True)
