"""Scan and Ink: the two forms of a signature."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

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


@dataclass(frozen=True, eq=False)
class Colours:
    """The colours of a grey picture, decoded only if someone asks."""

    grey: Pixels
    decode: Callable[[], Pixels]

    @cached_property
    def rgb(self) -> Pixels:
        return self.decode()


@dataclass(frozen=True, eq=False)
class Scan:
    """A picture of a signature, in grey, with the paper and margins that it came with."""

    kind: ClassVar[Kind] = "scan"

    pixels: Pixels  # (height, width)
    name: str = ""
    synthetic: bool = False
    source: str | None = None  # if it was generated from a signature: that one's content digest
    is_page: bool = False  # whether it may hold more than a signature, which then has to be found first
    lifted: bool = False  # whether it was taken off a page, which costs it some of its line
    colours: Colours | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.colours and self.colours.grey is not self.pixels:  # `replace` has put another picture in
            object.__setattr__(self, "colours", None)

    @property
    def colour(self) -> Pixels | None:
        """(height, width, 3) in RGB, if the file had colours."""
        return self.colours.rgb if self.colours else None


@dataclass(frozen=True, eq=False)
class Ink:
    """Timed strokes: one entry per point in each array. A channel that the device lacks is None."""

    kind: ClassVar[Kind] = "ink"

    x: Floats
    y: Floats  # grows downwards, in the same unit as x
    time: Floats  # seconds since the first point, never decreasing
    stroke: Integers  # 0 for the points of the first stroke, 1 for the second, ...
    pressure: Floats | None = None  # in the device's own unit
    tilt_x: Floats | None = None  # degrees from upright, as in the Pointer Events standard
    tilt_y: Floats | None = None
    pointer: Pointer | None = None
    y_direction_known: bool = True  # a table of numbers does not say which way is up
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
