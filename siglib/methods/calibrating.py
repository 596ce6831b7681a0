"""Calibrate a trained matcher, and measure it, on writers that it was not fitted on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from siglib.dataset import Dataset
from siglib.evaluation.calibration import Calibration, fit_calibration
from siglib.signature import Floats, Integers, device_of
from siglib.verification.thresholds import ErrorRates, names_someone, naming_threshold
from siglib.verification.trained import CalibrationResult, IdentificationRates, Matcher, Task, calibrated

REFERENCE_COUNTS = (1, 2, 3, 5, 8, 12)
MIN_WRITERS = 6
MAX_QUESTIONED = 12  # of each writer's genuine signatures
MAX_PEOPLE = 30  # of a fold, which bounds the cost of scoring everyone against everyone
HEADLINE_REFERENCES = 5
MAX_IMPOSTORS_NAMED = 0.1
TARGET_IMPOSTORS_NAMED = 0.005  # low, since a new set of people tends to hold closer pairs than the few in a fold
Rows = dict[tuple[str, str], list[int]]  # of the features, by writer and label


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
    def as_impostors(self) -> Floats:
        """Each signature's scores when its own writer is not enrolled."""
        return self.random.reshape(len(self.owners), -1)


def calibrate(
    folds: Sequence[tuple[Matcher, Collection[str]]], dataset: Dataset, features: Floats
) -> CalibrationResult | None:
    """Fit the map from a matcher's scores to log10 likelihood ratios, for each number of references.

    A writer's first genuine signatures are the references. A fold's error is measured with a calibration from the
    other folds. Returns None if there are too few writers, no forgeries to calibrate a verifier against, or if
    an identifier names too many people who are not enrolled.

    Parameters
    ----------
    folds : sequence of (Matcher, collection of str)
        Each matcher with the writers who were left out of its fit.
    dataset : Dataset
    features : ndarray of shape (samples, features)
        What the matchers' `prepare` gives for each of `dataset.samples`.

    Examples
    --------
    >>> from siglib.synthetic import demo_dataset
    >>> class Duration:
    ...     task = "verify"
    ...     def score(self, questioned, references):
    ...         return -abs(questioned - references.mean())[:, 0]
    >>> dataset = demo_dataset("ink")
    >>> features = np.log([[sample.load().duration] for sample in dataset.samples])
    >>> folds = [(Duration(), dataset.writers[:10]), (Duration(), dataset.writers[10:])]
    >>> calibrate(folds, dataset, features).reference_counts
    [1, 2, 3, 5, 8, 12]
    """
    rows: Rows = {}
    for row, sample in enumerate(dataset.samples):
        rows.setdefault((sample.writer, sample.label), []).append(row)
    task, device = folds[0][0].task, device_of(dataset.samples[0].load()) or "unknown"
    counts, calibrations, rates, identification = [], [], [], None
    for count in REFERENCE_COUNTS:
        parts = [part for matcher, writers in folds if (part := _score_fold(matcher, writers, count, rows, features))]
        writers = sum(part.scores.shape[1] for part in parts)
        if len(parts) < 2 or writers < MIN_WRITERS:
            break
        counts.append(count)
        calibrations.append(_fit(parts, task))
        if task == "verify":
            by_role = zip(
                *((one.genuine, one.skilled, one.random) for one in _cross_calibrated(parts, task)), strict=True
            )
            genuine, skilled, random = map(np.concatenate, by_role)
            rates.append(ErrorRates.measure(dataset.name, device, writers, count, genuine, skilled, random))
        elif count <= HEADLINE_REFERENCES:
            identification = _identification_rates(list(_cross_calibrated(parts, task)), count)
    if not counts or (identification and identification.strangers_named > MAX_IMPOSTORS_NAMED):
        return None
    return CalibrationResult(task, counts, calibrations, rates, identification, dataset.synthetic)


def _score_fold(matcher: Matcher, writers: Collection[str], count: int, rows: Rows, features: Floats) -> _Fold | None:
    people = [writer for writer in sorted(writers) if len(rows.get((writer, "genuine"), [])) > count][:MAX_PEOPLE]
    if len(people) < 2:
        return None
    known = [features[rows[writer, "genuine"][:count]] for writer in people]
    asked = [rows[writer, "genuine"][count:][-MAX_QUESTIONED:] for writer in people]
    forged = [rows.get((writer, "forged"), []) if matcher.task == "verify" else [] for writer in people]
    skilled = [matcher.score(features[theirs], own) for theirs, own in zip(forged, known, strict=True) if theirs]
    if matcher.task == "verify" and not skilled:
        return None
    scores = np.column_stack([matcher.score(features[np.concatenate(asked)], own) for own in known])
    return _Fold(np.repeat(np.arange(len(people)), list(map(len, asked))), scores, np.concatenate([[], *skilled]))


def _fit(folds: Sequence[_Fold], task: Task) -> Calibration:
    genuine = np.concatenate([fold.genuine for fold in folds])
    scores = np.concatenate([genuine, *(fold.skilled if task == "verify" else fold.random for fold in folds)])
    is_genuine = np.arange(len(scores)) < len(genuine)
    return fit_calibration(-scores[:, None], np.empty((len(scores), 0)), is_genuine, np.ones(len(scores)))


def _cross_calibrated(folds: Sequence[_Fold], task: Task) -> Iterator[_Fold]:
    for fold in folds:
        calibration = _fit([other for other in folds if other is not fold], task)
        yield _Fold(fold.owners, calibrated(calibration, fold.scores), calibrated(calibration, fold.skilled))


def _naming_margin(folds: Sequence[_Fold]) -> float:
    """How far the naming threshold must rise for this matcher to name few impostors."""
    excess = [fold.as_impostors.max(axis=1) - naming_threshold(fold.as_impostors.shape[1]) for fold in folds]
    return max(0.0, float(np.quantile(np.concatenate(excess), 1 - TARGET_IMPOSTORS_NAMED)))


def _identification_rates(folds: Sequence[_Fold], references: int) -> IdentificationRates:
    first, named, impostors = [], [], []
    for fold in folds:
        margin = _naming_margin([other for other in folds if other is not fold])
        right = fold.scores.argmax(axis=1) == fold.owners
        first.append(right)
        named.append(right & names_someone(fold.scores, naming_threshold(fold.scores.shape[1]) + margin))
        others = fold.as_impostors
        impostors.append(names_someone(others, naming_threshold(others.shape[1]) + margin))
    people = round(np.mean([fold.scores.shape[1] for fold in folds]))
    ranked, right, passed = (float(np.concatenate(part).mean()) for part in (first, named, impostors))
    return IdentificationRates(references, people, ranked, right, passed, _naming_margin(folds))
