"""One signed loan in many files, and other documents with the same signature."""

import io
from functools import cache

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

import siglib
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from tests.support.documents import CLAUSE, signed
from tests.support.samples import genuine, references, saved, signatures

TERMS = "Lent to Ada Lovelace on 3 May 2026: 1,350 euros."


PLACE = (330, 480, 400)


def loan(terms=TERMS, places=(PLACE,), signature=None):
    """A5 at 150 dpi."""
    page = Image.new("L", (874, 1240), 255)
    for line, words in enumerate([CLAUSE[:80]] * 4 + [terms] + [CLAUSE[20:]] * 4):
        ImageDraw.Draw(page).text((60, 90 + 34 * line), words, 0, ImageFont.load_default(20))
    for place in places:
        page = signed(page, signature or genuine("scan"), *place)
    return page


def pdf(first, *others, **options):
    return saved(first, "PDF", save_all=True, append_images=others, resolution=150, **options)


def rewritten(data):
    copy = io.BytesIO()
    pypdfium2.PdfDocument(data).save(copy)
    return copy.getvalue()


FILES = {
    "loan.pdf": lambda: pdf(loan()),
    "rewritten.pdf": lambda: rewritten(pdf(loan())),
    "page.png": lambda: saved(pypdfium2.PdfDocument(pdf(loan()))[0].render(scale=1.7).to_pil()),
    "small.jpg": lambda: saved(loan().resize((640, 908), Image.Resampling.LANCZOS), "JPEG", quality=60),
    "amount.pdf": lambda: pdf(loan(TERMS.replace("350", "850"))),
    "moved.jpg": lambda: saved(loan("Quite another matter.", [(120, 800, 520)]), "JPEG", quality=70),
    "fresh.pdf": lambda: pdf(loan(signature=genuine("scan", 7))),
    "twice.png": lambda: saved(loan(places=[PLACE, (100, 900, 440)])),
    "pages.pdf": lambda: pdf(loan(), loan()),
    "crop.png": lambda: genuine("scan").data,
}


@cache
def file(name):
    """Made once, since a PDF holds the time at which it was saved."""
    return Upload(name, FILES[name]())


@cache
def verifier():
    return siglib.Verifier(signatures(references("scan")))


@cache
def found(name):
    """Each signature in the file, with the verdict that it gets alone."""
    return [(one, verifier().verify(one.signature)) for one in Document(file(name)).signatures()]


def check(workspace, name, *, person=None, seen=None, keep=True):
    seen, verdicts = seen or workspace.sightings(), []
    for upload, alone in found(name):
        verdicts.append(seen.judge(alone, upload, person))
        if keep:
            workspace.keep_verdict(verdicts[-1], upload, references("scan"), person)
    return verdicts
