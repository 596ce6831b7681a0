"""What every scan matcher starts from: the centre line and its stroke features. It needs no weights."""

from dataclasses import dataclass, field, replace

import numpy as np

from siglib.errors import blaming
from siglib.scan.screening import one_signature
from siglib.shape.line import Line
from siglib.signature import Floats, Pixels, Scan

MIN_INK_VARIATION = 0.13  # the training writers' start at 0.15. Thin or jagged lines of software lie higher, and pass
QUARTER = np.array([[0, -1], [1, 0]])  # turns row vectors as np.rot90 turns a picture


@dataclass(frozen=True)
class ScanTrace:
    line: Line  # in working pixels
    stroke_features: Floats
    source_size: float  # diagonal of the writing in the original's pixels
    picture: Pixels  # the writing alone, dark on light
    mended: bool

    @property
    def even_line(self) -> bool:
        """Whether software drew it, so that it bears no sign of a pen's pressure."""
        return bool(np.median(np.abs(self.stroke_features[:, 3])) < MIN_INK_VARIATION)


@dataclass(frozen=True, eq=False)
class TracedScan(Scan):
    """Stands in for a scan of any size. It holds that scan's trace, by which it is checked, and shows its picture."""

    trace: ScanTrace = field(kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.pixels is not self.trace.picture:
            raise ValueError("a TracedScan cannot take other pixels; make a Scan of them")

    @classmethod
    def of(cls, scan: Scan, trace: ScanTrace) -> "TracedScan":
        return cls(trace.picture, scan.name, scan.synthetic, scan.source, lifted=scan.lifted, trace=trace)


def scan_trace(scan: Scan) -> ScanTrace:
    """Raises InputError if the picture is not one signature."""

    def compute() -> ScanTrace:
        with blaming(scan.name):
            cleaned, centre = one_signature(scan.pixels)
        return ScanTrace(centre.line, centre.stroke_features(), cleaned.source_size, cleaned.pixels, cleaned.mended)

    return scan.trace if isinstance(scan, TracedScan) else scan.memoised("trace", compute)


def turned(scan: Scan, quarters: int) -> TracedScan:
    """Anticlockwise."""
    trace = scan_trace(scan)
    for _ in range(quarters % 4):
        line, (bow, shades) = trace.line, np.hsplit(trace.stroke_features, [2])
        turn = QUARTER.astype(line.points.dtype)
        points = line.points @ turn + np.array([0, trace.picture.shape[1] - 1], turn.dtype)
        line, features = Line(points, line.directions @ turn, line.lengths), np.hstack([bow @ turn, shades])
        trace = replace(trace, line=line, stroke_features=features, picture=np.rot90(trace.picture).copy())
    return TracedScan.of(scan, trace)
