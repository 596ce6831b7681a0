"""Everyone's references, arranged so that the few who could have signed are found quickly."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from siglib.signature import Floats, Kind, Scan, Signature
from siglib.verification.matchers import MATCHER_TYPES, built_in_matcher, common_ground, template_of
from siglib.verification.sketches import sketches_of
from siglib.verification.trained import ChosenModel
from siglib.verification.turning import turned

CANDIDATES = 5
ALL_UP_TO = 300  # references that are each matched in full
SIFTED = 100  # of more than that, those with the nearest sketches


class HasKind(Protocol):
    @property
    def kind(self) -> Kind: ...


Reference = TypeVar("Reference", bound=HasKind)
Given = TypeVar("Given", contravariant=True)


class Preparer(Protocol[Given]):
    """Where references' templates, sketches and features come from, such as a cache."""

    distinct: bool  # whether no reference is a copy of another of the same person

    def template(self, reference: Given, kind: Kind) -> Any: ...

    def sketches(self, references: Sequence[Given], kind: Kind) -> Floats: ...

    def features(self, reference: Given, model: ChosenModel) -> Floats: ...


class Afresh:
    distinct = False

    def template(self, reference: Signature, kind: Kind) -> Any:
        return template_of(reference, built_in_matcher(kind))

    def sketches(self, references: Sequence[Signature], kind: Kind) -> Floats:
        return np.array([sketches_of(reference, kind)[0] for reference in references])

    def features(self, reference: Signature, model: ChosenModel) -> Floats:
        return model.prepare(reference)


class _Shelf(Generic[Reference]):
    """References that one matcher compares, each with its owner."""

    def __init__(self, kind: Kind, owned: list[tuple[str, Reference]], prepared: Preparer[Reference]) -> None:
        self.kind, self.owned, self.prepared = kind, owned, prepared

    @cached_property
    def _sketches(self) -> tuple[Floats, Floats]:
        rows = self.prepared.sketches([reference for _, reference in self.owned], self.kind)
        return rows, np.einsum("ij,ij->i", rows, rows)

    def apart(self, questioned: Signature) -> Floats:
        rows, squares = self._sketches
        ways = sketches_of(questioned, self.kind)
        return np.asarray(np.min([squares - 2 * (rows @ one) + one @ one for one in ways], axis=0))

    def sifted(self, questioned: Signature) -> list[tuple[str, Reference]]:
        if len(self.owned) <= ALL_UP_TO:
            return self.owned
        return [self.owned[at] for at in np.argpartition(self.apart(questioned), SIFTED)[:SIFTED]]

    def nearest(self, questioned: Signature) -> list[str]:
        matcher = built_in_matcher(self.kind)
        template, distances = template_of(questioned, matcher), defaultdict(list)
        for person, reference in self.sifted(questioned):
            distances[person].append(matcher.distance(template, self.prepared.template(reference, self.kind)))
        return sorted(distances, key=lambda person: min(distances[person]))[:CANDIDATES]


class Gallery(Generic[Reference]):
    def __init__(self, people: Mapping[str, Sequence[Reference]], prepared: Preparer[Reference]) -> None:
        self.people = {person: references for person, references in people.items() if references}
        self.prepared = prepared
        self._shelves: dict[Kind, tuple[list[_Shelf[Reference]], int]] = {}

    def shortlist(self, questioned: Signature) -> tuple[list[str], int]:
        """The nearest people for each matcher, and how many were passed over for having only the other kind."""
        shelves, passed_over = self._shelves_for(questioned.kind)
        return [person for shelf in shelves for person in shelf.nearest(questioned)], passed_over

    def likely(self, questioned: Signature) -> Mapping[str, Sequence[Reference]]:
        """Everyone, or in a crowd those with the nearest sketches of the questioned kind."""
        if len(self.people) <= ALL_UP_TO:
            return self.people
        shelves = (shelf for shelf in self._shelves_for(questioned.kind)[0] if shelf.kind == questioned.kind)
        return {person: self.people[person] for shelf in shelves for person, _ in shelf.sifted(questioned)}

    def likeliest_turn(self, scan: Scan) -> Scan:
        """By sketch alone. It is `scan` itself if that is the way up in which it is nearest to anyone."""
        shelves = self._shelves_for("scan")[0]
        ways = [scan, *(turned(scan, quarters) for quarters in (1, 2, 3))]
        return min(ways, key=lambda way: [shelf.apart(way).min() for shelf in shelves])

    def _shelves_for(self, questioned: Kind) -> tuple[list[_Shelf[Reference]], int]:
        if questioned not in self._shelves:
            self._shelves[questioned] = self._arranged(questioned)
        return self._shelves[questioned]

    def _arranged(self, questioned: Kind) -> tuple[list[_Shelf[Reference]], int]:
        alike: list[tuple[str, Reference]] = []
        others: list[tuple[str, Reference]] = []
        for person, theirs in self.people.items():
            positions = common_ground(questioned, [one.kind for one in theirs])[1]
            (alike if theirs[positions[0]].kind == questioned else others).extend(
                (person, theirs[at]) for at in positions
            )
        # Pictures of the other kind never name anyone, and are not worth making by the thousand.
        passed_over = len(dict(others)) if len(others) > ALL_UP_TO else 0
        owned = {
            kind: alike * (kind == questioned) + others * (kind == "scan" and not passed_over) for kind in MATCHER_TYPES
        }
        return [_Shelf(kind, own, self.prepared) for kind, own in owned.items() if own], passed_over
