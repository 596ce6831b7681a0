"""The scan matcher: registers one centre line to the other, and lets a network judge what still differs."""

from dataclasses import dataclass

import numpy as np

from siglib.nn.layers import Layers, NumpyLayers
from siglib.scan import copies
from siglib.scan.network import MIN_COST, Keypoints, describe_both_ways_up, learnt_costs, mismatches
from siglib.scan.trace import ScanTrace
from siglib.shape.geometry import squared_distances
from siglib.shape.outline import Outline, outline_of
from siglib.shape.registration import RESIDUAL_PENALTY
from siglib.signature import Floats, Kind


@dataclass(frozen=True)
class ScanTemplate:
    trace: ScanTrace
    outline: Outline  # for finding copies, which no retraining should change
    keypoints: Keypoints  # a batch of one

    @property
    def hesitation(self) -> Floats:
        return np.empty(0)  # a picture has no timing

    @property
    def writing(self) -> copies.Writing:
        return copies.Writing(self.trace.line, self.outline, self.trace.stroke_features, self.trace.source_size)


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
    typical_cost = 0.27  # between two genuine signatures

    def prepare(self, trace: ScanTrace) -> ScanTemplate:
        outline = outline_of(trace.line)
        return ScanTemplate(
            trace,
            outline,
            describe_both_ways_up(self.layers, trace.line, trace.stroke_features, outline.keypoint_indices),
        )

    def distance(self, questioned: ScanTemplate, reference: ScanTemplate) -> float:
        return float(learnt_costs(self.layers, questioned.keypoints, reference.keypoints)[0])

    def compare(self, questioned: ScanTemplate, reference: ScanTemplate) -> Floats:
        return np.array([self.distance(questioned, reference)])

    def copy_odds(self, questioned: ScanTemplate, reference: ScanTemplate, *, altered: bool) -> float:
        return copies.copy_odds(questioned.writing, reference.writing, altered=altered)

    def explain(self, questioned: ScanTemplate, reference: ScanTemplate) -> ScanDifference:
        registration, (costs,) = mismatches(self.layers, questioned.keypoints, reference.keypoints)[0]
        line, their_line = questioned.trace.line, reference.trace.line
        keypoints = line.points[questioned.outline.keypoint_indices]
        nearness = np.exp(squared_distances(line.points, keypoints) / -(2 * (0.06 * line.size) ** 2)) + 1e-12
        # Shift, scale and turn alone: any more freedom would hide the differences that the picture is to show.
        counterparts = their_line.points[reference.outline.keypoint_indices][registration.counterparts[0]]
        ours, theirs, whole = (points @ np.array([1, 1j]) for points in (keypoints, counterparts, their_line.points))
        turn = np.vdot(theirs - theirs.mean(), ours - ours.mean())
        laid = (whole - theirs.mean()) * np.exp(1j * np.angle(turn)) * (ours.std() / whole.std()) + ours.mean()
        mismatch = nearness @ costs / nearness.sum(axis=1) + MIN_COST
        return ScanDifference(line.points, mismatch, np.column_stack([laid.real, laid.imag]))


class OutlineMatcher(ScanMatcher):
    """For pictures with an even line, which the network would misread: the same matching, on plain outlines."""

    typical_cost = 0.22

    def __init__(self, version: str) -> None:
        super().__init__(NumpyLayers({"geometry": np.array([RESIDUAL_PENALTY, 0])}), version)

    def prepare(self, trace: ScanTrace) -> ScanTemplate:
        return outline_template(trace, outline_of(trace.line))


def outline_template(trace: ScanTrace, outline: Outline) -> ScanTemplate:
    weights = np.full(len(outline.keypoint_indices), 1 / len(outline.keypoint_indices))
    return ScanTemplate(trace, outline, Keypoints(outline.positions[None], outline.histograms[None], weights[None]))
