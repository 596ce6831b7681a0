"""Error rates of a verifier, from the scores of genuine and of forged signatures."""

from collections.abc import Callable, Sequence

import numpy as np

from siglib.signature import Floats


def error_curve(genuine: Floats, forged: Floats) -> tuple[Floats, Floats]:
    """The shares of forgeries accepted and of genuine rejected, as the threshold rises through every score."""
    thresholds = np.append(np.unique(np.concatenate([genuine, forged])), np.inf)
    accepted = 1 - np.searchsorted(np.sort(forged), thresholds) / len(forged)
    return accepted, np.searchsorted(np.sort(genuine), thresholds) / len(genuine)


def equal_error_rate(genuine: Floats, forged: Floats) -> float:
    """Where the two error rates cross, interpolating linearly between neighbouring thresholds."""
    accepted, rejected = error_curve(genuine, forged)
    return float(np.interp(0, rejected - accepted, rejected))


def cllr(genuine: Floats, forged: Floats) -> float:
    """Cost in bits of taking the scores as log10 likelihood ratios: 0 is perfect, 1 is no better than no answer.

    Cllr = (mean log2(1 + 10^-genuine) + mean log2(1 + 10^forged)) / 2 (Brümmer and du Preez, 2006).
    """
    bits = np.log2(10)
    return float((np.logaddexp2(0, -genuine * bits).mean() + np.logaddexp2(0, forged * bits).mean()) / 2)


def interval_over_writers(
    metric: Callable[[Floats, Floats], float],
    genuine: Sequence[Floats],
    forged: Sequence[Floats],
    *,
    rounds: int = 500,
    seed: int = 0,
) -> tuple[float, float]:
    """A 95% bootstrap interval. It resamples writers, one array each, since a writer's scores are not independent."""
    draws = np.random.default_rng(seed).integers(len(genuine), size=(rounds, len(genuine)))
    values = [
        metric(np.concatenate([genuine[i] for i in draw]), np.concatenate([forged[i] for i in draw])) for draw in draws
    ]
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
