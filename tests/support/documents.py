"""Documents with synthetic signatures on them."""

from functools import cache

import numpy as np
import pypdfium2
from PIL import Image, ImageChops, ImageDraw, ImageFont

from siglib.reports.typesetting import signing_sheet
from tests.support.samples import genuine, picture, saved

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
