"""Contracts, forms, cheques and sheets, made up around given signatures, and then scanned or photographed."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np
from PIL import Image

from siglib.detection.boxes import turned_box
from siglib.scan.cleaning import find_ink
from siglib.scan.paper import resize
from siglib.signature import Box, Floats, Pixels
from training.material import stationery as make
from training.material.stationery import Colour, lay

A4 = (210, 297)


@dataclass(frozen=True)
class Placed:
    box: Box
    troubles: frozenset[str]


@dataclass(frozen=True)
class Composed:
    data: bytes  # a JPEG or PNG file
    signatures: list[Placed]  # in the order in which they were taken
    turns: int


@dataclass
class Paper:
    """Places and sizes are in millimetres."""

    random: Random
    signatures: Iterator[Pixels]
    dpi: float
    pixels: Pixels = field(init=False)
    placed: list[tuple[Floats, set[str]]] = field(default_factory=list)  # the ink's outline, and what is in its way
    troubles: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.font, self.scale = make.any_font(self.random), self.dpi / 25.4
        self.ink: Colour = self.random.choice([(0, 0, 0), (30, 30, 30), (70, 70, 70), (15, 25, 80)])

    def begin(self, size: tuple[float, float], *, tinted: float, patterned: float = 0) -> None:
        width, height = (round(side * self.scale) for side in size)
        colour = make.tint(self.random) if self.random.random() < tinted else (255, 255, 255)
        self.pixels = np.tile(np.full((width, 3), colour, np.uint8), (height, 1, 1))
        if self.random.random() < patterned:
            pattern = make.pattern_cover(self.random, height, width, 4 * self.scale)
            colour = self.random.choice(make.STAMP_COLOURS)
            self.put(make.scaled(pattern, self.random.uniform(0.1, 0.3)), 0, 0, colour)
            self.troubles.add("pattern")

    def put(self, cover: Pixels, x: float, y: float, colour: Colour | None = None) -> None:
        lay(self.pixels, cover, x * self.scale, y * self.scale, colour or self.ink)

    def text(self, text: str, x: float, y: float, points: float = 10, *, width: float = 200) -> None:
        file = self.font if points < 13 else make.any_font(self.random)
        self.put(make.text_cover(text, file, round(points * self.dpi / 72))[:, : round(width * self.scale)], x, y)

    def paragraphs(self, top: float, bottom: float) -> None:
        points = self.random.uniform(8, 12)
        for y in np.arange(top, bottom - 4, points * self.random.uniform(0.42, 0.6)):
            if self.random.random() < 0.87:
                self.text(make.prose(self.random, self.random.choice([7, 22, 22, 22])), 20, y, points, width=170)

    def rule(self, x: float, y: float, length: float) -> None:
        line = self.random.uniform(0.15, 0.45) * self.scale
        self.put(make.rule_cover(self.random, round(length * self.scale), line), x, y)

    def box(self, x: float, y: float, width: float, height: float) -> None:
        line = self.random.uniform(0.15, 0.5) * self.scale
        self.put(make.box_cover(self.random, round(width * self.scale), round(height * self.scale), line), x, y)

    def heading(self, x: float, y: float) -> None:
        self.put(resize(make.logo_cover(self.random), self.random.uniform(10, 18) * self.scale / 200), x, y)
        self.text(make.prose(self.random, 3).title(), x + 22, y + 2, self.random.uniform(13, 22), width=95)

    def sign(self, x: float, y: float, *troubles: str, room: tuple[float, float] = (66, 28)) -> float:
        """Centred on the place. Returns the signature's height."""
        random, found = self.random, set(troubles)
        cover = make.ink_cover(next(self.signatures))
        zoom = min(room[0] / cover.shape[1], room[1] / len(cover)) * random.uniform(0.7, 1) * self.scale
        cover, colour = resize(cover, zoom), random.choice(make.PEN_COLOURS)
        if random.random() < 0.12:
            grain = 1 + 0.12 * make.noise(random, cover.shape, 1.5)
            cover, colour = make.scaled(cover, grain * random.uniform(80, 130) / int(cover.max())), (20, 20, 20)
            found.add("pencil")
        corner = np.rint(np.array([x, y]) * self.scale - np.array(cover.shape[::-1]) / 2)
        lay(self.pixels, cover, corner[0], corner[1], colour)
        own = find_ink(~np.pad(cover, 2), nothing="")[1][2:-2, 2:-2]  # many scans hold stray marks as well
        outline = cv2.convexHull(cv2.findNonZero(own.astype(np.uint8)))
        self.placed.append((outline + corner, found))
        return len(cover) / self.scale

    def field(self, x: float, y: float) -> None:
        """A place to sign, 72 by 34, with its centre given."""
        random, boxed = self.random, self.random.random() < 0.35
        height = self.sign(x + random.uniform(-3, 3), y, "box" if boxed else "rule")
        line = y + height * random.uniform(0.1, 0.55)
        if boxed:
            self.box(x - 36, line - 20, 72, 20)
        else:
            self.rule(x - 36, line, 72)
        self.text(random.choice(make.LABELS[:6]), x - 36, line + 1, random.uniform(7, 11))
        if random.random() < 0.2:
            stamp = resize(make.stamp_cover(random), random.uniform(28, 45) * self.scale / 400)
            left, top = (at - side / 2 / self.scale for at, side in zip((x, y), stamp.shape[::-1], strict=True))
            stamp = make.scaled(stamp, random.uniform(0.55, 0.95))
            self.put(
                stamp, left + random.uniform(-18, 18), top + random.uniform(-6, 6), random.choice(make.STAMP_COLOURS)
            )
            self.placed[-1][1].add("stamp")


