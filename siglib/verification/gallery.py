"""Everyone's references, arranged so that the few who could have signed are found quickly."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from siglib.scan.trace import turned
from siglib.signature import Floats, Kind, Scan, Signature
from siglib.verification.embeddings import embeddings_of
from siglib.verification.matchers import built_in_matcher, comparison_modality, template_of
from siglib.verification.trained import FeatureModel

CANDIDATES = 5
MAX_EXHAUSTIVE = 300  # references that are each matched in full
SHORTLIST = 100  # of more than that, those with the nearest embeddings


class HasKind(Protocol):
    @property
    def kind(self) -> Kind: ...


Reference = TypeVar("Reference", bound=HasKind)
Given = TypeVar("Given", contravariant=True)


class Preparer(Protocol[Given]):
    """Where references' templates, embeddings and features come from, such as a cache."""

    distinct: bool  # whether no reference is a copy of another of the same person

    def template(self, reference: Given, kind: Kind) -> Any: ...

    def embeddings(self, references: Sequence[Given], kind: Kind) -> Floats: ...

    def features(self, reference: Given, model: FeatureModel) -> Floats: ...


class Uncached:
    distinct = False

    def template(self, reference: Signature, kind: Kind) -> Any:
        return template_of(reference, built_in_matcher(kind))

    def embeddings(self, references: Sequence[Signature], kind: Kind) -> Floats:
        return np.array([embeddings_of(reference, kind)[0] for reference in references])

    def features(self, reference: Signature, model: FeatureModel) -> Floats:
        return model.prepare(reference)


class _Index(Generic[Reference]):
    """References that one matcher compares, each with its owner."""

    def __init__(self, kind: Kind, owned: list[tuple[str, Reference]], prepared: Preparer[Reference]) -> None:
        self.kind, self.owned, self.prepared = kind, owned, prepared

    @cached_property
    def _embeddings(self) -> tuple[Floats, Floats]:
        rows = self.prepared.embeddings([reference for _, reference in self.owned], self.kind)
        return rows, np.einsum("ij,ij->i", rows, rows)

    def distances(self, questioned: Signature) -> Floats:
        rows, squares = self._embeddings
        ways = embeddings_of(questioned, self.kind)
        return np.asarray(np.min([squares - 2 * (rows @ one) + one @ one for one in ways], axis=0))

    def shortlisted(self, questioned: Signature) -> list[tuple[str, Reference]]:
        if len(self.owned) <= MAX_EXHAUSTIVE:
            return self.owned
        return [self.owned[at] for at in np.argpartition(self.distances(questioned), SHORTLIST)[:SHORTLIST]]

    def nearest(self, questioned: Signature) -> list[str]:
        matcher = built_in_matcher(self.kind)
        template, distances = template_of(questioned, matcher), defaultdict(list)
        for person, reference in self.shortlisted(questioned):
            distances[person].append(matcher.distance(template, self.prepared.template(reference, self.kind)))
        return sorted(distances, key=lambda person: min(distances[person]))[:CANDIDATES]


class Gallery(Generic[Reference]):
    def __init__(self, people: Mapping[str, Sequence[Reference]], prepared: Preparer[Reference]) -> None:
        self.people = {person: references for person, references in people.items() if references}
        self.prepared = prepared
        self._indexes: dict[Kind, tuple[list[_Index[Reference]], int]] = {}

    def candidates(self, questioned: Signature) -> tuple[list[str], int]:
        """The nearest people under each matcher, and how many were passed over for having only the other kind."""
        indexes, passed_over = self._indexes_for(questioned.kind)
        return [person for index in indexes for person in index.nearest(questioned)], passed_over

    def likely(self, questioned: Signature) -> Mapping[str, Sequence[Reference]]:
        """Everyone, or in a crowd those with the nearest embeddings of the questioned kind."""
        if len(self.people) <= MAX_EXHAUSTIVE:
            return self.people
        indexes = (index for index in self._indexes_for(questioned.kind)[0] if index.kind == questioned.kind)
        return {person: self.people[person] for index in indexes for person, _ in index.shortlisted(questioned)}

    def likeliest_turn(self, scan: Scan) -> Scan:
        """By embedding alone. It is `scan` itself if that is the way up in which it is nearest to anyone."""
        indexes = self._indexes_for("scan")[0]
        ways = [scan, *(turned(scan, quarters) for quarters in (1, 2, 3))]
        return min(ways, key=lambda way: [index.distances(way).min() for index in indexes])

    def _indexes_for(self, questioned: Kind) -> tuple[list[_Index[Reference]], int]:
        if questioned not in self._indexes:
            self._indexes[questioned] = self._arranged(questioned)
        return self._indexes[questioned]

    def _arranged(self, questioned: Kind) -> tuple[list[_Index[Reference]], int]:
        alike: list[tuple[str, Reference]] = []
        others: list[tuple[str, Reference]] = []
        for person, theirs in self.people.items():
            positions = comparison_modality(questioned, [one.kind for one in theirs])[1]
            (alike if theirs[positions[0]].kind == questioned else others).extend(
                (person, theirs[at]) for at in positions
            )
        # Pictures of the other kind never name anyone, and are not worth making by the thousand.
        passed_over = len(dict(others)) if len(others) > MAX_EXHAUSTIVE else 0
        owned: dict[Kind, list[tuple[str, Reference]]] = {"scan": [], "ink": []}
        owned[questioned] += alike
        if not passed_over:
            owned["scan"] += others
        return [_Index(kind, own, self.prepared) for kind, own in owned.items() if own], passed_over
