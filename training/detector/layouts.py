"""Pages for the detector to learn from: real ones that are altered, and composed ones that hold what might fool it.

The same piece of writing is a signature where one is asked for, and none in a letterhead or on a payee's line. So the
network has to learn from the surroundings too.
"""

from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from training.detector.canvas import SOURCES, Canvas, any_signature
from training.detector.stock import Page, Stock
from training.material import stationery as make

PORTRAIT, LANDSCAPE, WIDE, SMALL = (768, 608), (608, 768), (448, 992), (288, 448)  # a few shapes train faster than many


def document(stock: Stock, random: Random) -> Page:
    """A letter, contract, form or certificate: blocks from the top down."""
    canvas = Canvas(stock, random, PORTRAIT if random.random() < 0.8 else LANDSCAPE, make.spread(random, 2.4, 3.6))
    left, y = random.uniform(8, 25), random.uniform(5, 20)
    room, filled = canvas.width - 2 * left, random.choice([0, 0.9, 0.9])
    if canvas.chance(0.75):
        y += canvas.letterhead(left + random.choice([0, 0, room / 3, room / 1.7]), y) + random.uniform(0, 25)
    blocks = random.choices(["text", "fields", "table", "note"], [5, random.choice([0.5, 6]), 1, 0.6], k=8)
    end, unsigned = canvas.height * random.uniform(0.35, 0.85), canvas.chance(0.12)
    for block in blocks:
        y = _block(canvas, block, left, y, room, filled) + random.uniform(2, 9)
        if y > end:
            if y < canvas.height - 25 and not unsigned:
                y = _signing_block(canvas, left, min(y + random.choice([12, 20, 45]), canvas.height - 18), room)
            if canvas.chance(0.55):
                break
    if canvas.chance(0.2):
        canvas.stamp(random.uniform(0, canvas.width), random.uniform(0, canvas.height))
    if canvas.chance(0.2):
        canvas.handwriting(random.uniform(0.5, 0.8) * canvas.width, random.uniform(10, 25), 40, figures=True)
    if canvas.chance(0.15):  # the curve of a graph, or a stroke that crosses something out
        moves = [[random.uniform(-30, 120), random.gauss(0, 60)] for _ in range(random.randint(2, 6))]
        bends = np.cumsum(moves, axis=0)
        start = np.array([random.uniform(0, 300), random.uniform(50, 500)])
        cv2.polylines(canvas.ink, [(bends + start).astype(np.int32)], False, 220, random.choice([1, 1, 2]), cv2.LINE_AA)
    if canvas.chance(0.1):
        canvas.frame(4, 4, canvas.width - 8, canvas.height - 8)
    return canvas.page()


