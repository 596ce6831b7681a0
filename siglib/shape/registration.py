"""Non-rigid registration: warp one line's keypoints smoothly onto another's, so that each finds its counterpart.

Each keypoint first takes the target with the least DISTANCE_PENALTY x squared distance - descriptor similarity. Those
moves are smoothed into a displacement field, by a Gaussian kernel that trusts the good matches most. Then each keypoint
chooses again from where the field has put it, with distance weighing more.
"""

from dataclasses import dataclass

from siglib.nn.layers import Array, Layers
from siglib.shape.geometry import squared_distances

DISTANCE_PENALTY = 0.2  # per squared unit of distance, in the first matching
RESIDUAL_PENALTY = 3.0  # the same, after the warp
STIFFNESS = 0.5  # the kernel's deviation


@dataclass(frozen=True)
class Registration:
    """Each array is (pairs, keypoints)."""

    counterparts: Array  # indices into the other line's keypoints
    rows: Array  # the same, counted through all pairs
    residuals: Array  # squared distance to the counterpart after the warp
    displacements: Array  # how far the warp moved the keypoint


def register_both_ways(
    on: Layers, positions: tuple[Array, Array], descriptors: tuple[Array, Array]
) -> tuple[Registration, Registration]:
    """Positions are (pairs, keypoints, 2), and descriptors (pairs, keypoints, features) of unit length.

    Both ways, so that a missing stroke costs as much as an added one.
    """
    first, second = positions
    similarity = on.detach(descriptors[0]) @ on.detach(descriptors[1]).mT
    costs = squared_distances(first, second, on.xp, DISTANCE_PENALTY)
    costs -= similarity
    return _register(on, first, second, similarity, costs), _register(on, second, first, similarity.mT, costs.mT)


def descriptor_distance(on: Layers, registration: Registration, ours: Array, theirs: Array) -> Array:
    """(pairs, keypoints): the cosine distance from each keypoint's descriptor to its counterpart's."""
    return 1 - (ours * _gather(on, theirs, registration.rows)).sum(axis=-1)


def _register(on: Layers, positions: Array, targets: Array, similarity: Array, costs: Array) -> Registration:
    xp = on.xp
    pair, keypoint = (xp.arange(count, device=positions.device) for count in positions.shape[:2])
    first_row, best = pair[:, None] * targets.shape[1], costs.argmin(axis=2)
    moves = _gather(on, targets, best + first_row) - positions
    trust = xp.exp(-5 * costs[pair[:, None], keypoint, best])[..., None]
    kernel = squared_distances(positions, positions, xp, -0.5 / STIFFNESS**2)
    xp.exp(xp.clip(kernel, -30, None, out=kernel), out=kernel)  # tinier numbers are slow
    pooled = kernel @ xp.concatenate([moves * trust, trust], axis=2)
    field = pooled[..., :2] / (pooled[..., 2:] + 1e-20)
    warped_costs = squared_distances(positions + field, targets, xp, RESIDUAL_PENALTY)
    warped_costs -= similarity
    best = warped_costs.argmin(axis=2)
    rows = best + first_row
    left_over = _gather(on, targets, rows) - positions - field
    return Registration(best, rows, (left_over * left_over).sum(axis=2), (field * field).sum(axis=2) ** 0.5)


def _gather(on: Layers, values: Array, rows: Array) -> Array:
    return on.take(values.reshape(-1, values.shape[-1]), rows.reshape(-1)).reshape(*rows.shape, -1)
