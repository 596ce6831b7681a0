"""Find whose signature it is, or that it is nobody's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from siglib.core.files import DATA
from siglib.core.wording import KIND_WORDS, counted
from siglib.detection.reading import the_signature
from siglib.signature import Kind, Scan, Signature, source_of
from siglib.verification.explaining import TURNED
from siglib.verification.gallery import CANDIDATES, Gallery, Reference, Uncached
from siglib.verification.hands import Hand
from siglib.verification.matchers import (
    built_in_matcher,
    comparison_modality,
    is_copy,
    is_simple_mark,
    template_of,
    trace_of,
)
from siglib.verification.model import built_in_model, check_kinds, with_outline_fallback
from siglib.verification.references import refuse_generated
from siglib.verification.thresholds import CLEAR_LEAD, NAMING_MARGINS, naming_threshold
from siglib.verification.trained import FeatureModel, Model

RATES = DATA / "identification-rates.json"
TURNED_MARGIN = 0.5  # three more ways up are three more chances for an impostor


@dataclass(frozen=True)
class Candidate:
    person: str
    score: float  # log10 likelihood ratio, this person against a random impostor
    nearest: int  # position of the most similar of their references
    as_pictures: bool  # ink against scans: listed, never named
    copy: bool


@dataclass(frozen=True)
class Identification:
    """The answer of `identify`.

    Attributes
    ----------
    person : str or None
        Who is named. None if nobody fits well enough, or several fit equally.
    candidates : tuple of Candidate
        Up to five, best first. Each has a `person`, and a `score`: the log10 likelihood ratio of that person against a
        random impostor.
    tied : tuple of str
        Who fit about equally well, so that none of them is named.
    too_simple : bool
        It fits someone, but as anyone's such mark would.
    why_nobody : str
        The reason in words, if nobody is named.
    notes : tuple of str
    model_version : str

    Examples
    --------
    >>> found = siglib.identify(siglib.read("questioned.png"), {})
    >>> found.person, found.why_nobody
    (None, 'Nobody enrolled signs like this.')
    """

    person: str | None
    candidates: tuple[Candidate, ...]
    model_version: str
    notes: tuple[str, ...] = ()
    tied: tuple[str, ...] = ()
    too_simple: bool = False

    @property
    def why_nobody(self) -> str:
        if self.too_simple:
            return "This mark is too simple to tell writers apart."
        if self.tied:
            return f"It fits {' and '.join(self.tied)} about equally well. One person may be enrolled twice."
        return "Nobody enrolled signs like this."


@dataclass(frozen=True)
class _Ranking:
    candidates: list[Candidate]  # best first
    model_version: str
    naming_margin: float
    notes: tuple[str, ...]


def identify(
    questioned: Signature, people: Mapping[str, Sequence[Signature]], model: Model | None = None
) -> Identification:
    """Find whose signature it is, or that it is nobody's. A good forgery gets its victim's name: verify it next.

    Parameters
    ----------
    questioned : Scan or Ink
        A signature, or a page that holds one.
    people : mapping of str to sequence of Scan or Ink
        Each person's references, by name.
    model : Model, optional
        A trained run's model that can identify, in place of the built-in one.

    Returns
    -------
    Identification

    Examples
    --------
    >>> references = [siglib.read(f"known-{number}.png") for number in (1, 2, 3)]
    >>> siglib.identify(siglib.read("questioned.png"), {"Ada": references}).person
    'Ada'
    """
    people = {person: list(map(the_signature, references)) for person, references in people.items()}
    refuse_generated(reference for references in people.values() for reference in references)
    return identify_among(the_signature(questioned), Gallery(people, Uncached()), model)


def identify_among(questioned: Signature, gallery: Gallery[Reference], model: Model | None = None) -> Identification:
    trace_of(questioned)  # bad input is refused even when nobody is enrolled
    found = _identify(questioned, gallery, model)
    if not (found.person or found.tied) and isinstance(questioned, Scan):
        other_way = gallery.likeliest_turn(questioned)
        if other_way is not questioned and (again := _identify(other_way, gallery, model, TURNED_MARGIN)).person:
            return replace(again, notes=(TURNED, *again.notes))
    return found


def _identify(
    questioned: Signature, gallery: Gallery[Reference], model: Model | None, margin: float = 0.0
) -> Identification:
    ranking = _by_features(questioned, gallery, model.as_identifier()) if model else _by_templates(questioned, gallery)
    ranked, threshold = ranking.candidates, naming_threshold(len(gallery.people)) + ranking.naming_margin + margin
    found = Identification(None, tuple(ranked[:CANDIDATES]), ranking.model_version, ranking.notes)
    if not ranked or ranked[0].as_pictures or ranked[0].score < threshold:
        return found
    if is_simple_mark(questioned):
        return replace(found, too_simple=True)
    close = tuple(one.person for one in ranked if not one.as_pictures and one.score > ranked[0].score - CLEAR_LEAD)
    return replace(found, tied=close) if len(close) > 1 else replace(found, person=close[0])


def identification_rates(model_version: str) -> list[dict[str, str]]:
    """The benchmark's rows for that model, in %. None but the built-in ones have any."""
    rows: list[dict[str, str]] = json.loads(RATES.read_bytes()).get(model_version, [])
    return rows


