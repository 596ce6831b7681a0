"""Judging a network by its embeddings: accuracy on pairs, predictions, and the rows of a run's charts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from siglib.core.tables import Row
from siglib.evaluation.metrics import equal_error_rate, error_curve
from siglib.methods.base import Prediction
from siglib.methods.reporting import principal_components
from siglib.methods.signet.data import Pictures
from siglib.signature import Floats, Integers, Mask

MAPPED_WRITERS = 7
WORST_PAIRS = 4


@dataclass(frozen=True)
class Pairs:
    """Every genuine-genuine and genuine-forged pair of some writers, with the two kinds weighing the same."""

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
        """The distance at which FAR + FRR is least."""
        far, frr = error_curve(*self.scores)
        return -float(np.unique(-self.distances)[np.argmin((far + frr)[:-1])])

    def accuracy_by_writer(self, threshold: float) -> Floats:
        right = (self.distances <= threshold) == self.alike
        groups = 2 * self.writers + self.alike  # each writer's forged pairs, then their genuine ones
        shares = np.bincount(groups, right) / np.bincount(groups)
        return np.asarray(shares.reshape(-1, 2).mean(axis=1))

    def accuracy(self, threshold: float) -> float:
        return float(self.accuracy_by_writer(threshold).mean())


def map_rows(test: Pictures, embeddings: Floats) -> list[Row]:
    """The first test writers' signatures along the two main axes of their embeddings."""
    rows = np.concatenate([np.concatenate(own) for own in test.writers[:MAPPED_WRITERS]])
    return [
        {"writer": test.samples[row].writer, "label": test.samples[row].label, "x": x, "y": y}
        for row, (x, y) in zip(rows, principal_components(embeddings[rows]), strict=True)
    ]


def worst_rows(test: Pictures, pairs: Pairs) -> Iterator[Row]:
    """The farthest genuine pairs and the nearest forged ones, each of another writer."""
    for alike in (True, False):
        order = np.flatnonzero(pairs.alike == alike)
        order = order[np.argsort(pairs.distances[order] * (-1 if alike else 1))]
        _, first_of_each_writer = np.unique(pairs.writers[order], return_index=True)
        for at in order[np.sort(first_of_each_writer)[:WORST_PAIRS]]:
            first, second = (test.samples[row] for row in pairs.rows[at])
            facts = {"writer": first.writer, "label": second.label, "distance": float(pairs.distances[at])}
            yield facts | {"first": first.digest, "second": second.digest}


def predictions(test: Pictures, embeddings: Floats, threshold: float) -> Iterator[Prediction]:
    """Each signature by its mean distance to the writer's other genuine ones."""
    for genuine, forged in test.writers:
        for row in (*genuine, *forged):
            distance = np.linalg.norm(embeddings[genuine[genuine != row]] - embeddings[row], axis=1).mean()
            sample, said = test.samples[row], "genuine" if distance <= threshold else "forged"
            yield Prediction(sample, 0, said, said == sample.label, float(threshold - distance))
