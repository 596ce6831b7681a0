"""Signatures coming in by upload, pad, clipboard, camera or phone, and picking or marking them in a document."""

from collections.abc import Callable, Sequence
from datetime import datetime

import cv2
import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from siglib.core.limits import MAX_FILE_BYTES
from siglib.core.wording import counted
from siglib.detection.upload import Origin, Upload
from siglib.errors import InputError
from siglib.scan.paper import resize
from siglib.signature import Pixels
from siglib.ui.components.gallery import gallery, numbered, page_start, save_button, show_signature
from siglib.ui.components.phone import is_listening, phone
from siglib.ui.components.tray import OpenDocument, Tray, get_tray
from siglib.ui.components.widgets import pad, paste_box
from siglib.ui.frame import errors_shown
from siglib.ui.text import caption, notice

VIEW_SIZE = 1600  # longest side of a page on screen
CANVAS = (700, 900)
# The canvas has a fixed size, but maps the pointer through whatever scales it.
CANVAS_CSS = "".join(
    f"@media (max-width: {width}px) {{ .st-key-marking {{ zoom: {zoom}; }} }}"
    for width, zoom in ((800, 0.8), (650, 0.6), (500, 0.48), (420, 0.41))
)
BOX_COLOUR, DOUBTFUL_COLOUR = (53, 101, 208), (217, 119, 6)
PAGE_SIZE = 12


def intake(key: str, *, several: bool = False, action: str, first: int = 1) -> Tray:
    """`action` labels the pad's button. Several are numbered from `first`."""
    return intake_with_slot(key, several=several, action=action, first=first)[0]


def intake_with_slot(
    key: str, *, several: bool = False, action: str, first: int = 1, suggest: Callable[[Tray], None] | None = None
) -> tuple[Tray, DeltaGenerator]:
    """Also the place for an answer, right under what is picked. `suggest` may pick before anything is shown."""
    tray = get_tray(key, several=several)
    uploader, camera = (f"{key}-{widget}-{tray.deliveries}" for widget in ("files", "camera"))

    def uploaded() -> None:
        files = st.session_state[uploader] if several else [st.session_state[uploader]]
        tray.deliver({file.file_id: Upload(file.name, file.getvalue()) for file in files if file})

    def photographed() -> None:
        if photo := st.session_state[camera]:
            tray.deliver({photo.file_id: Upload(f"photo-{datetime.now():%H%M%S}.jpg", photo.getvalue())})
            st.session_state[f"{key}-camera-on"] = False

    with st.container(key=key):
        # Only the open one is filled, since the browser would set up each of these widgets anew at every click.
        st.session_state.setdefault(f"{key}-way", tray.way)
        ways = ["Upload", "Draw", "Paste", "Camera", "Phone"]
        upload_tab, draw_tab, paste_tab, camera_tab, phone_tab = st.tabs(ways, key=f"{key}-way", on_change="rerun")
        tray.way = st.session_state[f"{key}-way"]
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
                pad(f"{key}-pad", action, tray.receive)
        if paste_tab.open:
            with paste_tab:
                paste_box(f"{key}-paste", tray.receive)
        if phone_tab.open or is_listening(f"{key}-phone"):
            with phone_tab:
                phone(f"{key}-phone", tray.receive, "references" if several else "one")
        if camera_tab.open and camera_tab.toggle("Turn the camera on", key=f"{key}-camera-on"):
            label = "Fill the picture with the signature, in even light"
            camera_tab.camera_input(label, key=camera, on_change=photographed, resolution="1080p")
        with st.container():
            if tray.arrived:  # here and not in the callback, so that a long document has a spinner
                with st.spinner("Looking for signatures", show_time=True):
                    tray.receive_arrived()
            for error in tray.errors:
                notice("error", error)
            if suggest:
                suggest(tray)
        with st.container():
            _show_uploads(tray, key, first)
            slot = st.container(key=f"slot-{key}")
        for opened in tray.documents:
            show_picker(tray, opened, key)
    return tray, slot


