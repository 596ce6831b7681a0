"""Tell whether two files show the same document, from a few numbers for each small area of its pages.

An area of about 1 cm² is described by its Gabor responses: how it correlates with eight fine gratings. That is far
too little to draw or read it by, yet one changed digit moves them more than saving the page anew does.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from siglib.arrays import packed, unpacked
from siglib.signature import Box, Floats, Mask, Pixels

# Stored fingerprints depend on these. Lengths are in the pixels of A4 at 100 dpi, to which every page is brought.
ROWS, COLUMNS, STRIDE = 59, 42, 20  # of areas
SPREAD = 10  # of an area's Gaussian window
RIM = (3, 25)  # over which the page fades in, since scanners and programs leave lines at its edge
PERIODS, ANGLES = np.repeat([7, 11], 4), np.radians([0, 45, 90, 135, 22.5, 67.5, 112.5, 157.5])
GRATINGS = 2 * np.pi / PERIODS[:, None] * np.column_stack([np.sin(ANGLES), np.cos(ANGLES)])  # radians down and across
STEP = 0.1  # greys

# Differences are in parts of an area's own responses.
FAINTEST = 1.0  # of the responses of an area with ink in it, in greys
MIN_CHANGE, MIN_CHANGE_IN_SIGNATURE = 0.04, 0.3  # a PDF's pictures get compressed anew while its text stays
MAX_NOISE = 0.3  # that saving anew leaves all over a page
NOISE_PEAKS = 2.2  # how far it reaches in a page's worst area, over what nine in ten stay under

Responses = NDArray[np.complexfloating]  # (rows, columns, gratings)


@dataclass(frozen=True)
class PageFingerprint:
    shape: tuple[int, int]  # of the page in pixels, which gives a box its place
    steps: NDArray[np.int16]  # (real and imaginary, rows, columns, gratings), with the page's long side upright

    @classmethod
    def of(cls, pixels: Pixels) -> "PageFingerprint":
        page = cv2.resize(pixels, _size(pixels.shape), interpolation=cv2.INTER_AREA)
        ink = np.float32(np.median(page[::9, ::9])) - _upright(page)
        page = np.pad(ink * np.outer(*map(_fading, ink.shape)), 4 * SPREAD - STRIDE // 2)
        offsets = np.arange(8 * SPREAD) - (8 * SPREAD - 1) / 2
        window = np.exp(-(offsets**2) / (2 * SPREAD**2)) / (SPREAD * np.sqrt(2 * np.pi))
        down, across = (window[:, None] * np.exp(1j * np.outer(offsets, one)) for one in GRATINGS.T)
        strips = sliding_window_view(page, len(window), axis=1)[:, ::STRIDE].reshape(-1, len(window))
        rows = (
            (strips @ across.astype(np.complex64).view(np.float32)).view(np.complex64).reshape(len(page), COLUMNS, -1)
        )
        responses = np.einsum("rcgw,wg->rcg", sliding_window_view(rows, len(window), axis=0)[::STRIDE], down)
        steps = np.rint(np.array([responses.real, responses.imag]) / STEP).astype(np.int16)
        return cls((len(pixels), pixels.shape[1]), steps)

    @property
    def responses(self) -> Responses:
        return np.asarray(STEP * (self.steps[0] + 1j * self.steps[1]))

    def areas_in(self, box: Box) -> Mask:
        (x, y, width, height), (columns, rows) = box, np.divide(_size(self.shape), STRIDE).astype(int)
        left, right = np.array([x, x + width]) * columns // self.shape[1]
        top, bottom = np.array([y, y + height]) * rows // self.shape[0]
        inside = np.zeros((rows, columns), bool)
        inside[top : bottom + 1, left : right + 1] = True
        return _upright(inside)


@dataclass(frozen=True)
class Spot:
    """Where a signature stands, in a document that is known by its fingerprint alone."""

    pages: Sequence[PageFingerprint]
    page: int  # from 1
    box: Box


def encode(pages: Sequence[PageFingerprint]) -> bytes:
    arrays = {"shapes": np.array([page.shape for page in pages]), "steps": np.array([page.steps for page in pages])}
    return zlib.compress(packed(arrays))


def decode(fingerprint: bytes) -> list[PageFingerprint]:
    arrays = unpacked(zlib.decompress(fingerprint))
    return [
        PageFingerprint(tuple(shape), steps) for shape, steps in zip(arrays["shapes"], arrays["steps"], strict=True)
    ]


def same_spot(first: Spot, second: Spot) -> bool:
    """The same place in the same document, or on the one page that was saved from it."""
    ours, theirs = first.pages[first.page - 1], second.pages[second.page - 1]
    signed, their_signed = ours.areas_in(first.box), theirs.areas_in(second.box)
    if not any(
        (signed & mask).sum() > min(signed.sum(), mask.sum()) / 2 and _alike(ours.responses, responses, signed | mask)
        for responses, mask in zip(_both_ways_up(theirs), (their_signed, their_signed[::-1, ::-1]), strict=True)
    ):
        return False
    if len(first.pages) != len(second.pages):
        return min(len(first.pages), len(second.pages)) == 1
    return first.page == second.page and all(
        page is ours or any(_alike(page.responses, responses) for responses in _both_ways_up(other))
        for page, other in zip(first.pages, second.pages, strict=True)
    )


def _alike(ours: Responses, theirs: Responses, signed: Mask | None = None) -> bool:
    """Saving anew changes every area a little. Other words change a few areas a lot, and another page all."""
    if not (inked := np.maximum(_norms(ours), _norms(theirs)) > FAINTEST).any():
        return True
    ours, theirs = _registered(ours, theirs)
    strengths = np.sqrt((_norms(ours) ** 2 + _norms(theirs) ** 2) / 2)
    nearby = np.sqrt(cv2.GaussianBlur(strengths**2, (3, 3), 0))
    changes = _norms(ours - theirs) / (nearby + max(np.median(strengths[inked]), FAINTEST) / 2)
    least = MIN_CHANGE if signed is None else np.where(signed, MIN_CHANGE_IN_SIGNATURE, MIN_CHANGE)
    noise = np.percentile(changes[inked], 90)
    return bool(noise < MAX_NOISE and (changes < least + NOISE_PEAKS * noise).all())


def _registered(ours: Responses, theirs: Responses) -> tuple[Responses, Responses]:
    """Without what drawing a page does: its sharpness, and each area's weight and shift by up to a pixel."""
    powers = [(np.abs(one) ** 2).sum(axis=(0, 1)) + 1 for one in (ours, theirs)]
    shift = np.linalg.lstsq(GRATINGS, np.angle((theirs * ours.conj()).sum(axis=(0, 1))))[0]  # it turns the phases
    theirs = theirs * np.sqrt(powers[0] / powers[1]) * np.exp(-1j * GRATINGS @ shift)
    normal = np.einsum("rcg,gi,gj->rcij", np.abs(ours + theirs) ** 2 / 4, GRATINGS, GRATINGS) + 0.05 * np.eye(2)
    shifts = np.linalg.solve(normal, ((theirs * ours.conj()).imag @ GRATINGS)[..., None])[..., 0].clip(-1, 1)
    weights = ((_norms(ours) ** 2 + 0.1) / (_norms(theirs) ** 2 + 0.1)).clip(0.64, 1.56)[..., None] ** 0.25
    return ours / weights, theirs * weights * np.exp(-1j * shifts @ GRATINGS.T)


def _fading(length: int) -> Floats:
    inward = np.minimum(np.arange(length), np.arange(length)[::-1])
    return np.asarray(np.sin(np.interp(inward, RIM, (0, np.pi / 2))) ** 2, np.float32)


def _both_ways_up(page: PageFingerprint) -> Iterator[Responses]:
    yield page.responses
    yield page.responses[::-1, ::-1].conj()


def _norms(responses: Responses) -> Floats:
    return np.asarray(np.linalg.norm(responses, axis=-1))


def _size(shape: tuple[int, ...]) -> tuple[int, int]:
    """Width and height."""
    short, long = COLUMNS * STRIDE, ROWS * STRIDE
    return (long, short) if shape[1] > shape[0] else (short, long)


def _upright(page: NDArray[Any]) -> NDArray[Any]:
    return np.rot90(page) if page.shape[1] > len(page) else page
