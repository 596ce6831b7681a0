"""Error curves, thinned for storing with a run."""

import numpy as np

from siglib.evaluation.metrics import error_curve
from siglib.rows import Row
from siglib.signature import Floats

MOST_POINTS = 400


def error_rows(genuine: Floats, forged: Floats) -> list[Row]:
    accepted, rejected = error_curve(genuine, forged)
    kept = np.unique(np.linspace(0, len(accepted) - 1, MOST_POINTS).round().astype(int))
    return [{"forgeries_accepted": float(accepted[at]), "genuine_rejected": float(rejected[at])} for at in kept]