def _show_uploads(tray: Tray, key: str, first: int) -> None:
    def actions(position: int) -> None:
        upload = tray.uploads[position]
        st.button("Remove", key=f"{key}-remove-{id(upload)}", type="tertiary", on_click=tray.remove, args=(upload,))
        if upload.signature.kind == "ink":
            save_button(upload, f"{key}-save-{position}")

    if tray.several:
        gallery(numbered(tray.uploads, first), width=110, actions=actions)
        if len(tray.uploads) > 1:
            st.button(
                "Remove all", key=f"{key}-empty", type="tertiary", icon=":material/delete_sweep:", on_click=tray.empty
            )
    elif tray.uploads and tray.uploads[0].origin:
        kept, source = st.columns(2, gap="small")
        with kept, st.container(gap="xxsmall"):
            show_signature(tray.uploads[0].signature, "As extracted")
            actions(0)
        with source, st.container(gap="xxsmall"):
            _show_source(tray, tray.uploads[0])
    else:
        gallery([(upload.signature, upload.name) for upload in tray.uploads], width=250, actions=actions)


def take_out_button(tray: Tray, uploads: Sequence[Upload], key: str) -> bool:
    """A button that does so. The page has to run again if it did."""
    if pressed := st.button("Not theirs: take out", key=f"{key}-without-{id(uploads[0])}"):
        for upload in uploads:
            tray.remove(upload)
    return pressed


def show_picker(tray: Tray, opened: OpenDocument, key: str) -> None:
    """Offer what `tray` does not hold: the confident before the doubtful, and each by likeness if that is known."""
    document, key = opened.document, f"{key}-{id(opened)}"
    waiting = [upload for upload in opened.signatures if upload not in tray.uploads]
    waiting.sort(key=lambda upload: (upload.doubtful, -opened.likeness.get(upload, 0)))

    def take(upload: Upload) -> None:
        tray.errors.clear()
        try:
            tray.take(upload)
        except InputError as error:
            tray.errors.append(str(error))

    def action(position: int) -> None:
        upload, label = shown[position], "Add" if tray.several else "Use this one"
        at = next(at for at, one in enumerate(opened.signatures) if one is upload)
        _show_badge(opened, upload)
        st.button(label, key=f"{key}-take-{at}", on_click=take, args=(upload,))

    with st.container(border=True, gap="xsmall"):
        caption(
            f"{document.file.name}: {counted(len(opened.confident), 'signature')} in {counted(document.pages, 'page')}"
        )
        _introduce(tray, opened, waiting)
        start = page_start(len(waiting), PAGE_SIZE, f"{key}-found")
        shown = waiting[start : start + PAGE_SIZE]
        gallery([(upload.signature, _label(opened, upload)) for upload in shown], width=120, actions=action)
        with st.container(horizontal=True, gap="medium"):
            if st.button("See the page, or mark a box", key=f"{key}-mark", icon=":material/crop:"):
                _mark(tray, opened, key)
            if opened in tray.documents:
                st.button("Close", key=f"{key}-close", type="tertiary", on_click=tray.close, args=(opened,))


def _introduce(tray: Tray, opened: OpenDocument, waiting: Sequence[Upload]) -> None:
    if not waiting:
        return
    if len(waiting) < len(opened.signatures) or len(opened.confident) == 1:
        st.caption("Left out:" if tray.several else "Also in this file:")
        if tray.several and (doubtful := sum(upload.doubtful for upload in waiting)):
            notice("info", f"{counted(doubtful, 'doubtful box', 'doubtful boxes')} left out. Add any that is theirs.")
    elif opened.confident:
        notice("info", "These do not all look like one person's. Add theirs." if tray.several else "Pick one.")
    else:
        notice("warning", "No signature was found for sure. If it is shown here, pick it. If not, mark it with a box.")


def _show_badge(opened: OpenDocument, upload: Upload) -> None:
    if upload.doubtful:
        st.markdown(":orange-badge[Doubtful] :small[It may be no signature.]")
    elif upload is opened.likeliest:
        st.markdown(":blue-badge[Likeliest] :small[The most like the references.]")


