"""A calibrated matcher: the one step from costs to scores and decisions, and the error rates measured with it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from siglib.evaluation.calibration import MOST_REFERENCES, Calibration
from siglib.paths import DATA
from siglib.signature import Floats, Kind

Decision = Literal["match", "no match", "inconclusive", "copy"]

MATCH_FROM = 0.85  # seven times likelier from the writer than from a skilled forger
NO_MATCH_UP_TO = -0.85


def decide(score: float) -> Decision:
    return "match" if score >= MATCH_FROM else "no match" if score <= NO_MATCH_UP_TO else "inconclusive"


def naming_threshold(people: int) -> float:
    """Each further person is another chance for a stranger to resemble someone, so the bar rises with them."""
    return float(np.log10(max(people, 10) / 3))


@dataclass(frozen=True)
class Model:
    matcher_version: str
    trained_on: dict[str, str]  # each set's name and writers, and their fingerprint
    skilled: list[Calibration]  # for 1, 2, ... references
    stranger: list[Calibration]

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(json.dumps(asdict(self)).encode()).hexdigest()
        return f"{self.matcher_version}+{digest[:8]}"

    def against_forger(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.skilled[min(references, MOST_REFERENCES) - 1].score(distance, spread)

    def against_stranger(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.stranger[min(references, MOST_REFERENCES) - 1].score(distance, spread)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class ErrorRates:
    """Shares of trials at the shipped thresholds, on writers that the model was not fitted on."""

    dataset: str
    device: str  # "scan", or the pointer
    writers: int
    references: int
    skilled_accepted: float
    random_accepted: float
    genuine_rejected: float
    inconclusive: float  # the mean of the shares among genuine signatures and among skilled forgeries

    @classmethod
    def measure(
        cls, dataset: str, device: str, writers: int, references: int, genuine: Floats, skilled: Floats, random: Floats
    ) -> "ErrorRates":
        undecided = [((scores > NO_MATCH_UP_TO) & (scores < MATCH_FROM)).mean() for scores in (genuine, skilled)]
        outcomes = (skilled >= MATCH_FROM, random >= MATCH_FROM, genuine <= NO_MATCH_UP_TO, undecided)
        return cls(dataset, device, writers, references, *(round(float(np.mean(each)), 5) for each in outcomes))


def model_path(kind: Kind) -> Path:
    return DATA / f"{kind}-calibration.json"


ERROR_RATES_PATH = DATA / "error-rates.json"


@cache
def built_in_model(kind: Kind) -> Model:
    saved = json.loads(model_path(kind).read_text(encoding="utf-8"))
    skilled, stranger = ([Calibration(**fields) for fields in saved[name]] for name in ("skilled", "stranger"))
    return Model(saved["matcher_version"], saved["trained_on"], skilled, stranger)


@cache
def measured_rates(model_version: str, device: str | None, references: int) -> tuple[ErrorRates, ...]:
    measured = json.loads(ERROR_RATES_PATH.read_text(encoding="utf-8"))
    rows = measured["rates"] if model_version in measured["models"] else []
    wanted = (device, min(references, MOST_REFERENCES))
    return tuple(ErrorRates(**row) for row in rows if (row["device"], row["references"]) == wanted)
