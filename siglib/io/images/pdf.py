"""The pages of a PDF as pictures."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from PIL import Image

from siglib.errors import InputError

DPI = 200
LONG_SIDE = (1200, 3600)  # in pixels. Programs that wrap a picture in a PDF give it any paper size.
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
    from siglib.io.images.pdf_layers import exposed_page

    with _opened(data) as document, exposed_page(document, number - 1) as page:
        points = max(page.get_size())
        scale = min(max(points * DPI / 72, LONG_SIDE[0]), LONG_SIDE[1]) / points
        picture: Image.Image = page.render(scale=scale, rev_byteorder=True).to_pil().convert("RGB")
        return picture


def pdf_texts(data: bytes) -> list[str]:
    """Each page's, which is far quicker than drawing it."""
    texts = []
    with _opened(data) as document:
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as text:
                texts.append(text.get_text_range())
    return texts


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import pypdfium2
    from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        raise InputError(LOCKED if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY) else BROKEN) from error
