"""From a page to its signatures, or to the one in a box that the user marked."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from siglib.detection import plain
from siglib.detection.boxes import diagonal, intersection_over_union, part, shared, union, widened
from siglib.detection.detector import CONFIDENT, Detection, Layout, detect, is_negative
from siglib.detection.extraction import CloseUp, close_up, on_plain_paper
from siglib.errors import InputError
from siglib.signature import Box, Pixels, Scan

LOOSE = 0.12  # the share of a marked box that is too little for it to be drawn around what it holds
MAX_PARTS = 3  # detections that a marked box joins into one signature
MIN_INK = 25  # darkness


@dataclass(frozen=True)
class Found:
    """A signature on a page, as `find_signatures` gives it.

    Attributes
    ----------
    box : tuple of int
        x, y, width and height, in the page's pixels.
    scan : Scan
        The signature upright and alone on plain paper. It is the page itself if that holds nothing else.
    turn_known : bool
        False if the page did not show for sure which way is up.
    confidence : float
        From 0 to 1, that this is a signature. It says nothing of whose it is, or whether it is genuine.

    Examples
    --------
    >>> (found,) = siglib.find_signatures(siglib.read("questioned.png"))
    >>> x, y, width, height = found.box
    >>> found.confidence >= 0.65
    True
    """

    box: Box
    scan: Scan
    turn_known: bool = True
    confidence: float = 1.0

    @property
    def doubtful(self) -> bool:
        return self.confidence < CONFIDENT


def find_signatures(page: Scan, *, doubtful: bool = False) -> list[Found]:
    """Detect the signatures on a page, and extract each.

    Parameters
    ----------
    page : Scan
        Scanned or photographed, any way up.
    doubtful : bool, default False
        Also give what may be a signature, with a confidence under 0.65. Let a person look at those before using them.

    Returns
    -------
    list of Found
        The most confident first.

    Examples
    --------
    >>> pages = siglib.read_pages("contract.pdf")
    >>> boxes = [[found.box for found in siglib.find_signatures(page)] for page in pages]
    """
    if min(page.pixels.shape) < 8:
        return []
    seen = _Page(page)
    if seen.alone:
        return [seen.alone]
    wanted = (one for one in seen.layout.detections if doubtful or one.confidence >= CONFIDENT)
    return [one for one in map(seen.extracted, wanted) if one]


def found_in(page: Scan, box: Box) -> Found:
    """The handwriting in `box`, which may be loose, as one signature. If none looks like it, whatever ink is there."""
    seen, marked = _Page(page), widened(box, 0, page.pixels.shape)
    if (alone := seen.alone) and shared(alone.box, marked) > 0.98:
        return alone
    inside = [one for one in seen.layout.detections if shared(one.box, marked) > 0.9]
    inside = [one for one in inside if one.confidence >= CONFIDENT or shared(marked, one.box) > 0.95]
    filled = sum(shared(marked, one.box) for one in inside)
    # A signature's own box gives the same score, and so does half a page around it.
    if len(inside) == 1 and not LOOSE < filled < 0.95 and (found := seen.extracted(inside[0])):
        return found
    if len(inside) > MAX_PARTS or (inside and filled <= LOOSE):
        raise InputError(f"the box holds {len(inside)} signatures. Draw it around one.")
    tight = plain.tightened(seen.pixels, marked, seen.layout.turns)
    known = [one for one in inside if tight != marked and intersection_over_union(one.box, tight) > 0.6]
    if known and (found := seen.extracted(known[0])):
        return found
    close = seen.close_up(tight)
    if close.everything[part(close.inside)].max(initial=0) < MIN_INK:
        raise InputError("the box holds no ink.")
    if close.signature.max() < MIN_INK or close.kept < 0.1:
        return Found(tight, seen.on_paper(close.everything[part(close.inside)]), seen.layout.turn_known)
    if close.cut_off or diagonal(close.box) < 0.85 * diagonal(tight):
        close = seen.close_up(close.box)
    return Found(close.box, seen.on_paper(close.signature), seen.layout.turn_known)


class _Page:
    """Dark on light. The detector runs, and the colours are decoded, only if they are needed."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self._negative = scan, is_negative(scan.pixels)
        self.pixels = ~scan.pixels if self._negative else scan.pixels

    @cached_property
    def alone(self) -> Found | None:
        """The page itself, if it is one signature that the matcher's own cleaning copes with."""
        whole = self._inked and plain.as_one(self.scan, self._inked)
        if not whole and self._words:  # a desk's grain or a punch hole is ink at first sight
            whole = plain.as_one(self.scan, union(self._words))
        if whole and plain.is_uncluttered(self.scan):
            return Found(whole.box, self.scan, turn_known=False, confidence=whole.confidence)
        return None

    @cached_property
    def layout(self) -> Layout:
        """From close by, a large signature falls into its words."""
        whole = plain.joined(self.pixels, self._words) if len(self._words) > 1 else None
        return replace(self._detected, detections=[whole]) if whole else self._detected

    @cached_property
    def _inked(self) -> Box | None:
        return plain.inked_box(self.pixels)

    @cached_property
    def _detected(self) -> Layout:
        return detect(self.pixels)

    @cached_property
    def _words(self) -> list[Box]:
        """All that was detected, if it may be one signature in a picture that holds little else."""
        sure = [one.box for one in self._detected.detections if one.confidence >= CONFIDENT]
        return sure if sure and plain.are_words(sure) and (self._inked or plain.fills(union(sure), self.scan)) else []

    @cached_property
    def _picture(self) -> Pixels:
        colour = self.scan.colour
        return self.pixels if colour is None else np.invert(colour) if self._negative else colour

    def close_up(self, box: Box) -> CloseUp:
        return close_up(self._picture, box, self.layout.turns)

    def extracted(self, detection: Detection) -> Found | None:
        close = self.close_up(detection.box)
        if close.signature.max() < MIN_INK:
            return None
        if close.cut_off:  # the box left out a flourish, or part of a word
            close = self.close_up(close.box)
        return Found(detection.box, self.on_paper(close.signature), self.layout.turn_known, detection.confidence)

    def on_paper(self, darkness: Pixels) -> Scan:
        return replace(self.scan, pixels=on_plain_paper(darkness, self.layout.skew), is_page=False, lifted=True)
