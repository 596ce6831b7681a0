"""Compare each writer's signatures once. Then draw references, and fit or measure a calibration on those costs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.evaluation.calibration import (
    MAX_CALIBRATED_REFERENCES,
    Calibration,
    distance_evidence,
    fit_calibration,
    spread_evidence,
)
from siglib.signature import Floats, Integers, Kind
from siglib.verification.matchers import TemplateMatcher, costs_among, originals, template_of
from siglib.verification.model import TemplateModel
from siglib.verification.thresholds import FEW_REFERENCES_MARGINS, MATCH_FROM, ErrorRates, Strictness

Role = Literal["genuine", "skilled", "random"]
Protocol = Literal["random draws", "first signatures", "competition", "one session"]
Scores = list[list[Floats]]  # genuine, skilled and random: each an array for every writer who can be tried
Draw = tuple[Integers, Integers]  # the references and the questioned, among a writer's genuine signatures

ROLES: tuple[Role, ...] = ("genuine", "skilled", "random")
REFERENCE_COUNTS = range(1, MAX_CALIBRATED_REFERENCES + 1)
TEST_DRAWS, TRAINING_DRAWS = 5, 10
SESSION_SIZE = 10  # SVC2004's writers signed ten times on each of two days
TEST_PROTOCOLS: dict[Kind, Protocol] = {"scan": "random draws", "ink": "first signatures"}
# People draw their references in one go, and these vary less than their signature does over time.
TRAINING_PROTOCOLS: dict[Kind, Protocol] = {"scan": "random draws", "ink": "one session"}

RANDOM_FORGERS = 24  # other writers whose signature is tried against each writer


@dataclass(frozen=True)
class Comparisons:
    """Signatures against each of one writer's genuine ones."""

    digests: list[str]
    costs: Floats  # (signatures, genuine, costs)
    hesitation: Floats  # (signatures, signs)


@dataclass(frozen=True)
class WriterCosts:
    genuine: Comparisons
    skilled: Comparisons
    random: Comparisons
    refused: int  # files that the product turns away as no signature
    copies: int  # genuine signatures left out as resized or retouched copies of another

    @property
    def size(self) -> int:
        """How many genuine signatures count."""
        return len(self.genuine.digests)


@dataclass(frozen=True)
class Evaluation:
    """Test writers, each with a model that was fitted without them."""

    name: str
    device: str
    writers: list[WriterCosts]
    models: list[TemplateModel]

    def trials(
        self, references: int, protocol: Protocol | None = None
    ) -> Iterator[tuple[WriterCosts, TemplateModel, list[Draw]]]:
        for seed, (writer, model) in enumerate(zip(self.writers, self.models, strict=True)):
            if can_be_tried(writer, references):
                chosen = draws(protocol or TEST_PROTOCOLS[model.kind], writer.size, references, TEST_DRAWS, seed)
                yield writer, model, chosen

    def scores(self, references: int, protocol: Protocol | None = None) -> Scores:
        scores: Scores = [[], [], []]
        for writer, model, chosen in self.trials(references, protocol):
            for role, collected in zip(ROLES, scores, strict=True):
                collected.append(model.against_forger(references, *evidence(writer, role, chosen)))
        return scores

    def outcomes(self, references: int, margin: float = 0.0) -> dict[Strictness, ErrorRates]:
        """At the thresholds that Verify uses, moved out by `margin`."""
        scores = self.scores(references)
        genuine, skilled, random = map(np.concatenate, scores)
        setting = self.name, self.device, len(scores[0]), references
        margin += FEW_REFERENCES_MARGINS.get(references, 0)
        return {level: ErrorRates.measure(*setting, genuine, skilled, random, level, margin) for level in MATCH_FROM}

    def rates(self) -> list[ErrorRates]:
        """At each strictness, for each number of references that can be tried."""
        counts = [count for count in REFERENCE_COUNTS if any(can_be_tried(one, count) for one in self.writers)]
        return [rates for count in counts for rates in self.outcomes(count).values()]


def writers_costs(matcher: TemplateMatcher, dataset: Dataset) -> Iterator[WriterCosts]:
    """Writer by writer. Random forgeries come from within `dataset`, so that no other writer has any part."""
    writers = list(dataset.by_writer.values())
    genuine = [own["genuine"] for own in writers]
    one_each = [templates_of(matcher, [own[index % len(own)]] if own else []) for index, own in enumerate(genuine)]
    for index, own in enumerate(writers):
        others = (one_each[index + 1 :] + one_each[:index])[:RANDOM_FORGERS]
        random = {digest: template for other in others for digest, template in other.items()}
        yield _writer_costs(matcher, own["genuine"], own["forged"], random)


