"""Checking one page of a long document does not draw them all."""

import io
from functools import cache

import pypdfium2
import typst

from siglib.detection import document
from siglib.detection.document import MAX_PAGES_DRAWN_UNASKED, Document
from siglib.detection.upload import Upload
from siglib.workspace.checks.reuse import same_place
from tests.support.documents import file, rewritten


@cache
def contract(last_words, first_words="Parties"):
    pages = [first_words, *["Terms"] * 20, last_words]
    whole, saved = pypdfium2.PdfDocument(file("loan.pdf").data), io.BytesIO()
    whole.import_pages(pypdfium2.PdfDocument(typst.compile("#pagebreak()".join(pages).encode())))
    whole.save(saved)
    return saved.getvalue()


def signature_of(data):
    (signature,) = Document(Upload("contract.pdf", data)).signatures(1)
    return signature


def test_only_the_first_pages_are_drawn(monkeypatch):
    drawn, draw = [], document.decode_page
    monkeypatch.setattr(document, "decode_page", lambda data, page, name: drawn.append(page) or draw(data, page, name))
    signature_of(contract("Pay 1,350 euros"))
    assert drawn == list(range(1, MAX_PAGES_DRAWN_UNASKED + 1))


def test_the_other_pages_are_known_by_their_words():
    first = signature_of(contract("Pay 1,350 euros"))
    assert same_place(first, signature_of(contract("Pay 1,350 euros"))) is True
    assert same_place(first, signature_of(rewritten(contract("Pay 1,350 euros") + b"\n"))) is None
    assert same_place(first, signature_of(contract("Pay 1,530 euros"))) is False
    assert same_place(first, signature_of(contract("Pay 1,350 euros", "Parties #line(length: 5cm)"))) is False
