"""Whether two uploads hold the very same signature, and whether it stands in the same place of the same document."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from siglib.detection.boxes import shared
from siglib.detection.fingerprint import Spot, same_spot
from siglib.detection.upload import Upload
from siglib.signature import Floats, Kind, Signature
from siglib.verification import matchers
from siglib.verification.embeddings import embeddings_of
from siglib.verification.matchers import built_in_matcher, template_of
from siglib.verification.model import outline_model

# Stored embeddings depend on these, and on `embed`.
EMBEDDING_SIZE = 96  # bytes: a multiple of 3, so that their base64 can be joined
SCALES: dict[Kind, float] = {"scan": 400, "ink": 30}

Embedding = NDArray[np.int8]


def quantised_embeddings(signature: Signature) -> Embedding:
    """(ways up, values): its embeddings, made small enough to keep with every check."""
    full = embeddings_of(signature, signature.kind)
    projected = full @ _projection(full.shape[1]) * SCALES[signature.kind]
    return np.asarray(np.rint(projected).clip(-127, 127), np.int8)


def is_copy(first: Signature, second: Signature) -> bool:
    """By the built-in matchers, and for scans without the network, which has no say in it."""
    matcher = outline_model().matcher if first.kind == "scan" else built_in_matcher("ink")
    return matchers.is_copy(matcher, template_of(first, matcher), template_of(second, matcher))


def same_place(first: Upload, second: Upload) -> bool | None:
    """None if that cannot be told: one is a bare signature, or they are of two files and a fingerprint is lacking."""
    if not (first.origin and second.origin):
        return None
    ours, theirs = first.origin, second.origin
    if ours.sha256 == theirs.sha256:  # a box that the user drew differs from the one that was found
        return ours.page == theirs.page and max(shared(ours.box, theirs.box), shared(theirs.box, ours.box)) > 0.5
    if not (first.fingerprint and second.fingerprint):
        return None
    return same_spot(
        Spot.of(first.fingerprint, ours.page, ours.box), Spot.of(second.fingerprint, theirs.page, theirs.box)
    )


@cache
def _projection(size: int) -> Floats:
    """Random, which keeps distances. RandomState's numbers, unlike a Generator's, stay the same in every NumPy."""
    signs = np.random.RandomState(0).randint(2, size=(size, EMBEDDING_SIZE)) * 2 - 1
    return np.asarray(signs / np.sqrt(EMBEDDING_SIZE), np.float32)
