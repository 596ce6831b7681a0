"""What may serve as a reference, and the templates of one hand, prepared once for any number of checks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from siglib.core.limits import MAX_REFERENCES
from siglib.errors import InputError, blaming
from siglib.evaluation.calibration import distance_evidence, spread_evidence
from siglib.signature import Floats, Signature, source_of
from siglib.verification.matchers import (
    SURE_COPY,
    costs_among,
)
from siglib.verification.model import TemplateModel

DISAGREES_UP_TO = -2.0  # beyond "no match", so that natural variation is seldom pointed at
# Some hands nearly repeat themselves and others never do. So the log odds of a copy are moved by two things that the
# references tell: their own odds of being copies of each other, and how much nearer than to each other it comes.
OWN_ODDS, MOVED_BY_OWN_ODDS = (-9, -4, 0), (2.5, 0, -4)
NEARNESS_WEIGHT, USUAL_NEARNESS = 8.0, 0.2  # of the logarithm of a cost
ENOUGH_TO_TELL = 5  # references
HOPELESS_ODDS = -12.0

Scorer = Callable[[int, Floats, Floats], Floats]


class References:
    """Templates by their position in the caller's list."""

    def __init__(self, model: TemplateModel, templates: Mapping[int, Any], among: Floats | None = None) -> None:
        self.matcher, self.model = model.matcher, model
        self.positions, self.templates = list(templates), list(templates.values())
        self.among = costs_among(self.matcher, self.templates) if among is None else among

    def __len__(self) -> int:
        return len(self.templates)

    def only(self, positions: Sequence[int]) -> "References":
        if list(positions) == self.positions:
            return self
        kept = list(map(self.positions.index, positions))
        templates = {self.positions[index]: self.templates[index] for index in kept}
        return References(self.model, templates, self.among[np.ix_(kept, kept)])

    @property
    def usual_cost(self) -> float:
        return float(np.exp(spread_evidence(self.among)[0])) if len(self) > 1 else self.matcher.typical_cost

    @property
    def originals(self) -> list[int]:
        """The positions of those that are no copy of an earlier one."""
        return [at for at, odds in zip(self.positions, self._own_odds, strict=True) if odds <= SURE_COPY]

    @property
    def disagreeing(self) -> list[int]:
        """The positions of those that the rest would take for a forgery."""
        rests = {at: [other for other in self.positions if other != at] for at in self.positions if len(self) > 1}
        return [at for at in rests if self.inner_score(self.model.against_forger, at, rests[at]) <= DISAGREES_UP_TO]

    def costs(self, questioned: Any) -> Floats:
        return np.array([self.matcher.compare(questioned, template) for template in self.templates])

    def copied(self, questioned: Any, costs: Floats) -> int | None:
        """The position of the reference that `questioned` is a copy of."""
        odds = self._copy_odds(questioned, costs)
        if max(*odds, HOPELESS_ODDS) + (self._steadiness_odds(costs) if len(self) > 1 else 0) <= 0:
            return None
        return self.positions[np.argmax(odds) if max(odds) > HOPELESS_ODDS else costs[:, 0].argmin()]

    def score(self, questioned: Any, costs: Floats) -> float:
        return _score(self.model.against_forger, questioned, self.templates, costs, self.among)

    def impostor_score(self, questioned: Any, costs: Floats) -> float:
        return _score(self.model.against_impostor, questioned, self.templates, costs, self.among)

    def inner_score(self, scorer: Scorer, position: int, others: Sequence[int]) -> float:
        """Of one of the references, against others of them."""
        own, rest = self.positions.index(position), list(map(self.positions.index, others))
        theirs = [self.templates[index] for index in rest]
        return _score(scorer, self.templates[own], theirs, self.among[own, rest], self.among[np.ix_(rest, rest)])

    def _steadiness_odds(self, costs: Floats) -> float:
        usual = np.log(np.sort(self.among, axis=1)[:, 1]).mean(axis=0)  # to the nearest other one
        nearness = max((usual - np.log(costs.min(axis=0))).max(), 0)
        own = np.interp(max(self._own_odds), OWN_ODDS, MOVED_BY_OWN_ODDS)
        trust = min((len(self) - 1) / (ENOUGH_TO_TELL - 1), 1) ** 2
        return float(trust * (NEARNESS_WEIGHT * (nearness - USUAL_NEARNESS) + own))

    @cached_property
    def _own_odds(self) -> list[float]:
        """Of each, that it is a copy of an earlier one."""
        later = enumerate(self.templates[1:], start=1)
        return [-np.inf, *(max(self._copy_odds(one, self.among[index, :index])) for index, one in later)]

    def _copy_odds(self, questioned: Any, costs: Floats) -> list[float]:
        """Against as many as there are costs. By some cost, an altered copy is still nearest to its original."""
        nearest, earlier = {costs[:, 0].argmin(), costs[:, -1].argmin()}, enumerate(self.templates[: len(costs)])
        return [self.matcher.copy_odds(questioned, one, altered=index in nearest) for index, one in earlier]


def _score(scorer: Scorer, questioned: Any, references: list[Any], costs: Floats, among: Floats) -> float:
    distance = distance_evidence(costs, questioned.hesitation, np.array([one.hesitation for one in references]))
    return float(scorer(len(among), distance, spread_evidence(among)))


def check_reference_count(count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"That makes {count} references; the limit is {MAX_REFERENCES}.")


def refuse_generated(signatures: Iterable[Signature], *, role: str = "a reference") -> None:
    for signature in filter(source_of, signatures):
        with blaming(signature.name):
            raise InputError(f"this image was generated, not signed, so it cannot be {role}. Use the original.")