def _writer_costs(
    matcher: TemplateMatcher, genuine: Sequence[Sample], forged: Sequence[Sample], random: dict[str, Any]
) -> WriterCosts:
    readable, skilled = templates_of(matcher, genuine), templates_of(matcher, forged)
    own = distinct(matcher, readable)

    def questioned(templates: dict[str, Any], costs: Floats) -> Comparisons:
        return Comparisons(list(templates), costs, np.array([template.hesitation for template in templates.values()]))

    def against_own(templates: dict[str, Any]) -> Comparisons:
        costs = [[matcher.compare(one, reference) for reference in own.values()] for one in templates.values()]
        return questioned(templates, np.array(costs))

    refused = len(genuine) + len(forged) - len(readable) - len(skilled)
    among = questioned(own, costs_among(matcher, list(own.values())))
    return WriterCosts(among, against_own(skilled), against_own(random), refused, len(readable) - len(own))


def templates_of(matcher: TemplateMatcher, samples: Sequence[Sample]) -> dict[str, Any]:
    """By digest, without those that hold no signature."""
    templates = {}
    for sample in samples:
        with suppress(InputError):
            templates[sample.digest] = template_of(sample.load(), matcher)
    return templates


def distinct(matcher: TemplateMatcher, templates: dict[str, Any]) -> dict[str, Any]:
    digests = list(templates)
    return {digests[kept]: templates[digests[kept]] for kept in originals(matcher, list(templates.values()))}


def can_be_tried(writer: WriterCosts, references: int) -> bool:
    return writer.size > references and bool(writer.skilled.digests and writer.random.digests)


def draws(protocol: Protocol, signatures: int, references: int, count: int, seed: int) -> list[Draw]:
    everything, random = np.arange(signatures), np.random.default_rng([seed, references])
    if protocol == "first signatures":
        return [(everything[:references], everything[references:])]
    if protocol == "competition":  # references from the first session, questioned from the second
        return [(random.permutation(SESSION_SIZE)[:references], everything[SESSION_SIZE:]) for _ in range(10)]
    orders = [random.permutation(signatures) for _ in range(count)]
    if protocol == "one session":  # each session in turn comes first
        orders = [
            order[np.argsort(order // SESSION_SIZE != turn % 2, kind="stable")] for turn, order in enumerate(orders)
        ]
    return [(order[:references], order[references:]) for order in orders]


def evidence(writer: WriterCosts, role: Role, chosen: Sequence[Draw]) -> tuple[Floats, Floats]:
    """The distance and the spread of each trial, draw after draw."""
    asked: Comparisons = getattr(writer, role)
    distances, spreads = [], []
    for references, questioned in chosen:
        rows = questioned if role == "genuine" else np.arange(len(asked.digests))
        usual = writer.genuine.hesitation[references]
        distances.append(distance_evidence(asked.costs[np.ix_(rows, references)], asked.hesitation[rows], usual))
        spread = spread_evidence(writer.genuine.costs[np.ix_(references, references)])
        spreads.append(np.tile(spread, (len(distances[-1]), 1)))
    return np.concatenate(distances), np.concatenate(spreads)


def calibrations(kind: Kind, sets: Sequence[Sequence[WriterCosts]], impostors: Role) -> list[Calibration]:
    """For 1, 2, ... references, as far as most writers of every set have enough signatures."""
    fitted = []
    for count in REFERENCE_COUNTS:
        usable = [[writer for writer in writers if can_be_tried(writer, count)] for writers in sets]
        if any(2 * len(enough) <= len(writers) for enough, writers in zip(usable, sets, strict=True)):
            break
        fitted.append(_fit(usable, TRAINING_PROTOCOLS[kind], count, impostors))
    return fitted


def _fit(sets: Sequence[Sequence[WriterCosts]], protocol: Protocol, references: int, impostors: Role) -> Calibration:
    parts = []
    for writers in sets:
        chosen = [draws(protocol, one.size, references, TRAINING_DRAWS, seed) for seed, one in enumerate(writers)]
        for role in ("genuine", impostors):
            gathered = [evidence(writer, role, drawn) for writer, drawn in zip(writers, chosen, strict=True)]
            distance, spread = map(np.concatenate, zip(*gathered, strict=True))
            trials = len(distance)
            parts.append((distance, spread, np.full(trials, role == "genuine"), np.full(trials, 1 / trials)))
    return fit_calibration(*map(np.concatenate, zip(*parts, strict=True)))  # each set counts the same
