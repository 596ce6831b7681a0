"""Bend one line smoothly onto another, so that each landmark finds its counterpart."""

from dataclasses import dataclass

from siglib.layers import Array, Layers
from siglib.strokes import squared_distances

FREE_PENALTY = 0.2  # per squared unit of distance, while looking for counterparts
BENT_PENALTY = 3.0  # the same, once the line is bent into place
STIFFNESS = 0.5  # distance over which the bend is smoothed


@dataclass(frozen=True)
class Fit:
    """Each array is (pairs, landmarks)."""

    counterparts: Array  # indices into the other line's landmarks
    rows: Array  # the same, counted through all pairs
    misses: Array  # squared distance to the counterpart after bending
    bends: Array  # how far the landmark was moved


def fit_both_ways(on: Layers, places: tuple[Array, Array], looks: tuple[Array, Array]) -> tuple[Fit, Fit]:
    """Places are (pairs, landmarks, 2), and looks (pairs, landmarks, features) of unit length.

    Both ways, so that a missing stroke costs as much as an added one.
    """
    first, second = places
    like = on.fixed(looks[0]) @ on.fixed(looks[1]).mT
    free = squared_distances(first, second, on.xp, FREE_PENALTY)
    free -= like
    return _fit(on, first, second, like, free), _fit(on, second, first, like.mT, free.mT)


def unlikeness(on: Layers, fit: Fit, ours: Array, theirs: Array) -> Array:
    """(pairs, landmarks): 0 where a landmark looks just like its counterpart."""
    return 1 - (ours * _picked(on, theirs, fit.rows)).sum(axis=-1)


def _fit(on: Layers, places: Array, targets: Array, like: Array, free: Array) -> Fit:
    xp = on.xp
    pair, mark = (xp.arange(count, device=places.device) for count in places.shape[:2])
    first_row, best = pair[:, None] * targets.shape[1], free.argmin(axis=2)
    moves = _picked(on, targets, best + first_row) - places
    trust = xp.exp(-5 * free[pair[:, None], mark, best])[..., None]
    nearness = squared_distances(places, places, xp, -0.5 / STIFFNESS**2)
    xp.exp(xp.clip(nearness, -30, None, out=nearness), out=nearness)  # tinier numbers are slow
    pooled = nearness @ xp.concatenate([moves * trust, trust], axis=2)
    bend = pooled[..., :2] / (pooled[..., 2:] + 1e-20)
    bent = squared_distances(places + bend, targets, xp, BENT_PENALTY)
    bent -= like
    best = bent.argmin(axis=2)
    rows = best + first_row
    misses, bends = ((offset * offset).sum(axis=2) for offset in (_picked(on, targets, rows) - places - bend, bend))
    return Fit(best, rows, misses, bends**0.5)


def _picked(on: Layers, values: Array, rows: Array) -> Array:
    return on.take(values.reshape(-1, values.shape[-1]), rows.reshape(-1)).reshape(*rows.shape, -1)
