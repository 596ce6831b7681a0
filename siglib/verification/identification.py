"""Find whose signature it is, or that it is nobody's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from siglib.paths import DATA
from siglib.signature import Scan, Signature, source_of
from siglib.verification.caveats import TURNED
from siglib.verification.decisions import CLEAR_LEAD, NAMING_MARGINS, naming_threshold
from siglib.verification.gallery import CANDIDATES, Afresh, Gallery, Preparer, Reference
from siglib.verification.generated import refuse_generated
from siglib.verification.hands import Views
from siglib.verification.matchers import built_in_matcher, common_ground, is_copy, is_simple_mark, template_of, trace_of
from siglib.verification.model import Model, built_in_model, model_for
from siglib.verification.pages import the_signature
from siglib.verification.trained import ChosenModel, check_fits
from siglib.wording import KIND_WORDS, counted

RATES = DATA / "identification-rates.json"
TURNED_MARGIN = 0.5  # three more ways up are three more chances for a stranger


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
    tied: tuple[str, ...] = ()  # who fit about equally well, so that none of them is named
    too_simple: bool = False  # it fits someone, but as anyone's such mark would

    @property
    def why_nobody(self) -> str:
        if self.too_simple:
            return "This mark is too simple to tell writers apart."
        if self.tied:
            return f"It fits {' and '.join(self.tied)} about equally well. One person may be enrolled twice."
        return "Nobody enrolled signs like this."


def identify(
    questioned: Signature, people: Mapping[str, Sequence[Signature]], model: Model | ChosenModel | None = None
) -> Identification:
    """Rank `people`, given by name with their references. A good forgery gets its victim's name: verify it next."""
    people = {person: list(map(the_signature, references)) for person, references in people.items()}
    refuse_generated(reference for references in people.values() for reference in references)
    return identify_among(the_signature(questioned), Gallery(people, Afresh()), model)


def identify_among(
    questioned: Signature,
    gallery: Gallery[Reference],
    model: Model | ChosenModel | None = None,
) -> Identification:
    trace_of(questioned)  # bad input is refused even when nobody is enrolled
    found = _identify(questioned, gallery, model)
    if not (found.person or found.tied) and isinstance(questioned, Scan):
        other_way = gallery.likeliest_turn(questioned)
        if other_way is not questioned and (again := _identify(other_way, gallery, model, TURNED_MARGIN)).person:
            return replace(again, notes=(TURNED, *again.notes))
    return found


def _identify(
    questioned: Signature, gallery: Gallery[Reference], model: Model | ChosenModel | None, margin: float = 0.0
) -> Identification:
    people = gallery.people
    notes: tuple[str, ...] = ()
    if model:
        check_fits(model, "identify", [questioned])
        assert isinstance(model, ChosenModel)
        ranked, notes = _by_trained(questioned, gallery.likely(questioned), gallery.prepared, model), model.notes
        if left_out := sum(all(one.kind != questioned.kind for one in theirs) for theirs in people.values()):
            who = counted(left_out, "person", "people")
            notes += (f"Left out: {who} enrolled without {KIND_WORDS[questioned.kind]}, which this model needs.",)
    else:
        # A full score needs the references compared with each other, so only the nearest people get one.
        shortlist, left_out = gallery.shortlist(questioned)
        ranked = ranked_by_built_in(questioned, gallery, shortlist)
        if left_out:
            notes = (
                f"Left out: {counted(left_out, 'person', 'people')} enrolled without {KIND_WORDS[questioned.kind]}.",
            )
    threshold = naming_threshold(len(people)) + (
        model.naming_margin if isinstance(model, ChosenModel) else NAMING_MARGINS[questioned.kind]
    )
    version = model.version if model else built_in_model(questioned.kind).version
    found = Identification(None, tuple(ranked[:CANDIDATES]), version, notes)
    if not ranked or ranked[0].as_pictures or ranked[0].score < threshold + margin:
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
        kind, positions = common_ground(questioned.kind, [one.kind for one in references])
        theirs = {position: gallery.prepared.template(references[position], kind) for position in positions}
        as_pictures = references[positions[0]].kind != questioned.kind
        traces = [trace_of(questioned, kind), *(template.trace for template in theirs.values())]
        by_shape = as_pictures or bool(source_of(questioned))  # a GAN's line has no pen's touch
        model = model_for(built_in_model(kind), traces, by_shape=by_shape)
        views = Views.of(model, theirs, distinct=gallery.prepared.distinct)
        asked = [template_of(questioned, view.matcher) for view in views.each]
        scored = [(*hand.whose_score(asked), hand.each[0]) for hand in views.hands()]
        score, costs, hand = max(scored, key=lambda one: one[0])
        copy = score > 0 and hand.copied(asked[0], costs) is not None
        return Candidate(person, score, hand.positions[costs[:, 0].argmin()], as_pictures, copy)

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
        theirs = prepared.template(people[person][nearest], kind)
        copy = is_copy(built_in_matcher(kind), template_of(questioned), theirs)
        return Candidate(person, scores[person], nearest, as_pictures=False, copy=copy)

    return [consider(person) for person in sorted(scores, key=lambda person: -scores[person])[:CANDIDATES]]
