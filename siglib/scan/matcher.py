"""The scan matcher: bends one centre line onto the other, and lets a network judge what still differs."""

from dataclasses import dataclass

import numpy as np

from siglib.layers import Layers, NumpyLayers
from siglib.scan import copies
from siglib.scan.network import LEAST_COST, Description, describe_both_ways_up, learnt_costs, mismatches
from siglib.scan.screening import one_signature
from siglib.shape.bending import BENT_PENALTY
from siglib.shape.line import Line
from siglib.shape.outline import Outline, outline_of
from siglib.signature import Floats, Kind, Pixels, Scan, Signature
from siglib.strokes import squared_distances

EVEN_TOUCH = 0.13  # the training writers' start at 0.15. Thin or jagged lines of software lie higher, and pass


@dataclass(frozen=True)
class ScanTrace:
    line: Line  # in working pixels
    touch: Floats
    source_size: float  # diagonal of the writing in the original's pixels
    picture: Pixels  # the writing alone, dark on light

    @property
    def even_line(self) -> bool:
        """Whether software drew it, so that it bears no trace of a pen's pressure."""
        return bool(np.median(np.abs(self.touch[:, 3])) < EVEN_TOUCH)


@dataclass(frozen=True)
class ScanTemplate:
    trace: ScanTrace
    outline: Outline  # for finding copies, which no retraining should change
    description: Description  # a batch of one

    @property
    def hesitation(self) -> Floats:
        return np.empty(0)  # a picture has no timing

    @property
    def writing(self) -> copies.Writing:
        return copies.Writing(self.trace.line, self.outline, self.trace.touch, self.trace.source_size)


@dataclass(frozen=True)
class ScanDifference:
    """Two centre lines laid over each other, in working pixels."""

    points: Floats  # (pixels, 2)
    mismatch: Floats  # the first cost, place by place
    reference_points: Floats


@dataclass(frozen=True, eq=False)
class ScanMatcher:
    layers: Layers
    version: str

    kind: Kind = "scan"
    template_type = ScanTemplate
    typical_cost = 0.27

    @staticmethod
    def trace(signature: Signature) -> ScanTrace:
        assert isinstance(signature, Scan)
        cleaned, centre = one_signature(signature.pixels)
        return ScanTrace(centre.line, centre.touch(), cleaned.source_size, cleaned.pixels)

    def prepare(self, trace: ScanTrace) -> ScanTemplate:
        outline = outline_of(trace.line)
        return ScanTemplate(trace, outline, describe_both_ways_up(self.layers, trace.line, trace.touch, outline.marks))

    def distance(self, questioned: ScanTemplate, reference: ScanTemplate) -> float:
        return float(learnt_costs(self.layers, questioned.description, reference.description)[0])

    def compare(self, questioned: ScanTemplate, reference: ScanTemplate) -> Floats:
        return np.array([self.distance(questioned, reference)])

    def copy_odds(self, questioned: ScanTemplate, reference: ScanTemplate, *, altered: bool) -> float:
        return copies.copy_odds(questioned.writing, reference.writing, altered=altered)

    def explain(self, questioned: ScanTemplate, reference: ScanTemplate) -> ScanDifference:
        fit, (costs,) = mismatches(self.layers, questioned.description, reference.description)[0]
        line, their_line = questioned.trace.line, reference.trace.line
        marks = line.points[questioned.outline.marks]
        nearness = np.exp(squared_distances(line.points, marks) / -(2 * (0.06 * line.size) ** 2)) + 1e-12
        # Shift, scale and turn alone: any more freedom would hide the differences that the picture is to show.
        counterparts = their_line.points[reference.outline.marks][fit.counterparts[0]]
        ours, theirs, whole = (points @ np.array([1, 1j]) for points in (marks, counterparts, their_line.points))
        turn = np.vdot(theirs - theirs.mean(), ours - ours.mean())
        laid = (whole - theirs.mean()) * np.exp(1j * np.angle(turn)) * (ours.std() / whole.std()) + ours.mean()
        mismatch = nearness @ costs / nearness.sum(axis=1) + LEAST_COST
        return ScanDifference(line.points, mismatch, np.column_stack([laid.real, laid.imag]))


class OutlineMatcher(ScanMatcher):
    """For pictures with an even line, which the network would misread: the same matching, on plain outlines."""

    typical_cost = 0.22

    def __init__(self, version: str) -> None:
        super().__init__(NumpyLayers({"geometry": np.array([BENT_PENALTY, 0])}), version)

    def prepare(self, trace: ScanTrace) -> ScanTemplate:
        return by_outline(trace, outline_of(trace.line))


def by_outline(trace: ScanTrace, outline: Outline) -> ScanTemplate:
    emphasis = np.full(len(outline.marks), 1 / len(outline.marks))
    return ScanTemplate(trace, outline, Description(outline.places[None], outline.histograms[None], emphasis[None]))
