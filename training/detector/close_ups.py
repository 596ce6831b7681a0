"""Close-ups for the extractor to learn from: a signature among print, rules, stamps and neighbours, and it alone."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from siglib.detection.networks import CLOSE_UP_SIZE, flat_field, grey
from siglib.signature import Floats, Pixels
from training.detector.canvas import any_signature
from training.detector.stock import Stock
from training.material import stationery as make
from training.material.stationery import Colour, lay

WINDOW = (160, 256)  # of a close-up, which is learnt from at a time
MARGIN = 44


@dataclass(frozen=True)
class CloseUp:
    darkness: Pixels  # RGB
    box: Pixels  # 255 inside
    share: Floats  # of the grey darkness, that is the signature's


def close_up(stock: Stock, random: Random) -> CloseUp:
    cover = any_signature(stock, random)
    zoom = CLOSE_UP_SIZE * make.spread(random, 0.75, 1.2) / np.hypot(*cover.shape)
    cover = make.resize_to(cover, cover.shape[1] * zoom, len(cover) * zoom)
    cover = _underlined(random, cover) if random.random() < 0.25 else cover
    strength = random.choice([random.uniform(0.8, 1.4)] * 4 + [random.uniform(0.25, 0.7)])
    pen = random.choice([*make.PEN_COLOURS, (random.randint(0, 160), random.randint(0, 60), random.randint(0, 200))])
    shape = np.maximum(np.add(cover.shape, 2 * MARGIN), WINDOW)
    (top, left), (height, width) = (shape - cover.shape) // 2, cover.shape
    alone, clutter = (np.full((*shape, 3), 255, np.uint8) for _ in range(2))
    lay(alone, make.scaled(cover, strength), left, top, pen)
    if random.random() < 0.87:
        _clutter(stock, random, clutter, (left, top, width, height), pen, strength)

    box = np.zeros(shape, np.uint8)
    slack = [random.gauss(0.02, 0.07) * side + random.gauss(0, 2) for side in (width, height, width, height)]
    corners = np.add([left, top, left + width, top + height], np.multiply(slack, [-1, -1, 1, 1])).astype(int).tolist()
    cv2.rectangle(box, corners[:2], corners[2:], 255, cv2.FILLED)
    y, x = (random.randint(0, spare) for spare in shape - WINDOW)
    window = np.s_[y : y + WINDOW[0], x : x + WINDOW[1]]
    picture, own = _captured(random, alone[window], clutter[window])
    darkness = flat_field(picture)
    return CloseUp(darkness, box[window], np.asarray(((own + 1.0) / (grey(darkness) + 1.0)).clip(0, 1), np.float32))


def _underlined(random: Random, cover: Pixels) -> Pixels:
    """With a stroke of its own pen, under it or through it, that only a slight bend tells from a ruled line."""
    inked = cover > cover.max() // 3
    width = 4 * cv2.distanceTransform(inked.view(np.uint8), cv2.DIST_L2, 3)[inked].mean() - 2
    cover, along = np.pad(cover, [(0, random.randint(4, 30)), (0, 0)]), np.linspace(0, 1, 40)
    (height, length), start = cover.shape, random.uniform(0, 0.25)
    bend = random.choice([-1, 1]) * random.uniform(0.006, 0.04) * 4 * along * (1 - along)
    bend += random.gauss(0, 0.003) * np.sin(9 * along) + random.gauss(0, 0.05) * (along - 0.5)
    y = height * random.choice([0.92, 0.92, random.uniform(0.3, 0.9)]) + length * (bend - bend.max())
    points = 16 * np.column_stack([length * (start + along * random.uniform(0.6, 1 - start)), y])
    stroke = np.zeros_like(cover)
    cv2.polylines(stroke, [points.astype(np.int32)], False, 255, max(1, round(width)), cv2.LINE_AA, 4)
    pressure = np.median(cover[cover > cover.max() // 3]) / 255 * (1 + 0.15 * make.noise(random, cover.shape, 30))
    return make.trimmed(np.maximum(cover, make.scaled(stroke, pressure)))


def _clutter(
    stock: Stock, random: Random, page: Pixels, box: tuple[int, int, int, int], pen: Colour, strength: float
) -> None:
    (left, top, width, height), (rows, columns) = box, page.shape[:2]
    ink = random.choice([(0, 0, 0), (0, 0, 0), (30, 30, 30), (80, 80, 80), (15, 25, 80), (130, 150, 200)])
    type_size, skew = make.spread(random, 16, 50), random.choice([0, random.gauss(0, 1), random.gauss(0, 4)])
    line = top + height * random.uniform(0.55, 1.05)

    def put(cover: Pixels, x: float, y: float, tall: float | None = None, colour: Colour = ink) -> None:
        if tall:
            cover = make.resize_to(cover, cover.shape[1] * tall / len(cover), tall)
        lay(page, make.tilted(cover, skew) if skew else cover, x, y, colour)

    def text() -> Pixels:
        cover = random.choice(stock.print[random.choice(["names", "labels", "captions", "closings"])])
        return cover if random.random() < 0.7 else np.asarray(cv2.dilate(cover, np.ones((2, 2), np.uint8)), np.uint8)

    if random.random() < 0.55:
        rule = make.rule_cover(
            random, random.choice([columns, random.randint(width // 2, columns)]), random.uniform(0.8, 4)
        )
        ruled = random.random() < 0.2
        for y in np.arange(line % 50 - 50, rows, random.uniform(35, 75)) if ruled else [line]:
            put(rule, random.uniform(0, columns - rule.shape[1]), y)
    elif random.random() < 0.4:
        size = round(width * random.uniform(0.7, 1.4)), max(20, round(height * random.uniform(0.5, 1.3)))
        put(make.box_cover(random, *size, random.uniform(1, 3.5)), left + random.uniform(-50, 30), line - size[1])
    if random.random() < 0.7:
        for row in range(random.randint(1, 3)):
            put(text(), left + random.uniform(-50, width / 2), line + (row - 0.2) * type_size, type_size)
    if random.random() < 0.35:
        put(text(), left + random.uniform(-60, width / 3), top + type_size * random.uniform(-1.2, 0.3), type_size)
    if random.random() < 0.15:
        put(text()[:, :120], left - type_size * random.uniform(1.5, 3), line - type_size, type_size)
    if random.random() < 0.2:  # typewriting as a real scanner left it, above or below
        letter = random.choice(
            [page for page in random.sample(stock.letters, 30) if not len(page.boxes)] or stock.letters
        )
        y, x = random.randint(300, 750), random.randint(100, 450)
        band = ~letter.pixels[y : y + random.randint(15, 50), x : x + 280]
        if band.size and not len(letter.boxes):
            put(band, 0, random.choice([line, top - 1.2 * len(band)]), len(band) * random.uniform(1.2, 2.2))
    if random.random() < 0.25:
        other = make.scaled(any_signature(stock, random), strength)
        tall = min(height * random.uniform(0.7, 1.3), len(other) * 1.3 * width / other.shape[1])
        overlap = min(height, tall) * random.uniform(-0.2, 0.25)
        y = random.choice([top + height - overlap, top - tall + overlap])
        put(other, left + random.gauss(0, 30), y, tall, random.choice([pen, pen, *make.PEN_COLOURS]))
    if random.random() < 0.15:
        date = make.scaled(random.choice(stock.handwriting["typeset figures"]), strength)
        put(date, left + width + random.uniform(8, 35), line - 45, random.uniform(25, 55), pen)
    if random.random() < 0.35:
        stamp, side = random.choice(stock.stamps), random.uniform(170, 420)
        corner = left + width * random.uniform(0, 1) - side / 2, top + height * random.uniform(0.1, 0.9) - side / 2
        put(
            make.scaled(stamp, random.uniform(0.5, 1)),
            *corner,
            side,
            random.choice([*make.STAMP_COLOURS, (40, 40, 40)]),
        )
    if random.random() < 0.18:
        pattern = random.choice(stock.patterns)[:rows, :columns]
        lay(page, make.scaled(pattern, random.uniform(0.08, 0.35)), 0, 0, random.choice(make.STAMP_COLOURS))
    if random.random() < 0.07:
        put(random.choice(stock.logos), random.choice([left - 100, left + width - 15]), random.uniform(-50, rows), 120)
    if random.random() < 0.12:
        specks = make.noise(random, (rows, columns), random.uniform(1.5, 3)) > random.uniform(2.2, 3)
        lay(page, specks.astype(np.uint8) * 255, 0, 0)


def _captured(random: Random, alone: Pixels, clutter: Pixels) -> tuple[Pixels, Pixels]:
    """The picture in RGB, and the signature's own grey darkness after the same treatment."""
    both, kind = np.asarray(cv2.multiply(alone, clutter, scale=1 / 255), np.uint8), random.random()
    zoom, blur = make.spread(random, 0.45, 1.4), random.uniform(0.2, 0.9)
    size = [round(side * zoom) for side in WINDOW[::-1]]

    def resized(picture: Pixels, to: list[int] | tuple[int, int]) -> Pixels:
        method = cv2.INTER_AREA if to[0] < picture.shape[1] else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(picture, to, interpolation=method), np.uint8)

    both, own = (resized(np.asarray(cv2.GaussianBlur(one, (0, 0), blur)), size) for one in (both, grey(alone)))
    if kind < 0.33:  # one bit deep, with strokes that break up or run together
        level = 255 - (255 - int(own.min())) * random.uniform(0.15, 0.55)
        levels = level + make.noise(random, own.shape, 1.5) * random.uniform(0, 0.13) * (255 - level)
        both, own = (np.where(one < levels, 0, 255).astype(np.uint8) for one in (grey(both), own))
        own = np.where(cv2.dilate(~own, np.ones((2, 2), np.uint8)) > 0, both, 255).astype(np.uint8)
        both = np.dstack([both] * 3)
    else:
        paper = np.array(make.tint(random) if random.random() < 0.5 else (255,) * 3) / 255 * random.uniform(0.6, 1)
        grain = make.noise(random, own.shape, random.choice([1, 2]))[..., None] * random.uniform(0, 4)
        both = np.clip(both * paper.astype(np.float32) + grain, 0, 255).astype(np.uint8)
        both = make.compressed(both, random.randint(45, 95)) if random.random() < 0.7 else both
        both = np.dstack([grey(both)] * 3) if kind < 0.45 else both
    return resized(both, WINDOW[::-1]), ~resized(own, WINDOW[::-1])