def _block(canvas: Canvas, kind: str, left: float, y: float, room: float, filled: float) -> float:
    random = canvas.random
    if kind == "text":
        paragraph = random.choice(canvas.stock.print["paragraphs"])
        paragraph = paragraph[: len(paragraph) * random.randint(2, 12) // 12]
        canvas.piece(paragraph, left, y, height := len(paragraph) * canvas.type_size / 24, room, canvas.blackness)
        return y + height
    columns = random.randint(2, 5) if kind == "table" else random.choice([1, 2])
    step, width = random.uniform(8, 14), room / columns
    for _ in range(random.randint(2, 4)):
        y += step
        for x in left + width * np.arange(1 if kind == "note" else columns):
            if kind == "note":
                canvas.handwriting(x + random.uniform(0, 8), y, room)
            elif kind == "fields":
                canvas.field(x, y, width - 4, filled=filled, figures=canvas.chance(0.3))
            else:
                canvas.frame(x, y - step, width, step)
                if canvas.chance(filled / 2):
                    canvas.handwriting(x + 2, y - 1, width - 3, figures=True)
                else:
                    canvas.text("labels", x + 1, y - step + 2, room=width - 2)
    return y


def _signing_block(canvas: Canvas, left: float, y: float, room: float) -> float:
    random, kind = canvas.random, canvas.random.random()
    x = left + random.uniform(31, max(room - 31, 32))
    if kind < 0.22:
        pitch = random.uniform(11, 22)
        for _ in range(random.randint(2, 5)):
            if y < canvas.height - 10:
                canvas.signing_place(x, y, tall=pitch * 1.3, signed=0.95)
            y += pitch
    elif kind < 0.55:
        canvas.signing_place(left + 45, y)
        canvas.field(left + random.uniform(80, 105), y + 4, 55, filled=0.85, figures=True)
    elif kind < 0.8:
        for column in range(count := random.randint(2, 3)):
            canvas.signing_place(left + room * (column + 0.5) / count, y, min(62, room / count - 5))
    else:
        canvas.signing_place(x, y)
    return y + 22


def form(stock: Stock, random: Random) -> Page:
    """Signed in several places, high on the page too. Or a note on ruled paper."""
    canvas = Canvas(stock, random, PORTRAIT, make.spread(random, 2.4, 3.6))
    left, y, filled = random.uniform(8, 22), random.uniform(5, 20), random.choice([0, 0.9])
    room, ruled = canvas.width - 2 * left, canvas.chance(0.15)
    if ruled:
        for line in np.arange(25, canvas.height, random.uniform(7, 10)):
            canvas.put(np.full((1, 1), 255, np.uint8), 0, line, canvas.width, 0.3, 0.5 * canvas.blackness)
    elif canvas.chance(0.7):
        y += canvas.letterhead(left, y)
    while y < canvas.height - 50:
        kind = random.choice(["text", "text", "fields", "table"])
        if ruled:
            canvas.text("labels", left, y)
        elif canvas.chance(0.7):
            y = _block(canvas, kind, left, y, room, filled)
        y += random.uniform(14, 28) + ruled * random.uniform(0, 50)
        for column in range(count := 1 if ruled else random.choice([1, 2, 2, 2, 3])):
            x = left + room * (column + random.gauss(0.5, 0.2 / count**2)) / count
            if ruled:
                canvas.sign(x, y, random.uniform(40, 70), 25)
            elif y < canvas.height - 12:
                canvas.signing_place(x, y, min(random.uniform(55, 75), room / count - 5), 27)
        y += random.uniform(18, 32)
    return canvas.page(patterned=0.12)


def cheque(stock: Stock, random: Random) -> Page:
    """Or a slip or a receipt, which may be signed anywhere below its lines."""
    canvas = Canvas(stock, random, WIDE, random.uniform(4.6, 5.6))
    width, height, filled = canvas.width, canvas.height, random.choice([0, 1, 1, 1, 1, 1, 1, 1])
    canvas.letterhead(random.uniform(4, 30), random.uniform(0, 3))
    canvas.text("labels", width * random.uniform(0.4, 0.55), 4, 0.7, 35)
    canvas.field(width * 0.72, random.uniform(10, 17), width * 0.25, filled=filled, figures=True)
    y, split = height * random.uniform(0.29, 0.38), random.uniform(0.68, 0.76)
    for _ in range(2):
        canvas.field(5, y, width * (split - 0.04), filled=filled)
        y += random.uniform(8, 11)
    y += random.uniform(-20, 0)
    if canvas.chance(0.6):
        canvas.frame(width * split, y - 9, width * 0.22, 10)
    if filled and canvas.chance(0.45):  # an amount that looks like a name
        tall, scrawl = random.uniform(9, 17), any_signature(stock, random, random.choice(["", "invented"]))
        canvas.piece(scrawl, width * split + 3, y + 1 - tall, tall, width * 0.24, canvas.pen)
    elif filled:
        canvas.handwriting(width * split + 4, y, width * 0.2, figures=True)
    x = width * random.choice([random.uniform(0.72, 0.88)] * 3 + [random.uniform(0.18, 0.7)])
    canvas.signing_place(x, height * random.uniform(0.66, 0.8), random.uniform(24, 60), 22, signed=filled * 0.97)
    if abs(x / width - 0.5) > 0.24 and canvas.chance(0.15):
        canvas.signing_place(width * 0.5, height * 0.74, 38, 18)
    if x > width * 0.6:
        canvas.field(5, height * random.uniform(0.62, 0.8), width * 0.33, filled=filled / 3, figures=canvas.chance(0.5))
    canvas.text("labels", width * 0.2, height - 10, 1.3, width / 2)
    return canvas.page(patterned=0.7)


def card(stock: Stock, random: Random) -> Page:
    """An identity card, seen close or lying on a page."""
    shape, mm = random.choice([(LANDSCAPE, random.uniform(4, 8.5)), (SMALL, random.uniform(3.5, 5)), (PORTRAIT, 3)])
    canvas = Canvas(stock, random, shape, mm)
    x, y = random.uniform(0, canvas.width - 86), random.uniform(0, canvas.height - 54)
    canvas.type_size = random.uniform(2.4, 3.4)
    canvas.frame(x, y, 86, 54)
    canvas.text(random.choice(["names", "scripts"]), x + 15, y + 2, 1.6, 60)
    canvas.photo(x + 3, y + 11, 24, 30)
    for row in range(6):
        canvas.text(random.choice(["fields", "names", "labels"]), x + 31, y + 11 + 4.6 * row, room=50)
    canvas.signing_place(x + random.uniform(18, 66), y + random.uniform(43, 47), 36, 13)
    return canvas.page(patterned=0.7)


def sheet(stock: Stock, random: Random) -> Page:
    """Signatures and little else: in a grid, or in a close list."""
    canvas = Canvas(stock, random, random.choice([PORTRAIT, PORTRAIT, WIDE[::-1], LANDSCAPE]), random.uniform(2.4, 4.5))
    is_list = canvas.chance(0.45)
    columns = random.choice([1, 1, 2]) if is_list else random.randint(1, 3)
    rows = random.randint(7, 13) if is_list else random.randint(2, 6)
    top, left = canvas.height * random.uniform(0.03, 0.16), canvas.width * random.uniform(0.02, 0.15)
    width, height = (canvas.width - 2 * left) / columns, (canvas.height * 0.95 - top) / rows
    height *= random.uniform(0.55, 1) if is_list else 1
    source = "names" if is_list and canvas.chance(0.5) else random.choices(list(SOURCES), list(SOURCES.values()))[0]
    framed, size = canvas.chance(0.15 if is_list else 0.5), make.spread(random, 0.5 if is_list else 0.25, 0.97)
    if top > 14 and canvas.chance(0.6):
        canvas.field(canvas.width * random.uniform(0.1, 0.55), top - 3, 65, filled=0.9, figures=canvas.chance(0.7))
    for y in top + height * np.arange(rows):
        for x in left + width * np.arange(columns):
            if framed:
                canvas.frame(x, y, width, height)
            if canvas.chance(0.96):
                centre = x + width * random.gauss(0.5, 0.02), y + height * random.gauss(0.5, 0.04)
                canvas.sign(*centre, min(width * size, 90), height * size, any_signature(stock, random, source))
    return canvas.page()


def close_up(stock: Stock, random: Random) -> Page:
    """A crop around one signature or two, or around something that is none."""
    canvas = Canvas(stock, random, SMALL, make.spread(random, 3, 8))
    x, y, kind = canvas.width * random.gauss(0.5, 0.05), canvas.height * random.gauss(0.5, 0.06), random.random()
    if kind < 0.2:
        signed_and_dated(canvas, canvas.width * 0.3, y, canvas.width * random.uniform(0.3, 0.5))
    elif kind < 0.45:
        canvas.sign(x, y, canvas.width * random.uniform(0.45, 0.95), canvas.height * random.uniform(0.45, 0.95))
    elif kind < 0.7:
        if canvas.chance(0.4):
            _block(canvas, "text", 2, y - 60, canvas.width, 0)
            canvas.ink[max(0, round((y - 12) * canvas.mm)) :] = 0
        canvas.signing_place(x, y, min(62, canvas.width * 0.9))
    elif kind < 0.82:
        for side in (0.27, 0.73):
            canvas.sign(x, canvas.height * side, canvas.width * 0.7, canvas.height * random.uniform(0.25, 0.42))
    elif kind < 0.92:
        canvas.photo(0, 0, canvas.width, canvas.height)
    else:
        canvas.text(random.choice(["scripts", "names"]), 3, y - 8, 3)
    return canvas.page()


def signed_and_dated(canvas: Canvas, x: float, y: float, room: float) -> None:
    """With nothing printed to tell which is which."""
    random = canvas.random
    width, height = canvas.sign(x, y, room, 0.55 * room)
    size = room * random.uniform(0.08, 0.2)
    if canvas.chance(0.75):
        canvas.date(x + width / 2 + room * random.uniform(0.03, 0.4), y + height * random.uniform(0.1, 0.8), size)
    else:
        canvas.date(x + room * random.uniform(-0.4, 0.2), y + height / 2 + size * random.uniform(1.1, 1.8), size)


def real_letter(stock: Stock, random: Random) -> Page:
    """Signed ones come more often. Some get another's signature, and some a note in the margin."""
    letter = max(random.choices(stock.letters, k=random.choice([1, 2])), key=lambda page: len(page.boxes))
    zoom = PORTRAIT[0] / max(letter.pixels.shape) * make.spread(random, 0.8, 1.35)
    page = _placed(letter, random, PORTRAIT, zoom)
    canvas = Canvas(stock, random, PORTRAIT, 2.75)
    canvas.ink, canvas.pen = ~page.pixels, random.uniform(1, 2)
    for box in page.boxes:
        if canvas.chance(0.2) and box.min() > 0:
            left, top, right, bottom = box.astype(int)
            canvas.ink[top : bottom + 1, left : right + 1] = 0
            (width, height), (x, y) = (box[2:] - box[:2]) / canvas.mm, (box[:2] + box[2:]) / 2 / canvas.mm
            canvas.sign(x, y, width * 1.1, height * 1.3)
        else:
            canvas.boxes.append(box.tolist())
    x, y = random.uniform(0, canvas.width - 60), random.uniform(5, canvas.height / 3)
    if canvas.chance(0.25) and canvas.ink[round(y * 2.75) :, round(x * 2.75) :][:70, :170].mean() < 2:
        for row in range(1, random.randint(2, 4)):
            canvas.handwriting(x, y + 8 * row, 60, figures=canvas.chance(0.3))
    return canvas.page(patterned=0.03)


def real_cheque(stock: Stock, random: Random) -> Page:
    """Half get another signature in another place, and are rolled sideways, so that no place is learnt."""
    page = random.choice(stock.cheques)
    if random.random() < 0.55:
        canvas = Canvas(stock, random, page.pixels.shape, 5.9)
        canvas.ink = ~page.pixels
        canvas.ink[275:475, 880:1165] = ~stock.blank_cheque[300:400, 560:845].repeat(2, axis=0)
        canvas.signing_place(random.uniform(75, 178), random.uniform(59, 69), random.uniform(30, 55), 21, signed=0.95)
        page, shift = canvas.page(patterned=0.4), 0
        if len(page.boxes) and random.random() < 0.4:
            shift = random.randint(-int(page.boxes[0, 0]), 0)
        page = Page(np.roll(page.pixels, shift, axis=1), page.boxes + np.array([shift, 0, shift, 0]))
    else:
        page = Page(page.pixels, page.boxes + np.array([-4, -4, 4, 4]))
    shape, zoom = random.choice([(WIDE, 0.8), (WIDE, 0.8), (WIDE, 0.7), (LANDSCAPE, 0.58)])
    return _placed(page, random, shape, zoom * random.uniform(0.9, 1.08))


def _placed(page: Page, random: Random, shape: tuple[int, int], zoom: float) -> Page:
    """Resized, a little stretched, and somewhere on a blank of `shape`."""
    zooms = np.array([zoom * make.spread(random, 0.88, 1.12), zoom])
    pixels = make.resize_to(page.pixels, *(zooms * page.pixels.shape[::-1]))
    spare = np.subtract(shape, pixels.shape)[::-1]
    shift = np.rint([random.uniform(0, room) + random.gauss(0, 10) for room in spare])
    move = np.column_stack([np.eye(2), shift])
    placed = cv2.warpAffine(pixels, move, shape[::-1], flags=cv2.INTER_NEAREST, borderValue=255)
    return Page(np.asarray(placed, np.uint8), page.boxes * np.tile(zooms, 2) + np.tile(shift, 2))


LAYOUTS: dict[Callable[[Stock, Random], Page], float] = {
    real_letter: 37,
    real_cheque: 8,
    document: 16,
    form: 12,
    cheque: 10,
    card: 4,
    sheet: 5,
    close_up: 8,
}
