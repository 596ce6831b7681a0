"""A page that is being composed, and the things that can be put on it."""

from random import Random

import cv2
import numpy as np

from siglib.signature import Pixels
from training.detector.stock import Page, Stock
from training.material import stationery as make

SOURCES = {"CEDAR": 5, "BHSig260 Hindi": 2.5, "UTSig": 2.5, "SVC2004 Task 2": 1.5, "names": 1.2, "invented": 2}
SOURCES |= {"cheques": 1.5}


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
