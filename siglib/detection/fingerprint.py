"""Tell whether two files show the same document, from a few numbers for each small area of its pages.

An area is described by its Gabor energies: how much it holds of each of twelve fine gratings. One changed digit moves
them more than saving the page anew does. Their phases are thrown away, and so is which direction has which energy,
since letters could be drawn again from either.
"""

import hashlib
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from siglib.core.arrays import packed, unpacked
from siglib.scan.paper import resize
from siglib.signature import Box, Floats, Mask, Pixels

# Stored fingerprints depend on these. Every page is laid in the middle of one square, which A4 fills at 100 dpi.
AREAS, STRIDE = 59, 20  # along its side, and the pixels between them
SIDE = AREAS * STRIDE
SPREAD = 10  # of an area's Gaussian window
RIM = (3, 25)  # over which the page fades in, since scanners and programs leave lines at its edge
PERIODS = np.array([[5.5], [7], [11]])
ANGLES = np.radians(np.array([[22.5], [0], [22.5]]) + np.arange(0, 180, 45))
STEP = 0.03  # greys

FAINTEST = 1.0  # the energy of an area with ink in it, in greys
# These are in parts of an area's own energy.
MIN_CHANGE, MIN_CHANGE_IN_SIGNATURE = 0.02, 0.2  # a PDF's pictures get compressed anew while its text stays
MAX_NOISE = 0.2  # that saving anew leaves all over a page
NOISE_PEAKS = 2.2  # how far that reaches in the worst area, over what nine in ten stay under


