"""What someone who reuses a signature does to it, so that it no longer looks like the same one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, gaussian_filter1d, map_coordinates

from siglib.scan.paper import resize
from siglib.signature import Floats, Ink, Scan, Signature
from training.material.variations import resampled, saved_again, tilted, turned

PAGE = (1754, 1240)  # A4 at 150 dpi

# Each takes a strength, of which 1 is plain to the eye beside the original.
Alteration = Callable[[Any, Generator, float], Any]
Warp = Callable[[Floats, Generator, float], Floats]


def keystone(points: Floats, random: Generator, strength: float) -> Floats:
    """As from a slanted camera: one side is 15% shorter. Here and below, the writing is 1 across and centred."""
    axis = random.integers(2)
    depth = 0.15 * strength * random.choice([-1, 1]) / np.ptp(points[:, axis])
    return np.asarray(points / (1 + depth * points[:, axis, None]))


def curl(points: Floats, random: Generator, strength: float) -> Floats:
    """A page that does not lie flat: up to a whole wave, 4% of the width high."""
    phase = points[:, 0] * random.uniform(0.5, 2) * np.pi + random.uniform(0, 2 * np.pi)
    return np.asarray(points + 0.04 * strength * np.column_stack([0.3 * np.cos(phase), np.sin(phase)]))


def stretch(points: Floats, random: Generator, strength: float) -> Floats:
    """By a fifth along one axis, with a slant."""
    return np.asarray(
        points @ [[1.2 ** (strength * random.choice([-1, 1])), 0], [0.15 * strength * random.uniform(-1, 1), 1]]
    )


def elastic(points: Floats, random: Generator, strength: float) -> Floats:
    """A random field with a deviation of 1.2% of the width on each axis, smoothed over 5 to 15% of it."""
    side, sigma = 192, random.uniform(0.05, 0.15)
    fields = gaussian_filter(random.normal(size=(2, side, side)), (0, *[sigma * side / 2] * 2), mode="wrap")
    cells = (points.T + 1) * side / 2
    moves = [map_coordinates(field / field.std(), cells, order=1, mode="nearest") for field in fields]
    return np.asarray(points + 0.012 * strength * np.column_stack(moves))


def warped(warp: Warp) -> Alteration:
    def alter(signature: Signature, random: Generator, strength: float) -> Signature:
        if isinstance(signature, Ink):
            low, size = signature.points.min(axis=0), np.ptp(signature.points, axis=0)
            x, y = (warp((signature.points - low - size / 2) / size.max(), random, strength) * size.max() + low).T
            return replace(signature, x=x, y=y)
        paper = int(np.median(signature.pixels))
        rows, columns = np.nonzero(signature.pixels < 0.8 * paper)
        low, size = np.array([columns.min(), rows.min()]), np.array([np.ptp(columns), np.ptp(rows)])
        margin = int(0.2 * size.max())
        shape = size + 2 * margin
        x, y = np.meshgrid(*((np.arange(0, side, 4) + 1.5 - side / 2) / size.max() for side in shape))
        sources = warp(np.column_stack([x.ravel(), y.ravel()]), random, strength) * size.max() + low + size / 2
        places = cv2.resize(sources.reshape(*x.shape, 2).astype(np.float32), None, fx=4, fy=4)
        return Scan(np.asarray(cv2.remap(signature.pixels, places, None, cv2.INTER_CUBIC, borderValue=paper)))

    return alter


def cut(signature: Signature, random: Generator, strength: float) -> Signature:
    """15% comes off: one side of a picture, or the start or the end of ink, or some of both."""
    share = 0.15 * strength
    if isinstance(signature, Ink):
        start = share * random.choice([0, 0.5, 1])
        kept = slice(round(start * len(signature.x)), round((1 - share + start) * len(signature.x)))
        channels: Any = {name: one[kept] for name, one in vars(signature).items() if isinstance(one, np.ndarray)}
        ink = replace(signature, **channels)
        return replace(ink, time=ink.time - ink.time[0], stroke=ink.stroke - ink.stroke[0])
    turns = int(random.integers(4))
    pixels = np.rot90(signature.pixels, turns)
    inked = np.flatnonzero((pixels < 0.8 * np.median(pixels)).any(axis=0))
    return Scan(np.rot90(pixels[:, inked[0] + round(np.ptp(inked) * share) :], -turns).copy())


def grain(scan: Scan, random: Generator, strength: float) -> Signature:
    """Printed and scanned: askew, resized, blurred, grainy, in other greys, as JPEG."""
    askew: Any = turned(scan, random.uniform(-3, 3))
    resized = resize(askew.pixels, random.uniform(0.6, 1.5))
    greys = 240 * (cv2.GaussianBlur(resized, (0, 0), 0.3 + 0.6 * strength) / 255) ** random.uniform(0.8, 1.6)
    noisy = greys + random.normal(0, 5 * strength, greys.shape)
    return saved_again(noisy.clip(0, 255).astype(np.uint8), "JPEG", quality=60)


def one_bit(scan: Scan, random: Generator, strength: float) -> Scan:
    """Black and white alone, at down to half the size, which leaves nothing of the pen's shades."""
    small = resize(scan.pixels, 1 / (1 + strength * random.random()))
    return Scan(np.where(small < 0.65 * np.median(small) + 0.35 * np.percentile(small, 0.3), 0, 255).astype(np.uint8))


