"""The SVM that the search fits tens of thousands of times: libsvm's problem, on a kernel matrix shared by all folds.

Sequential minimal optimisation on the maximal violating pair (Keerthi et al., 2001). Rows that are held out have a
bound of 0, so they take no part in the fit, and their decision values fall out of the gradient.
"""

import numpy as np

from siglib.core.compiling import compiled
from siglib.signature import Floats

TOLERANCE = 0.02  # of a margin of 1; libsvm's 0.001 takes longer, and moves hardly a decision
MAX_STEPS = 30  # per row, which bounds the time that a huge C can take
BARRED = np.float32(1e9)


@compiled(fastmath=True, error_model="numpy")
def solve(kernel: Floats, signs: Floats, bounds: Floats) -> tuple[Floats, float, Floats]:
    """Fit on the rows whose bound (their C) is above 0. All is float32, and genuine has the sign 1.

    Returns each row's weight, the bias, and each row's decision value.
    """
    rows = len(signs)
    weights = np.zeros(rows, np.float32)  # sign x alpha
    residual = signs.copy()  # sign - kernel @ weights
    ceiling, floor = np.maximum(signs * bounds, np.float32(0)), np.minimum(signs * bounds, np.float32(0))
    cannot_rise, cannot_fall = BARRED * (ceiling == 0), BARRED * (floor == 0)
    rising, falling = np.empty(rows, np.float32), np.empty(rows, np.float32)
    up, down, step = 0, 0, np.float32(0)
    for _ in range(MAX_STEPS * rows):
        for row in range(rows):
            residual[row] -= step * (kernel[up, row] - kernel[down, row])
        for row in range(rows):
            rising[row] = residual[row] - cannot_rise[row]
            falling[row] = -residual[row] - cannot_fall[row]
        up, down = _largest(rising), _largest(falling)
        gap = rising[up] + falling[down]
        if gap < TOLERANCE:
            break
        curvature = max(kernel[up, up] + kernel[down, down] - 2 * kernel[up, down], 1e-6)
        step = np.float32(min(gap / curvature, ceiling[up] - weights[up], weights[down] - floor[down]))
        weights[up] += step
        weights[down] -= step
        for row in (up, down):
            cannot_rise[row] = BARRED * (ceiling[row] - weights[row] < 1e-6 * bounds[row])
            cannot_fall[row] = BARRED * (weights[row] - floor[row] < 1e-6 * bounds[row])
    bias = (residual[up] + residual[down]) / np.float32(2)
    return weights, bias, signs - residual + bias


@compiled(inline="always")
def _largest(values: Floats) -> int:
    """argmax, on the floats' bits with the index beside them: a maximum of integers vectorises, and argmax does not."""
    bits = values.view(np.int32)
    best = np.int64(-(2**62) * 2)
    for index in range(len(bits)):
        ordered = np.int64(bits[index] ^ ((bits[index] >> 31) & 0x7FFFFFFF))
        best = max(best, (ordered << 32) | index)
    return int(best & 0xFFFFFFFF)
