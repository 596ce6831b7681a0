"""Choosing among the signatures of a document, or marking one by hand."""

import cv2
import numpy as np
import streamlit as st

from siglib.core.wording import counted
from siglib.detection.upload import Origin, Upload
from siglib.errors import InputError
from siglib.scan.paper import resize
from siglib.signature import Pixels
from siglib.ui.frame import errors_shown
from siglib.ui.gallery import gallery, page_start
from siglib.ui.text import caption, notice
from siglib.ui.tray import OpenDocument, Tray

VIEW_SIZE = 1600  # longest side of a page on screen
CANVAS = (700, 900)
# The canvas has a fixed size, but maps the pointer through whatever scales it.
SHRINKING = "".join(
    f"@media (max-width: {width}px) {{ .st-key-marking {{ zoom: {zoom}; }} }}"
    for width, zoom in ((800, 0.8), (650, 0.6), (500, 0.48), (420, 0.41))
)
BOX_COLOUR = (53, 101, 208)
SHOWN = 12


def pick(held: Tray, opened: OpenDocument, key: str) -> None:
    document, key = opened.document, f"{key}-{id(opened)}"
    waiting = [at for at, upload in enumerate(opened.signatures) if upload not in held.uploads]

    def take(upload: Upload) -> None:
        held.errors.clear()
        try:
            held.take(upload)
        except InputError as error:
            held.errors.append(str(error))

    def action(position: int) -> None:
        at = waiting[start + position]
        label = "Add" if held.several else "Use this one"
        st.button(label, key=f"{key}-take-{at}", on_click=take, args=(opened.signatures[at],))

    with st.container(border=True, gap="xsmall"):
        caption(
            f"{document.file.name}: {counted(len(opened.signatures), 'signature')} in {counted(document.pages, 'page')}"
        )
        if len(waiting) == len(opened.signatures) > 1:
            notice("info", "These do not all look like one person's. Add theirs." if held.several else "Pick one.")
        elif waiting:
            st.caption("Left out:" if held.several else "Also in this file:")
        start = page_start(len(waiting), SHOWN, f"{key}-found")
        shown = [(opened.signatures[at].signature, _label(opened, at)) for at in waiting[start : start + SHOWN]]
        gallery(shown, width=120, actions=action)
        with st.container(horizontal=True, gap="medium"):
            if st.button("See the page, or mark a box", key=f"{key}-mark", icon=":material/crop:"):
                _mark(held, opened, key)
            st.button("Close", key=f"{key}-close", type="tertiary", on_click=held.close, args=(opened,))


def show_source(held: Tray, upload: Upload) -> None:
    """How a lifted signature looked on its page, for as long as its document is open."""
    opened = next((one for one in held.documents if upload in one.signatures), None)
    if opened and upload.origin:
        page, zoom = _view(opened, upload.origin.page)
        x, y, width, height = np.multiply(upload.origin.box, zoom)
        margin = 0.15 * max(width, height)
        part = page[
            int(max(y - margin, 0)) : int(y + height + margin), int(max(x - margin, 0)) : int(x + width + margin)
        ]
        st.image(resize(part, min(360 / part.shape[1], 180 / len(part))), alt="The signature on its page")
        caption(f"On page {upload.origin.page}")


@st.dialog("Drag a box around the signature", width="medium")
def _mark(held: Tray, opened: OpenDocument, key: str) -> None:
    from streamlit_drawable_canvas import st_canvas

    number, pages = opened.view[0] if opened.view else 1, opened.document.pages
    if pages > 1:
        st.session_state.setdefault(f"{key}-page", number)
        number = st.number_input(f"Page, of {pages}", 1, pages, key=f"{key}-page", width=180)
    st.html(f"<style>{SHRINKING}</style>")
    chosen = st.container()
    with errors_shown():
        page, zoom = _view(opened, number)
        width, height = (np.min(np.divide(CANVAS, page.shape[1::-1])) * np.array(page.shape[1::-1])).round().astype(int)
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
            drawn = boxes if held.several else boxes[-1:]
            sides = [[round(box[side] / zoom) for side in ("left", "top", "width", "height")] for box in drawn]
            marked = [opened.document.marked(number, (x, y, across, down)) for x, y, across, down in sides]
            held.take(*marked)
            held.errors.clear()
            opened.signatures += marked
            st.rerun()


def _label(opened: OpenDocument, position: int) -> str:
    return f"No. {position + 1}, page {_origin(opened.signatures[position]).page}"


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
    for position, origin in enumerate(map(_origin, opened.signatures), start=1):
        if origin.page == number:
            x, y, width, height = (round(side * zoom) for side in origin.box)
            cv2.rectangle(picture, (x - 6, y - 6), (x + width + 6, y + height + 6), BOX_COLOUR, 3)
            cv2.putText(picture, str(position), (x, max(y - 14, 30)), cv2.FONT_HERSHEY_SIMPLEX, 1.1, BOX_COLOUR, 2)
    return picture
