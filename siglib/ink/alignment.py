"""Dynamic time warping with an L1 cost (Sakoe and Chiba, 1978; symmetric steps, no weights, no window)."""

import numpy as np

from siglib.core.compiling import compiled
from siglib.signature import Floats, Integers

FAR = np.float32(1e30)  # finite, since fast-math assumes that there is no infinity
BLOCK = 8  # channels at a time; known when compiling, so the sum over them unrolls and the loop over points vectorises
ROWS = 4


def align(first: Floats, second: Floats, *, skip: float = 1e20) -> tuple[float, Integers, Integers]:
    """The cheapest monotone pairing of two (channels, points) series: its cost, and its indices into each.

    At the start and the end of `second`, points may be left out for `skip` each.
    """
    if len(first) != len(second) or len(first) % BLOCK:
        raise ValueError(f"both series must have the same multiple of {BLOCK} channels")
    first, second = (np.ascontiguousarray(series, np.float32) for series in (first, second))
    cost, path = _warp(first, second, float(skip))
    return cost, path[0], path[1]


@compiled(fastmath=True, error_model="numpy")
def _warp(first: Floats, second: Floats, skip: float) -> tuple[float, Integers]:
    rows, columns = first.shape[1], second.shape[1]
    # total[i + 1, j + 1] is the cheapest way to pair first[:, :i + 1] with second[:, :j + 1].
    total = np.empty((rows + ROWS, columns + 1), np.float32)
    cost = np.empty((ROWS, columns), np.float32)
    for j in range(columns + 1):
        total[0, j] = j * skip
    for top in range(0, rows, ROWS):
        for row in range(ROWS):
            i = min(top + row, rows - 1)
            total[top + row + 1, 0] = FAR
            costs = cost[row]
            for block in range(0, len(first), BLOCK):
                ours, theirs = first[block : block + BLOCK], second[block : block + BLOCK]
                point = (ours[0, i], ours[1, i], ours[2, i], ours[3, i], ours[4, i], ours[5, i], ours[6, i], ours[7, i])
                for j in range(columns):
                    distance = costs[j] if block else np.float32(0)
                    for channel in range(BLOCK):
                        distance += abs(point[channel] - theirs[channel, j])
                    costs[j] = distance
        # Each cell waits for its left neighbour, so four rows side by side take little longer than one.
        above, out0, out1, out2, out3 = total[top], total[top + 1], total[top + 2], total[top + 3], total[top + 4]
        left0 = left1 = left2 = left3 = FAR
        for j in range(columns):
            cell0 = cost[0, j] + min(left0, min(above[j], above[j + 1]))
            cell1 = cost[1, j] + min(cell0, min(left0, left1))
            cell2 = cost[2, j] + min(cell1, min(left1, left2))
            cell3 = cost[3, j] + min(cell2, min(left2, left3))
            out0[j + 1], out1[j + 1], out2[j + 1], out3[j + 1] = cell0, cell1, cell2, cell3
            left0, left1, left2, left3 = cell0, cell1, cell2, cell3

    path = np.empty((2, rows + columns), np.int64)
    i, j, step, least = rows, columns, rows + columns, total[rows, columns]
    for end in range(1, columns):
        if total[rows, end] + (columns - end) * skip < least:
            j, least = end, total[rows, end] + (columns - end) * skip
    while i > 0 and j > 0:
        step -= 1
        path[0, step], path[1, step] = i - 1, j - 1
        diagonal, up, back = total[i - 1, j - 1], total[i - 1, j], total[i, j - 1]
        if diagonal <= up and diagonal <= back:
            i, j = i - 1, j - 1
        elif up <= back:
            i -= 1
        else:
            j -= 1
    return float(least), path[:, step:]
