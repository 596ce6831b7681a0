"""The built-in ink matcher: aligns two pen movements in time and measures what still differs."""

from dataclasses import dataclass, replace

import numpy as np

from siglib.errors import InputError
from siglib.ink.features import UPSIDE_DOWN, movement_channels, speed
from siglib.ink.resampling import resample
from siglib.signature import Floats, Ink, Integers, Kind, Mask, Signature
from siglib.strokes import check_not_straight

FEWEST_POSITIONS = 10
COPY_DISTANCE = 0.045  # in deviations of position, at equal shares of the path


@dataclass(frozen=True)
class InkTemplate:
    channels: Floats  # (8, samples)
    points: Floats  # (samples, 2), centred, with a root mean square radius of 1
    down: Mask
    seconds: Floats  # this and the next have no dimensions
    y_direction_known: Mask

    def upside_down(self) -> "InkTemplate":
        return replace(self, channels=self.channels * UPSIDE_DOWN, points=self.points * [1, -1])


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


class InkMatcher:
    """Uses position and time alone, which every device gives, so that one calibration serves them all."""

    kind: Kind = "ink"
    version = "ink-1"
    template_type = InkTemplate
    typical_cost = 2.3

    def prepare(self, signature: Signature) -> InkTemplate:
        assert isinstance(signature, Ink)
        _check_not_a_dot(signature)
        check_not_straight(signature.points, "ink")
        track = resample(signature)
        points = track.points - track.points.mean(axis=0)
        points /= np.sqrt((points**2).sum(axis=1).mean())
        return InkTemplate(
            channels=movement_channels(points),
            points=points,
            down=track.down,
            seconds=np.array(track.seconds),
            y_direction_known=np.array(signature.y_direction_known),
        )

    def compare(self, questioned: InkTemplate, reference: InkTemplate) -> Floats:
        """The cost of aligning the movements, and the ratios of path length and of pen-down time."""
        cost = _align(questioned, reference)[0]
        ratios = _totals(questioned) / _totals(reference)
        return np.array([cost + 0.01, *np.maximum(ratios, 1 / ratios)])

    def is_copy(self, questioned: InkTemplate, reference: InkTemplate, costs: Floats) -> bool:
        """The same path, whatever its size, position, tempo and sampling rate."""
        ours, theirs = _even_positions(questioned), _even_positions(reference)
        return any(np.abs(ours - theirs * [[1], [sign]]).mean() < COPY_DISTANCE for sign in (1, -1))

    def explain(self, questioned: InkTemplate, reference: InkTemplate) -> InkDifference:
        _, ours, theirs, fitted = _align(questioned, reference)

        def per_sample(along_path: Floats) -> Floats:
            return np.bincount(ours, along_path) / np.bincount(ours)

        cost = per_sample(np.abs(questioned.channels[:, ours] - fitted.channels[:, theirs]).sum(axis=0))
        return InkDifference(
            points=questioned.points,
            down=questioned.down,
            mismatch=np.convolve(np.pad(cost, 3, "edge"), np.full(7, 1 / 7), "valid"),
            seconds=np.linspace(0, questioned.seconds, len(cost)),
            speed=_widths_a_second(questioned),
            reference_speed=per_sample(_widths_a_second(reference)[theirs]),
            upside_down=fitted is not reference,
        )


def _align(questioned: InkTemplate, reference: InkTemplate) -> tuple[float, Integers, Integers, InkTemplate]:
    """Cost per sample, the paired indices, and the reference the way up in which it fitted best."""
    from siglib.ink.alignment import align  # numba takes a moment to load, and scans never need it

    ways_up = [reference]
    if not (questioned.y_direction_known and reference.y_direction_known):
        ways_up.append(reference.upside_down())
    alignments = [(*align(questioned.channels, way.channels), way) for way in ways_up]
    cost, ours, theirs, way = min(alignments, key=lambda alignment: alignment[0])
    return cost / np.sqrt(len(questioned.down) * len(reference.down)), ours, theirs, way


def _steps(template: InkTemplate) -> Floats:
    return np.asarray(np.hypot(*np.diff(template.points, axis=0).T))


def _totals(template: InkTemplate) -> Floats:
    return np.array([_steps(template).sum(), template.down.mean() * template.seconds + 0.01])


def _even_positions(template: InkTemplate) -> Floats:
    along = np.append(0, np.cumsum(_steps(template)))
    positions = np.array([np.interp(np.linspace(0, along[-1], 128), along, axis) for axis in template.points.T])
    positions -= positions.mean(axis=1, keepdims=True)
    return np.asarray(positions / positions.std(axis=1, keepdims=True))


def _widths_a_second(template: InkTemplate) -> Floats:
    rate = (len(template.down) - 1) / template.seconds
    return np.asarray(speed(template.points) * rate / np.ptp(template.points, axis=0).max())


def _check_not_a_dot(ink: Ink) -> None:
    # Units are unknown, so a resting pen's jitter shows as an extent that is tiny beside its own coordinates too.
    extent = np.ptp(ink.points, axis=0).max()
    jitter = extent < min(8, 0.03 * np.abs(ink.points).max())
    if jitter or len(np.unique(ink.x + 1j * ink.y)) < FEWEST_POSITIONS:
        raise InputError("the ink holds only a dot or a short mark, not a signature.")
