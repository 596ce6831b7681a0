"""Take printed lines out of a signature, and carry its strokes across them."""

from collections.abc import Iterator

import cv2
import numpy as np

from siglib.detection.view import shrunk
from siglib.signature import Floats, Mask, Pixels

TILTS = np.arange(-4, 4.1, 0.2)  # degrees from the page's skew
SHORTEST = 60  # this and other lengths are in the pixels that the network sees
WIDEST_GAP = 45  # between dashes, or where writing hides the line
MAX_RULES = 30
SLOPES = (0, -0.5, 0.5, -1, 1, -1.6, 1.6)  # of the strokes that may cross

Rule = tuple[np.poly1d, float, float]  # its row at each column, and its first and last column


def long_lines(ink: Mask, skew: float) -> Mask:
    """Roughly, for a whole page. The straight strokes of a signature are among them."""
    slope = np.tan(np.radians(skew))
    lines = []
    for mask, rise in ((ink, round(24 * slope)), (ink.T, -round(24 * slope))):
        kernel = cv2.line(np.zeros((2 * abs(rise) + 1, 49), np.uint8), (0, abs(rise) - rise), (48, abs(rise) + rise), 1)
        thick = cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), np.ones((2, 1), np.uint8))
        lines.append(cv2.dilate(cv2.morphologyEx(thick, cv2.MORPH_OPEN, kernel), np.ones((3, 3), np.uint8)) > 0)
    return np.asarray(ink & (lines[0] | lines[1].T))


def without_rules(darkness: Pixels, handwriting: Floats, skew: float, least: float = 2.5) -> Pixels:
    """`handwriting` holds its chances, at the size that the network sees. `least` is the evidence that it takes."""
    for sign in (1, -1):
        zoom, darkness = handwriting.shape[1] / darkness.shape[1], darkness.copy()
        for blur in (1.2, 2.6):  # a bold rule is flat on top, and has a ridge only when blurred
            small = shrunk(darkness, zoom)
            if blur > 2 and cv2.erode(small, np.ones((4, 41), np.uint8), borderValue=0).max() < 100:
                break
            for rule in list(_rules(*_ridges(small, blur), handwriting, sign * skew, least)):
                _erase(darkness, rule, zoom, 3 + 1.7 * blur)
        darkness, handwriting = darkness.T.copy(), handwriting.T
    return darkness


def _ridges(darkness: Pixels, blur: float) -> tuple[Floats, Floats]:
    """The columns and rows, to a fraction of a pixel, along the middle of what is thin and level."""
    thin = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((13, 1), np.uint8))
    soft = cv2.GaussianBlur(thin.astype(np.float32), (1, 2 * round(2.5 * blur) + 1), blur)
    above, here, below = soft[:-2], soft[1:-1], soft[2:]
    peaks = (here > 9) & (here >= above) & (here > below)
    rows, columns = np.nonzero(peaks)
    above, here, below = above[peaks], here[peaks], below[peaks]
    return columns.astype(float), np.asarray(rows + 1 + (above - below) / (2 * (above + below) - 4 * here), float)


def _rules(x: Floats, y: Floats, handwriting: Floats, skew: float, least: float) -> Iterator[Rule]:
    """The level ones, by the votes of the ridges for each tilt and height."""
    if len(x) < SHORTEST / 2:
        return
    heights = y - np.outer(np.tan(np.radians(skew + TILTS)), x)
    heights -= heights.min()
    rows = int(heights.max()) + 1
    cells = heights.astype(int) + rows * np.arange(len(TILTS))[:, None]
    votes, free = np.bincount(cells.ravel(), minlength=rows * len(TILTS)), np.ones(len(x), bool)
    for _ in range(MAX_RULES):
        pairs = votes[:-1] + votes[1:]
        if pairs.max() < 0.6 * SHORTEST:
            return
        tilt, row = divmod(int(pairs.argmax()), rows)
        voters = free & (np.abs(heights[tilt] - row - 1) <= 1)
        on = _longest_run(x, voters)
        for slack in (0.8, 0.5, 0.5):
            if on.sum() > 0.4 * SHORTEST and np.ptp(x[on]) > 0.8 * SHORTEST:
                bends = np.ptp(x[on]) > 0.9 * handwriting.shape[1]  # paper does, across the whole picture
                line = np.poly1d(np.polyfit(x[on], y[on], 1 + bends))
                on = _longest_run(x, free & (np.abs(line(x) - y) < slack))
        if on.sum() > 0.5 * SHORTEST and np.ptp(x[on]) > SHORTEST:
            nearby = (np.abs(line(x) - y) < 2) & (x >= x[on].min()) & (x <= x[on].max())
            if _evidence(x[on], y[on], line, on.sum() / nearby.sum(), handwriting) > least:
                yield line, x[on].min(), x[on].max()
                voters = voters | nearby & free
        np.subtract.at(votes, cells[:, voters].ravel(), 1)
        free &= ~voters


