"""One person's references, prepared once for any number of checks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from siglib.evaluation.calibration import distance_evidence, spread_evidence
from siglib.signature import Floats, Kind
from siglib.verification.matchers import MATCHERS, costs_among, originals
from siglib.verification.model import built_in_model

DISAGREES_UP_TO = -2.0  # beyond "no match", so that natural variation is seldom pointed at


class References:
    """Templates by their position in the caller's list. A copy of an earlier one is left out."""

    def __init__(self, kind: Kind, templates: Mapping[int, Any]) -> None:
        self.matcher, self.model = MATCHERS[kind], built_in_model(kind)
        given = list(templates.values())
        among = costs_among(self.matcher, given)
        kept = originals(self.matcher, given, among)
        self.positions = [list(templates)[i] for i in kept]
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
        return self._score(costs, self._among)

    def stranger_score(self, costs: Floats) -> float:
        return float(self.model.against_stranger(len(self), distance_evidence(costs), spread_evidence(self._among)))

    def disagreeing(self) -> list[int]:
        """The positions of references that the others would firmly reject."""
        if len(self) < 2:
            return []
        others = [np.delete(np.arange(len(self)), i) for i in range(len(self))]
        scores = [self._score(self._among[i, rest], self._among[np.ix_(rest, rest)]) for i, rest in enumerate(others)]
        return [at for at, score in zip(self.positions, scores, strict=True) if score <= DISAGREES_UP_TO]

    def _score(self, costs: Floats, among: Floats) -> float:
        return float(self.model.against_forger(len(among), distance_evidence(costs), spread_evidence(among)))
