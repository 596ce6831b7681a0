"""Measure how often a reused reference gets "copy", and a fresh signature wrongly does: python -m benchmarks.copies"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC, PublicSet, open_set
from benchmarks.report import percent, print_table
from benchmarks.variations import resampled, saved_again, tilted, turned
from siglib.errors import InputError
from siglib.scan.paper import resize
from siglib.signature import Ink, Scan, Signature
from siglib.verification.model import outline_model
from siglib.verification.verifier import Verifier

PAGE = (1754, 1240)  # A4 at 150 dpi


def cut(scan: Scan, random: Generator) -> Scan:
    """5 to 20% of the writing's width or height comes off one side."""
    turns = int(random.integers(4))
    pixels = np.rot90(scan.pixels, turns)
    inked = np.flatnonzero((pixels < 0.8 * np.median(pixels)).any(axis=0))
    return Scan(np.rot90(pixels[:, inked[0] + round(np.ptp(inked) * random.uniform(0.05, 0.2)) :], -turns).copy())


def rescanned(scan: Scan, random: Generator) -> Signature:
    """Printed and scanned: askew, resized, stretched by the feed, blurred, grainy, in other greys, as JPEG."""
    askew: Any = turned(scan, random.uniform(-3, 3))
    zoom = random.uniform(0.6, 1.5)
    resized = cv2.resize(askew.pixels, None, fx=zoom, fy=zoom * random.uniform(0.98, 1.02))
    greys = 240 * (cv2.GaussianBlur(resized, (0, 0), random.uniform(0.4, 1)) / 255) ** random.uniform(0.8, 1.6)
    return saved_again((greys + random.normal(0, 3, greys.shape)).clip(0, 255).astype(np.uint8), "JPEG", quality=60)


def pasted(scan: Scan, random: Generator) -> Signature:
    """With its own paper, somewhere on an empty white page."""
    small = resize(scan.pixels, random.uniform(350, 700) / max(scan.pixels.shape))
    page = np.full(PAGE, 255, np.uint8)
    top, left = random.integers(20, np.subtract(PAGE, small.shape) - 20)
    page[top : top + len(small), left : left + small.shape[1]] = small
    return saved_again(page, "JPEG", quality=75)


def replayed(ink: Ink, random: Generator) -> Signature:
    """At another size, place, angle, tempo and sampling rate, in whole pixels."""
    moved: Any = tilted(resampled(replace(ink, time=ink.time * random.uniform(0.7, 1.4)), random), random)
    x, y = np.rint(moved.points * random.uniform(300, 900) / np.ptp(moved.points, axis=0).max() + 50).T
    return Ink(x, y, moved.time, moved.stroke, pointer="mouse")


REUSES: dict[str, dict[str, Callable[[Any, Generator], Signature]]] = {
    "scan": {
        "Cropped": cut,
        "Turned up to 10°": tilted,
        "Turned any way": lambda scan, random: turned(scan, random.uniform(0, 360)),
        "Rescanned": rescanned,
        "Pasted into a page": pasted,
    },
    "ink": {"Replayed": replayed},
}


def trials(public: PublicSet, writers: Sequence[int]) -> Iterator[tuple[str, bool]]:
    """Whether each got "copy". One that is refused as no signature did not."""
    random = np.random.default_rng(0)
    with open_set(public, writers) as dataset:
        for own in dataset.by_writer.values():
            genuine = [sample.load() for sample in own["genuine"]]
            # Copies are found without the network, so the faster model gives the same.
            verifier = Verifier(genuine[:REFERENCES], outline_model() if public.kind == "scan" else None)
            questioned = [("Fresh genuine", one) for one in genuine[REFERENCES:]]
            for name, reuse in REUSES[public.kind].items():
                questioned += [(name, reuse(reference, random)) for reference in genuine[:REFERENCES]]
            for name, signature in questioned:
                decision = None
                with suppress(InputError):
                    decision = verifier.verify(signature).decision
                yield name, decision == "copy"


def row(public: PublicSet, writers: Sequence[int]) -> dict[str, object]:
    outcomes: dict[str, list[bool]] = {name: [] for reuses in REUSES.values() for name in (*reuses, "Fresh genuine")}
    for name, is_copy in trials(public, writers):
        outcomes[name].append(is_copy)
    return {"Set": public.name} | {
        name: percent(sum(found) / len(found)) if found else "" for name, found in outcomes.items()
    }


if __name__ == "__main__":
    print_table('Share in % that get "copy"', [row(public, public.test) for public in (*SCAN_SETS, SVC, MOBISIG)])
