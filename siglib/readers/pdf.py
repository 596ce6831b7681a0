"""The pages of a PDF as pictures."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from PIL import Image

from siglib.errors import InputError

DPI = 200
LONG_SIDE = (1200, 3600)  # in pixels. Programs that wrap a picture in a PDF give it any paper size.
LARGEST_SIGNATURE = 0.1  # of a page's area
FEWEST_SEGMENTS = 30  # of a path that is more than a frame
MOST_PLACES = 500
LOCKED = "the PDF is locked with a password. Open it, and save or print a copy without one."
BROKEN = "the PDF is damaged or cut off. Save or send it again."

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def count_pdf_pages(data: bytes) -> int:
    with _opened(data) as document:
        return len(document)


def render_page(data: bytes, number: int) -> Image.Image:
    """With its annotations and form fields, which is where a signature made on a screen lies."""
    with _opened(data) as document:
        document.init_forms()
        page = document[number - 1]
        _hide_text_under_signatures(page)
        points = max(page.get_size())
        scale = min(max(points * DPI / 72, LONG_SIDE[0]), LONG_SIDE[1]) / points
        picture: Image.Image = page.render(scale=scale, rev_byteorder=True).to_pil().convert("RGB")
        return picture


def _hide_text_under_signatures(page: Any) -> None:
    """A typed name under a pasted or drawn signature comes away cleanly here, and never once they are pixels."""
    from pypdfium2 import raw

    objects, (width, height) = list(page.get_objects(max_depth=1)), page.get_size()
    places = [
        one.get_bounds()
        for one in objects
        if one.type in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM)
        or raw.FPDFPath_CountSegments(one) > FEWEST_SEGMENTS
    ]
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if raw.FPDFAnnot_GetSubtype(annotation) in (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP):
            raw.FPDFAnnot_GetRect(annotation, box)
            places.append((box.left, box.bottom, box.right, box.top))
        raw.FPDFPage_CloseAnnot(annotation)
    corners = np.array(places).reshape(-1, 2, 2)
    corners = corners[np.ptp(corners, axis=1).prod(axis=1) < LARGEST_SIGNATURE * width * height][:MOST_PLACES]
    for text in (one for one in objects if one.type == raw.FPDF_PAGEOBJ_TEXT and len(corners)):
        low, high = np.reshape(text.get_bounds(), (2, 2))
        if ((corners.min(axis=1) < high) & (corners.max(axis=1) > low)).all(axis=1).any():
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import pypdfium2
    from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        raise InputError(LOCKED if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY) else BROKEN) from error
