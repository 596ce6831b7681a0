"""Tell a pen's ink from stamps, patterns and print of another colour."""

import cv2
import numpy as np

from siglib.documents.view import spread
from siglib.signature import Floats, Pixels

APART = 0.28  # in hue. Black lies 0.3 from navy, 0.8 from blue and 1 from red.
BINS, RANGE = 48, 2.4


def pens_share(clear: Pixels, handwriting: Floats) -> Floats:
    """Of each pixel's darkness, from RGB on white and the chances of handwriting."""
    darkness = (~clear).astype(np.float32)
    darkness -= np.median(darkness[::5, ::5], axis=(0, 1))
    red, green, blue = cv2.split(cv2.GaussianBlur(darkness, (0, 0), 1.3))  # JPEG keeps colour at half the detail
    weight = np.maximum((red + green + blue) / 3, 6)
    hues = np.dstack([red - green, blue - green]) / weight[..., None]
    ink = weight > 14
    share = np.ones_like(weight)
    if not ink.any():
        return share
    seen, chances = hues[ink], handwriting[ink]
    usual = (seen[:, 0] > -0.3) & (seen[:, 1] < 0.2)  # most pens are black or blue
    pen = _commonest(seen, np.sqrt(weight[ink]) * (chances**2 - 0.1 * (1 - chances)) * (0.25 + usual))
    others = []
    for _ in range(2):
        left = weight[ink] * share[ink] * (np.hypot(*(seen - pen).T) > APART)
        other = _commonest(seen, left * (1 - chances))
        alike = left * (np.hypot(*(seen - other).T) < APART / 2)
        if alike.sum() <= 0.02 * weight[ink].sum() or np.average(chances, weights=alike) > 0.6:
            break
        towards = (hues - pen) @ (other - pen) / max(np.sum((other - pen) ** 2), APART**2)
        share = np.clip((0.85 - towards) / 0.6, 0, 1)
        if np.hypot(*other) < APART:  # JPEG leaves a thin blue line grey in places
            share = np.maximum(share, np.clip(3 * handwriting - 1.7, 0, 1))
        others.append((float(np.hypot(*other)), share))
    if len(others) < 2:
        return share
    # Blue ink under a red stamp is as black as print, so under the more colourful of two, that one alone decides.
    (_, duller), (_, brighter) = sorted(others, key=lambda one: one[0])
    under = spread(ink & (brighter < 0.15), 3)
    return np.asarray(brighter * np.maximum(duller, under), np.float32)


def _commonest(hues: Floats, weights: Floats) -> Floats:
    cells = ((hues / RANGE + 1) * BINS / 2).astype(int).clip(0, BINS - 1)
    counts = np.bincount(cells @ [BINS, 1], weights, BINS**2).reshape(BINS, BINS)
    peak = np.unravel_index(cv2.GaussianBlur(counts, (0, 0), 0.8).argmax(), counts.shape)
    near = (np.abs(cells - peak) <= 1).all(axis=1) * (weights.clip(0) + 1e-6)
    return np.asarray(hues.T @ near / (near.sum() + 1e-9))
