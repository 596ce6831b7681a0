"""What composed pages are made of: print, rules, stamps, patterns, pens and light.

A cover is a picture of how much ink each pixel gets, from 0 to 255.
"""

import os
import re
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from siglib.scan.paper import resize
from siglib.signature import Floats, Pixels

Colour = tuple[float, ...]

FONT_FOLDER = Path(os.environ.get("SIGLIB_FONTS", "/usr/share/fonts"))
NOT_LATIN = re.compile("awesome|D050|Symbol|Math|ukai|wqy|Lohit|Noto", re.IGNORECASE)
LABELS = (
    *("Signature", "Signature:", "Signed", "Sign here", "Please sign above", "Authorised signatory", "Date", "Date:"),
    *("Name", "Name:", "Witness", "X", "x", "Pay to the order of", "Amount", "Dollars", "Account No.", "Memo"),
    *("For the Company", "Tenant", "Landlord", "Place", "Title", "By:", "Page 2 of 7", "$"),
)
STAMP_WORDS = ("APPROVED", "RECEIVED", "PAID", "COPY", "CERTIFIED", "NOTARY", "OFFICIAL", "SEAL", "BANK", "12 MAR 2024")
STAMP_COLOURS = ((205, 35, 40), (220, 70, 80), (190, 30, 90), (120, 50, 170), (40, 70, 200), (30, 140, 70))
PEN_COLOURS = ((0, 0, 0), (0, 0, 0), (15, 15, 25), (15, 30, 140), (25, 50, 185), (10, 15, 85))


@cache
def font_files(pattern: str = "") -> list[Path]:
    """Those whose name holds `pattern`, or by default those for Latin text."""
    files = sorted(path for path in FONT_FOLDER.rglob("*.[ot]t[fc]") if path.is_file())
    return [path for path in files if (re.search(pattern, path.name) if pattern else not NOT_LATIN.search(path.name))]


@cache
def font(file: Path | None, size: int) -> Any:
    if file is None:
        return ImageFont.load_default(size)
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


def any_font(random: Random) -> Path | None:
    return random.choice([*font_files(), None, None])


@cache
def _words() -> list[str]:
    return re.findall(r"(?<= )[A-Za-z]+[,.;:]?(?= )", " ".join(topics.values()))


def prose(random: Random, words: int) -> str:
    start = random.randrange(len(_words()) - words)
    return " ".join(_words()[start : start + words])


def label(random: Random) -> str:
    number = "".join(random.choices("0123456789" * 2 + " /-.", k=random.randint(3, 16))) + "0"
    text = random.choice([random.choice(LABELS), random.choice(LABELS), prose(random, random.randint(1, 4)), number])
    return random.choice([text, text.title(), text.upper()])


