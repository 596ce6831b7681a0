"""Models that users train.

There are two protocols. A method's author writes a `Matcher`. `Verifier` and `identify` take a `Model`, which is such
a matcher with its calibration (`FeatureModel`), or a built-in matcher that was retrained (`TemplateModel`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from siglib.core.wording import counted
from siglib.detection.screening import cropped
from siglib.errors import InputError
from siglib.evaluation.calibration import Calibration
from siglib.signature import Floats, Kind, Signature, device_of
from siglib.verification.matchers import same_way_up
from siglib.verification.model import SYNTHETIC_NOTE, Score, TemplateModel, built_in_model, check_kinds
from siglib.verification.thresholds import ErrorRates

Task = Literal["verify", "identify"]


class Matcher(Protocol):
    """What a method learns: features, and a score against references. So it serves people whom it was not trained on.

    Attributes
    ----------
    kind : {"scan", "ink"}
        The signatures that it takes.
    task : {"verify", "identify"}
        Whether its scores are calibrated against skilled forgeries, or against other people's own signatures.

    Examples
    --------
    >>> class Duration:
    ...     kind, task = "ink", "verify"
    ...
    ...     def prepare(self, signature):
    ...         return np.log([signature.duration])
    ...
    ...     def score(self, questioned, references):
    ...         return -abs(questioned - references.mean(axis=0))[:, 0]
    """

    @property
    def kind(self) -> Kind: ...

    @property
    def task(self) -> Task: ...

    def prepare(self, signature: Signature) -> Floats:
        """One feature vector, which must not depend on a scan's resolution or margins."""

    def score(self, questioned: Floats, references: Floats) -> Floats:
        """(n, features) against one person's (r, features): n finite scores, higher for the same hand.

        Raises InputError if the input lacks a channel that the model needs.
        """


class Model(Protocol):
    """What stands in for the built-in model."""

    @property
    def version(self) -> str: ...

    def template_model(self, kind: Kind) -> TemplateModel:
        """The one that compares templates, which finds the nearest reference and copies, and shows what differs."""

    def score(self, questioned: Signature, references: Sequence[Signature], by_templates: Score) -> Score:
        """Its own score, or the one that came of the templates. Raises InputError if it cannot verify these."""

    def as_identifier(self) -> "FeatureModel":
        """Raises InputError if it cannot identify."""


@dataclass(frozen=True)
class IdentificationRates:
    """Shares among `people` enrolled at a time, none of whom the model was fitted on."""

    references: int
    people: int
    ranked_first: float
    named_rightly: float
    strangers_named: float  # of people who are not enrolled. Stored runs hold this name.
    naming_margin: float  # added to the built-in naming threshold


@dataclass(frozen=True)
class CalibrationResult:
    """What calibrating a matcher gives. It is stored with the run."""

    task: Task
    reference_counts: list[int]
    calibrations: list[Calibration]  # one for each of those counts
    error_rates: list[ErrorRates]  # when verifying, one for each too
    identification: IdentificationRates | None
    synthetic: bool

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "CalibrationResult":
        parts: dict[str, Any] = {
            "calibrations": [Calibration(**fields) for fields in saved["calibrations"]],
            "error_rates": [ErrorRates(**fields) for fields in saved["error_rates"]],
            "identification": saved["identification"] and IdentificationRates(**saved["identification"]),
        }
        return cls(**(saved | parts))

    def index_for(self, references: int) -> int:
        """Of the largest calibrated count that `references` reaches."""
        return int(np.searchsorted(self.reference_counts, references, side="right")) - 1


def calibrated(calibration: Calibration, scores: Floats) -> Floats:
    return calibration.score(-scores[..., None], np.empty(0))


@dataclass(frozen=True)
class FeatureModel:
    """A run's matcher with its calibration."""

    version: str
    matcher: Matcher
    calibration: CalibrationResult

    @property
    def notes(self) -> tuple[str, ...]:
        said = []
        if self.calibration.synthetic:
            said.append(SYNTHETIC_NOTE)
        if min((measured.inconclusive for measured in self.calibration.error_rates), default=0) > 0.8:
            said.append("This model was inconclusive in over 80% of its tests. The built-in one will do better.")
        if rates := self.calibration.identification:
            said.append(
                f"Measured for this model, among {rates.people} people whom it was not fitted on, with "
                f"{counted(rates.references, 'reference')} each: {rates.ranked_first:.1%} ranked first, "
                f"{rates.named_rightly:.1%} named rightly, and {rates.strangers_named:.1%} of strangers given a name."
            )
        return tuple(said)

    @property
    def naming_margin(self) -> float:
        return self.calibration.identification.naming_margin if self.calibration.identification else 0.0

    @property
    def kind(self) -> Kind:
        return self.matcher.kind

    def template_model(self, kind: Kind) -> TemplateModel:
        return built_in_model(kind)

    def score(self, questioned: Signature, references: Sequence[Signature], by_templates: Score) -> Score:
        self._check_task("verify")
        check_kinds(self.kind, [questioned, *references])
        ours, *theirs = map(self.prepare, same_way_up([questioned, *references]))
        rates = self.calibration.error_rates[self.calibration.index_for(len(references))]
        measured = (rates,) if rates.device == device_of(questioned) else ()
        return Score(self.score_features(ours, theirs), self.version, measured, notes=self.notes)

    def as_identifier(self) -> "FeatureModel":
        self._check_task("identify")
        return self

    def prepare(self, signature: Signature) -> Floats:
        return self.matcher.prepare(cropped(signature))

    def score_features(self, questioned: Floats, references: Sequence[Floats]) -> float:
        calibration = self.calibration.calibrations[self.calibration.index_for(len(references))]
        return float(calibrated(calibration, self.matcher.score(questioned[None], np.array(references)))[0])

    def _check_task(self, task: Task) -> None:
        if task != self.calibration.task:
            raise InputError(f"This model can {self.calibration.task}, but not {task}.")
