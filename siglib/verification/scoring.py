"""The first step of a verdict: measure a questioned signature against the references. Nothing is decided here."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from siglib.scan.trace import scan_trace, turned
from siglib.signature import Floats, Scan, Signature
from siglib.verification.hands import Enrolled, Hand, may_imitate
from siglib.verification.matchers import Difference, comparison_modality, template_of, trace_of
from siglib.verification.model import Score, built_in_model, with_outline_fallback
from siglib.verification.references import References
from siglib.verification.trained import Model

SQUARISH = 0.1  # the product of two pictures' log aspect ratios, within which it does not tell a quarter turn
PLAINLY_UPRIGHT = 1.0  # a random-impostor score, from which no turn is tried
TURNED_FROM, TURNED_LEAD = 0.5, 1.0  # what a turned one must score, and by how much more, since it has three tries


class Comparison:
    """One questioned signature against the hand that it is most like. Each measurement is made when first asked for."""

    def __init__(self, questioned: Signature, enrolled: Enrolled, model: Model | None, quarter_turns: int = 0) -> None:
        if quarter_turns and isinstance(questioned, Scan):
            questioned = turned(questioned, quarter_turns)
        self.questioned, self.enrolled, self.model, self.quarter_turns = questioned, enrolled, model, quarter_turns
        kinds = list(map(enrolled.kind_of, enrolled.hands))
        self._modality, comparable = comparison_modality(questioned.kind, kinds)
        self._hands = [enrolled.hands[index] for index in comparable]

    @cached_property
    def references(self) -> References:
        return self._prepared(self._nearest_hand)

    @property
    def counted(self) -> list[Signature]:
        return [self.enrolled.references[position] for position in self.references.positions]

    @property
    def as_pictures(self) -> bool:
        """Whether ink is set against scans, or a scan against ink."""
        return self.counted[0].kind != self.questioned.kind

    @property
    def too_simple(self) -> bool:
        return self.enrolled.are_simple(self.references.positions)

    @cached_property
    def score(self) -> Score:
        value = self.references.score(self._template, self._costs)
        score = self.references.model.described_score(value, self.questioned, len(self.references))
        return self.model.score(self.questioned, self.counted, score) if self.model else score

    @cached_property
    def copied(self) -> int | None:
        """The position of the reference that it is a copy of. Any two simple marks are a warp of each other."""
        return None if self.too_simple else self.references.copied(self._template, self._costs)

    @property
    def nearest(self) -> int:
        return self.references.positions[self._costs[:, 0].argmin()] if self.copied is None else self.copied

    @property
    def impostor_score(self) -> float:
        """Against random impostors, by shape alone: to the network, a poor forgery looks as foreign as they do."""
        return max(self._impostor_scores)

    @property
    def may_be_imitation(self) -> bool:
        outlines = (self._prepared(hand, by_shape=True) for hand in self._hands)
        return isinstance(self.questioned, Scan) and any(
            may_imitate(template_of(self.questioned, own.matcher), own) for own in outlines
        )

    def difference(self, position: int) -> Difference:
        matcher = self.references.matcher
        difference = matcher.explain(self._template, template_of(self.enrolled.references[position], matcher))
        return replace(difference, mismatch=difference.mismatch / self.references.usual_cost)

    def better_turned(self) -> "Comparison | None":
        """The same for a scan that is turned, if its outline fits far better so."""
        if not isinstance(self.questioned, Scan) or self.impostor_score >= PLAINLY_UPRIGHT:
            return None
        known = self._prepared(self._nearest_hand, by_shape=True).templates
        traces = [scan_trace(self.questioned), *(template.trace for template in known)]
        ours, *theirs = (np.log(np.divide(*trace.picture.shape)) for trace in traces)
        alike = float(ours * np.mean(theirs))  # above 0 if both are wide, or both tall
        tries = (2,) if alike > SQUARISH else (1, 3) if alike < -SQUARISH else (1, 2, 3)
        ways = [Comparison(self.questioned, self.enrolled, self.model, quarters) for quarters in tries]
        best = max(ways, key=lambda way: way.impostor_score)
        return best if best.impostor_score >= max(TURNED_FROM, self.impostor_score + TURNED_LEAD) else None

    @property
    def _template(self) -> Any:
        return template_of(self.questioned, self.references.matcher)

    @cached_property
    def _costs(self) -> Floats:
        return self.references.costs(self._template)

    @property
    def _nearest_hand(self) -> Hand:
        return self._hands[0 if len(self._hands) == 1 else int(np.argmax(self._impostor_scores))]

    @cached_property
    def _impostor_scores(self) -> list[float]:
        scores = []
        for hand in self._hands:
            known = self._prepared(hand, by_shape=True)
            template = template_of(self.questioned, known.matcher)
            scores.append(known.impostor_score(template, known.costs(template)))
        return scores

    def _prepared(self, hand: Hand, *, by_shape: bool = False) -> References:
        model = self.model.template_model(self._modality) if self.model else built_in_model(self._modality)
        signatures = [self.questioned, *(self.enrolled.references[at] for at in hand.positions)]
        traces = (trace_of(signature, self._modality) for signature in signatures)
        by_shape = by_shape or self.enrolled.kind_of(hand) != self.questioned.kind
        return self.enrolled.prepared(hand, with_outline_fallback(model, traces, by_shape=by_shape))