def ranked_by_built_in(questioned: Signature, gallery: Gallery[Reference], shortlist: Sequence[str]) -> list[Candidate]:
    def consider(person: str) -> Candidate:
        references = gallery.people[person]
        kind, positions = comparison_modality(questioned.kind, [one.kind for one in references])
        theirs = {position: gallery.prepared.template(references[position], kind) for position in positions}
        as_pictures = references[positions[0]].kind != questioned.kind
        traces = [trace_of(questioned, kind), *(template.trace for template in theirs.values())]
        by_shape = as_pictures or bool(source_of(questioned))  # a GAN's line has no pen's stroke features
        model = with_outline_fallback(built_in_model(kind), traces, by_shape=by_shape)
        hand = Hand.of(model, theirs, distinct=gallery.prepared.distinct)
        asked = [template_of(questioned, view.matcher) for view in hand.views]
        scored = [(*one.impostor_score(asked), one.views[0]) for one in hand.split()]
        score, costs, known = max(scored, key=lambda one: one[0])
        copy = score > 0 and known.copied(asked[0], costs) is not None
        return Candidate(person, score, known.positions[costs[:, 0].argmin()], as_pictures, copy)

    return sorted(map(consider, shortlist), key=lambda candidate: -candidate.score)


def _by_templates(questioned: Signature, gallery: Gallery[Reference]) -> _Ranking:
    """A full score needs the references compared with each other, so only the nearest people get one."""
    kind, (nearest, left_out) = questioned.kind, gallery.candidates(questioned)
    notes = (f"{_left_out(left_out, kind)}.",) if left_out else ()
    ranked = ranked_by_built_in(questioned, gallery, nearest)
    return _Ranking(ranked, built_in_model(kind).version, NAMING_MARGINS[kind], notes)


def _by_features(questioned: Signature, gallery: Gallery[Reference], model: FeatureModel) -> _Ranking:
    check_kinds(model.kind, [questioned])
    kind, ours, prepared = questioned.kind, model.prepare(questioned), gallery.prepared
    features = {
        person: {at: prepared.features(one, model) for at, one in enumerate(theirs) if one.kind == kind}
        for person, theirs in gallery.likely(questioned).items()
    }
    scores = {person: model.score_features(ours, list(own.values())) for person, own in features.items() if own}

    def consider(person: str) -> Candidate:
        nearest = max(features[person], key=lambda at: model.score_features(ours, [features[person][at]]))
        theirs = prepared.template(gallery.people[person][nearest], kind)
        copy = is_copy(built_in_matcher(kind), template_of(questioned), theirs)
        return Candidate(person, scores[person], nearest, as_pictures=False, copy=copy)

    ranked = [consider(person) for person in sorted(scores, key=lambda person: -scores[person])[:CANDIDATES]]
    notes = model.notes
    if left_out := sum(all(one.kind != kind for one in theirs) for theirs in gallery.people.values()):
        notes += (f"{_left_out(left_out, kind)}, which this model needs.",)
    return _Ranking(ranked, model.version, model.naming_margin, notes)


def _left_out(people: int, kind: Kind) -> str:
    return f"Left out: {counted(people, 'person', 'people')} enrolled without {KIND_WORDS[kind]}"
