"""Calibrate a trained matcher, and measure it, on writers that it was not fitted on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from siglib.dataset import Dataset
from siglib.evaluation.calibration import Calibration, fit_calibration
from siglib.signature import Floats, Integers, device_of
from siglib.verification.thresholds import ErrorRates, names_someone, naming_threshold
from siglib.verification.trained import CalibrationResult, IdentificationRates, Matcher, calibrated

REFERENCE_COUNTS = (1, 2, 3, 5, 8, 12)
MIN_WRITERS = 6
QUESTIONED = 12  # of each writer's genuine signatures, at most
MAX_PEOPLE = 30  # of a fold, which bounds the cost of scoring everyone against everyone
HEADLINE_REFERENCES = 5
MAX_STRANGERS_NAMED = 0.1
STRANGERS_NAMED = 0.005  # aimed at; a new set of people tends to hold closer pairs than the few in a fold


@dataclass(frozen=True)
class _Fold:
    owners: Integers  # of each questioned genuine signature
    scores: Floats  # (those signatures, people)
    skilled: Floats

    @property
    def genuine(self) -> Floats:
        return np.asarray(self.scores[self.owners[:, None] == np.arange(self.scores.shape[1])])

    @property
    def random(self) -> Floats:
        return np.asarray(self.scores[self.owners[:, None] != np.arange(self.scores.shape[1])])

    @property
    def as_strangers(self) -> Floats:
        """How far each signature's best score exceeds the naming threshold when its own writer is not enrolled."""
        others = self.random.reshape(len(self.owners), -1)
        return np.asarray(others.max(axis=1) - naming_threshold(others.shape[1]))


def calibrate(
    folds: Sequence[tuple[Matcher, Collection[str]]], dataset: Dataset, features: Floats
) -> CalibrationResult | None:
    """`folds` pairs each matcher with the writers left out of its fit; `features` has a row per sample of `dataset`.

    A writer's first genuine signatures are the references. A fold's error is measured with a calibration from the
    other folds. Returns None if there are too few writers, no forgeries to calibrate a verifier against, or if
    an identifier cannot turn strangers away.
    """
    rows: dict[tuple[str, str], list[int]] = {}
    for row, sample in enumerate(dataset.samples):
        rows.setdefault((sample.writer, sample.label), []).append(row)
    task = folds[0][0].task

    def scored(matcher: Matcher, writers: Collection[str], count: int) -> _Fold | None:
        people = [writer for writer in sorted(writers) if len(rows.get((writer, "genuine"), [])) > count][:MAX_PEOPLE]
        if len(people) < 2:
            return None
        known = [features[rows[writer, "genuine"][:count]] for writer in people]
        asked = [rows[writer, "genuine"][count:][-QUESTIONED:] for writer in people]
        forged = [rows.get((writer, "forged"), []) if task == "verify" else [] for writer in people]
        skilled = [matcher.score(features[theirs], own) for theirs, own in zip(forged, known, strict=True) if theirs]
        if task == "verify" and not skilled:
            return None
        scores = np.column_stack([matcher.score(features[np.concatenate(asked)], own) for own in known])
        return _Fold(np.repeat(np.arange(len(people)), list(map(len, asked))), scores, np.concatenate([[], *skilled]))

    def fit(parts: Sequence[_Fold]) -> Calibration:
        genuine = np.concatenate([part.genuine for part in parts])
        scores = np.concatenate([genuine, *(part.skilled if task == "verify" else part.random for part in parts)])
        is_genuine = np.arange(len(scores)) < len(genuine)
        return fit_calibration(-scores[:, None], np.empty((len(scores), 0)), is_genuine, np.ones(len(scores)))

    counts, calibrations, rates, identification = [], [], [], None
    device = device_of(dataset.samples[0].load()) or "unknown"
    for count in REFERENCE_COUNTS:
        parts = [part for matcher, writers in folds if (part := scored(matcher, writers, count))]
        writers = sum(part.scores.shape[1] for part in parts)
        if len(parts) < 2 or writers < MIN_WRITERS:
            break
        counts.append(count)
        calibrations.append(fit(parts))
        if task == "identify" and count > HEADLINE_REFERENCES:
            continue
        unseen = []
        for part in parts:
            calibration = fit([other for other in parts if other is not part])
            unseen.append(
                _Fold(part.owners, calibrated(calibration, part.scores), calibrated(calibration, part.skilled))
            )
        if task == "identify":
            identification = _identification_rates(unseen, count)
        else:
            genuine, skilled, random = (
                np.concatenate([getattr(part, role) for part in unseen]) for role in ("genuine", "skilled", "random")
            )
            rates.append(ErrorRates.measure(dataset.name, device, writers, count, genuine, skilled, random))
    if identification and identification.strangers_named > MAX_STRANGERS_NAMED:
        return None
    return CalibrationResult(task, counts, calibrations, rates, identification, dataset.synthetic) if counts else None


def _naming_margin(folds: Sequence[_Fold]) -> float:
    """How far the naming threshold must rise for this matcher to name few strangers."""
    return max(0.0, float(np.quantile(np.concatenate([fold.as_strangers for fold in folds]), 1 - STRANGERS_NAMED)))


def _identification_rates(folds: Sequence[_Fold], references: int) -> IdentificationRates:
    first, named, strangers = [], [], []
    for fold in folds:
        margin = _naming_margin([other for other in folds if other is not fold])
        right = fold.scores.argmax(axis=1) == fold.owners
        first.append(right)
        named.append(right & names_someone(fold.scores, naming_threshold(fold.scores.shape[1]) + margin))
        others = fold.random.reshape(len(fold.owners), -1)
        strangers.append(names_someone(others, naming_threshold(others.shape[1]) + margin))
    people = round(np.mean([fold.scores.shape[1] for fold in folds]))
    ranked, right, passed = (float(np.concatenate(part).mean()) for part in (first, named, strangers))
    return IdentificationRates(references, people, ranked, right, passed, _naming_margin(folds))
