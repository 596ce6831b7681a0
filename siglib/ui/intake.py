"""Signatures coming in by upload, pad, clipboard, camera or phone."""

from datetime import datetime

import streamlit as st

from siglib.core.limits import MAX_FILE_BYTES
from siglib.detection.upload import Upload
from siglib.ui.gallery import gallery, numbered, save_button, show_signature
from siglib.ui.phone import is_listening, phone
from siglib.ui.picking import pick, show_source
from siglib.ui.text import notice
from siglib.ui.tray import Tray, tray
from siglib.ui.widgets import pad, paste_box

__all__ = ["Tray", "intake", "tray"]


def intake(key: str, *, several: bool = False, action: str, first: int = 1) -> Tray:
    """`action` labels the pad's button. Several are numbered from `first`."""
    held = tray(key, several=several)
    uploader, camera = (f"{key}-{widget}-{held.deliveries}" for widget in ("files", "camera"))

    def uploaded() -> None:
        files = st.session_state[uploader] if several else [st.session_state[uploader]]
        held.deliver({file.file_id: Upload(file.name, file.getvalue()) for file in files if file})

    def photographed() -> None:
        if photo := st.session_state[camera]:
            held.deliver({photo.file_id: Upload(f"photo-{datetime.now():%H%M%S}.jpg", photo.getvalue())})
            st.session_state[f"{key}-camera-on"] = False

    with st.container(key=key):
        # Only the open one is filled, since the browser would set up each of these widgets anew at every click.
        st.session_state.setdefault(f"{key}-way", held.way)
        ways = ["Upload", "Draw", "Paste", "Camera", "Phone"]
        upload_tab, draw_tab, paste_tab, camera_tab, phone_tab = st.tabs(ways, key=f"{key}-way", on_change="rerun")
        held.way = st.session_state[f"{key}-way"]
        upload_tab.file_uploader(
            "A picture, a PDF, or an ink file",
            help="A PDF, an SVG or any usual picture: a signature, or whole pages. Ink: JSON, CSV, InkML, SVC text.",
            accept_multiple_files=several,
            max_upload_size=MAX_FILE_BYTES // 10**6,
            key=uploader,
            on_change=uploaded,
        )
        if draw_tab.open:
            with draw_tab:
                pad(f"{key}-pad", action, held.receive)
        if paste_tab.open:
            with paste_tab:
                paste_box(f"{key}-paste", held.receive)
        if phone_tab.open or is_listening(f"{key}-phone"):
            with phone_tab:
                phone(f"{key}-phone", held.receive, "references" if several else "one")
        if camera_tab.open and camera_tab.toggle("Turn the camera on", key=f"{key}-camera-on"):
            label = "Fill the picture with the signature, in even light"
            camera_tab.camera_input(label, key=camera, on_change=photographed, resolution="1080p")
        with st.container():
            if held.arrived:  # here and not in the callback, so that a long document has a spinner
                with st.spinner("Looking for signatures", show_time=True):
                    held.receive_arrived()
            for error in held.errors:
                notice("error", error)
        with st.container():
            _show(held, key, first)
        for opened in held.documents:
            pick(held, opened, key)
    return held


def _show(held: Tray, key: str, first: int) -> None:
    def actions(position: int) -> None:
        upload = held.uploads[position]
        st.button("Remove", key=f"{key}-remove-{id(upload)}", type="tertiary", on_click=held.remove, args=(upload,))
        if upload.signature.kind == "ink":
            save_button(upload, f"{key}-save-{position}")

    if held.several:
        gallery(numbered(held.uploads, first), width=110, actions=actions)
        if len(held.uploads) > 1:
            st.button(
                "Remove all", key=f"{key}-empty", type="tertiary", icon=":material/delete_sweep:", on_click=held.empty
            )
    elif held.uploads and held.uploads[0].origin:
        kept, source = st.columns(2, gap="small")
        with kept, st.container(gap="xxsmall"):
            show_signature(held.uploads[0].signature, "Kept as ink")
            actions(0)
        with source, st.container(gap="xxsmall"):
            show_source(held, held.uploads[0])
    else:
        gallery([(upload.signature, upload.name) for upload in held.uploads], width=250, actions=actions)
