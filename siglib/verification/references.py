"""One person's references, prepared once for any number of checks."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from siglib.evaluation.calibration import distance_evidence, spread_evidence
from siglib.signature import Floats, Kind
from siglib.verification.matchers import MATCHERS, costs_among, originals
from siglib.verification.model import NO_MATCH_UP_TO, built_in_model

DISAGREES_UP_TO = -2.0  # beyond "no match", so that natural variation is seldom pointed at

Rival = Callable[[int, Floats, Floats], Floats]


class References:
    """Templates by their position in the caller's list. Copies, and another person's, are left out."""

    def __init__(self, kind: Kind, templates: Mapping[int, Any]) -> None:
        self.matcher, self.model = MATCHERS[kind], built_in_model(kind)
        given = list(templates.values())
        among = costs_among(self.matcher, given)
        kept = originals(self.matcher, given, among)
        self.repeats = len(given) - len(kept)
        # Someone else's signature would widen what counts as this person's own variation.
        forger, stranger = (
            self._each_by_the_rest(among, kept, rival)
            for rival in (self.model.against_forger, self.model.against_stranger)
        )
        disagreeing = [i for i in forger if forger[i] <= DISAGREES_UP_TO]
        strays = [i for i in disagreeing if stranger[i] <= NO_MATCH_UP_TO]
        strays = strays if 2 * len(strays) < len(kept) else []
        kept = [i for i in kept if i not in strays]
        self.positions, self.disagreeing, self.strays = (
            [list(templates)[i] for i in part] for part in (kept, disagreeing, strays)
        )
        self.templates = [given[i] for i in kept]
        self._among = among[np.ix_(kept, kept)]

    def __len__(self) -> int:
        return len(self.templates)

    @property
    def usual_cost(self) -> float:
        return float(np.exp(spread_evidence(self._among)[0])) if len(self) > 1 else self.matcher.typical_cost

    def costs(self, questioned: Any) -> Floats:
        return np.array([self.matcher.compare(questioned, template) for template in self.templates])

    def copied(self, questioned: Any, costs: Floats) -> int | None:
        """The position of the reference that `questioned` is a copy of."""
        candidates = zip(self.positions, self.templates, costs, strict=True)
        return next((at for at, template, cost in candidates if self.matcher.is_copy(questioned, template, cost)), None)

    def score(self, costs: Floats) -> float:
        return _score(self.model.against_forger, costs, self._among)

    def stranger_score(self, costs: Floats) -> float:
        return _score(self.model.against_stranger, costs, self._among)

    @staticmethod
    def _each_by_the_rest(among: Floats, kept: list[int], rival: Rival) -> dict[int, float]:
        others = {i: [j for j in kept if j != i] for i in kept if len(kept) > 1}
        return {i: _score(rival, among[i, rest], among[np.ix_(rest, rest)]) for i, rest in others.items()}


def _score(rival: Rival, costs: Floats, among: Floats) -> float:
    return float(rival(len(among), distance_evidence(costs), spread_evidence(among)))
