"""The sigma-lognormal model: from an action plan to the path of the pen.

Move i follows a circular arc of length D_i at the speed

    v_i(t) = D_i / (sigma sqrt(2 pi) (t - t0_i)) exp(-(ln(t - t0_i) - mu_i)^2 / (2 sigma^2)),

and the pen's velocity is the vector sum over all moves. So the share of a move that is done at time t is
Phi((ln(t - t0_i) - mu_i) / sigma), and the position has a closed form.

R. Plamondon and M. Djioua, "A multi-level representation paradigm for handwriting stroke generation",
Human Movement Science 25 (2006), 586-607.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from siglib.signature import Floats, Mask

Points = NDArray[np.complexfloating]  # x + iy, with y growing upwards

SIGMA = 0.25
# NumPy has no erf, so Phi is read from a table.
_Z = np.linspace(-5, 5, 501)
_PHI = np.array([(1 + math.erf(z / math.sqrt(2))) / 2 for z in _Z])


@dataclass(frozen=True, eq=False)
class Plan:
    """What a hand means to do: one entry per move in each array. The first move is in the air."""

    targets: Points
    turns: Floats  # radians, anticlockwise if positive
    in_air: Mask
    slots: Floats  # seconds that each move has to itself
    overlap: float  # a move's spread in time, as a share of its slot


def trace(plan: Plan, time: Floats) -> tuple[Points, Mask]:
    """Where the pen is at each time, and whether it touches the paper."""
    spread = plan.slots * np.where(plan.in_air, 0.2, plan.overlap)
    since_middle = time[:, None] - (np.cumsum(plan.slots) - plan.slots / 2)
    since_onset = np.maximum(1 + since_middle * SIGMA / spread, 1e-9)  # (t - t0) / exp(mu)
    done = np.interp(np.log(since_onset) / SIGMA, _Z, _PHI)

    chords = np.diff(plan.targets, prepend=plan.targets[0])
    turns = np.where(np.abs(plan.turns) < 1e-4, 1e-4, plan.turns)  # a straight move would divide by zero
    travelled = chords * (np.exp(1j * turns * done) - 1) / (np.exp(1j * turns) - 1)

    lifted = (np.abs(since_middle) <= plan.slots / 2)[:, plan.in_air].any(axis=1)
    return plan.targets[0] + travelled.sum(axis=1), np.asarray(~lifted)
