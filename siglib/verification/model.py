"""A template matcher with its calibration, which turns costs into scores, and the error rates measured with both."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np

from siglib.core.arrays import Arrays
from siglib.core.files import DATA
from siglib.core.wording import KIND_WORDS, counted
from siglib.errors import InputError
from siglib.evaluation.calibration import MAX_CALIBRATED_REFERENCES, Calibration
from siglib.signature import Floats, Kind, Signature, device_of
from siglib.verification.matchers import TemplateMatcher, built_in_weights, matcher_with
from siglib.verification.thresholds import FEW_REFERENCES_MARGINS, ErrorRates

DESCRIPTION = "description"  # among a stored model's arrays: all but its weights, as JSON
MIN_TEST_WRITERS = 15  # in a test, for its figures to mean something
SYNTHETIC_NOTE = "This model was trained and measured on synthetic signatures. Do not rely on it for real ones."


@dataclass(frozen=True)
class Score:
    """A model's answer about one signature, with what is known of that model."""

    value: float  # log10 likelihood ratio, genuine against skilled forgery
    model_version: str
    error_rates: tuple[ErrorRates, ...]  # for this device and number of references, at each strictness
    margin: float = 0.0  # by which the thresholds stood further out when those rates were measured
    notes: tuple[str, ...] = ()
    by_outline: bool = False


@dataclass(frozen=True, eq=False)
class TemplateModel:
    kind: Kind
    weights: Arrays
    skilled: list[Calibration]  # for 1, 2, ... references
    random: list[Calibration]  # the same against random impostors
    trained_on: list[str] = field(default_factory=list)  # each set's name and writers
    seen: list[str] = field(default_factory=list)  # fingerprints of the signatures that it learnt from
    synthetic: bool = False
    even_lines: bool = False  # whether it was calibrated on pictures that software drew
    measured: list[ErrorRates] = field(default_factory=list)
    run: str = ""  # the name of the run that it comes from, which then stands for its version

    @cached_property
    def matcher(self) -> TemplateMatcher:
        return matcher_with(self.kind, self.weights)

    @cached_property
    def version(self) -> str:
        fitted = json.dumps([asdict(one) for one in (*self.skilled, *self.random)])
        return self.run or f"{self.matcher.version}+{hashlib.sha256(fitted.encode()).hexdigest()[:6]}"

    @property
    def notes(self) -> tuple[str, ...]:
        tested = max((rates.writers for rates in self.measured), default=0)
        few = (
            f"This model was tested on only {counted(tested, 'writer')}. Its odds and error rates may be far off, "
            "and are no reason to prefer it to the built-in one."
        )
        notes = [SYNTHETIC_NOTE] if self.synthetic else []
        if tested < MIN_TEST_WRITERS:
            notes.append(few)
        return tuple(notes)

    def template_model(self, kind: Kind) -> "TemplateModel":
        return self if kind == self.kind else built_in_model(kind)

    def score(self, questioned: Signature, references: Sequence[Signature], by_templates: Score) -> Score:
        check_kinds(self.kind, [questioned, *references])
        return by_templates if by_templates.by_outline else replace(by_templates, notes=self.notes)

    def as_identifier(self) -> NoReturn:
        raise InputError("This model can verify, but not identify.")

    def described_score(self, value: float, questioned: Signature, references: int) -> Score:
        rates, margin = self.error_rates(device_of(questioned), references), FEW_REFERENCES_MARGINS.get(references, 0)
        return Score(value, self.version, rates, margin, by_outline=self is outline_model())

    def against_forger(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.skilled[min(references, len(self.skilled)) - 1].score(distance, spread)

    def against_impostor(self, references: int, distance: Floats, spread: Floats) -> Floats:
        return self.random[min(references, len(self.random)) - 1].score(distance, spread)

    def error_rates(self, device: str | None, references: int) -> tuple[ErrorRates, ...]:
        """At each strictness."""
        wanted = (device, min(references, MAX_CALIBRATED_REFERENCES))
        return tuple(rates for rates in self.measured if (rates.device, rates.references) == wanted)

    def description(self) -> str:
        lists: dict[str, list[Any]] = {"skilled": self.skilled, "stranger": self.random, "measured": self.measured}
        plain = {name: getattr(self, name) for name in ("kind", "trained_on", "synthetic", "even_lines", "seen")}
        parts = {name: [asdict(one) for one in values] for name, values in lists.items()}
        return json.dumps({"matcher": self.matcher.version} | plain | parts)

    @classmethod
    def described(cls, description: str | bytes, weights: Arrays) -> "TemplateModel":
        saved = json.loads(description)
        skilled, random = ([Calibration(**fields) for fields in saved[name]] for name in ("skilled", "stranger"))
        origin = (saved["trained_on"], saved["seen"], saved["synthetic"], saved["even_lines"])
        return cls(saved["kind"], weights, skilled, random, *origin, [ErrorRates(**row) for row in saved["measured"]])

    def to_arrays(self) -> Arrays:
        return self.weights | {DESCRIPTION: np.frombuffer(self.description().encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "TemplateModel":
        weights = {name: array for name, array in arrays.items() if name != DESCRIPTION}
        return cls.described(arrays[DESCRIPTION].tobytes(), weights)


def check_kinds(kind: Kind, signatures: Iterable[Signature]) -> None:
    if any(signature.kind != kind for signature in signatures):
        raise InputError(f"This model takes only {KIND_WORDS[kind]}. Choose the built-in one.")


def description_path(kind: Kind | Literal["outline"]) -> Path:
    return DATA / f"{kind}-matcher.json"


@cache
def built_in_model(kind: Kind) -> TemplateModel:
    return TemplateModel.described(description_path(kind).read_bytes(), built_in_weights(kind))


@cache
def outline_model() -> TemplateModel:
    return TemplateModel.described(description_path("outline").read_bytes(), {})


def with_outline_fallback(model: TemplateModel, traces: Iterable[Any], *, by_shape: bool) -> TemplateModel:
    """`model`, unless it is for scans and one of the pictures lacks a pen's stroke features, on which it relies."""
    if model.kind == "scan" and (by_shape or (not model.even_lines and any(trace.even_line for trace in traces))):
        return outline_model()
    return model
