"""Scraps of made-up pages, with the truth for each pixel, for the finder's network to learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
import skimage.data
from skimage.morphology import skeletonize

from siglib.scan.paper import resize
from siglib.signature import Ink, Pixels
from siglib.synthetic import on_paper, sign
from training.material import stationery as make
from training.material.public_sets import CEDAR, HINDI, SVC, UTSIG, open_set
from training.material.stationery import Colour, lay, spread

SIDE = 208
TEXT_SIZE = 40  # at which print is drawn, before it is resized
CHINESE = [bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF)]
SCRIPTS = [
    ("microhei", CHINESE),
    ("Lohit-Deva", [*map(chr, range(0x915, 0x939)), *"ाीेाीे       "]),
    ("DejaVuSans.ttf", [*map(chr, range(0xFE8D, 0xFEF5)), *" " * 18]),  # Arabic in its joined forms
    ("LiberationSerif-R", [*map(chr, range(0x42A, 0x450)), *map(chr, range(0x3B1, 0x3CA)), *" " * 9]),
]
PHOTOS = ("chelsea", "grass", "gravel", "immunohistochemistry", "retina", "clock", "cell", "colorwheel")


@dataclass(frozen=True)
class Stock:
    """Covers, made once."""

    hands: list[list[Pixels]]  # by source
    paragraphs: list[list[Pixels]]  # lines in one font
    labels: list[Pixels]
    stamps: list[Pixels]
    logos: list[Pixels]
    photos: list[Pixels]


def gather(random: Random) -> Stock:
    hands = []
    for public in (CEDAR, HINDI, UTSIG, SVC):
        with open_set(public, public.training) as dataset:
            chosen = [sample.load() for sample in random.sample(dataset.samples, 500 if public is SVC else 1300)]
        hands.append([make.ink_cover(_drawn(one) if isinstance(one, Ink) else one.pixels) for one in chosen])
    hands.append([make.ink_cover(on_paper(sign(100 + writer, 1), seed=writer).pixels) for writer in range(150)])
    hands.append([_by_hand(random) for _ in range(600)])
    paragraphs = [
        [make.text_cover(make.prose(random, 9), file, TEXT_SIZE) for _ in range(8)]
        for file in [*make.font_files(), None, None]
    ] + _other_scripts(random)
    return Stock(
        hands,
        paragraphs,
        [make.text_cover(make.label(random), make.any_font(random), TEXT_SIZE) for _ in range(4000)],
        [make.stamp_cover(random) for _ in range(300)],
        [make.logo_cover(random) for _ in range(200)]
        + [make.text_cover(chr(code), make.font_files("FontAwesome")[0], 120) for code in range(0xF000, 0xF200, 2)],
        [np.atleast_3d(getattr(skimage.data, name)()) * np.ones(3, np.uint8) for name in PHOTOS],
    )


def _other_scripts(random: Random) -> list[list[Pixels]]:
    return [
        [
            make.text_cover("".join(random.choices(letters, k=24)), make.font_files(name)[0], TEXT_SIZE)
            for _ in range(12)
        ]
        for name, letters in SCRIPTS * 3
    ]


def _drawn(ink: Ink) -> Pixels:
    zoom = 600 / max(np.ptp(ink.x), 2.4 * np.ptp(ink.y))
    return on_paper(Ink(ink.x * zoom, ink.y * zoom, ink.time, ink.stroke, ink.pressure), seed=len(ink.x)).pixels


def _by_hand(random: Random) -> Pixels:
    """The public scans hold no Chinese: a brush font's centre lines, bent and redrawn with a pen, stand in for it."""
    text = "".join(random.choices(CHINESE, k=random.choice([2, 3, 3])))
    letters = np.pad(make.text_cover(text, make.font_files("ukai")[0], 110), 25)
    rows, columns = np.indices(letters.shape, np.float32)
    x, y = (make.noise(random, rows.shape, 60) * 7 + make.noise(random, rows.shape, 22) * 2.5 for _ in "xy")
    line = skeletonize(cv2.remap(letters, columns + x + random.uniform(0, 0.25) * (rows - 100), rows + y, 1) > 110)
    soft = cv2.GaussianBlur(line.astype(np.float32), (0, 0), random.uniform(1.2, 2.6))
    pressure = 1 + 0.25 * make.noise(random, rows.shape, 20)
    return make.trimmed(np.asarray(np.clip(soft * pressure / np.median(soft[line]) * 400 - 110, 0, 255), np.uint8))


