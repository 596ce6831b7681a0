"""Scan and Ink: the two forms of a signature."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Kind = Literal["scan", "ink"]
Pointer = Literal["pen", "touch", "mouse"]

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]
Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Box = tuple[int, int, int, int]  # x, y, width, height

MIN_COARSE_STEP = 0.012  # seconds; a clock that is finer than the rate at which ink is compared loses nothing
MIN_STALLED_SHARE = 0.02  # of a coarse clock's moves. Tablets repeat a stamp less often.


Derived = TypeVar("Derived")


class _Memoising:
    def memoised(self, name: str, compute: Callable[[], Derived]) -> Derived:
        """What follows from this signature alone, such as a template, computed once. It only ever saves time."""
        memo = vars(self).setdefault("_memo", {})
        if name not in memo:
            memo[name] = compute()
        return cast(Derived, memo[name])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_memo"}


@dataclass(frozen=True, eq=False)
class Colours:
    """The colours of a grey picture, decoded only if someone asks."""

    grey: Pixels
    decode: Callable[[], Pixels]

    @cached_property
    def rgb(self) -> Pixels:
        return self.decode()


@dataclass(frozen=True, eq=False)
class Scan(_Memoising):
    """An offline signature: a grey picture, with the paper and margins that it came with.

    Parameters
    ----------
    pixels : ndarray of uint8, shape (height, width)
        Upright, with ink of either polarity.
    name : str, optional
        Opens any message about it, such as its file's name.
    synthetic : bool, default False
        Whether it is invented. A verdict then says that it shows nothing about accuracy.
    source : str, optional
        Of a generated image: the digest of the signature that it was made from. It can never be a match.
    is_page : bool, default False
        Whether it may hold more than a signature, which then has to be found first.
    lifted : bool, default False
        Whether it was extracted from a page, which costs it some of its line.
    colours : Colours, optional
        Set by the readers, so that `colour` can give the picture in RGB.

    Examples
    --------
    >>> scan = siglib.read("questioned.png")
    >>> scan.kind, scan.pixels.ndim
    ('scan', 2)
    >>> negative = siglib.Scan(255 - scan.pixels, name="negative")
    """

    kind: ClassVar[Kind] = "scan"

    pixels: Pixels
    name: str = ""
    synthetic: bool = False
    source: str | None = None
    is_page: bool = False
    lifted: bool = False
    colours: Colours | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.colours and self.colours.grey is not self.pixels:  # `replace` has put another picture in
            object.__setattr__(self, "colours", None)

    @property
    def colour(self) -> Pixels | None:
        """(height, width, 3) in RGB, if the file had colours."""
        return self.colours.rgb if self.colours else None


@dataclass(frozen=True, eq=False)
class Ink(_Memoising):
    """An online signature: timed strokes, with one entry a point in each array.

    Parameters
    ----------
    x, y : ndarray of float
        In any one unit. `y` grows downwards.
    time : ndarray of float
        Seconds since the first point, never decreasing.
    stroke : ndarray of int
        0 for the points of the first stroke, 1 for the second, and so on.
    pressure : ndarray of float, optional
        In the device's own unit.
    tilt_x, tilt_y : ndarray of float, optional
        Degrees from upright, as in the Pointer Events standard.
    pointer : {"pen", "touch", "mouse"}, optional
        What it was drawn with, which decides the error rates that a verdict quotes.
    y_direction_known : bool, default True
        False if `y` may grow upwards, as in a bare table of numbers. Both ways are then tried.
    name : str, optional
        Opens any message about it, such as its file's name.
    synthetic : bool, default False
        Whether it is invented.

    Examples
    --------
    >>> time = np.linspace(0, 2, 200)
    >>> ink = siglib.Ink(time + np.cos(20 * time) / 4, np.sin(20 * time), time, stroke=(time > 1).astype(int))
    >>> ink.duration, len(ink.strokes())
    (2.0, 2)
    """

    kind: ClassVar[Kind] = "ink"

    x: Floats
    y: Floats
    time: Floats
    stroke: Integers
    pressure: Floats | None = None
    tilt_x: Floats | None = None
    tilt_y: Floats | None = None
    pointer: Pointer | None = None
    y_direction_known: bool = True
    name: str = ""
    synthetic: bool = False

    @property
    def duration(self) -> float:
        return float(self.time[-1])

    @property
    def clock_step(self) -> float:
        """The seconds that its times were rounded to, if the pen often moved on while the clock stood. Otherwise 0."""
        steps, on_paper = np.diff(self.time), np.diff(self.stroke) == 0
        moves = steps[on_paper & np.diff(self.points, axis=0).any(axis=1)]
        if not steps.any() or (moves == 0).sum() <= MIN_STALLED_SHARE * len(moves):
            return 0.0
        step = float(np.median(moves[moves > 0] if moves.any() else steps[steps > 0]))
        return round(step, 4) if step >= MIN_COARSE_STEP else 0.0

    @property
    def points(self) -> Floats:
        return np.column_stack([self.x, self.y])

    def strokes(self) -> list[Integers]:
        """The indices of each stroke's points."""
        return np.split(np.arange(len(self.x)), np.flatnonzero(np.diff(self.stroke)) + 1)


Signature = Scan | Ink


def source_of(signature: Signature) -> str | None:
    return signature.source if isinstance(signature, Scan) else None


def device_of(signature: Signature) -> str | None:
    return signature.pointer if isinstance(signature, Ink) else "scan"
