"""Find whose signature it is, or that it is nobody's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from siglib.evaluation.calibration import distance_evidence
from siglib.signature import Floats, Kind, Signature
from siglib.verification.matchers import MATCHERS, common_ground, template_of
from siglib.verification.model import built_in_model, naming_threshold
from siglib.verification.references import References
from siglib.verification.trained import ChosenModel
from siglib.wording import KIND_WORDS, counted

CANDIDATES = 5


class HasKind(Protocol):
    @property
    def kind(self) -> Kind: ...


Reference = TypeVar("Reference", bound=HasKind)
Given = TypeVar("Given", contravariant=True)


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
    notes: tuple[str, ...] = ()


class Preparer(Protocol[Given]):
    """Where references' templates and features come from, such as a cache."""

    def template(self, reference: Given, kind: Kind) -> Any: ...

    def features(self, reference: Given, model: ChosenModel) -> Floats: ...


class _Afresh:
    def template(self, reference: Signature, kind: Kind) -> Any:
        return template_of(reference, kind)

    def features(self, reference: Signature, model: ChosenModel) -> Floats:
        return model.prepare(reference)


def identify(
    questioned: Signature, people: Mapping[str, Sequence[Signature]], model: ChosenModel | None = None
) -> Identification:
    """Rank `people`, given by name with their references. A good forgery gets its victim's name: verify it next."""
    return identify_among(questioned, people, _Afresh(), model)


def identify_among(
    questioned: Signature,
    people: Mapping[str, Sequence[Reference]],
    prepared: Preparer[Reference],
    model: ChosenModel | None = None,
) -> Identification:
    template_of(questioned)  # bad input is refused even when nobody is enrolled
    people = {person: references for person, references in people.items() if references}
    notes: tuple[str, ...] = ()
    if model:
        model.check_fits("identify", [questioned])
        ranked, notes = _by_trained(questioned, people, prepared, model), model.notes
        if left_out := sum(all(one.kind != questioned.kind for one in theirs) for theirs in people.values()):
            who = counted(left_out, "person", "people")
            notes += (f"Left out: {who} enrolled without {KIND_WORDS[questioned.kind]}, which this model needs.",)
    else:
        ranked = _by_built_in(questioned, people, prepared)
    threshold = naming_threshold(len(people)) + (model.naming_margin if model else 0)
    named = ranked and not ranked[0].as_pictures and ranked[0].score >= threshold
    version = model.version if model else built_in_model(questioned.kind).version
    return Identification(ranked[0].person if named else None, tuple(ranked[:CANDIDATES]), version, notes)


def _by_built_in(
    questioned: Signature, people: Mapping[str, Sequence[Reference]], prepared: Preparer[Reference]
) -> list[Candidate]:
    grounds = {
        person: common_ground(questioned.kind, [one.kind for one in theirs]) for person, theirs in people.items()
    }

    def templates(person: str) -> dict[int, Any]:
        kind, positions = grounds[person]
        return {position: prepared.template(people[person][position], kind) for position in positions}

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
        for person in sorted((one for one in people if grounds[one][0] == kind), key=distance)[:CANDIDATES]
    ]
    return sorted(map(consider, shortlist), key=lambda candidate: -candidate.score)


def _by_trained(
    questioned: Signature, people: Mapping[str, Sequence[Reference]], prepared: Preparer[Reference], model: ChosenModel
) -> list[Candidate]:
    kind, ours = questioned.kind, model.prepare(questioned)
    features = {
        person: {at: prepared.features(one, model) for at, one in enumerate(theirs) if one.kind == kind}
        for person, theirs in people.items()
    }
    scores = {person: model.score(ours, list(theirs.values())) for person, theirs in features.items() if theirs}

    def consider(person: str) -> Candidate:
        nearest = max(features[person], key=lambda at: model.score(ours, [features[person][at]]))
        pair = (template_of(questioned), prepared.template(people[person][nearest], kind))
        copy = MATCHERS[kind].is_copy(*pair, MATCHERS[kind].compare(*pair))
        return Candidate(person, scores[person], nearest, as_pictures=False, copy=copy)

    return [consider(person) for person in sorted(scores, key=lambda person: -scores[person])[:CANDIDATES]]