def pasted(scan: Scan, random: Generator, strength: float) -> Signature:
    """With its own paper, somewhere on an empty white page."""
    small = resize(scan.pixels, random.uniform(350, 700) / max(scan.pixels.shape))
    page = np.full(PAGE, 255, np.uint8)
    top, left = random.integers(20, np.subtract(PAGE, small.shape) - 20)
    page[top : top + len(small), left : left + small.shape[1]] = small
    return saved_again(page, "JPEG", quality=75)


def drift(ink: Ink, random: Generator, strength: float) -> Ink:
    """Noise with a deviation of 2% of the width, smoothed over 0.05 to 0.4 s."""
    noise = gaussian_filter1d(random.normal(size=(2, len(ink.x))), 0.05 * 8 ** random.random() / _step(ink))
    x, y = ink.points.T + 0.02 * strength * np.ptp(ink.points, axis=0).max() * noise / noise.std(axis=1)[:, None]
    return replace(ink, x=x, y=y)


def jitter(ink: Ink, random: Generator, strength: float) -> Ink:
    """White noise of 0.3% of the width."""
    x, y = ink.points.T + random.normal(0, 0.003 * strength * np.ptp(ink.points, axis=0).max(), (2, len(ink.x)))
    return replace(ink, x=x, y=y)


def tempo(ink: Ink, random: Generator, strength: float) -> Ink:
    """A quarter faster or slower, and 15% more or less along the way."""
    swell = np.sin(ink.time[1:] / ink.duration * random.uniform(1, 6) * np.pi + random.uniform(0, 2 * np.pi))
    steps = np.diff(ink.time) * (1.25 ** random.choice([-1, 1]) * 1.15**swell) ** strength
    return replace(ink, time=np.append(0, np.cumsum(steps)))


def replayed(ink: Ink, random: Generator, strength: float) -> Ink:
    """At another size, place, angle, tempo and sampling rate, in whole pixels and without pressure."""
    moved: Any = tilted(resampled(replace(ink, time=ink.time * random.uniform(0.7, 1.4)), random), random)
    x, y = np.rint(moved.points * random.uniform(300, 900) / np.ptp(moved.points, axis=0).max() + 50).T
    return Ink(x, y, moved.time, moved.stroke, pointer=ink.pointer)


def several_of(alterations: Sequence[Alteration], count: int) -> Alteration:
    def alter(signature: Signature, random: Generator, strength: float) -> Signature:
        for chosen in sorted(random.choice(len(alterations), count, replace=False)):
            signature = alterations[chosen](signature, random, strength)
        return signature

    return alter


def _step(ink: Ink) -> float:
    return float(np.median(np.diff(np.unique(ink.time))))


_EITHER: dict[str, Alteration] = {
    "Cut": cut,
    "Elastic warp": warped(elastic),
    "Perspective": warped(keystone),
    "Curl": warped(curl),
    "Stretch": warped(stretch),
}
_SCAN = _EITHER | {"Rescanned": grain, "One bit deep": one_bit}
_INK = _EITHER | {"Smooth noise": drift, "Tempo": tempo, "Jitter": jitter, "Replayed": replayed}
ALTERATIONS: dict[str, dict[str, Alteration]] = {
    "scan": _SCAN
    | {
        "Turned any way": lambda scan, random, _: turned(scan, random.uniform(0, 360)),
        "Pasted into a page": pasted,
        "Three together": several_of(list(_SCAN.values()), 3),
    },
    "ink": _INK | {"Three together": several_of(list(_INK.values()), 3)},
}
