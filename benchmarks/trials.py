"""Draw references, gather the evidence on every other signature, and fit a model to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmarks.public_sets import WriterCosts
from siglib.evaluation.calibration import (
    MOST_REFERENCES,
    Calibration,
    distance_evidence,
    fit_calibration,
    spread_evidence,
)
from siglib.signature import Floats, Integers, Kind
from siglib.verification.matchers import MATCHERS
from siglib.verification.model import Model

Role = Literal["genuine", "skilled", "random"]
Protocol = Literal["random draws", "first signatures", "competition", "one sitting"]
ROLES: tuple[Role, ...] = ("genuine", "skilled", "random")
TRAINING_DRAWS = 10
SITTING = 10  # SVC2004's writers signed ten times on each of two days
# People draw their references in one go, and these vary less than their signature does over time.
TRAINING_PROTOCOLS: dict[Kind, Protocol] = {"scan": "random draws", "ink": "one sitting"}


@dataclass(frozen=True)
class Evidence:
    distance: Floats  # (trials, costs)
    spread: Floats


def draws(
    protocol: Protocol, signatures: int, references: int, count: int, seed: int
) -> list[tuple[Integers, Integers]]:
    """Pairs of (references, questioned) among a writer's genuine signatures."""
    everything, random = np.arange(signatures), np.random.default_rng([seed, references])
    if protocol == "first signatures":
        return [(everything[:references], everything[references:])]
    if protocol == "competition":  # references from the first sitting, questioned from the second
        return [(random.permutation(SITTING)[:references], everything[SITTING:]) for _ in range(10)]
    orders = [random.permutation(signatures) for _ in range(count)]
    if protocol == "one sitting":  # each sitting in turn comes first
        orders = [order[np.argsort(order // SITTING != turn % 2, kind="stable")] for turn, order in enumerate(orders)]
    return [(order[:references], order[references:]) for order in orders]


def gather(writer: WriterCosts, role: Role, chosen: Iterable[tuple[Integers, Integers]]) -> Evidence:
    parts = []
    for references, questioned in chosen:
        costs = writer.genuine[questioned] if role == "genuine" else getattr(writer, role)
        spread = spread_evidence(writer.genuine[np.ix_(references, references)])
        parts.append(Evidence(distance_evidence(costs[:, references]), np.tile(spread, (len(costs), 1))))
    return _joined(parts)


def fit_model(kind: Kind, sets: Sequence[Sequence[WriterCosts]], trained_on: dict[str, str]) -> Model:
    counts = range(1, MOST_REFERENCES + 1)
    skilled, stranger = (
        [_fit(sets, TRAINING_PROTOCOLS[kind], count, rival) for count in counts] for rival in ROLES[1:]
    )
    return Model(MATCHERS[kind].version, trained_on, skilled, stranger)


def _fit(sets: Sequence[Sequence[WriterCosts]], protocol: Protocol, references: int, rival: Role) -> Calibration:
    parts, is_genuine, weights = [], [], []
    for writers in sets:
        for role in ("genuine", rival):
            part = _joined(
                [
                    gather(writer, role, draws(protocol, len(writer.genuine), references, TRAINING_DRAWS, seed))
                    for seed, writer in enumerate(writers)
                ]
            )
            parts.append(part)
            is_genuine.append(np.full(len(part.distance), role == "genuine"))
            weights.append(np.full(len(part.distance), 1 / len(part.distance)))  # each set counts the same
    evidence = _joined(parts)
    return fit_calibration(evidence.distance, evidence.spread, np.concatenate(is_genuine), np.concatenate(weights))


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(np.concatenate([part.distance for part in parts]), np.concatenate([part.spread for part in parts]))