@dataclass(frozen=True)
class PageFingerprint:
    shape: tuple[int, int]  # of the page in pixels, which gives a box its place
    steps: NDArray[np.uint16]  # (rows, columns, periods, directions from weakest to strongest)

    @classmethod
    def of(cls, pixels: Pixels) -> "PageFingerprint":
        zoom = SIDE / max(pixels.shape)
        page = resize(np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.6 / zoom), np.uint8), zoom)  # against aliasing
        ink = (np.float32(np.median(page[::9, ::9])) - page) * np.outer(*map(_fading, page.shape))
        room = SIDE + 8 * SPREAD - STRIDE - np.array(ink.shape)
        energies = np.sort(_gabor_energies(np.pad(ink, np.column_stack([room // 2, room - room // 2]))))
        return cls((len(pixels), pixels.shape[1]), np.rint(energies / STEP).astype(np.uint16))

    def energies(self, turns: int = 0) -> Floats:
        """(rows, columns, gratings) of the page turned as by np.rot90."""
        return np.rot90(self.steps, turns).reshape(AREAS, AREAS, -1) * STEP

    def areas_in(self, box: Box) -> Mask:
        corners = np.cumsum(np.reshape(box, (2, 2)), axis=0) - np.divide(self.shape[::-1], 2)
        (left, top), (right, bottom) = (AREAS * (corners / max(self.shape) + 0.5)).clip(0).astype(int)
        inside = np.zeros((AREAS, AREAS), bool)
        inside[top : bottom + 1, left : right + 1] = True
        return inside


@dataclass(frozen=True)
class Spot:
    """Where a signature stands, in a document that is known by its fingerprint alone."""

    pages: Sequence[PageFingerprint | None]  # None for one that was not drawn
    page: int  # from 1
    box: Box
    words: bytes = b""  # as `hash_of_words` gives them, if the document is too long to be always drawn whole

    @classmethod
    def of(cls, fingerprint: bytes, page: int, box: Box) -> "Spot":
        arrays = unpacked(zlib.decompress(fingerprint))
        drawn = map(PageFingerprint, map(tuple, arrays["shapes"]), arrays["steps"])
        return cls([next(drawn) if one else None for one in arrays["drawn"]], page, box, arrays["words"].tobytes())


def encode(pages: Sequence[PageFingerprint | None], words: bytes = b"") -> bytes:
    drawn = [page for page in pages if page]
    arrays = {"shapes": np.array([page.shape for page in drawn]), "steps": np.array([page.steps for page in drawn])}
    arrays |= {"drawn": np.array([bool(page) for page in pages]), "words": np.frombuffer(words, np.uint8)}
    return zlib.compress(packed(arrays))


def hash_of_words(texts: Sequence[str]) -> bytes:
    """Of each page's, in any order, since saving a PDF anew may change that. Empty if there are none."""
    pages = [" ".join(sorted(unicodedata.normalize("NFKC", text).split())) for text in texts]
    return hashlib.sha256("\n".join(pages).encode(errors="replace")).digest() if any(pages) else b""


def same_spot(first: Spot, second: Spot) -> bool | None:
    """The same place in the same document, or on the one page that was saved from it, whichever way up.

    None if no difference was found, but some pages were not drawn.
    """
    ours, theirs = first.pages[first.page - 1], second.pages[second.page - 1]
    if ours is None or theirs is None:
        return None
    signed = ours.areas_in(first.box)

    def fits(turns: int) -> bool:
        their_signed = np.rot90(theirs.areas_in(second.box), turns)
        overlap = (signed & their_signed).sum() / min(signed.sum(), their_signed.sum())
        return bool(overlap > 0.5) and _alike(ours.energies(), theirs.energies(turns), signed | their_signed)

    if not any(map(fits, range(4))):
        return False
    if len(first.pages) != len(second.pages):
        return min(len(first.pages), len(second.pages)) == 1
    pairs = [(page, other) for page, other in zip(first.pages, second.pages, strict=True) if page and other]
    if first.page != second.page or not all(
        page is ours or any(_alike(page.energies(), other.energies(turns)) for turns in range(4))
        for page, other in pairs
    ):
        return False
    if len(pairs) == len(first.pages):
        return True
    return False if first.words and second.words and first.words != second.words else None


def _alike(ours: Floats, theirs: Floats, signed: Mask | None = None) -> bool:
    """Saving anew changes every area a little. Other words change a few areas a lot, and another page all."""
    if not (inked := np.maximum(_norms(ours), _norms(theirs)) > FAINTEST).any():
        return True
    # Drawing a page changes its sharpness as a whole, and the weight of its print from area to area.
    theirs = theirs * np.sqrt(((ours**2).sum(axis=(0, 1)) + 1) / ((theirs**2).sum(axis=(0, 1)) + 1)).clip(0.25, 4)
    weights = ((_norms(ours) ** 2 + 0.1) / (_norms(theirs) ** 2 + 0.1)).clip(0.64, 1.56)[..., None] ** 0.25
    ours, theirs = ours / weights, theirs * weights
    strengths = np.sqrt((_norms(ours) ** 2 + _norms(theirs) ** 2) / 2)
    nearby = np.sqrt(cv2.GaussianBlur(strengths**2, (3, 3), 0))
    changes = _norms(ours - theirs) / (nearby + max(np.median(strengths[inked]), FAINTEST))
    least = MIN_CHANGE if signed is None else np.where(signed, MIN_CHANGE_IN_SIGNATURE, MIN_CHANGE)
    noise = np.percentile(changes[inked], 90)
    return bool(noise < MAX_NOISE and (changes < least + NOISE_PEAKS * noise).all())


def _gabor_energies(square: Floats) -> Floats:
    """Along the rows and then down the columns, and only at the areas' centres."""
    offsets = np.arange(8 * SPREAD) - (8 * SPREAD - 1) / 2
    window = np.exp(-(offsets**2) / (2 * SPREAD**2)) / (SPREAD * np.sqrt(2 * np.pi))
    down, across = (
        (window[:, None] * np.exp(2j * np.pi * np.outer(offsets, share / PERIODS))).astype(np.complex64)
        for share in (np.sin(ANGLES), np.cos(ANGLES))
    )
    strips = sliding_window_view(square, len(window), axis=1)[:, ::STRIDE].reshape(-1, len(window))
    rows = (strips @ across.view(np.float32)).view(np.complex64).reshape(len(square), AREAS, -1)
    responses = np.einsum("rcgw,wg->rcg", sliding_window_view(rows, len(window), axis=0)[::STRIDE], down)
    return np.asarray(np.abs(responses).reshape(AREAS, AREAS, *ANGLES.shape))


def _fading(length: int) -> Floats:
    inward = np.minimum(np.arange(length), np.arange(length)[::-1])
    return np.asarray(np.sin(np.interp(inward, RIM, (0, np.pi / 2))) ** 2, np.float32)


def _norms(energies: Floats) -> Floats:
    return np.asarray(np.linalg.norm(energies, axis=-1))
