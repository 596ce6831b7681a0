"""Draw references, gather the evidence on every other signature, and fit or measure a calibration with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from siglib.evaluation.calibration import (
    MAX_CALIBRATED_REFERENCES,
    Calibration,
    distance_evidence,
    fit_calibration,
    spread_evidence,
)
from siglib.methods.matchers.costs import Questioned, WriterCosts
from siglib.signature import Floats, Integers, Kind
from siglib.verification.model import TemplateModel
from siglib.verification.thresholds import FEW_REFERENCES_MARGINS, MATCH_FROM, ErrorRates, Strictness

Role = Literal["genuine", "skilled", "random"]
Protocol = Literal["random draws", "first signatures", "competition", "one sitting"]
Draw = tuple[Integers, Integers]  # the references and the questioned, among a writer's genuine signatures

ROLES: tuple[Role, ...] = ("genuine", "skilled", "random")
TEST_DRAWS, TRAINING_DRAWS = 5, 10
SITTING = 10  # SVC2004's writers signed ten times on each of two days
TEST_PROTOCOLS: dict[Kind, Protocol] = {"scan": "random draws", "ink": "first signatures"}
# People draw their references in one go, and these vary less than their signature does over time.
TRAINING_PROTOCOLS: dict[Kind, Protocol] = {"scan": "random draws", "ink": "one sitting"}


@dataclass(frozen=True)
class Study:
    """Test writers, each with a model that was fitted without them."""

    name: str
    device: str
    writers: list[WriterCosts]
    models: list[TemplateModel]

    def scores(self, references: int, protocol: Protocol | None = None) -> list[list[Floats]]:
        """The genuine, skilled and random scores, each as one array for every writer who can be tried."""
        scores: list[list[Floats]] = [[], [], []]
        for seed, (writer, model) in enumerate(zip(self.writers, self.models, strict=True)):
            if can_be_tried(writer, references):
                chosen = draws(protocol or TEST_PROTOCOLS[model.kind], writer.size, references, TEST_DRAWS, seed)
                for role, collected in zip(ROLES, scores, strict=True):
                    collected.append(model.against_forger(references, *evidence(writer, role, chosen)))
        return scores

    def outcomes(self, references: int, margin: float = 0.0) -> dict[Strictness, ErrorRates]:
        """At the thresholds that Verify uses, moved out by `margin`."""
        scores = self.scores(references)
        genuine, skilled, random = map(np.concatenate, scores)
        setting, margin = (
            (self.name, self.device, len(scores[0]), references),
            margin + FEW_REFERENCES_MARGINS.get(references, 0),
        )
        return {level: ErrorRates.measure(*setting, genuine, skilled, random, level, margin) for level in MATCH_FROM}

    def rates(self) -> list[ErrorRates]:
        """At each strictness, for each number of references that can be tried."""
        counts = [
            n for n in range(1, MAX_CALIBRATED_REFERENCES + 1) if any(can_be_tried(one, n) for one in self.writers)
        ]
        return [rates for count in counts for rates in self.outcomes(count).values()]


def can_be_tried(writer: WriterCosts, references: int) -> bool:
    return writer.size > references and bool(writer.skilled.digests and writer.random.digests)


def draws(protocol: Protocol, signatures: int, references: int, count: int, seed: int) -> list[Draw]:
    everything, random = np.arange(signatures), np.random.default_rng([seed, references])
    if protocol == "first signatures":
        return [(everything[:references], everything[references:])]
    if protocol == "competition":  # references from the first sitting, questioned from the second
        return [(random.permutation(SITTING)[:references], everything[SITTING:]) for _ in range(10)]
    orders = [random.permutation(signatures) for _ in range(count)]
    if protocol == "one sitting":  # each sitting in turn comes first
        orders = [order[np.argsort(order // SITTING != turn % 2, kind="stable")] for turn, order in enumerate(orders)]
    return [(order[:references], order[references:]) for order in orders]


def evidence(writer: WriterCosts, role: Role, chosen: Sequence[Draw]) -> tuple[Floats, Floats]:
    """The distance and the spread of each trial, draw after draw."""
    asked: Questioned = getattr(writer, role)
    distances, spreads = [], []
    for references, questioned in chosen:
        rows = questioned if role == "genuine" else np.arange(len(asked.digests))
        usual = writer.genuine.hesitation[references]
        distances.append(distance_evidence(asked.costs[np.ix_(rows, references)], asked.hesitation[rows], usual))
        spread = spread_evidence(writer.genuine.costs[np.ix_(references, references)])
        spreads.append(np.tile(spread, (len(distances[-1]), 1)))
    return np.concatenate(distances), np.concatenate(spreads)


def calibrations(kind: Kind, sets: Sequence[Sequence[WriterCosts]], rival: Role) -> list[Calibration]:
    """For 1, 2, ... references, as far as most writers of every set have enough signatures."""
    fitted = []
    for count in range(1, MAX_CALIBRATED_REFERENCES + 1):
        usable = [[writer for writer in writers if can_be_tried(writer, count)] for writers in sets]
        if any(2 * len(able) <= len(writers) for able, writers in zip(usable, sets, strict=True)):
            break
        fitted.append(_fit(usable, TRAINING_PROTOCOLS[kind], count, rival))
    return fitted


def _fit(sets: Sequence[Sequence[WriterCosts]], protocol: Protocol, references: int, rival: Role) -> Calibration:
    parts = []
    for writers in sets:
        chosen = [draws(protocol, one.size, references, TRAINING_DRAWS, seed) for seed, one in enumerate(writers)]
        for role in ("genuine", rival):
            gathered = [evidence(writer, role, drawn) for writer, drawn in zip(writers, chosen, strict=True)]
            distance, spread = map(np.concatenate, zip(*gathered, strict=True))
            trials = len(distance)
            parts.append((distance, spread, np.full(trials, role == "genuine"), np.full(trials, 1 / trials)))
    return fit_calibration(*map(np.concatenate, zip(*parts, strict=True)))  # each set counts the same
