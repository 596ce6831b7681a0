"""Lines of print, such as someone might mark on a page in place of a signature."""

import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from siglib.core.files import BUNDLE
from siglib.signature import Pixels, Scan
from training.material.alterations import grain, one_bit
from training.material.public_sets import DATA_FOLDER

FONTS = BUNDLE / "siglib" / "reports" / "fonts"
SYSTEM_FONTS = sorted(Path("/usr/share/fonts/truetype").glob("[dl]*/*.ttf"))  # Debian's DejaVu and Liberation
HEADINGS = (
    "Signature", "Date", "Name:", "RENTAL AGREEMENT", "Yours sincerely,", "Terms and Conditions", "12 March 2026",
    "Managing Director\nExample Holdings Ltd", "Signed by the tenant", "TOTAL 1,250.00", "Page 1 of 3", "Подпись",
)  # fmt: skip
OTHER_SCRIPTS = {
    "wqy-microhei.ttc": "房屋租赁合同",
    "NotoSansDevanagari-Regular.ttf": "किराया समझौता",
    "NotoSansArabic-Regular.ttf": "عقد إيجار سكني",
    "NotoSansHebrew-Regular.ttf": "חוזה שכירות",
    "NotoSansThai-Regular.ttf": "สัญญาเช่า",
}


def typeset(text: str, font: Path = FONTS / "NotoSans-Regular.ttf", size: int = 48) -> Scan:
    image = Image.new("L", (size * 16, size * 5), 250)
    ImageDraw.Draw(image).text((size, size), text, fill=20, font=ImageFont.truetype(font, size))
    return Scan(np.asarray(image))


def headings(random: Generator, rounds: int) -> Iterator[Scan]:
    """Clean, scanned, or one bit deep."""
    fonts = [*SYSTEM_FONTS, FONTS / "NotoSans-Regular.ttf", FONTS / "NotoSans-Bold.ttf"]
    for _ in range(rounds):
        latin = [(fonts[random.integers(len(fonts))], text) for text in HEADINGS]
        for font, text in (*latin, *((FONTS / name, text) for name, text in OTHER_SCRIPTS.items())):
            clean = typeset(text, font, int(random.integers(22, 70)))
            way: Any = [lambda scan, *_: scan, grain, one_bit][random.integers(3)]
            yield way(clean, random, 0.5)


def letters(split: str) -> Iterator[tuple[Pixels, list[dict[str, Any]]]]:
    """Tobacco-800's pages, each with its signatures' boxes and writers."""
    with zipfile.ZipFile(DATA_FOLDER / "tobacco800.zip") as archive:
        paths = {name.rpartition("/")[2]: name for name in archive.namelist()}
        for name, page in json.loads(archive.read(paths["boxes.json"])).items():
            if page["split"] == split:
                yield np.asarray(Image.open(io.BytesIO(archive.read(paths[name]))).convert("L")), page["signatures"]


def chinese_names(writers: range, random: Generator, count: int) -> Iterator[Scan]:
    """Handwritten, in the cross-media set. Their square characters stand apart in a row, as print does."""
    folders = tuple(f"writer-{writer:02}/name" for writer in writers)
    with zipfile.ZipFile(DATA_FOLDER / "cross-media.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith(folders)]
        for name in random.permutation(names)[:count]:
            yield Scan(np.asarray(Image.open(io.BytesIO(archive.read(name))).convert("L")))


def cut_out(page: Pixels, box: Any) -> Scan:
    x, y, width, height = box
    return Scan(np.pad(page[y : y + height, x : x + width], 20, constant_values=255))


def typed_lines(page: Pixels, random: Generator) -> list[Scan]:
    """Two runs of a few words from a letter that nobody signed."""
    joined = cv2.dilate((page < 128).view(np.uint8), np.ones((1, page.shape[1] // 70), np.uint8))
    boxes = cv2.connectedComponentsWithStats(joined)[2][1:, :4]
    width, height = boxes[:, 2:].T
    fitting = (height > len(page) / 130) & (height < len(page) / 50) & (width > 5 * height) & (width < 18 * height)
    return [cut_out(page, box) for box in random.permutation(boxes[fitting])[:2]]
