"""Every genuine-genuine and genuine-forged pair of some writers, with the two kinds weighing the same."""

from dataclasses import dataclass

import numpy as np

from siglib.evaluation.metrics import equal_error_rate, error_curve
from siglib.methods.signet.pictures import Pictures
from siglib.signature import Floats, Integers, Mask


@dataclass(frozen=True)
class Pairs:
    rows: Integers  # (pairs, 2); the first is genuine
    writers: Integers
    alike: Mask
    distances: Floats

    @classmethod
    def of(cls, pictures: Pictures, embeddings: Floats) -> "Pairs":
        parts = []
        for writer, (genuine, forged) in enumerate(pictures.writers):
            both = np.concatenate([genuine, forged])
            first, second = np.triu_indices(len(genuine), 1, len(both))
            distances = np.linalg.norm(embeddings[both[first]] - embeddings[both[second]], axis=1)
            rows = np.column_stack([both[first], both[second]])
            parts.append((rows, np.full(len(rows), writer), second < len(genuine), distances))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def scores(self) -> tuple[Floats, Floats]:
        """Of the genuine and of the forged pairs, higher for more alike."""
        return -self.distances[self.alike], -self.distances[~self.alike]

    def eer(self) -> float:
        return equal_error_rate(*self.scores)

    def best_threshold(self) -> float:
        accepted, rejected = error_curve(*self.scores)
        return -float(np.unique(-self.distances)[np.argmin((accepted + rejected)[:-1])])

    def accuracy_by_writer(self, threshold: float) -> Floats:
        right, groups = (self.distances <= threshold) == self.alike, 2 * self.writers + self.alike
        return np.asarray((np.bincount(groups, right) / np.bincount(groups)).reshape(-1, 2).mean(axis=1))

    def accuracy(self, threshold: float) -> float:
        return float(self.accuracy_by_writer(threshold).mean())
