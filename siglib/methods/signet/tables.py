"""The rows that a SigNet run's charts are drawn from."""

from collections.abc import Iterator

import numpy as np

from siglib.core.tables import Row
from siglib.methods.base import Prediction
from siglib.methods.reporting import principal_components
from siglib.methods.signet.pairs import Pairs
from siglib.methods.signet.pictures import Pictures
from siglib.signature import Floats

MAPPED_WRITERS = 7
WORST_PAIRS = 4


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
        for at in order[np.sort(np.unique(pairs.writers[order], return_index=True)[1])[:WORST_PAIRS]]:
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