def unsigned(paper: Paper) -> None:
    paper.begin(A4, tinted=0.2)
    paper.heading(20, 12)
    paper.paragraphs(36, 200)
    for row in range(4):
        for column in range(4):
            paper.put(
                np.asarray(make.box_cover(Random(0), round(42.3 * paper.scale), round(9.3 * paper.scale), 2)),
                20 + 42 * column,
                204 + 9 * row,
            )
            paper.text(make.label(paper.random), 22 + 42 * column, 206 + 9 * row, 9, width=38)
    paper.rule(20, 270, 70)
    paper.text("Signature", 20, 271)


def contract(paper: Paper) -> None:
    paper.begin(A4, tinted=0.2)
    paper.heading(20, 12)
    end = paper.random.uniform(110, 240)
    paper.paragraphs(36, end)
    for x in (58, 152):
        paper.field(x, end + 18)
    paper.paragraphs(end + 45, 285)


def form(paper: Paper) -> None:
    paper.begin(A4, tinted=0.4, patterned=0.1)
    paper.heading(20, 12)
    for top in (36, 120, 204):
        paper.paragraphs(top, top + 18)
        for x in (22, 116):
            paper.text(make.label(paper.random), x, top + 22, width=28)
            paper.box(x + 30, top + 20, 42, 8)
            paper.field(x + 36, top + 54)


def cheque(paper: Paper) -> None:
    paper.begin((190, 85), tinted=0.9, patterned=0.6)
    paper.box(2, 2, 186, 81)
    paper.heading(6, 4)
    for x in range(136, 184, 6):
        paper.box(x, 6, 6, 7)
    for y, words in ((26, "Pay to the order of"), (36, "The sum of")):
        paper.text(words, 6, y - 3, 9)
        paper.rule(40, y, 100)
    paper.box(146, 22, 38, 10)
    paper.text("$", 147, 23, 14)
    paper.text(make.label(paper.random), 8, 55, width=60)
    paper.text("".join(paper.random.choices("0123456789 ", k=22)), 20, 74, 13, width=85)
    paper.field(146, 56)