def text_cover(text: str, file: Path | None, size: int) -> Pixels:
    face = font(file, size)
    image = Image.new("L", (int(face.getlength(text)) + size // 2 + 2, int(1.4 * size)))
    ImageDraw.Draw(image).text((size // 4, size), text, 255, face, anchor="ls")
    return np.asarray(image)


def spread(random: Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(low * (high / low) ** random.random())


def noise(random: Random, shape: tuple[int, ...], grain: float = 1) -> Floats:
    small = [max(2, round(side / grain)) for side in shape[:2]]
    values = np.random.default_rng(random.getrandbits(32)).standard_normal(small, np.float32)
    return np.asarray(cv2.resize(values, shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def scaled(picture: Pixels, factor: Floats | float) -> Pixels:
    return np.asarray(np.clip(picture * np.asarray(factor, np.float32), 0, 255), np.uint8)


def tilted(cover: Pixels, degrees: float) -> Pixels:
    return np.asarray(Image.fromarray(cover).rotate(degrees, Image.Resampling.BICUBIC, expand=True))


def trimmed(cover: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect((cover > 0.3 * cover.max()).view(np.uint8))
    return cover[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]


def ink_cover(pixels: Pixels) -> Pixels:
    """A scanned signature without its paper, in its own shades."""
    paper = float(np.percentile(pixels[::3, ::3], 60)) - 3
    return trimmed(scaled(cv2.subtract(np.full_like(pixels, paper), pixels).astype(np.uint8), 255 / paper))


def lay(page: Pixels, cover: Pixels, x: float, y: float, colour: Colour = (0, 0, 0)) -> None:
    """Inks multiply. What falls outside the page is lost."""
    x, y = round(x), round(y)
    place = page[max(y, 0) : max(y + len(cover), 0), max(x, 0) : max(x + cover.shape[1], 0)]
    if place.size:
        part = cover[max(-y, 0) :, max(-x, 0) :][: len(place), : place.shape[1]]
        shades = np.rint(255 - np.arange(256)[:, None] * (1 - np.array(colour) / 255)).astype(np.uint8)
        place[:] = cv2.multiply(place, cv2.LUT(cv2.merge([part] * 3), shades[:, None]), scale=1 / 255)


def rule_cover(random: Random, length: int, width: float) -> Pixels:
    """Solid, dashed or dotted."""
    along = np.ones(length)
    if random.random() < 0.3:
        period = max(width * random.uniform(2, 8), 3.5)
        along = (np.arange(4 * length) / 4 % period < period * random.uniform(0.3, 0.8)).reshape(-1, 4).mean(axis=1)
    across = np.clip(width / 2 + 0.5 - np.abs(np.arange(width + 3) - width / 2 - 0.5 - random.random()), 0, 1)
    return np.asarray(255 * np.outer(across, along), np.uint8)


def box_cover(random: Random, width: int, height: int, line: float) -> Pixels:
    image = Image.new("L", (2 * width, 2 * height))
    radius = random.choice([0, 0, random.uniform(0.05, 0.5)]) * min(width, height)
    corners = (0, 0, 2 * width - 1, 2 * height - 1)
    ImageDraw.Draw(image).rounded_rectangle(corners, radius, outline=255, width=max(1, round(2 * line)))
    return np.asarray(image.reduce(2))


def stamp_cover(random: Random) -> Pixels:
    """Round, oval or square, 400 pixels wide."""
    cover, file, line = np.zeros((400, 400), np.uint8), any_font(random), random.randint(3, 11)
    is_round = random.random() < 0.7
    for inset in (8, *random.choice([(), (22,), (75,), (22, 85), (45,)])):
        if is_round:
            cv2.circle(cover, (200, 200), 200 - inset, 255, line, cv2.LINE_AA)
        elif inset < 30:
            cv2.rectangle(cover, (inset, 90 + inset), (400 - inset, 310 - inset), 255, line)
        line = max(2, round(line * random.uniform(0.4, 1)))
    if is_round and random.random() < 0.6:
        polar = np.zeros((1000, 200), np.uint8)
        polar[:, 125:178] = np.rot90(cv2.resize(text_cover(prose(random, 7).upper(), file, 38), (1000, 53)), -1)
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        cover |= np.asarray(cv2.warpPolar(polar, (400, 400), (200, 200), 200, flags), np.uint8)
    for middle in random.choice([(200,), (200,), (170, 235), (150, 200, 250)]):
        word = text_cover(random.choice(STAMP_WORDS), file, 48)
        word = resize(word, min(random.uniform(200, 330) / word.shape[1], 1.4))
        top, left = middle - len(word) // 2, 200 - word.shape[1] // 2
        cover[top : top + len(word), left : left + word.shape[1]] |= word
    if random.random() < 0.4:
        cover = resize_to(cover, 400, random.randint(230, 380))
    worn = (
        1 + random.choice([0, 0.15, 0.35]) * (noise(random, cover.shape, 4) + noise(random, cover.shape, 90))
    ) * 0.95
    return tilted(scaled(cover, worn.clip(0, 1)), random.uniform(-30, 30))


def resize_to(picture: Pixels, width: float, height: float) -> Pixels:
    size = (max(1, round(width)), max(1, round(height)))
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def logo_cover(random: Random) -> Pixels:
    """Shapes, a barcode or a square code, 200 pixels wide."""
    cover, kind = np.zeros((200, 200), np.uint8), random.random()
    if kind < 0.25:
        bits = (noise(random, (random.choice([2, 25]), random.choice([25, 50]))) > 0).astype(np.uint8) * 255
        size = (200, 200 if len(bits) > 2 else 60)
        return np.asarray(cv2.resize(bits if len(bits) > 2 else bits[:1], size, interpolation=cv2.INTER_NEAREST))
    for radius in random.sample(range(30, 95, 10), random.randint(1, 3)):
        corners = random.choice([3, 4, 5, 6, 10, 60, 60])
        angles = np.arange(corners) * 2 * np.pi / corners + random.choice([0, np.pi / 2])
        radii = radius * (1 - 0.55 * (np.arange(corners) % 2) * (corners == 10))
        points = np.rint(100 + radii * np.array([np.cos(angles), np.sin(angles)])).T.astype(np.int32)
        if random.random() < 0.25:
            cv2.fillPoly(cover, [points], random.choice([0, 120, 255]), cv2.LINE_AA)
        cv2.polylines(cover, [points], True, 255, random.randint(2, 9), cv2.LINE_AA)
    return cover


def pattern_cover(random: Random, height: int, width: int, scale: float) -> Pixels:
    """Security waves, hatching, squares or dots. `scale` is about the size of a letter."""
    cover, step = np.zeros((height, width), np.uint8), scale * spread(random, 0.3, 2.2)
    kind, line = random.choice(["waves", "waves", "hatching", "squares", "dots"]), max(1, round(scale / 22))
    if kind in ("squares", "dots"):
        rows, columns = (np.arange(side) % round(step + 2) < line + (kind == "dots") for side in cover.shape)
        return np.asarray(255 * (rows[:, None] | columns if kind == "squares" else rows[:, None] & columns), np.uint8)
    x = np.arange(-8, width + 8, 3)
    swing, wave, drift = scale * spread(random, 0.2, 3), scale * spread(random, 0.5, 5), random.choice([0, 0.2, 0.7])
    slope = random.uniform(0.3, 1.2) * (kind == "hatching")
    for sign in random.choice([(1,), (-1,), (1, -1)]):
        for number, y in enumerate(np.arange(-slope * width - swing, height + slope * width + swing, step)):
            curve = y + sign * (slope * x if slope else swing * np.sin(x / wave + drift * number))
            cv2.polylines(cover, [(16 * np.c_[x, curve]).astype(np.int32)], False, 255, line, cv2.LINE_AA, 4)
    return cover


def tint(random: Random, depth: float = 45) -> Colour:
    return tuple(255 - random.uniform(0, depth) for _ in range(3))


def light(random: Random, height: int, width: int) -> Floats:
    """Uneven, and often with the shadow of a hand or a phone."""
    field = 1 - random.uniform(0, 0.12) * np.abs(noise(random, (96, 96), 40) + 1)
    for _ in range(random.choice([0, 1, 1, 2])):
        corners = np.array([[random.randint(-50, 146) for _ in "xy"] for _ in range(5)], np.int32)
        shape = cv2.fillConvexPoly(np.zeros((96, 96), np.float32), cv2.convexHull(corners), 1)
        field *= 1 - random.uniform(0.15, 0.5) * cv2.GaussianBlur(shape, (0, 0), spread(random, 0.6, 8))
    return np.asarray(cv2.resize(field, (width, height)), np.float32)


def compressed(picture: Pixels, quality: int) -> Pixels:
    data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB), np.uint8)
