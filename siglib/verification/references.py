"""One person's references, prepared once for any number of checks."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from siglib.evaluation.calibration import distance_evidence, spread_evidence
from siglib.signature import Floats
from siglib.verification.decisions import NO_MATCH_UP_TO
from siglib.verification.matchers import costs_among, originals
from siglib.verification.model import Model

DISAGREES_UP_TO = -2.0  # beyond "no match", so that natural variation is seldom pointed at

Rival = Callable[[int, Floats, Floats], Floats]


class References:
    """Templates by their position in the caller's list. Copies, and another person's, are left out."""

    def __init__(self, model: Model, templates: Mapping[int, Any], *, distinct: bool = False) -> None:
        self.matcher, self.model = model.matcher, model
        given = list(templates.values())
        among = costs_among(self.matcher, given)
        kept = list(range(len(given))) if distinct else originals(self.matcher, given)
        self._distinct = {list(templates)[i]: given[i] for i in kept}  # a stray's copy is a copy too
        self.repeats = len(given) - len(kept)
        # Someone else's signature would widen what counts as this person's own variation.
        forger, stranger = (
            _each_by_the_rest(given, among, kept, rival)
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

    def copied(self, questioned: Any) -> int | None:
        """The position of the reference that `questioned` is a copy of."""
        return next((at for at, template in self._distinct.items() if self.matcher.is_copy(questioned, template)), None)

    def score(self, questioned: Any, costs: Floats) -> float:
        return _score(self.model.against_forger, questioned, self.templates, costs, self._among)

    def stranger_score(self, questioned: Any, costs: Floats) -> float:
        return _score(self.model.against_stranger, questioned, self.templates, costs, self._among)


def _each_by_the_rest(templates: list[Any], among: Floats, kept: list[int], rival: Rival) -> dict[int, float]:
    others = {i: [j for j in kept if j != i] for i in kept if len(kept) > 1}
    return {
        i: _score(rival, templates[i], [templates[j] for j in rest], among[i, rest], among[np.ix_(rest, rest)])
        for i, rest in others.items()
    }


def _score(rival: Rival, questioned: Any, references: list[Any], costs: Floats, among: Floats) -> float:
    distance = distance_evidence(costs, questioned.hesitation, np.array([one.hesitation for one in references]))
    return float(rival(len(among), distance, spread_evidence(among)))
