"""The built-in scan matcher: bends one centre line smoothly onto the other and measures what still differs."""

from dataclasses import dataclass

import numpy as np

from siglib.scan.features import describe, landmarks
from siglib.scan.screening import one_signature
from siglib.signature import Floats, Kind, Pixels, Scan, Signature
from siglib.strokes import squared_distances

FREE_PENALTY = 0.2  # per squared unit of distance, while looking for counterparts
BENT_PENALTY = 3.0  # the same, once the line is bent into place
STIFFNESS = 0.5  # distance over which the bend is smoothed
SHARP_SIZE = 240
COPY_COST = 0.1
COPY_DISTANCE = 1.1  # working pixels


@dataclass(frozen=True)
class ScanTemplate:
    places: Floats  # (landmarks, 2)
    descriptors: Floats  # (landmarks, 200)
    line: Floats  # (pixels, 2): the whole centre line, in the units of `places`
    scale: Floats  # working pixels per unit along x and y
    source_size: Floats  # diagonal of the writing in the original's pixels; no dimensions
    picture: Pixels  # the writing alone, dark on light


@dataclass(frozen=True)
class ScanDifference:
    """Two centre lines laid over each other, in working pixels."""

    points: Floats  # (pixels, 2)
    mismatch: Floats  # the first cost, place by place
    reference_points: Floats


@dataclass(frozen=True)
class _Fit:
    costs: Floats  # per landmark
    strain: float  # how far counterparts lie from where the smooth bend puts them
    counterparts: Floats


class ScanMatcher:
    kind: Kind = "scan"
    version = "scan-1"
    template_type = ScanTemplate
    typical_cost = 0.2

    def prepare(self, signature: Signature) -> ScanTemplate:
        assert isinstance(signature, Scan)
        cleaned, line = one_signature(signature.pixels)
        places = landmarks(line)
        points = line.points.astype(np.float32)
        return ScanTemplate(
            places, describe(line, places), points, line.scale, np.array(cleaned.source_size), cleaned.pixels
        )

    def compare(self, questioned: ScanTemplate, reference: ScanTemplate) -> Floats:
        """How much the shapes differ once bent into place, and how badly a smooth bend fits."""
        fits = _fit_both_ways(questioned, reference)
        return np.asarray(np.mean([(fit.costs.mean(), fit.strain) for fit in fits], axis=0) + 1e-3)

    def is_copy(self, questioned: ScanTemplate, reference: ScanTemplate, costs: Floats) -> bool:
        """The same line to within a pixel, once shifted, scaled and turned. No hand repeats itself so closely."""
        # A small picture's own pixels are coarser than the working ones.
        slack = np.clip(SHARP_SIZE / min(questioned.source_size, reference.source_size), 1, 1.7)
        return bool(costs[0] < COPY_COST * slack and _gap(questioned, reference) < COPY_DISTANCE * slack)

    def explain(self, questioned: ScanTemplate, reference: ScanTemplate) -> ScanDifference:
        fit = _fit_both_ways(questioned, reference)[0]
        nearness = np.exp(squared_distances(questioned.line, questioned.places) / -(2 * 0.06**2)) + 1e-12
        # Shift, scale and turn alone: any more freedom would hide the differences that the picture is to show.
        ours, theirs, line = (
            (points * template.scale) @ np.array([1, 1j])
            for points, template in (
                (questioned.places, questioned),
                (fit.counterparts, reference),
                (reference.line, reference),
            )
        )
        turn = np.vdot(theirs - theirs.mean(), ours - ours.mean())
        laid = (line - theirs.mean()) * np.exp(1j * np.angle(turn)) * (ours.std() / line.std()) + ours.mean()
        return ScanDifference(
            points=questioned.line * questioned.scale,
            mismatch=nearness @ fit.costs / nearness.sum(axis=1),
            reference_points=np.column_stack([laid.real, laid.imag]),
        )


def _fit_both_ways(first: ScanTemplate, second: ScanTemplate) -> tuple[_Fit, _Fit]:
    """Both ways, so that a missing stroke costs as much as an added one."""
    unlike = 1 - first.descriptors @ second.descriptors.T
    free = unlike + FREE_PENALTY * squared_distances(first.places, second.places)
    return _fit(first.places, second.places, unlike, free), _fit(second.places, first.places, unlike.T, free.T)


def _fit(places: Floats, targets: Floats, unlike: Floats, free: Floats) -> _Fit:
    each = np.arange(len(places))
    best = free.argmin(axis=1)
    moves = targets[best] - places
    trust = np.exp(-5 * free[each, best])
    nearness = np.exp(squared_distances(places, places) / -(2 * STIFFNESS**2))
    pooled = nearness @ np.column_stack([moves * trust[:, None], trust])
    bend = pooled[:, :2] / (pooled[:, 2:] + 1e-20)
    bent = unlike + BENT_PENALTY * squared_distances(places + bend, targets)
    best = bent.argmin(axis=1)
    return _Fit(bent[each, best].clip(0), float(np.hypot(*(moves - bend).T).mean()), targets[best])


def _gap(questioned: ScanTemplate, reference: ScanTemplate) -> float:
    """Typical distance in working pixels between the two lines after the best affine map (iterated closest points)."""
    places = np.column_stack([questioned.places, np.ones(len(questioned.places), np.float32)])
    line = (reference.line * reference.scale).astype(np.float32)
    targets = _fit_both_ways(questioned, reference)[0].counterparts * reference.scale
    weights = np.ones((len(places), 1))
    for _ in range(5):
        moved = places @ np.linalg.lstsq(places * weights, targets * weights)[0]
        targets = line[squared_distances(moved.astype(np.float32), line).argmin(axis=1)]
        gaps = np.hypot(*(moved - targets).T)
        weights = 1 / (1 + gaps[:, None] / 2)
    return float(np.quantile(gaps, 0.7))
