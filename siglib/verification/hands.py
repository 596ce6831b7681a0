"""Tell hands apart: whose a signature is, and whether references that go by one name are all of one hand.

A hand is one way of signing. Two hands are two people's, or two styles of one person.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from siglib.scan.matcher import ScanTemplate, by_outline
from siglib.shape.outline import Outline
from siglib.signature import Floats
from siglib.verification.model import Model, outline_model
from siglib.verification.references import References

ANOTHER_HAND_UP_TO = -1.0  # the sum of one group's scores against strangers, each set against the other group
# The log odds of an imitation against someone's own signature, from `imitation_evidence`.
# `python -m benchmarks.cue_weights` fits them.
IMITATION_WEIGHTS = np.array([-6.74, 3.8, -3.85, -4.47, 1.19, 1.98])


@dataclass(frozen=True)
class Views:
    """The same references under each model that has a say in whose a signature is.

    The scan network takes a poor picture or another pen for a forgery, and so for nobody's. The outline knows better.
    """

    each: tuple[References, ...]

    @classmethod
    def of(cls, model: Model, templates: Mapping[int, Any], *, distinct: bool = False) -> "Views":
        """Copies are left out, unless it is known that the templates are `distinct`."""
        views = [] if model is outline_model() else [References(model, templates)]
        if model.kind == "scan":
            outlines = {at: by_outline(one.trace, one.outline) for at, one in templates.items()}
            views.append(References(outline_model(), outlines))
        return cls(tuple(views)).only(list(templates) if distinct else views[0].originals)

    @property
    def positions(self) -> list[int]:
        return self.each[0].positions

    def only(self, positions: Sequence[int]) -> "Views":
        return Views(tuple(view.only(positions) for view in self.each))

    def whose_score(self, questioned: Sequence[Any]) -> tuple[float, Floats]:
        """From the questioned signature's template for each view. With its costs in the first."""
        costs = [view.costs(one) for view, one in zip(self.each, questioned, strict=True)]
        return fmean(map(References.stranger_score, self.each, questioned, costs)), costs[0]

    def hands(self) -> list["Views"]:
        """The references in groups that are each of one hand, the largest first."""
        if len(self.positions) == 1:
            return [self]
        fewer, more = self._halves()
        scores = (view.inner_score(view.model.against_stranger, at, more) for view in self.each for at in fewer)
        if sum(scores) / len(self.each) > ANOTHER_HAND_UP_TO:
            return [self]
        return sorted(self.only(more).hands() + self.only(fewer).hands(), key=lambda hand: -len(hand.positions))

    def _halves(self) -> list[list[int]]:
        """The last two clusters of average linkage, the smaller first."""
        apart = sum(np.log(view.among[..., 0] + np.eye(len(view))) for view in self.each)
        members = np.eye(len(self.positions))
        while len(members) > 2:
            shares = members / members.sum(axis=1, keepdims=True)
            means = shares @ apart @ shares.T + np.diag(np.full(len(members), np.inf))
            first, second = sorted(divmod(int(means.argmin()), len(members)))
            members[first] += members[second]
            members = np.delete(members, second, axis=0)
        return sorted(([self.positions[index] for index in np.flatnonzero(row)] for row in members[::-1]), key=len)


def may_imitate(questioned: ScanTemplate, outlines: References) -> bool:
    """Whether it could be a try at these signatures, however poor, and not someone's own."""
    return bool(imitation_evidence(questioned, outlines) @ IMITATION_WEIGHTS > 0)


def imitation_evidence(questioned: ScanTemplate, outlines: References) -> Floats:
    """As logarithms: the least and the mean cost, how far apart the parts that look alike lie, how the lines' lengths
    differ, and the score against strangers. That score alone would take a steady writer's forger for a stranger."""
    costs = outlines.costs(questioned)
    displaced = fmean(_displacement(questioned.outline, one.outline) for one in outlines.templates)
    ours, *theirs = (np.log(one.trace.line.relative_length) for one in (questioned, *outlines.templates))
    apart = np.log([costs.min(), costs.mean(), displaced + 1e-3])
    return np.array([*apart, abs(ours - fmean(theirs)), outlines.stranger_score(questioned, costs), 1])


def _displacement(first: Outline, second: Outline) -> float:
    """From a typical landmark to the one that looks most like it. Only the same name has its letters in one order."""
    like = first.histograms @ second.histograms.T
    moves = [second.places[like.argmax(axis=1)] - first.places, first.places[like.argmax(axis=0)] - second.places]
    return float(np.median(np.hypot(*np.vstack(moves).T)))
