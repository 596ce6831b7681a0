"""What the methods' charts share, made small for storing with a run."""

import numpy as np

from siglib.core.tables import Row
from siglib.evaluation.metrics import error_curve
from siglib.signature import Floats

MAX_POINTS = 400


def on_main_axes(points: Floats) -> list[list[float]]:
    """Each point's x and y along the first two principal axes."""
    left, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    places: list[list[float]] = np.pad(left * lengths, [(0, 0), (0, 1)])[:, :2].round(4).tolist()  # one axis may be all
    return places


def error_rows(genuine: Floats, forged: Floats) -> list[Row]:
    accepted, rejected = error_curve(genuine, forged)
    kept = np.unique(np.linspace(0, len(accepted) - 1, MAX_POINTS).round().astype(int))
    return [{"forgeries_accepted": float(accepted[at]), "genuine_rejected": float(rejected[at])} for at in kept]
