"""A PDF's page before it is drawn: its signatures are made to show, and the text under them is not."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pypdfium2 import PdfDocument, PdfMatrix, raw

MAX_SIGNATURE_AREA = 0.1  # of a page's
MIN_SEGMENTS = 31  # of a drawing that is more than a frame
MAX_PLACES = 500
MAX_DEPTH = 15  # of forms within forms
SIGNED_WITH = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WIDGET)
UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW

Rect = tuple[float, float, float, float]  # left, bottom, right, top


@dataclass
class _Contents:
    """Of a page or a form XObject, with all the forms within it."""

    texts: list[tuple[Any, Rect]] = field(default_factory=list)
    places: list[Rect] = field(default_factory=list)  # of pictures and drawings, any of which may be a signature
    lines: list[Rect] = field(default_factory=list)  # of paths too short for that
    segments: int = 0  # of those paths


@contextmanager
def exposed_page(document: Any, index: int) -> Iterator[Any]:
    """A typed name under a pasted or drawn signature comes away cleanly here, and never once they are pixels."""
    with closing(document[index]) as page:  # before the form takes hold of its fields, or they are drawn twice
        places, overprinted = _show_annotations(page, has_form=document.get_formtype() != raw.FORMTYPE_NONE)
    with closing(PdfDocument.new()) as copy:
        if overprinted:  # that text can only be hidden once it is part of the page
            copy.import_pages(document, [index])  # flattening loses what a page inherits, and a copy has its own
            document, index = copy, 0
            with closing(document[index]) as page:
                raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        document.init_forms()
        page = document[index]
        contents = _contents(_objects(page, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject), PdfMatrix(), 0)
        largest = MAX_SIGNATURE_AREA * page.get_width() * page.get_height()
        for text in _texts_under([place for place in places + contents.places if _area(place) < largest], contents):
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        yield page


def _show_annotations(page: Any, *, has_form: bool) -> tuple[list[Rect], bool]:
    """Where those lie that may be signatures, and whether one has text of its own across its picture."""
    places, overprinted = [], False
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype in SIGNED_WITH and not raw.FPDFAnnot_GetFlags(annotation) & UNSEEN:
            parts = _objects(annotation, raw.FPDFAnnot_GetObjectCount, raw.FPDFAnnot_GetObject)
            appearance, is_field = _contents(parts, PdfMatrix(), 0), subtype == raw.FPDF_ANNOT_WIDGET
            signed = not is_field or bool(appearance.places) or appearance.segments >= MIN_SEGMENTS
            if is_field and (signed or not has_form):
                _detach_from_form(annotation)
            if signed:
                raw.FPDFAnnot_GetRect(annotation, box)
                places.append((box.left, box.bottom, box.right, box.top))
                overprinted = overprinted or (is_field and bool(_texts_under(appearance.places, appearance)))
        raw.FPDFPage_CloseAnnot(annotation)
    return places, overprinted


def _detach_from_form(widget: Any) -> None:
    """PDFium draws a field through its form, which a page loses when it is extracted. A stamp needs none."""
    stamp = ctypes.create_string_buffer("Stamp\0".encode("utf-16-le"))
    raw.FPDFAnnot_SetStringValue(widget, b"Subtype", ctypes.cast(stamp, raw.FPDF_WIDESTRING))


def _objects(parent: Any, count: Callable[[Any], int], get: Callable[[Any, int], Any]) -> Iterator[Any]:
    return (get(parent, index) for index in range(count(parent)))


def _contents(objects: Iterable[Any], to_page: Any, depth: int) -> _Contents:
    found = _Contents()
    for one in objects:
        kind = raw.FPDFPageObj_GetType(one)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.texts.append((one, _bounds(one, to_page)))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE or (segments := raw.FPDFPath_CountSegments(one)) >= MIN_SEGMENTS:
            found.places.append(_bounds(one, to_page))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            found.lines.append(_bounds(one, to_page))
            found.segments += segments
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
            raw.FPDFPageObj_GetMatrix(one, matrix := raw.FS_MATRIX())
            parts = _objects(one, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
            inside = _contents(parts, PdfMatrix.from_raw(matrix).multiply(to_page), depth + 1)
            found.texts += inside.texts
            found.places += inside.places
            if inside.segments >= MIN_SEGMENTS:  # a pad draws a signature as many short curves
                corners = np.array(inside.lines)
                found.places.append((*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)))
    return found


def _bounds(one: Any, to_page: Any) -> Rect:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(one, *sides)
    rect: Rect = to_page.on_rect(*(side.value for side in sides))
    return rect


def _area(rect: Rect) -> float:
    return abs((rect[2] - rect[0]) * (rect[3] - rect[1]))


def _texts_under(places: list[Rect], contents: _Contents) -> list[Any]:
    corners = np.array(places[:MAX_PLACES]).reshape(-1, 2, 2)
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    return [text for text, rect in contents.texts if ((lows < rect[2:]) & (highs > rect[:2])).all(axis=1).any()]
