"""Find whose signature it is, or that it is nobody's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from siglib.evaluation.calibration import distance_evidence
from siglib.signature import Kind, Signature
from siglib.verification.matchers import MATCHERS, common_ground, template_of
from siglib.verification.model import built_in_model, naming_threshold
from siglib.verification.references import References

CANDIDATES = 5


class HasKind(Protocol):
    @property
    def kind(self) -> Kind: ...


Reference = TypeVar("Reference", bound=HasKind)


@dataclass(frozen=True)
class Candidate:
    person: str
    score: float  # log10 likelihood ratio, this person against a stranger's own signature
    nearest: int  # position of the most similar of their references
    as_pictures: bool  # ink against scans: listed, never named
    copy: bool


@dataclass(frozen=True)
class Identification:
    person: str | None
    candidates: tuple[Candidate, ...]  # best first
    model_version: str


def identify(questioned: Signature, people: Mapping[str, Sequence[Signature]]) -> Identification:
    """Rank `people`, given by name with their references. A good forgery gets its victim's name: verify it next."""
    return identify_among(questioned, people, template_of)


def identify_among(
    questioned: Signature, people: Mapping[str, Sequence[Reference]], template: Callable[[Reference, Kind], Any]
) -> Identification:
    """The same, for references whose templates come from elsewhere, such as a cache."""

    template_of(questioned)  # bad input is refused even when nobody is enrolled
    grounds = {
        person: common_ground(questioned.kind, [reference.kind for reference in references])
        for person, references in people.items()
        if references
    }

    def templates(person: str) -> dict[int, Any]:
        kind, positions = grounds[person]
        return {position: template(people[person][position], kind) for position in positions}

    def distance(person: str) -> float:
        kind = grounds[person][0]
        costs = [MATCHERS[kind].compare(template_of(questioned, kind), one) for one in templates(person).values()]
        return float(distance_evidence(np.array(costs))[0])

    def consider(person: str) -> Candidate:
        kind = grounds[person][0]
        ours, references = template_of(questioned, kind), References(kind, templates(person))
        costs = references.costs(ours)
        nearest = references.positions[costs[:, 0].argmin()]
        as_pictures = people[person][nearest].kind != questioned.kind
        copy = references.copied(ours, costs) is not None
        return Candidate(person, references.stranger_score(costs), nearest, as_pictures, copy)

    # A full score needs the references compared with each other, so only the nearest people get one.
    shortlist = [
        person
        for kind in MATCHERS
        for person in sorted((person for person in grounds if grounds[person][0] == kind), key=distance)[:CANDIDATES]
    ]
    ranked = sorted(map(consider, shortlist), key=lambda candidate: -candidate.score)
    named = ranked and not ranked[0].as_pictures and ranked[0].score >= naming_threshold(len(grounds))
    version = built_in_model(questioned.kind).version
    return Identification(ranked[0].person if named else None, tuple(ranked[:CANDIDATES]), version)