def letter(paper: Paper) -> None:
    """On ruled paper."""
    paper.begin((148, 210), tinted=0.5)
    rule = make.rule_cover(Random(0), paper.pixels.shape[1], 0.2 * paper.scale)
    colour = paper.random.choice([(130, 160, 215), (150, 150, 150), (80, 80, 80)])
    for y in np.arange(25, 205, paper.random.uniform(7, 10)):
        paper.put(rule, 0, y, colour)
    paper.text(make.prose(paper.random, 8), 12, 12, width=120)
    for y in (70, 150):
        paper.sign(paper.random.uniform(45, 100), y, "rule")


def sheet(paper: Paper) -> None:
    paper.begin(A4, tinted=0.2)
    has_grid = paper.random.random() < 0.5
    paper.text("Name", 20, 14, 12)
    for y in (60, 120, 180, 240):
        for x in (62, 148):
            if has_grid:
                paper.box(x - 43, y - 30, 86, 60)
            paper.sign(x + paper.random.uniform(-2, 2), y + paper.random.uniform(-8, 8))


def compose(layout: Callable[[Paper], None], signatures: Iterator[Pixels], random: Random) -> Composed:
    capture = random.choice(["digital", "scan", "scan", "photo", "photo"])
    paper = Paper(random, signatures, 200 if capture == "digital" else random.choice([150, 200, 200, 250, 300]))
    layout(paper)
    picture, warp = (paper.pixels, np.eye(3)) if capture == "digital" else _captured(paper, capture == "photo")
    turns = random.choice([0] * 7 + [1, 2, 3])
    placed = []
    for outline, troubles in paper.placed:
        x, y, width, height = cv2.boundingRect(cv2.perspectiveTransform(outline, warp).astype(np.float32))
        troubles |= {capture, layout.__name__, *paper.troubles, *["turned"] * bool(turns)}
        placed.append(Placed(turned_box((x, y, width, height), picture.shape, turns), frozenset(troubles)))
    image, file = Image.fromarray(picture).rotate(90 * turns, expand=True), io.BytesIO()
    image.save(file, "PNG" if capture == "digital" else "JPEG", quality=random.randint(65, 95), compress_level=1)
    return Composed(file.getvalue(), placed, turns)


def _captured(paper: Paper, by_phone: bool) -> tuple[Pixels, Floats]:
    random, (height, width) = paper.random, paper.pixels.shape[:2]
    margin = round(random.uniform(0.03, 0.1) * max(width, height)) * by_phone
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    skew = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-1, 1) * (6 if by_phone else 2), 1)
    moved = cv2.transform(corners[None], skew)[0] + margin + by_phone * 0.012 * width * make.noise(random, (4, 2))
    warp = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    size = (width + 2 * margin, height + 2 * margin)
    grain = 1 + random.uniform(0, 0.15) * make.noise(random, (300, 8, 1))[..., None]
    desk = make.scaled(np.full((300, 8, 3), make.tint(random, 90), np.uint8), grain * random.uniform(0.2, 0.9))
    picture = cv2.resize(desk if by_phone else np.full_like(desk, 250), size)
    cv2.warpPerspective(paper.pixels, warp, size, picture, borderMode=cv2.BORDER_TRANSPARENT)
    if by_phone:
        light = make.scaled(np.array(255), make.light(random, *size[::-1]) * random.uniform(0.8, 1))
        picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 0.8))
        picture = cv2.multiply(picture, cv2.merge([light] * 3), scale=1 / 255)
    speckle = np.asarray(make.noise(random, (509, 509)) * random.uniform(1, 4 if by_phone else 2.5), np.int8)
    speckle = np.pad(speckle, [(0, side) for side in size[::-1]], "wrap")[: size[1], : size[0]]
    return np.asarray(cv2.add(picture, cv2.merge([speckle] * 3), dtype=cv2.CV_8U), np.uint8), np.asarray(warp, float)
