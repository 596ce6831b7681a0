"""Whether the signatures on a sheet are one person's, as those under a contract are not."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from siglib.signature import Signature
from siglib.verification.matchers import template_of
from siglib.verification.model import outline_model
from siglib.verification.references import References

RELATED_FROM = 0.0  # a score against strangers
SMALLEST_MAJORITY = (4, 0.75)  # in signatures and as a share, before any are left out as someone else's


def one_persons(signatures: Sequence[Signature]) -> list[int]:
    """The positions of those linked by chains of like outlines, if that is all or nearly all. Else none."""
    if len(signatures) == 1:
        return [0]
    model = outline_model()
    outlines = [template_of(signature, model.matcher) for signature in signatures]
    groups = np.arange(len(outlines))
    for first, second in combinations(range(len(outlines)), 2):
        if groups[first] != groups[second]:
            known = References(model, {0: outlines[first]})
            if known.stranger_score(outlines[second], known.costs(outlines[second])) >= RELATED_FROM:
                groups[groups == groups[second]] = groups[first]
    largest: list[int] = np.flatnonzero(groups == np.bincount(groups).argmax()).tolist()
    fewest = min(max(SMALLEST_MAJORITY[0], SMALLEST_MAJORITY[1] * len(groups)), len(groups))
    return largest if len(largest) >= fewest else []
