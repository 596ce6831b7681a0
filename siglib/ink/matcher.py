"""The ink matcher: aligns two pen movements in time, and takes the picture that they leave as a second opinion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from siglib.ink import copies, network
from siglib.ink.features import hesitation, movement_channels, speed
from siglib.ink.resampling import Track
from siglib.ink.trace import InkTrace, line_on_paper
from siglib.nn.layers import NUMPY, Layers
from siglib.shape.outline import Outline, outline_cost, outline_of
from siglib.signature import Floats, Integers, Kind, Mask

CLOSEST_SHARE = 0.3


@dataclass(frozen=True)
class InkView:
    """The ink one way up."""

    moments: Floats  # (1 or 2, moments, features): from position and time alone, then with pressure if it has any
    plain: Floats  # (samples, 8): position, speed, heading and their changes


@dataclass(frozen=True)
class InkTemplate:
    trace: InkTrace
    views: tuple[InkView, ...]  # as recorded, then upside down if its file does not say which way y points
    hesitation: Floats  # signs of a forger's hand, as logarithms, which need no second signature

    @cached_property
    def outlines(self) -> list[Outline]:
        """Of each view. They are made on demand, being larger than all the rest and not needed for `distance`."""
        return [outline_of(line_on_paper(track)) for track in self.trace.both_ways_up()[: len(self.views)]]

    @cached_property
    def movements(self) -> list[copies.Movement]:
        """As recorded, and upside down."""
        return list(map(copies.Movement, self.trace.both_ways_up()))


@dataclass(frozen=True)
class InkDifference:
    """The questioned movement, sample by sample, beside the part of the reference that it was aligned to."""

    points: Floats  # (samples, 2)
    down: Mask
    mismatch: Floats  # the first cost, sample by sample
    seconds: Floats
    speed: Floats  # signature widths a second
    reference_speed: Floats
    upside_down: bool  # one of the two has y pointing up, and was turned over to compare them


@dataclass(frozen=True)
class _Alignment:
    cost: float
    path: tuple[Integers, Integers]
    moments: tuple[Floats, Floats]  # along the path
    ways: tuple[int, int]  # which view of each


@dataclass(frozen=True, eq=False)
class InkMatcher:
    layers: Layers
    version: str

    kind: Kind = "ink"
    template_type = InkTemplate
    typical_cost = 1.1  # the first cost between two genuine signatures

    def prepare(self, trace: InkTrace) -> InkTemplate:
        # Each view joins what the network sees both ways up, so the costs do not depend on which way y points.
        tracks = trace.both_ways_up()
        seen = [self._moments(track) for track in tracks]
        views = []
        for way in range(1 if trace.y_direction_known else 2):
            parts = [seen[way][..., :-1], seen[1 - way][..., :-1], seen[0][..., -1:] + seen[1][..., -1:]]
            plain = movement_channels(tracks[way], with_pressure=False)[:, :8]
            views.append(InkView(np.concatenate(parts, axis=2) / 2, plain))
        return InkTemplate(trace, tuple(views), hesitation(trace.track))

    def distance(self, questioned: InkTemplate, reference: InkTemplate) -> float:
        return _aligned(questioned, reference).cost

    def compare(self, questioned: InkTemplate, reference: InkTemplate) -> Floats:
        """The cost of aligning the movements, how much the pictures differ, and how close the best parts come."""
        aligned = _aligned(questioned, reference)
        ours, theirs = aligned.ways
        picture = outline_cost(questioned.outlines[ours], reference.outlines[theirs])
        return np.array(
            [aligned.cost, picture, _closeness(questioned.views[ours].plain, reference.views[theirs].plain)]
        )

    def copy_odds(self, questioned: InkTemplate, reference: InkTemplate, *, altered: bool) -> float:
        ways = max(len(questioned.views), len(reference.views))
        return copies.copy_odds(questioned.movements[0], reference.movements[:ways], altered=altered)

    def explain(self, questioned: InkTemplate, reference: InkTemplate) -> InkDifference:
        aligned, track = _aligned(questioned, reference), questioned.trace.track
        ours, theirs = aligned.path
        samples = np.arange(len(track.down))

        def per_sample(along_path: Floats) -> Floats:
            means = np.bincount(ours, along_path) / np.bincount(ours)
            return np.asarray(np.interp(samples / network.STRIDE, np.arange(len(means)), means))

        costs = network.step_costs(*aligned.moments)
        costs = per_sample(costs * aligned.cost / (costs.mean() + network.MIN_COST))
        return InkDifference(
            points=track.points,
            down=track.down,
            mismatch=np.convolve(np.pad(costs, 3, "edge"), np.full(7, 1 / 7), "valid"),
            seconds=np.linspace(0, track.seconds, len(samples)),
            speed=_widths_a_second(track),
            reference_speed=per_sample(_widths_a_second(reference.trace.track)[theirs * network.STRIDE]),
            upside_down=any(aligned.ways),
        )

    def _moments(self, track: Track) -> Floats:
        choices = (False, True) if track.pressure.any() else (False,)
        strung, parts = network.packed_sequences([movement_channels(track, with_pressure=one) for one in choices])
        moments = network.describe(self.layers, strung)
        return np.array([moments[part] for part in parts])


def _aligned(questioned: InkTemplate, reference: InkTemplate) -> _Alignment:
    """The way up in which they fit best. Pressure counts only if both have it."""

    def align(ways: tuple[int, int]) -> _Alignment:
        ours, theirs = questioned.views[ways[0]], reference.views[ways[1]]
        shared = min(len(ours.moments), len(theirs.moments)) - 1
        first, second = ours.moments[shared], theirs.moments[shared]
        path = network.best_path(first, second)
        moments = first[path[0]], second[path[1]]
        shortest = np.sqrt([len(first) * len(second)])
        (cost,) = network.path_costs(NUMPY, *moments, np.zeros_like(path[0]), shortest)
        return _Alignment(float(cost), path, moments, ways)

    turned = [(0, 1)] if len(reference.views) > 1 else [(1, 0)] if len(questioned.views) > 1 else []
    return min(map(align, [(0, 0), *turned]), key=lambda way: way.cost)


def _closeness(first: Floats, second: Floats) -> float:
    """A writer repeats some stretches almost exactly, even on a bad day. A forger repeats none."""
    from siglib.ink.alignment import align

    _, ours, theirs = align(first.T, second.T)
    costs = np.sort(np.abs(first[ours] - second[theirs]).sum(axis=1))
    return float(costs[int(CLOSEST_SHARE * len(costs))]) + network.MIN_COST


def _widths_a_second(track: Track) -> Floats:
    return np.asarray(speed(track.points) * (len(track.down) - 1) / track.seconds / np.ptp(track.points, axis=0).max())
