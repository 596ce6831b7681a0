"""Signatures coming in by upload, pad or clipboard. They wait in a tray that outlives reruns and page changes."""

from dataclasses import dataclass, field

import streamlit as st

from siglib.errors import InputError
from siglib.limits import MAX_FILE_BYTES
from siglib.reading import Upload
from siglib.ui.gallery import gallery, numbered, save_button
from siglib.ui.text import notice
from siglib.ui.widgets import pad, paste_box
from siglib.verification.generated import refuse_generated
from siglib.verification.verifier import check_reference_count


@dataclass
class Tray:
    several: bool
    uploads: list[Upload] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    deliveries: int = 0  # part of the uploader's key, which is the only way to empty it

    def receive(self, uploads: list[Upload]) -> None:
        self.errors.clear()
        if not self.several:  # even after a bad file, so that no earlier verdict stands beside its message
            self.uploads.clear()
            uploads = uploads[:1]
        try:
            check_reference_count(len(self.uploads) + len(uploads))
        except InputError as error:
            self.errors.append(str(error))
            return
        for upload in uploads:
            try:
                signature = upload.signature
                if self.several:  # only references come several at a time
                    refuse_generated([signature])
                self.uploads.append(upload)
            except InputError as error:
                self.errors.append(str(error))

    def remove(self, upload: Upload) -> None:
        self.uploads = [other for other in self.uploads if other is not upload]
        self.errors.clear()

    def empty(self) -> None:
        self.uploads, self.errors = [], []


def tray(key: str, *, several: bool = False) -> Tray:
    trays: dict[str, Tray] = st.session_state.setdefault("trays", {})
    return trays.setdefault(key, Tray(several))


def intake(key: str, *, several: bool = False, action: str) -> Tray:
    """`action` labels the pad's button."""
    held = tray(key, several=several)
    uploader = f"{key}-files-{held.deliveries}"

    def uploaded() -> None:
        files = st.session_state[uploader] if several else [st.session_state[uploader]]
        held.receive([Upload(file.name, file.getvalue()) for file in files if file])
        held.deliveries += 1

    with st.container(key=key):
        upload_tab, draw_tab, paste_tab = st.tabs(["Upload", "Draw", "Paste"])
        upload_tab.file_uploader(
            "Images (PNG, JPEG, TIFF, BMP, WebP, HEIC) or ink (JSON, CSV, SVC text)",
            accept_multiple_files=several,
            max_upload_size=MAX_FILE_BYTES // 10**6,
            key=uploader,
            on_change=uploaded,
        )
        with draw_tab:
            pad(f"{key}-pad", action, held.receive)
        with paste_tab:
            paste_box(f"{key}-paste", held.receive)
        for error in held.errors:
            notice("error", error)
        _show(held, key)
    return held


def _show(held: Tray, key: str) -> None:
    def actions(position: int) -> None:
        upload = held.uploads[position]
        st.button("Remove", key=f"{key}-remove-{id(upload)}", type="tertiary", on_click=held.remove, args=(upload,))
        if upload.signature.kind == "ink":
            save_button(upload, f"{key}-save-{position}")

    if held.several:
        gallery(numbered(held.uploads), width=110, actions=actions)
        if len(held.uploads) > 1:
            st.button(
                "Remove all", key=f"{key}-empty", type="tertiary", icon=":material/delete_sweep:", on_click=held.empty
            )
    else:
        gallery([(upload.signature, upload.name) for upload in held.uploads], width=250, actions=actions)
