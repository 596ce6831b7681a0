"""From a layout to what the detector is shown: scanned or photographed, cut and turned."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from siglib.detection.boxes import box_of
from siglib.detection.networks import flat_field
from siglib.detection.plain import framed
from siglib.signature import Floats, Pixels
from training.detector.canvas import Canvas, any_signature
from training.detector.layouts import LAYOUTS, PORTRAIT, signed_and_dated
from training.detector.stock import Page, Stock
from training.material import stationery as make

BAND = 384  # rows of a page that is cut


@dataclass(frozen=True)
class Example:
    darkness: Pixels
    boxes: Floats  # (signatures, 4): left, top, right, bottom
    turns: int  # by which np.rot90 makes it upright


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
        signed_and_dated(canvas, 45, 32, random.uniform(40, 70))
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
