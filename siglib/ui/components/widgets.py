"""Our own browser widgets: the signing pad, the paste box and the replay."""

import base64
from collections.abc import Callable, Mapping
from datetime import datetime

import numpy as np
import streamlit as st

from siglib.core.limits import MAX_FILE_BYTES
from siglib.detection.upload import Upload
from siglib.signature import Ink
from siglib.ui import web_file

Receiver = Callable[[list[Upload]], None]

PAD = web_file("pad.html")
PASTE = """<div class="widget">
<textarea aria-label="Paste box" inputmode="none" placeholder="Click here, then press Ctrl+V or ⌘V"></textarea>
<div class="row"><button>Paste from the clipboard</button><span class="hint" role="status"></span></div></div>"""
REPLAY = """<div class="widget replay"><div class="pair"></div><div class="row"><button></button></div>
<template><figure><canvas role="img"></canvas><figcaption class="hint"></figcaption></figure></template></div>"""

_pad, _paste, _replay = (
    st.components.v2.component(f"siglib_{name}", html=html, css=web_file("widgets.css"), js=web_file(f"{name}.js"))
    for name, html in (("pad", PAD), ("paste", PASTE), ("replay", REPLAY))
)


def drawn(drawing: bytes, where: str = "drawn") -> Upload:
    return Upload(f"{where}-{datetime.now():%H%M%S}.json", drawing)


def pad(key: str, action: str, receive: Receiver) -> None:
    """It holds on to a drawing until it is drawn with that drawing's receipt."""
    receipts: dict[str, str] = st.session_state.setdefault("pad-receipts", {})

    def signed() -> None:
        if (sent := st.session_state[key].get("signed")) and sent["receipt"] != receipts.get(key):
            receive([drawn(sent["ink"].encode())])
            receipts[key] = sent["receipt"]

    _pad(key=key, data={"id": key, "action": action, "receipt": receipts.get(key)}, on_signed_change=signed)


def paste_box(key: str, receive: Receiver) -> None:
    def pasted() -> None:
        if files := st.session_state[key].get("pasted"):
            receive([Upload(file["name"], base64.b64decode(file["data"])) for file in files])

    _paste(key=key, data={"max_bytes": MAX_FILE_BYTES}, on_pasted_change=pasted)


def replay(questioned: Ink, reference: Ink) -> None:
    replay_together({"This signature": questioned, "Nearest reference": reference})


def replay_together(inks: Mapping[str, Ink], *, key: str | None = None, at_once: bool = False) -> None:
    """By label, which may be users' text. With `at_once` they play unasked, once for each `key`."""

    def playable(ink: Ink, label: str) -> dict[str, object]:
        points = ink.points - ink.points.min(axis=0)
        x, y = np.round(points.T / points.max(), 4).tolist()
        weight = np.full(len(x), 0.4) if ink.pressure is None else ink.pressure / np.abs(ink.pressure).max()
        series = {"t": ink.time.round(3), "stroke": ink.stroke, "weight": weight.round(2)}
        return {"label": label, "x": x, "y": y} | {name: values.tolist() for name, values in series.items()}

    _replay(key=key, data={"inks": [playable(ink, label) for label, ink in inks.items()], "at_once": at_once})