def _show_source(tray: Tray, upload: Upload) -> None:
    """How a lifted signature looked on its page, for as long as its document is open."""
    opened = next((one for one in tray.documents if upload in one.signatures), None)
    if opened and upload.origin:
        page, zoom = _view(opened, upload.origin.page)
        x, y, width, height = np.multiply(upload.origin.box, zoom)
        margin = 0.15 * max(width, height)
        part = page[
            int(max(y - margin, 0)) : int(y + height + margin), int(max(x - margin, 0)) : int(x + width + margin)
        ]
        st.image(resize(part, min(360 / part.shape[1], 180 / len(part))), alt="The signature on its page")
        caption(f"On page {upload.origin.page}")
        _show_badge(opened, upload)


@st.dialog("Drag a box around the signature", width="medium")
def _mark(tray: Tray, opened: OpenDocument, key: str) -> None:
    from streamlit_drawable_canvas import st_canvas

    number, pages = opened.view[0] if opened.view else opened.page, opened.document.pages
    if pages > 1:
        st.session_state.setdefault(f"{key}-page", number)
        number = st.number_input(f"Page, of {pages}", 1, pages, key=f"{key}-page", width=180)
    st.html(f"<style>{CANVAS_CSS}</style>")
    chosen = st.container()
    with errors_shown():
        page, zoom = _view(opened, number)
        size = np.array(page.shape[1::-1])
        width, height = (np.min(CANVAS / size) * size).round().astype(int)
        with st.container(key="marking"):
            boxes = st_canvas(
                fill_color="rgba(210, 30, 30, 0.08)",
                stroke_width=2,
                stroke_color="#d21e1e",
                background_image=cv2.imencode(".jpg", _with_boxes(page, zoom, opened, number)[..., ::-1])[1].tobytes(),
                background_image_fit="contain",
                width=int(width),
                height=int(height),
                drawing_mode="labeled_rect",
                key=f"{key}-canvas-{number}-{len(opened.signatures)}",
            ).boxes_in_image_space
        if not chosen.button("Use the box", type="primary", disabled=not boxes) or not boxes:
            return
        with chosen, errors_shown():
            drawn = boxes if tray.several else boxes[-1:]
            sides = [[round(box[side] / zoom) for side in ("left", "top", "width", "height")] for box in drawn]
            marked = [opened.document.marked(number, (x, y, across, down)) for x, y, across, down in sides]
            tray.take(*marked)
            tray.errors.clear()
            opened.signatures += marked
            st.rerun()


def _label(opened: OpenDocument, upload: Upload) -> str:
    return f"No. {opened.signatures.index(upload) + 1}, page {_origin(upload).page}"


def _origin(upload: Upload) -> Origin:
    assert upload.origin
    return upload.origin


def _view(opened: OpenDocument, number: int) -> tuple[Pixels, float]:
    if not opened.view or opened.view[0] != number:
        page = opened.document.page(number)
        zoom = VIEW_SIZE / max(page.pixels.shape)
        picture = resize(page.pixels if page.colour is None else page.colour, zoom)
        opened.view = (number, picture if picture.ndim == 3 else np.dstack([picture] * 3), zoom)
    return opened.view[1:]


def _with_boxes(page: Pixels, zoom: float, opened: OpenDocument, number: int) -> Pixels:
    picture = page.copy()
    for position, upload in enumerate(opened.signatures, start=1):
        if (origin := _origin(upload)).page == number:
            colour, label = (DOUBTFUL_COLOUR, f"{position}?") if upload.doubtful else (BOX_COLOUR, str(position))
            x, y, width, height = (round(side * zoom) for side in origin.box)
            cv2.rectangle(picture, (x - 6, y - 6), (x + width + 6, y + height + 6), colour, 3)
            cv2.putText(picture, label, (x, max(y - 14, 30)), cv2.FONT_HERSHEY_SIMPLEX, 1.1, colour, 2)
    return picture
