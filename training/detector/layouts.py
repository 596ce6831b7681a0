"""Pages for the detector to learn from: real ones that are altered, and composed ones that hold what might fool it.

The same piece of writing is a signature where one is asked for, and none in a letterhead or on a payee's line. So the
network has to learn from the surroundings too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from siglib.detection.boxes import box_of
from siglib.detection.networks import flat_field
from siglib.detection.plain import framed
from siglib.signature import Floats, Pixels
from training.detector.stock import Page, Stock
from training.material import stationery as make

PORTRAIT, LANDSCAPE, WIDE, SMALL = (768, 608), (608, 768), (448, 992), (288, 448)  # a few shapes train faster than many
BAND = 384
SOURCES = {"CEDAR": 5, "BHSig260 Hindi": 2.5, "UTSig": 2.5, "SVC2004 Task 2": 1.5, "names": 1.2, "invented": 2}
SOURCES |= {"cheques": 1.5}


@dataclass(frozen=True)
class Example:
    darkness: Pixels
    boxes: Floats  # (signatures, 4): left, top, right, bottom
    turns: int  # by which np.rot90 makes it upright


def any_signature(stock: Stock, random: Random, source: str = "") -> Pixels:
    """Sheared, stretched and tilted, with a finer or a broader pen."""
    cover = random.choice(stock.signatures[source or random.choices(list(SOURCES), list(SOURCES.values()))[0]])
    cover = np.pad(make.resize_to(cover, cover.shape[1] * make.spread(random, 0.75, 1.3), len(cover)), 4)
    if random.random() < 0.3:
        cover = np.asarray(cv2.dilate(cover, np.ones((random.randint(2, 4),) * 2, np.uint8)), np.uint8)
    degrees = random.choice([0, 0, random.gauss(0, 5), random.gauss(0, 5), random.uniform(-10, 35)])
    return make.trimmed(make.tilted(cover, degrees) if degrees else cover)


class Canvas:
    """Ink on nothing. `mm` is the pixels to a millimetre."""

    def __init__(self, stock: Stock, random: Random, shape: tuple[int, ...], mm: float) -> None:
        self.stock, self.random, self.mm = stock, random, mm
        self.ink, self.boxes = np.zeros(shape, np.uint8), list[list[float]]()
        self.height, self.width = (side / mm for side in shape)
        self.type_size, self.blackness = random.uniform(3.2, 5.2), random.choice([1, 1, random.uniform(0.5, 1)])
        self.pen = random.choice([random.uniform(0.8, 1.8), make.spread(random, 0.3, 1.5)])

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def put(self, cover: Pixels, x: float, y: float, width: float, height: float, strength: float = 1) -> None:
        cover = make.resize_to(cover, width * self.mm, height * self.mm)
        left, top = round(x * self.mm), round(y * self.mm)
        place = self.ink[max(top, 0) : max(top + len(cover), 0), max(left, 0) : max(left + cover.shape[1], 0)]
        if place.size:
            part = cover[max(-top, 0) :, max(-left, 0) :][: len(place), : place.shape[1]]
            place[:] = 255 - cv2.multiply(~place, 255 - cv2.convertScaleAbs(part, alpha=strength), scale=1 / 255)

    def piece(self, cover: Pixels, x: float, y: float, height: float, room: float = 300, strength: float = 1) -> float:
        """Cut off where it is wider than `room`. Returns its width."""
        cover = cover[:, : max(1, round(room / height * len(cover)))]
        self.put(cover, x, y, width := cover.shape[1] * height / len(cover), height, strength)
        return float(width)

    def text(self, kind: str, x: float, y: float, size: float = 1, room: float = 300) -> float:
        return self.piece(self.random.choice(self.stock.print[kind]), x, y, size * self.type_size, room, self.blackness)

    def rule(self, x: float, y: float, width: float) -> None:
        cover = make.rule_cover(self.random, max(2, round(width * self.mm)), self.random.uniform(0.15, 0.4) * self.mm)
        self.put(cover, x, y, width, len(cover) / self.mm, self.blackness)

    def frame(self, x: float, y: float, width: float, height: float) -> None:
        across, down = (max(8, round(side * self.mm)) for side in (width, height))
        cover = make.box_cover(self.random, across, down, self.random.uniform(0.7, 1.8))
        self.put(cover, x, y, width, height, 0.9 * self.blackness)

    def stamp(self, x: float, y: float) -> None:
        size, stamp = self.random.uniform(22, 45), self.random.choice(self.stock.stamps)
        self.piece(stamp, x - size / 2, y - size / 2, size, strength=self.random.uniform(0.3, 0.9))

    def handwriting(self, x: float, y: float, room: float, *, figures: bool = False) -> None:
        """On the line at `y`."""
        random, height = self.random, self.random.uniform(4.5, 10)
        kind = random.choice(["real", "real", "typeset"]) if not figures else random.choice(["real", "typeset"])
        cover = random.choice(self.stock.handwriting[f"{kind} figures" if figures else kind])
        if not figures and room > 70 and self.chance(0.35):
            source = random.choice(["CEDAR", "invented"] * 3 + ["BHSig260 Hindi", "names"])
            words = [any_signature(self.stock, random, source) for _ in range(random.randint(2, 4))]
            cover = np.hstack([np.pad(make.resize_to(one, one.shape[1] * 60 / len(one), 60), 6) for one in words])
            height *= random.uniform(1.3, 2)
        self.piece(cover, x, y - height * random.uniform(0.75, 1.05), height, room, self.pen)

    def sign(self, x: float, y: float, width: float, height: float, cover: Pixels | None = None) -> tuple[float, float]:
        """Centred on the place, and as large as fits. Returns its size."""
        cover = any_signature(self.stock, self.random) if cover is None else cover
        zoom = min(width / cover.shape[1], height / len(cover))
        width, height = cover.shape[1] * zoom, len(cover) * zoom
        self.put(cover, x - width / 2, y - height / 2, width, height, self.pen * self.random.uniform(0.8, 1.3))
        across, down = width * 0.52 + 0.5, height * 0.53 + 0.5  # as loose as the letters' own boxes
        self.boxes.append([edge * self.mm for edge in (x - across, y - down, x + across, y + down)])
        return width, height

    def date(self, x: float, y: float, height: float) -> None:
        """Its left end on the line at `y`, and as large and as bold as a signature may be."""
        cover = np.pad(self.random.choice(self.stock.handwriting["typeset figures"]), 3)
        cover = np.asarray(cv2.dilate(cover, np.ones((self.random.choice([1, 1, 2, 3]),) * 2, np.uint8)), np.uint8)
        self.piece(cover, x, y - height, height, strength=self.pen * self.random.uniform(0.8, 1.5))

    def signing_place(self, x: float, y: float, room: float = 62, tall: float = 24, signed: float = 0.75) -> None:
        random, height = self.random, 10.0
        if self.chance(signed):
            size = make.spread(random, 0.45, 1.1)
            cut_out = random.choice(self.stock.signatures["letters"]) if self.chance(0.15) else None
            height = self.sign(x + random.gauss(0, room / 14), y, room * size, tall * size, cut_out)[1]
        elif self.chance(0.6 * bool(signed)):  # a date's place looks just the same
            self.date(x - room * random.uniform(0.2, 0.45), y + 3, random.uniform(5, 12))
        line, left = y + height * random.uniform(0.1, 0.6), x - room / 2
        if self.chance(0.5):
            self.rule(left, line, room)
        elif self.chance(0.5):
            self.frame(left, line - 0.7 * tall, room, 0.75 * tall)
        if self.chance(0.2):
            self.text("captions", left - 20, line - self.type_size, room=22)
        below = random.choice([["captions"], ["captions"], ["names"], ["names", "labels"], ["names", "captions"], []])
        for row, kind in enumerate(below):
            self.text(kind, left + random.choice([0, room / 5]), line + row * self.type_size, 0.9, room)
        if self.chance(0.25):
            self.text("closings", left, y - height / 2 - self.type_size * random.uniform(0.6, 1.5))
        if self.chance(0.2):
            self.stamp(x + random.uniform(-22, 22), y + random.uniform(-8, 8))

    def field(self, x: float, y: float, room: float, *, filled: float, figures: bool = False) -> None:
        start = x + self.text("fields", x, y - self.type_size, room=room / 2.5) + 2
        room -= start - x
        if self.chance(0.75):
            self.rule(start, y, room)
        elif self.chance(0.7):
            self.frame(start, y - 8, room, 9)
        if figures and self.chance(filled / 2):
            self.date(start + self.random.uniform(0, 5), y + self.random.uniform(-1, 1), self.random.uniform(5, 11))
        elif self.chance(filled):
            indent = self.random.uniform(1, room / 5)
            self.handwriting(start + indent, y, room - indent, figures=figures)

    def letterhead(self, x: float, y: float) -> float:
        """Returns its height."""
        random, kind, height = self.random, self.random.random(), self.random.uniform(8, 20)
        if kind < 0.3:
            width = self.piece(random.choice(self.stock.print["scripts"]), x, y, height, 110)
        elif kind < 0.55:
            cover = any_signature(self.stock, random, random.choice(["invented", "CEDAR"]))
            bold = np.asarray(cv2.dilate(np.pad(cover, 8), np.ones((random.randint(4, 13),) * 2, np.uint8)), np.uint8)
            width = self.piece(bold, x, y, height := height * 1.3, strength=1.5)
        else:
            width = self.piece(random.choice(self.stock.logos), x, y, height, 30) if self.chance(0.7) else 0
            self.text("names", x + width + 3, y + 2, random.uniform(1.2, 2.2), 100)
        if self.chance(0.3):
            self.rule(x, y + height + 1, max(width, 40))
        if self.chance(0.5):
            self.text("labels", x, y + height + 2, 0.8)
        return height + 6

    def photo(self, x: float, y: float, width: float, height: float) -> None:
        photo = self.random.choice(self.stock.photos)
        self.put(~photo[self.random.randrange(len(photo) // 2) :, :: self.random.choice([1, -1])], x, y, width, height)

    def page(self, patterned: float = 0.08) -> Page:
        if self.chance(patterned):
            pattern = self.random.choice(self.stock.patterns)[: len(self.ink), : self.ink.shape[1]]
            self.put(pattern, 0, 0, self.width, self.height, self.random.uniform(0.04, 0.25))
        return Page(~self.ink, np.array(self.boxes).reshape(-1, 4))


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
        _signed_and_dated(canvas, canvas.width * 0.3, y, canvas.width * random.uniform(0.3, 0.5))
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


def _signed_and_dated(canvas: Canvas, x: float, y: float, room: float) -> None:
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


def example(stock: Stock, random: Random) -> Example:
    page = _captured(random.choices(list(LAYOUTS), list(LAYOUTS.values()))[0](stock, random), random)
    darkness, boxes, turns = flat_field(page.pixels), page.boxes, random.choice([0] * 8 + [1, 2, 3])
    if darkness.shape == PORTRAIT and random.random() < 0.5:  # half the cost, and more than half the lesson
        middle = random.choice([0, *boxes[:, 1], *boxes[:, 3], *boxes[:, 3]]) + random.uniform(-150, 100)
        top = int(np.clip(middle - BAND / 2, 0, len(darkness) - BAND))
        darkness, boxes = darkness[top : top + BAND], boxes - np.array([0, top, 0, top])
    seen = boxes.clip(0, np.tile(darkness.shape[::-1], 2))
    boxes = seen[np.prod(seen[:, 2:] - seen[:, :2], axis=1) > 0.4 * np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)]
    for _ in range(turns):
        left, top, right, bottom = boxes.T
        darkness, boxes = np.rot90(darkness), np.c_[top, darkness.shape[1] - right, bottom, darkness.shape[1] - left]
    return Example(np.ascontiguousarray(darkness), boxes, -turns % 4)


def framed_example(stock: Stock, random: Random) -> Example:
    """All the ink of a small picture, as `plain` shows it: one signature in however many words, a few, or none."""
    canvas, kind = Canvas(stock, random, (400, 900), 5), random.random()
    source = random.choice(["CEDAR", "BHSig260 Hindi", "UTSig", "names", "invented", ""])
    if kind < 0.2:
        _signed_and_dated(canvas, 45, 32, random.uniform(40, 70))
    elif kind < 0.66:
        cover = np.rot90(any_signature(stock, random, source), random.choice([0] * 20 + [1, 2, 3])).copy()
        canvas.sign(90, 40, width := make.spread(random, 35, 110), 0.6 * width, cover)
    elif kind < 0.79:
        rows, columns = random.choice([(1, 2), (1, 2), (2, 1), (2, 1), (2, 1), (3, 1), (2, 2), (1, 3)])
        across, down = random.uniform(50, 60), random.uniform(19, 26)
        for row, column in np.ndindex(rows, columns):
            x, y = (
                (column + 0.5) * across + random.gauss(0, 1 + rows),
                (row + 0.5) * down + random.gauss(0, columns - 1),
            )
            canvas.sign(x, y, random.uniform(28, 40), random.uniform(14, 19), any_signature(stock, random, source))
    elif kind < 0.89:
        canvas.signing_place(70, 35, signed=0.85)
        if canvas.chance(0.25):
            canvas.field(115, 40, 55, filled=0.9, figures=True)
    elif kind < 0.92:
        canvas.text(random.choice(["names", "labels", "closings"]), 5, 30, 3, 170)
    else:
        canvas.handwriting(5, 40, 70, figures=canvas.chance(0.4))
    page, inked = canvas.page(patterned=0), box_of(canvas.ink > canvas.ink.max() // 4)
    grain = make.noise(random, page.pixels.shape, random.choice([1, 2, 4])) * random.choice([0, random.uniform(0, 5)])
    pixels = (page.pixels * random.uniform(0.7, 0.98) + grain).clip(0, 255).astype(np.uint8)
    darkness, zoom, origin = framed(pixels, inked if min(inked[2:]) > 8 else (0, 0, 900, 400))
    return Example(darkness, page.boxes * zoom + np.tile(origin, 2), 0)


def _captured(page: Page, random: Random) -> Page:
    """As it is, scanned, faxed, or photographed on a desk."""
    pixels, boxes, (height, width), kind = page.pixels, page.boxes, page.pixels.shape, random.random()
    if random.random() < 0.5:  # a lighter or a heavier print
        pixels = (255 * np.linspace(0, 1, 256) ** make.spread(random, 0.5, 2.5)).astype(np.uint8)[pixels]
    if kind < 0.2:
        grain = make.noise(random, pixels.shape, random.uniform(1, 1.5)) + make.noise(random, pixels.shape, 150) / 2
        speckle = grain > random.uniform(1.7, 3.4)
        pixels = np.where(speckle, 60, pixels).astype(np.uint8)
    if random.random() < 0.55:
        by_phone = kind > 0.62
        degrees, zoom = (random.gauss(0, 5), random.uniform(0.72, 1)) if by_phone else (random.gauss(0, 1.2), 1)
        move = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        desk = random.randint(20, 230) if by_phone else 255
        pixels = np.asarray(
            cv2.warpAffine(pixels, move, (width, height), flags=cv2.INTER_CUBIC, borderValue=desk), np.uint8
        )
        if by_phone and random.random() < 0.5:  # a grain, as of wood
            paper = cv2.warpAffine(np.ones_like(pixels), move, (width, height))
            wood = cv2.resize(make.noise(random, (random.randint(8, 300), random.randint(8, 40))), (width, height))
            pixels = np.where(paper, pixels, (desk * (1 + 0.12 * wood)).clip(0, 255)).astype(np.uint8)
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2 @ move[:, :2].T + move[:, 2], boxes[:, 2:] - boxes[:, :2]
        sizes = np.sqrt(sizes**2 @ move[:, :2].T ** 2)  # of the ellipse in the box, which is nearer to the ink's
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        if by_phone:
            lit = pixels * (make.light(random, height, width) * random.uniform(0.6, 1))
            grainy = lit + make.noise(random, lit.shape, random.choice([1, 2])) * random.uniform(0.3, 3)
            pixels = cv2.GaussianBlur(grainy.clip(0, 255).astype(np.uint8), (0, 0), random.uniform(0.2, 0.8))
    return Page(np.asarray(pixels, np.uint8), boxes)
