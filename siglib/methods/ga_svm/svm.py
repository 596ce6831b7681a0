"""A fitted SVM, which scores with numpy alone."""

from dataclasses import dataclass

import numpy as np

from siglib.methods.ga_svm.kernels import Kernel, kernel_matrix
from siglib.signature import Floats, Mask

BATCH = 1024
WITHIN_REACH = 0.99
STEEPNESS = 4  # of the ceiling on scores, which then spares a typical genuine signature's


@dataclass(frozen=True)
class Svm:
    chosen: Mask
    kernel: Kernel
    gamma: float
    support: Floats  # (vectors, chosen features)
    weights: Floats
    bias: float
    reach: float  # inputs further than this from 0 score below 0; infinite unless the inputs are differences

    @property
    def size(self) -> int:
        return self.support.size + self.weights.size + 1

    def score(self, inputs: Floats) -> Floats:
        """Above 0 for genuine."""
        inputs = inputs[:, self.chosen].astype(np.float32)
        batches = np.split(inputs, range(BATCH, len(inputs), BATCH))
        sums = [kernel_matrix(self.kernel, self.gamma, batch, self.support) @ self.weights for batch in batches]
        decisions: Floats = np.concatenate(sums).astype(float) + self.bias
        if np.isinf(self.reach):
            return decisions
        # Far from all it has seen, an SVM's answer is arbitrary: an RBF's returns to the bias.
        return np.asarray(np.minimum(decisions, ceiling(inputs, self.reach)))


def reach_of(genuine: Floats) -> float:
    """How far from their references nearly all these genuine signatures' differences lie."""
    return float(np.quantile(_distance(genuine), WITHIN_REACH)) + 1e-6


def ceiling(differences: Floats, reach: float) -> Floats:
    return STEEPNESS * (1 - _distance(differences) / reach)


def _distance(differences: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(differences).mean(axis=1)))
