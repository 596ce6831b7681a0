"""A matcher with its calibration, which turns costs into scores, and the error rates measured with both."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from siglib.arrays import Arrays
from siglib.evaluation.calibration import MOST_REFERENCES, Calibration
from siglib.paths import DATA
from siglib.signature import Floats, Kind
from siglib.verification.decisions import ErrorRates
from siglib.verification.matchers import Matcher, built_in_weights, matcher_with
from siglib.wording import counted

DESCRIPTION = "description"  # among a stored model's arrays: all but its weights, as JSON
ENOUGH_WRITERS = 15  # in a test, for its figures to mean something
SYNTHETIC_NOTE = "This model was trained and measured on synthetic signatures. Do not rely on it for real ones."


@dataclass(frozen=True, eq=False)
class Model:
    kind: Kind
    weights: Arrays
    skilled: list[Calibration]  # for 1, 2, ... references
    stranger: list[Calibration]
    trained_on: list[str] = field(default_factory=list)  # each set's name and writers
    seen: list[str] = field(default_factory=list)  # fingerprints of the signatures that it learnt from
    synthetic: bool = False
    even_lines: bool = False  # whether it was calibrated on pictures that software drew
    measured: list[ErrorRates] = field(default_factory=list)
    run: str = ""  # the name of the run that it comes from, which then stands for its version

    @cached_property
    def matcher(self) -> Matcher[Any]:
        return matcher_with(self.kind, self.weights)

    @cached_property
    def version(self) -> str:
        fitted = json.dumps([asdict(one) for one in (*self.skilled, *self.stranger)])
        return self.run or f"{self.matcher.version}+{hashlib.sha256(fitted.encode()).hexdigest()[:6]}"

    @property
    def notes(self) -> tuple[str, ...]:
        tested = max((rates.writers for rates in self.measured), default=0)
        few = (
            f"This model was tested on only {counted(tested, 'writer')}. Its odds and error rates may be far off, "
            "and are no reason to prefer it to the built-in one."
        )
        return (SYNTHETIC_NOTE,) * self.synthetic + (few,) * (tested < ENOUGH_WRITERS)

    def against_forger(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.skilled[min(references, len(self.skilled)) - 1].score(distance, spread)

    def against_stranger(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.stranger[min(references, len(self.stranger)) - 1].score(distance, spread)

    def error_rates(self, device: str | None, references: int) -> tuple[ErrorRates, ...]:
        """At each strictness."""
        wanted = (device, min(references, MOST_REFERENCES))
        return tuple(rates for rates in self.measured if (rates.device, rates.references) == wanted)

    def description(self) -> str:
        lists: dict[str, list[Any]] = {"skilled": self.skilled, "stranger": self.stranger, "measured": self.measured}
        plain = {name: getattr(self, name) for name in ("kind", "trained_on", "synthetic", "even_lines", "seen")}
        parts = {name: [asdict(one) for one in values] for name, values in lists.items()}
        return json.dumps({"matcher": self.matcher.version} | plain | parts)

    @classmethod
    def described(cls, description: str | bytes, weights: Arrays) -> "Model":
        saved = json.loads(description)
        skilled, stranger = ([Calibration(**fields) for fields in saved[name]] for name in ("skilled", "stranger"))
        origin = (saved["trained_on"], saved["seen"], saved["synthetic"], saved["even_lines"])
        return cls(saved["kind"], weights, skilled, stranger, *origin, [ErrorRates(**row) for row in saved["measured"]])

    def to_arrays(self) -> Arrays:
        return self.weights | {DESCRIPTION: np.frombuffer(self.description().encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Model":
        weights = {name: array for name, array in arrays.items() if name != DESCRIPTION}
        return cls.described(arrays[DESCRIPTION].tobytes(), weights)


def description_path(kind: Kind | Literal["outline"]) -> Path:
    return DATA / f"{kind}-matcher.json"


@cache
def built_in_model(kind: Kind) -> Model:
    return Model.described(description_path(kind).read_bytes(), built_in_weights(kind))


@cache
def outline_model() -> Model:
    return Model.described(description_path("outline").read_bytes(), {})


def model_for(model: Model, traces: Iterable[Any], *, by_shape: bool) -> Model:
    """`model`, unless it is for scans and one of the pictures lacks the touch of a pen, on which it relies."""
    if model.kind == "scan" and (by_shape or (not model.even_lines and any(trace.even_line for trace in traces))):
        return outline_model()
    return model
