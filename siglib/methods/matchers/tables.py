"""What a matcher's run reports about its test writers."""

from collections.abc import Iterator

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.evaluation.calibration import MAX_CALIBRATED_REFERENCES
from siglib.evaluation.metrics import cllr, equal_error_rate, interval_over_writers
from siglib.methods.base import Prediction
from siglib.methods.matchers.trials import ROLES, TEST_PROTOCOLS, Role, Study, can_be_tried, draws, evidence
from siglib.signature import Floats

WORST = 4  # mistakes of each sort
SCORE_STEP = 0.05  # the thresholds are multiples of it


def skilled_figures(genuine: list[Floats], skilled: list[Floats]) -> dict[str, float]:
    """From one array of scores a writer."""
    ours, theirs = np.concatenate(genuine), np.concatenate(skilled)
    return {
        "eer": equal_error_rate(ours, theirs),
        "eer_per_writer": float(np.mean(list(map(equal_error_rate, genuine, skilled)))),
        "accuracy": float((ours > 0).mean() + (theirs <= 0).mean()) / 2,
        "cllr": cllr(ours, theirs),
    }


def metrics(study: Study, references: int) -> dict[str, float]:
    scores = study.scores(references)
    genuine, _, random = map(np.concatenate, scores)
    rates = vars(study.outcomes(references)["balanced"])
    outcome = {name: rates[name] for name in ("skilled_accepted", "genuine_rejected", "inconclusive")}
    return skilled_figures(*scores[:2]) | {"random_eer": equal_error_rate(genuine, random)} | outcome


def tables(study: Study, dataset: Dataset, references: int) -> dict[str, list[Row]]:
    return {
        "scores": _score_counts(study, references),
        "by_references": list(_by_references(study)),
        "worst": list(_worst(study, dataset, references)),
    }


def predictions(study: Study, dataset: Dataset, references: int) -> list[Prediction]:
    """With the first draw of references."""
    return [
        Prediction(sample, 0, "genuine" if score > 0 else "forged", (score > 0) == (role == "genuine"), score)
        for role in ROLES[:2]
        for score, sample, _ in _first_draw(study, dataset, references, role)
    ]


def _score_counts(study: Study, references: int) -> list[Row]:
    """How many trials of each role scored from `score` up to the next step."""
    rows = []
    for role, scores in zip(ROLES, study.scores(references), strict=True):
        steps, counts = np.unique(np.floor(np.concatenate(scores) / SCORE_STEP), return_counts=True)
        pairs = zip((steps * SCORE_STEP).round(2).tolist(), counts.tolist(), strict=True)
        rows += [{"role": role, "score": score, "trials": count} for score, count in pairs]
    return rows


def _by_references(study: Study) -> Iterator[Row]:
    for count in range(1, MAX_CALIBRATED_REFERENCES + 1):
        genuine, skilled, _ = study.scores(count)
        if genuine:
            low, high = interval_over_writers(equal_error_rate, genuine, skilled, rounds=200)
            figures = skilled_figures(genuine, skilled)
            yield {"references": count, "writers": len(genuine), **figures, "eer_low": low, "eer_high": high}


def _worst(study: Study, dataset: Dataset, references: int) -> Iterator[Row]:
    for role, sign in ((ROLES[0], 1), (ROLES[1], -1)):
        trials = sorted(_first_draw(study, dataset, references, role), key=lambda trial: sign * trial[0])
        for score, sample, nearest in trials[:WORST]:
            yield {"label": sample.label, "score": score, "questioned": sample.digest, "reference": nearest}


def _first_draw(study: Study, dataset: Dataset, references: int, role: Role) -> Iterator[tuple[float, Sample, str]]:
    """Each questioned signature's score, its sample, and the digest of its nearest reference."""
    samples = {sample.digest: sample for sample in dataset.samples}
    for seed, (writer, model) in enumerate(zip(study.writers, study.models, strict=True)):
        if can_be_tried(writer, references):
            (known, later), *_ = draws(TEST_PROTOCOLS[model.kind], writer.size, references, 1, seed)
            asked = getattr(writer, role)
            scores = model.against_forger(references, *evidence(writer, role, [(known, later)]))
            for row, score in zip(later if role == "genuine" else range(len(scores)), scores.tolist(), strict=True):
                nearest = known[asked.costs[row, known, 0].argmin()]
                yield score, samples[asked.digests[row]], writer.genuine.digests[nearest]
