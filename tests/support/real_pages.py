"""Count what the detector finds on the public pages, letters and cheques."""

import io
import json
from collections.abc import Sequence

import numpy as np
from PIL import Image

import siglib
from siglib.detection.boxes import intersection_over_union, turned_box
from siglib.signature import Box
from training.material.public_sets import DATA_FOLDER

PAGES = DATA_FOLDER / "pages"
MIN_OVERLAP = 0.5


def matched(found: Sequence[siglib.Found], boxes: Sequence[Box]) -> list[siglib.Found | None]:
    """For each true box, the signature that was found there. Each is used once."""
    left, matches = list(found), []
    for box in boxes:
        best = max(left, key=lambda one: intersection_over_union(one.box, box), default=None)
        matches.append(best if best and intersection_over_union(best.box, box) >= MIN_OVERLAP else None)
        left = [one for one in left if one is not matches[-1]]
    return matches


def judge_real_page(name: str, zoom: float = 1, turns: int = 0, quality: int = 0) -> tuple[int, int, int]:
    """Signatures, those found once, and false boxes. The photos have no boxes: their names are a column of ten."""
    image, file = Image.open(PAGES / name).convert("RGB"), io.BytesIO()
    if quality:
        image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.LANCZOS)
        image.rotate(90 * turns, expand=True).save(file, "JPEG", quality=quality)
    (page,) = siglib.read_pages(file.getvalue() or PAGES / name)
    found = [turned_box(one.box, page.pixels.shape, -turns) for one in siglib.find_signatures(page)]
    boxes = np.array(found).reshape(-1, 4) / zoom
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    if name.startswith("photo") and found:
        usual = np.median(boxes[:, 2:], axis=0)
        in_column = np.abs(centres[:, 0] - np.median(centres[:, 0])) < usual[0] / 2
        hits = min(10, int(np.sum(in_column & (np.abs(np.log(boxes[:, 2:] / usual)) < 0.55).all(axis=1))))
        return 10, hits, len(found) - hits
    truth = np.array(json.loads((PAGES / "boxes.json").read_text()).get(name, [])).reshape(-1, 1, 4)
    inside = ((centres >= truth[..., :2]) & (centres <= truth[..., :2] + truth[..., 2:])).all(axis=2)
    hits = int(np.sum(inside.sum(axis=1) == 1))
    return 10 if name.startswith("photo") else len(truth), hits, len(found) - hits
