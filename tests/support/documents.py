"""Documents with synthetic signatures on them."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pypdfium2
from PIL import Image, ImageChops, ImageDraw, ImageFont

import siglib
from siglib.detection.detector import CONFIDENT, detect
from siglib.detection.document import Document
from siglib.detection.upload import Upload
from siglib.reports.typesetting import signing_sheet
from tests.support.samples import genuine, picture, references, saved, signatures

CLAUSE = "The tenant shall keep the premises in good repair, and shall pay the rent on the first day of each month."


def signed(page, upload, left, top, width):
    ink = picture(upload).resize((width, width * 3 // 7), Image.Resampling.LANCZOS)
    paper = np.median(ink) - 6
    layer = Image.new("L", page.size, 255)
    layer.paste(ink.point(lambda grey: min(255, round(255 * grey / paper))), (left, top))
    return ImageChops.multiply(page, layer)


def contract_pages(alone=False):
    """A page of print, and one that another writer and then writer 5 have signed."""
    pages = [Image.new("L", (1240, 1754), 255) for _ in range(2)]
    for page, lines in zip(pages, (40, 18), strict=True):
        for line in range(lines):
            ImageDraw.Draw(page).text((100, 120 + 36 * line), f"{line + 1}. {CLAUSE}", 0, ImageFont.load_default(20))
    for left, writer, role in ((100, 8, "Landlord"), (680, 5, "Tenant"))[alone:]:
        draw = ImageDraw.Draw(pages[1])
        draw.line((left, 1190, left + 460, 1190), 0, 2)
        draw.text((left, 1200), role, 0, ImageFont.load_default(20))
        pages[1] = signed(pages[1], genuine("scan", writer=writer), left, 1000, 460)
    return pages


@cache
def contract(form):
    first, second = contract_pages()
    return saved(
        first, form, save_all=True, append_images=[second], resolution=150, **{"quality": 90} if form == "PDF" else {}
    )


def doubting_the_right(pixels):
    """In place of `detect`: what lies on the right half of a page is doubtful."""
    layout, middle = detect(pixels), pixels.shape[1] / 2
    found = [one for one in layout.detections if one.confidence >= CONFIDENT]
    return replace(layout, detections=[replace(one, confidence=0.5) if one.box[0] > middle else one for one in found])


def sheet(uploads):
    """The printable sheet, filled in and scanned."""
    page = pypdfium2.PdfDocument(signing_sheet())[0].render(scale=200 / 72, grayscale=True).to_pil().convert("L")
    for number, upload in enumerate(uploads):
        page = signed(page, upload, 170 + 700 * (number % 2), 400 + 340 * (number // 2), 600)
    return saved(page, "JPEG", quality=85)


def locked_pdf():
    """No password fits these made-up keys, the empty one included."""
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /Root" % (b"ab" * 32, b"cd" * 32)
    return saved(Image.new("L", (99, 99)), "PDF").replace(b"/Root", lock)


def text_of(pdf):
    (page,) = pypdfium2.PdfDocument(pdf)
    return " ".join(page.get_textpage().get_text_range().split())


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
    seen, verdicts = seen or workspace.reuse_detector(), []
    for upload, alone in found(name):
        verdicts.append(seen.judge(alone, upload, person))
        if keep:
            workspace.keep_verdict(verdicts[-1], upload, references("scan"), person)
    return verdicts
