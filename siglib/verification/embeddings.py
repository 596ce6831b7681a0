"""A signature as one short vector: too rough to judge by, but thousands are compared in a millisecond."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from siglib.ink.features import movement_channels
from siglib.ink.trace import InkTrace
from siglib.shape.outline import GRID, ORIENTATIONS, Outline, outline_of
from siglib.signature import Floats, Kind, Signature
from siglib.verification.matchers import trace_of

EMBEDDING_VERSION = 1
MOMENTS = 12
CELLS = np.array([(x, y) for x in np.linspace(-2.4, 2.4, 12) for y in np.linspace(-1.3, 1.3, 6)])  # in the pose
CELL_SIZE = (4.8 / 11, 2.6 / 5)

# Stored embeddings depend on these, and on `embed`.
EMBEDDING_SIZE = 96  # bytes: a multiple of 3, so that their base64 can be joined
SCALES: dict[Kind, float] = {"scan": 400, "ink": 30}

Embedding = NDArray[np.int8]


def embed(of: Outline | InkTrace) -> Floats:
    """(ways, values): as it is, and for ink also with y pointing the other way."""
    if isinstance(of, InkTrace):
        samples = len(of.track.down)
        shares = _nearness((np.arange(samples) + 0.5) / samples * MOMENTS - 0.5 - np.arange(MOMENTS)[:, None])
        shares /= shares.sum(axis=1, keepdims=True)
        channels = (movement_channels(track, with_pressure=False)[:, :8] for track in of.both_ways_up())
        return np.array([(shares @ one).ravel() for one in channels], np.float32)
    directions = of.histograms.reshape(-1, GRID**2, ORIENTATIONS)[:, GRID**2 // 2] ** 2  # at each keypoint itself
    pooled = np.sqrt(_nearness((of.positions - CELLS[:, None]) / CELL_SIZE).prod(axis=2) @ directions).ravel()
    return np.array([pooled / np.linalg.norm(pooled)], np.float32)


def embeddings_of(signature: Signature, kind: Kind) -> Floats:
    """Without running a network, and once for as long as the signature lives."""

    def make() -> Floats:
        trace = trace_of(signature, kind)
        return embed(trace if kind == "ink" else outline_of(trace.line))

    return signature.memoised(f"{kind} embeddings", make)


def quantised_embeddings(signature: Signature) -> Embedding:
    """(ways up, values): its embeddings, made small enough to keep with every check."""
    full = embeddings_of(signature, signature.kind)
    projected = full @ _projection(full.shape[1]) * SCALES[signature.kind]
    return np.asarray(np.rint(projected).clip(-127, 127), np.int8)


@cache
def _projection(size: int) -> Floats:
    """Random, which keeps distances. RandomState's numbers, unlike a Generator's, stay the same in every NumPy."""
    signs = np.random.RandomState(0).randint(2, size=(size, EMBEDDING_SIZE)) * 2 - 1
    return np.asarray(signs / np.sqrt(EMBEDDING_SIZE), np.float32)


def _nearness(cells_apart: Floats) -> Floats:
    return np.asarray(np.exp(-2 * np.minimum(cells_apart**2, 15)))
