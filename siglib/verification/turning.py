"""A scan that lies on its side or upside down is turned until its outline fits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from siglib.scan.matcher import ScanTemplate, ScanTrace
from siglib.shape.line import Line
from siglib.signature import Scan
from siglib.verification.matchers import stand_in, trace_of

QUARTER = np.array([[0, -1], [1, 0]])  # turns row vectors as np.rot90 turns a picture
SQUARISH = 0.1
PLAINLY_UPRIGHT = 1.0  # a score against strangers, from which no turn is tried
FITS_FROM, LEAD = 0.5, 1.0  # what a turned one must score, and by how much more, since it has three tries


def turned(scan: Scan, quarters: int) -> Scan:
    """Anticlockwise."""
    trace: ScanTrace = trace_of(scan)
    for _ in range(quarters % 4):
        line, (bow, shades) = trace.line, np.hsplit(trace.touch, [2])
        turn = QUARTER.astype(line.points.dtype)
        points = line.points @ turn + np.array([0, trace.picture.shape[1] - 1], turn.dtype)
        line, touch = Line(points, line.directions @ turn, line.lengths), np.hstack([bow @ turn, shades])
        trace = replace(trace, line=line, touch=touch, picture=np.rot90(trace.picture).copy())
    return stand_in(scan, trace)


def fitted(scan: Scan, references: Sequence[ScanTemplate], kinship: Callable[[Scan], float]) -> Scan:
    """`scan` itself, unless a turn of it gets a far better score from `kinship`."""
    if (given := kinship(scan)) >= PLAINLY_UPRIGHT:
        return scan
    ours, *theirs = (
        np.log(np.divide(*trace.picture.shape)) for trace in (trace_of(scan), *(one.trace for one in references))
    )
    alike = float(ours * np.mean(theirs))  # above 0 if both are wide, or both tall
    tries = (2,) if alike > SQUARISH else (1, 3) if alike < -SQUARISH else (1, 2, 3)
    scores = {one: kinship(one) for one in (turned(scan, quarters) for quarters in tries)}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= max(FITS_FROM, given + LEAD) else scan
