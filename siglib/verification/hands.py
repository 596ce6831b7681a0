"""Tell hands apart: whose a signature is, and whether references that go by one name are all of one hand.

A hand is one way of signing. Two hands are two people's, or two styles of one person.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from siglib.dataset import content_digest
from siglib.scan.matcher import ScanTemplate, outline_template
from siglib.shape.outline import Outline
from siglib.signature import Floats, Kind, Signature
from siglib.verification.matchers import is_simple_mark, template_of, trace_of
from siglib.verification.model import TemplateModel, built_in_model, outline_model, with_outline_fallback
from siglib.verification.references import References

ANOTHER_HAND_UP_TO = -1.0  # the sum of one group's random-impostor scores, each against the other group
# The log odds of an imitation against someone's own signature, from `imitation_evidence`.
# `python -m training.cue_weights` fits them.
IMITATION_WEIGHTS = np.array([-6.74, 3.8, -3.85, -4.47, 1.19, 1.98])


@dataclass(frozen=True)
class Hand:
    """References of one way of signing, under each model that has a say in whose a signature is.

    The scan network takes a poor picture or another pen for a forgery, and so for nobody's. The outline knows better.
    """

    views: tuple[References, ...]

    @classmethod
    def of(cls, model: TemplateModel, templates: Mapping[int, Any], *, distinct: bool = False) -> "Hand":
        """Copies are left out, unless it is known that the templates are `distinct`."""
        views = [] if model is outline_model() else [References(model, templates)]
        if model.kind == "scan":
            outlines = {at: outline_template(one.trace, one.outline) for at, one in templates.items()}
            views.append(References(outline_model(), outlines))
        return cls(tuple(views)).only(list(templates) if distinct else views[0].originals)

    @property
    def positions(self) -> list[int]:
        return self.views[0].positions

    def only(self, positions: Sequence[int]) -> "Hand":
        return Hand(tuple(view.only(positions) for view in self.views))

    def impostor_score(self, questioned: Sequence[Any]) -> tuple[float, Floats]:
        """From the questioned signature's template for each view. With its costs in the first."""
        costs = [view.costs(one) for view, one in zip(self.views, questioned, strict=True)]
        return fmean(map(References.impostor_score, self.views, questioned, costs)), costs[0]

    def split(self) -> list["Hand"]:
        """The references in groups that are each of one hand, the largest first."""
        if len(self.positions) == 1:
            return [self]
        fewer, more = self._halves()
        scores = (view.inner_score(view.model.against_impostor, at, more) for view in self.views for at in fewer)
        if sum(scores) / len(self.views) > ANOTHER_HAND_UP_TO:
            return [self]
        return sorted(self.only(more).split() + self.only(fewer).split(), key=lambda hand: -len(hand.positions))

    def _halves(self) -> list[list[int]]:
        """The last two clusters of average linkage, the smaller first."""
        apart = sum(np.log(view.among[..., 0] + np.eye(len(view))) for view in self.views)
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
    differ, and the random-impostor score. That alone would take a steady writer's forger for someone else."""
    costs = outlines.costs(questioned)
    displaced = fmean(_displacement(questioned.outline, one.outline) for one in outlines.templates)
    ours, *theirs = (np.log(one.trace.line.relative_length) for one in (questioned, *outlines.templates))
    apart = np.log([costs.min(), costs.mean(), displaced + 1e-3])
    return np.array([*apart, abs(ours - fmean(theirs)), outlines.impostor_score(questioned, costs), 1])


def _displacement(first: Outline, second: Outline) -> float:
    """From a typical keypoint to the one that looks most like it. Only the same name has its letters in one order."""
    like = first.histograms @ second.histograms.T
    moves = [
        second.positions[like.argmax(axis=1)] - first.positions,
        first.positions[like.argmax(axis=0)] - second.positions,
    ]
    return float(np.median(np.hypot(*np.vstack(moves).T)))


SAME_HAND_FROM = 0.0  # a random-impostor score
MIN_MAJORITY = (4, 0.75)  # in signatures and as a share, before any are left out as someone else's


def largest_cluster(signatures: Sequence[Signature]) -> list[int]:
    """The positions of those linked by chains of like outlines, if that is all or nearly all. Else none."""
    if len(signatures) == 1:
        return [0]
    model = outline_model()
    outlines = [template_of(signature, model.matcher) for signature in signatures]
    groups = np.arange(len(outlines))
    for first, second in combinations(range(len(outlines)), 2):
        if groups[first] != groups[second]:
            known = References(model, {0: outlines[first]})
            if known.impostor_score(outlines[second], known.costs(outlines[second])) >= SAME_HAND_FROM:
                groups[groups == groups[second]] = groups[first]
    largest: list[int] = np.flatnonzero(groups == np.bincount(groups).argmax()).tolist()
    fewest = min(max(MIN_MAJORITY[0], MIN_MAJORITY[1] * len(groups)), len(groups))
    return largest if len(largest) >= fewest else []


class Enrolled:
    """The references that go by one name, sorted into hands.

    They are sorted by the built-in model, so that what was enrolled as one person's is that under any model.
    """

    def __init__(self, references: Sequence[Signature], styles: Sequence[int]) -> None:
        self.references, self.styles = tuple(references), tuple(styles)
        groups: dict[tuple[Kind, int], list[int]] = defaultdict(list)
        for position, (reference, style) in enumerate(zip(references, styles, strict=True)):
            groups[reference.kind, style].append(position)
        self._by_style = [self._sorted(positions) for positions in groups.values()]
        self.hands = [hand for hands in self._by_style for hand in hands]
        self._prepared = {(view.model, tuple(view.positions)): view for hand in self.hands for view in hand.views}

    @property
    def mixed(self) -> list[list[int]]:
        return [hand.positions for hands in self._by_style if len(hands) > 1 for hand in hands]

    @property
    def disagreeing(self) -> list[int]:
        unlike = {at for hand in self.hands for at in hand.views[0].disagreeing}
        return sorted(unlike | {at for hands in self._by_style for hand in hands[1:] for at in hand.positions})

    @property
    def repeated(self) -> list[int]:
        counted = {position for hand in self.hands for position in hand.positions}
        return [position for position in range(len(self.references)) if position not in counted]

    def are_simple(self, positions: Sequence[int]) -> bool:
        return fmean(is_simple_mark(self.references[at]) for at in positions) > 0.5

    def kind_of(self, hand: Hand) -> Kind:
        return self.references[hand.positions[0]].kind

    def prepared(self, hand: Hand, model: TemplateModel) -> References:
        if (key := (model, tuple(hand.positions))) not in self._prepared:
            templates = {at: template_of(self.references[at], model.matcher) for at in hand.positions}
            self._prepared[key] = References(model, templates)
        return self._prepared[key]

    def _sorted(self, positions: list[int]) -> list[Hand]:
        own, simple = {at: self.references[at] for at in positions}, self.are_simple(positions)
        if simple:  # only the very same one counts as a repeat
            own = dict(sorted({content_digest(one): (at, one) for at, one in reversed(own.items())}.values()))
        built_in = built_in_model(own[positions[0]].kind)
        model = with_outline_fallback(built_in, map(trace_of, own.values()), by_shape=False)
        hand = Hand.of(model, {at: template_of(one, model.matcher) for at, one in own.items()}, distinct=simple)
        # Only the references that count have a say in the model.
        return hand.split() if hand.positions == positions else self._sorted(hand.positions)