def _evidence(x: Floats, y: Floats, line: np.poly1d, exactness: float, handwriting: Floats) -> float:
    """No hand keeps within a fraction of a pixel for long. A short line must also look printed to the network."""
    length, (height, width) = np.ptp(x), handwriting.shape
    if length < SHORTEST or len(x) < length / 4:
        return 0
    chance = handwriting[y.astype(int).clip(max=height - 1), x.astype(int).clip(max=width - 1)].mean()
    ends_outside = int(x.min() < 8) + int(x.max() > width - 9)
    wobble, sag = 1.48 * np.median(np.abs(line(x) - y)), abs(np.polyfit(x, y, 2)[0]) * length**2 / 4
    straightness = (
        12 * (0.16 - wobble) + 4 * (exactness - 0.85) - sag * (0.5 if ends_outside == 2 and chance < 0.2 else 4)
    )
    if length < 220 and not ends_outside and chance > 0.5:
        return 0
    return float(straightness + (0, 1.1, 2.7)[ends_outside] + length / 130 + 2 * (0.5 - chance))


def _longest_run(x: Floats, chosen: Mask) -> Mask:
    columns = np.sort(x[chosen])
    run = max(np.split(columns, np.flatnonzero(np.diff(columns) > WIDEST_GAP) + 1), key=len)
    return np.asarray(chosen & (x >= run[0]) & (x <= run[-1])) if len(run) else chosen


def _erase(darkness: Pixels, rule: Rule, zoom: float, half_width: float) -> None:
    """What stays is darker than the rule is elsewhere, or lies between ink on both of its sides."""
    line, first, last = rule
    columns = np.arange(max(0, int((first - 6) / zoom)), min(darkness.shape[1], int((last + 7) / zoom)))
    centre = (line((columns + 0.5) * zoom - 0.5) + 0.5) / zoom - 0.5
    reach = int(half_width / zoom) + 2
    rows = (np.rint(centre).astype(int) + np.arange(-reach, reach + 1)[:, None]).clip(0, len(darkness) - 1)
    seen, off, picture = darkness[rows, columns].astype(np.float32), rows - centre, darkness.astype(np.float32)

    def along(down: Floats, aside: Floats | float = 0) -> Floats:
        x, y = np.broadcast_arrays(columns + aside, centre + down)
        return np.asarray(cv2.remap(picture, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR))

    steps = np.arange(-reach, reach + 0.1, 0.25)
    across = along(steps[:, None])
    middle = across[4 * reach]
    profile = np.median(across[:, middle >= 0.6 * np.percentile(middle, 70)], axis=1)  # of the dashes, if it has any
    edge = 0.25 * np.count_nonzero(profile > 0.15 * profile.max()) / 2 + 0.8
    printed = np.interp(np.maximum(np.abs(off) - 0.4, 0) * np.sign(off), steps, profile)
    excess = (seen - 1.1 * printed - 8) * 255 / np.maximum(255 - printed, 100)
    bridges = [
        np.minimum(*(along(np.full_like(off, side), slope * (side - off)) for side in (-edge, edge)))
        for slope in SLOPES
    ]
    kept = np.clip(np.maximum(np.max(bridges, axis=0), excess), 0, seen)
    darkness[rows, columns] = np.where(np.abs(off) < edge, kept, seen)