class Tile:
    """Layers of white that ink is laid on."""

    def __init__(self, stock: Stock, random: Random) -> None:
        self.stock, self.random = stock, random
        self.hand, self.outline, self.print, self.other = np.full((4, SIDE, SIDE, 3), 255, np.uint8)
        self.letter = spread(random, 9, 34)
        self.ink = self._colour(0.2)

    def place(self, cover: Pixels) -> tuple[float, float]:
        x, y = (self.random.random() * (SIDE - side) + self.random.gauss(0, 20) for side in cover.shape[::-1])
        return x, y

    def sign(self) -> tuple[float, float]:
        """Returns the rows that the writing spans."""
        random = self.random
        (source,) = random.choices(self.stock.hands, (30, 21, 22, 9, 3, 15))
        size, colour = spread(random, 80, 420), random.choice([*make.PEN_COLOURS, *make.PEN_COLOURS, self._colour(1)])
        strength, grain = random.choice([(1.0, 0.0), (random.uniform(0.6, 1.5), 0), (random.uniform(0.22, 0.8), 0.25)])
        tops: list[float] = []
        for _ in range(random.choice([1, 1, 3])):
            cover = random.choice(source)
            if (bolder := random.choice([0, 0, 0, 0, 2, 3, 5, 7])) and size < 300:
                cover = np.asarray(cv2.dilate(cover, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (bolder,) * 2)))
            zoom = size / np.hypot(*cover.shape)
            cover = make.resize_to(cover, cover.shape[1] * zoom * spread(random, 0.8, 1.25), len(cover) * zoom)
            if random.random() < 0.4:
                cover = make.tilted(cover, random.gauss(0, 8))
            x, y = self.place(cover)
            y = tops[-1] + random.uniform(0, 0.5) * len(cover) if tops else y
            tops += [y, y + len(cover)]
            peak = max(int(cover.max()), 1)
            lay(self.outline, make.scaled(cover, 255 / peak), x, y)
            shade = max(strength, 40 / peak) * (1 + grain * make.noise(random, cover.shape, 1.5) if grain else 1)
            lay(self.hand, make.scaled(cover, shade), x, y, colour)
        return tops[0], tops[-1]

    def paragraph(self, spared: tuple[float, float]) -> None:
        random = self.random
        lines, step = random.choice(self.stock.paragraphs), self.letter * random.uniform(1.1, 2)
        for y in np.arange(random.uniform(-step, 0), SIDE, step):
            if random.random() < 0.85 and not spared[0] - self.letter < y < spared[1] - 0.3 * self.letter:
                cover = resize(random.choice(lines), self.letter / TEXT_SIZE)
                lay(self.print, cover, self.place(cover)[0], y, self.ink)

    def label(self, writing: tuple[float, float] | None = None) -> None:
        random = self.random
        size = self.letter * random.choice([1, 1, 1, spread(random, 0.8, 1.4 if writing else 2.6)])
        cover = resize(random.choice(self.stock.labels), size / TEXT_SIZE)
        x, y = self.place(cover)
        if writing and random.random() < 0.8:
            y = random.choice(
                [writing[0] - size * random.uniform(0.9, 2), writing[1] + size * random.uniform(-0.7, 0.7)]
            )
        lay(self.print, cover, x, y, self.ink)

    def rules(self, writing: tuple[float, float]) -> None:
        random, kind = self.random, self.random.random()
        width, colour = spread(random, 0.7, 6), random.choice([self.ink, self._colour(0.5)])
        if kind < 0.45:
            cover = make.rule_cover(random, random.randint(90, 500), width)
            lay(self.other, cover, self.place(cover)[0], random.uniform(*writing), colour)
        elif kind < 0.7:
            cover = make.box_cover(random, int(spread(random, 20, 400)), int(spread(random, 20, 220)), width)
            lay(self.other, cover, *self.place(cover), colour)
        else:
            cover = make.rule_cover(random, SIDE, min(width, 3))
            for turned in random.choice([(False,), (False,), (True,), (False, True)]):
                for at in np.arange(random.uniform(0, 60), SIDE, spread(random, 18, 200)):
                    lay(self.other, cover.T.copy() if turned else cover, at * turned, at * (not turned), colour)

    def imprint(self, covers: list[Pixels], width: float, colour: Colour) -> None:
        cover = self.random.choice(covers)
        cover = make.scaled(resize(cover, width / cover.shape[1]), self.random.uniform(0.5, 1))
        lay(self.other, cover, *self.place(cover), colour)

    def _colour(self, coloured: float) -> Colour:
        random = self.random
        if random.random() < coloured:
            palette = random.choice([*make.STAMP_COLOURS, (10, 10, 80), (120, 160, 220)])
            return tuple(np.clip([one + random.gauss(0, 20) for one in palette], 0, 230))
        return (random.choice([0, random.uniform(0, 70), random.uniform(0, 170)]),) * 3

    def fill(self) -> None:
        random, signed = self.random, self.random.random() < 0.78
        writing = self.sign() if signed else (0, SIDE)
        if signed and random.random() < 0.15:
            return
        if random.random() < (0.2 if signed else 0.3):
            self.paragraph(writing if signed and random.random() < 0.95 else (0, -SIDE))
        for _ in range(random.choice([0, 1, 1, 2, 3])):
            self.label(writing if signed else None)
        for _ in range(random.choice([0, 0, 1, 1])):
            self.rules(writing)
        if random.random() < 0.24:
            self.imprint(self.stock.stamps, spread(random, 110, 480), self._colour(0.88))
        if random.random() < (0.06 if signed else 0.55):
            self.imprint(self.stock.logos, spread(random, 25, 170), self._colour(0.4))
        if random.random() < 0.17:
            pattern = make.scaled(make.pattern_cover(random, SIDE, SIDE, self.letter), spread(random, 0.07, 0.35))
            lay(self.other, pattern, 0, 0, self._colour(0.7))
        for _ in range(random.choice([0, 0, 0, 0, 3])):  # dust and punch holes
            centre = (random.randrange(SIDE), random.randrange(SIDE))
            radius = random.choice([0, 0, 1, 1, random.randint(4, 14)])
            cv2.circle(self.other, centre, radius, (random.uniform(0, 200),) * 3, -1, cv2.LINE_AA)

    def typeset(self) -> None:
        if self.random.random() < 0.4:
            self.paragraph((0, -SIDE))
        else:
            self.label()
            self.label()
        if self.random.random() < 0.4:
            self.rules((0, SIDE))

    def paper(self) -> Pixels:
        """With panels, and perhaps an edge beyond which lies a desk."""
        random = self.random
        paper = np.full((SIDE, SIDE, 3), make.tint(random, random.choice([0, 15, 60])), np.uint8)
        if random.random() < 0.25:
            panel = np.full((random.randint(8, 200), random.randint(30, 300)), 255, np.uint8)
            lay(paper, panel, *self.place(panel), make.tint(random, 70) if random.random() < 0.6 else (230,) * 3)
        if random.random() < 0.08:
            photo = random.choice(self.stock.photos)
            side = random.randint(100, min(photo.shape[:2]))
            top, left = (random.randint(0, length - side) for length in photo.shape[:2])
            desk = make.resize_to(photo[top : top + side, left : left + side], SIDE, SIDE)
            if random.random() < 0.6:
                grain = make.noise(random, (SIDE, random.choice([4, 20, SIDE])), spread(random, 1, 6))
                shade = 1 + spread(random, 0.02, 0.3) * cv2.resize(grain, (SIDE, SIDE))
                desk = make.scaled(np.full_like(paper, make.tint(random, 90)), shade[..., None] * random.random())
            rows, columns = np.indices((SIDE, SIDE))
            beyond = np.rot90(rows + random.gauss(0, 0.1) * columns < random.uniform(0, 230), random.randrange(4))
            if random.random() < 0.3:  # the thin shadow under the sheet's edge
                paper[cv2.dilate(beyond.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0] = random.randint(40, 200)
            paper[beyond] = desk[beyond]
            for layer in (self.hand, self.outline, self.print, self.other):
                layer[beyond] = 255
        return paper


def example(stock: Stock, random: Random, fill: Callable[[Tile], None] = Tile.fill) -> tuple[Pixels, Pixels]:
    """An upright picture, and its layers: the handwriting at full strength and as it is, print, and all else."""
    tile = Tile(stock, random)
    fill(tile)
    paper = tile.paper()
    other = cv2.multiply(tile.print, tile.other, scale=1 / 255)
    greys = [cv2.cvtColor(layer, cv2.COLOR_RGB2GRAY) for layer in (tile.outline, tile.hand, tile.print, other)]
    both = [cv2.multiply(paper, cv2.multiply(tile.hand, other, scale=1 / 255), scale=1 / 255), cv2.merge(greys)]
    if random.random() < 0.55:
        skew = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.gauss(0, random.choice([1.5, 6])), 1.04)
        both = [cv2.warpAffine(one, skew, (SIDE, SIDE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE) for one in both]
    if random.random() < 0.4:
        blur = random.uniform(0.4, 1.1)
        both = [cv2.GaussianBlur(one, (0, 0), blur) for one in both]
    picture, truth = both[0].astype(np.float32), both[1]
    if random.random() < 0.15:  # as scanning apps do: sharper, and with more contrast
        picture += random.uniform(0, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.5))
        picture = 255 - (255 - picture) * random.uniform(1, 1.7)
    if random.random() < 0.5:
        picture *= make.light(random, SIDE, SIDE)[..., None] * random.uniform(0.7, 1)
    if random.random() < 0.65:
        picture += make.noise(random, picture.shape, random.uniform(1, 2))[..., None] * spread(random, 0.7, 6)
    seen = np.asarray(picture.clip(0, 255), np.uint8)
    if random.random() < 0.45:
        seen = make.compressed(seen, random.randint(45, 95))
    if random.random() < 0.22:
        seen = np.dstack([cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY)] * 3)
    return seen, np.asarray(truth, np.uint8)
