"""A matcher that a user trained, with its calibration and the error measured for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from siglib.errors import InputError
from siglib.evaluation.calibration import Calibration
from siglib.signature import Floats, Kind, Signature
from siglib.verification.decisions import ErrorRates
from siglib.verification.matchers import cropped
from siglib.verification.model import SYNTHETIC_NOTE, Model
from siglib.wording import KIND_WORDS, counted

Task = Literal["verify", "identify"]


class TrainedMatcher(Protocol):
    """Scores against the references that it is given, so it serves people whom it was not trained on."""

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


@dataclass(frozen=True)
class IdentificationRates:
    """Shares among `people` enrolled at a time, none of whom the model was fitted on."""

    references: int
    people: int
    ranked_first: float
    named_rightly: float
    strangers_named: float
    naming_margin: float  # added to the built-in naming threshold


@dataclass(frozen=True)
class TrainedModel:
    """What calibrating a matcher gives. It is stored with the run."""

    task: Task
    reference_counts: list[int]
    calibrations: list[Calibration]  # one for each of those counts
    error_rates: list[ErrorRates]  # when verifying, one for each too
    identification: IdentificationRates | None
    synthetic: bool

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "TrainedModel":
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
class ChosenModel:
    """A run's model, ready to stand in for the built-in one."""

    version: str
    matcher: TrainedMatcher
    trained: TrainedModel

    @property
    def notes(self) -> tuple[str, ...]:
        said = []
        if self.trained.synthetic:
            said.append(SYNTHETIC_NOTE)
        if min((measured.inconclusive for measured in self.trained.error_rates), default=0) > 0.8:
            said.append("This model was inconclusive in over 80% of its tests. The built-in one will do better.")
        if rates := self.trained.identification:
            said.append(
                f"Measured for this model, among {rates.people} people whom it was not fitted on, with "
                f"{counted(rates.references, 'reference')} each: {rates.ranked_first:.1%} ranked first, "
                f"{rates.named_rightly:.1%} named rightly, and {rates.strangers_named:.1%} of strangers given a name."
            )
        return tuple(said)

    @property
    def naming_margin(self) -> float:
        return self.trained.identification.naming_margin if self.trained.identification else 0.0

    @property
    def kind(self) -> Kind:
        return self.matcher.kind

    def error_rates(self, device: str | None, references: int) -> tuple[ErrorRates, ...]:
        rates = self.trained.error_rates[self.trained.index_for(references)]
        return (rates,) if rates.device == device else ()

    def prepare(self, signature: Signature) -> Floats:
        return self.matcher.prepare(cropped(signature))

    def score(self, questioned: Floats, references: Sequence[Floats]) -> float:
        calibration = self.trained.calibrations[self.trained.index_for(len(references))]
        return float(calibrated(calibration, self.matcher.score(questioned[None], np.array(references)))[0])


def check_fits(model: Model | ChosenModel, task: Task, signatures: Sequence[Signature]) -> None:
    able = model.trained.task if isinstance(model, ChosenModel) else "verify"
    if task != able:
        raise InputError(f"This model can {able}, but not {task}.")
    if any(signature.kind != model.kind for signature in signatures):
        raise InputError(f"This model takes only {KIND_WORDS[model.kind]}. Choose the built-in one.")
