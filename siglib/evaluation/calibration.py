"""From a matcher's costs to a log10 likelihood ratio, by logistic regression."""

from dataclasses import dataclass

import numpy as np

from siglib.signature import Floats, Mask

MAX_CALIBRATED_REFERENCES = 12  # the largest number calibrated for; more are scored as this many

MAX_FLUENCY = 0.1  # signing with less hesitation than the references earns no more than this, so haste is no way in


def distance_evidence(costs: Floats, hesitation: Floats, usual_hesitation: Floats) -> Floats:
    """What sets signatures apart from references, from (..., references, costs), (..., signs) and (references, signs).

    For each cost, the log of the average of the nearest and the mean. For each sign of hesitation, its excess.
    """
    # With more references than were calibrated for, the very nearest would come closer for forgers too.
    rank = (costs.shape[-2] - 1) // MAX_CALIBRATED_REFERENCES
    distance = np.log((np.sort(costs, axis=-2)[..., rank, :] + costs.mean(axis=-2)) / 2)
    return np.concatenate([distance, np.maximum(hesitation - usual_hesitation.mean(axis=0), -MAX_FLUENCY)], axis=-1)


def spread_evidence(costs: Floats) -> Floats:
    """(references, references, costs) to (costs,): the log of their mean cost to each other; empty for one."""
    if len(costs) == 1:
        return np.empty(0)
    return np.asarray(np.log(costs[np.triu_indices(len(costs), 1)].mean(axis=0)))


@dataclass(frozen=True)
class Calibration:
    """score = bias + distance_weights · distance + spread_weights · spread."""

    bias: float
    distance_weights: list[float]  # never positive: a larger difference is never a sign of the same hand
    spread_weights: list[float]  # never negative: a writer who varies more is allowed more
    # Spread is held within the range seen in training, or references of several people would let anything pass.
    lowest_spread: list[float]
    highest_spread: list[float]

    def score(self, distance: Floats, spread: Floats) -> Floats:
        spread = np.clip(spread, self.lowest_spread, self.highest_spread)
        return np.asarray(self.bias + distance @ self.distance_weights + spread @ np.array(self.spread_weights))


def fit_calibration(distance: Floats, spread: Floats, is_genuine: Mask, weights: Floats) -> Calibration:
    """Minimise Cllr over (trials, costs) evidence. Both classes get equal weight, so the result is a ratio."""
    from scipy.optimize import minimize
    from scipy.special import expit

    lowest, highest = np.percentile(spread, [1, 99], axis=0) if spread.size else np.empty((2, 0))
    evidence = np.column_stack([distance, np.clip(spread, lowest, highest)])
    mean, deviation = evidence.mean(axis=0), evidence.std(axis=0) + 1e-9
    sign = np.where(is_genuine, 1.0, -1.0)
    signed = np.column_stack([(evidence - mean) / deviation, np.ones(len(sign))]) * sign[:, None]
    weights = weights / np.where(is_genuine, weights[sign > 0].sum(), weights[sign < 0].sum()) / 2
    ridge = np.append(np.full(evidence.shape[1], 1e-4), 0)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        margins = signed @ parameters
        value = weights @ np.logaddexp(0, -margins) + ridge @ parameters**2
        return float(value), 2 * ridge * parameters - (weights * expit(-margins)) @ signed

    bounds = [(None, 0)] * distance.shape[1] + [(0, None)] * spread.shape[1] + [(None, None)]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x / np.log(10)
    slopes = fitted[:-1] / deviation
    return Calibration(
        bias=float(fitted[-1] - slopes @ mean),
        distance_weights=slopes[: distance.shape[1]].tolist(),
        spread_weights=slopes[distance.shape[1] :].tolist(),
        lowest_spread=lowest.tolist(),
        highest_spread=highest.tolist(),
    )
