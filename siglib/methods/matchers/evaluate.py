"""What a run reports about its test writers, and the leaderboard: other methods, given the very same trials."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.evaluation.metrics import cllr, equal_error_rate, interval_over_writers
from siglib.ink.rendering import as_scan
from siglib.methods import method_named
from siglib.methods.base import Method, Prediction
from siglib.methods.context import Progress, RunContext
from siglib.methods.matchers.settings import MatcherSettings, WriterSplit
from siglib.methods.matchers.trials import REFERENCE_COUNTS, ROLES, Evaluation, Role, Scores, evidence
from siglib.signature import Floats
from siglib.verification.matchers import template_of
from siglib.verification.model import outline_model
from siglib.verification.references import References

WORST = 4  # mistakes of each sort
SCORE_STEP = 0.05  # the thresholds are multiples of it

Scorer = Callable[[Sequence[str], Sequence[str]], Floats]  # of questioned signatures against references, by digest

AS_PICTURES = ", as pictures"


def skilled_figures(genuine: list[Floats], skilled: list[Floats]) -> dict[str, float]:
    """From one array of scores a writer."""
    ours, theirs = np.concatenate(genuine), np.concatenate(skilled)
    return {
        "eer": equal_error_rate(ours, theirs),
        "eer_per_writer": float(np.mean(list(map(equal_error_rate, genuine, skilled)))),
        "accuracy": float((ours > 0).mean() + (theirs <= 0).mean()) / 2,
        "cllr": cllr(ours, theirs),
    }


def metrics(test: Evaluation, references: int) -> dict[str, float]:
    scores = test.scores(references)
    genuine, _, random = map(np.concatenate, scores)
    rates = vars(test.outcomes(references)["balanced"])
    outcome = {name: rates[name] for name in ("skilled_accepted", "genuine_rejected", "inconclusive")}
    return skilled_figures(*scores[:2]) | {"random_eer": equal_error_rate(genuine, random)} | outcome


def tables(test: Evaluation, dataset: Dataset, references: int) -> dict[str, list[Row]]:
    return {
        "scores": _score_counts(test, references),
        "by_references": list(_by_references(test)),
        "worst": list(_worst(test, dataset, references)),
    }


def predictions(test: Evaluation, dataset: Dataset, references: int) -> list[Prediction]:
    """With the first draw of references."""
    return [
        Prediction(sample, 0, "genuine" if score > 0 else "forged", (score > 0) == (role == "genuine"), score)
        for role in ROLES[:2]
        for score, sample, _ in _first_draw(test, dataset, references, role)
    ]


def _score_counts(test: Evaluation, references: int) -> list[Row]:
    """How many trials of each role scored from `score` up to the next step."""
    rows = []
    for role, scores in zip(ROLES, test.scores(references), strict=True):
        steps, counts = np.unique(np.floor(np.concatenate(scores) / SCORE_STEP), return_counts=True)
        pairs = zip((steps * SCORE_STEP).round(2).tolist(), counts.tolist(), strict=True)
        rows += [{"role": role, "score": score, "trials": count} for score, count in pairs]
    return rows


def _by_references(test: Evaluation) -> Iterator[Row]:
    for count in REFERENCE_COUNTS:
        genuine, skilled, _ = test.scores(count)
        if genuine:
            low, high = interval_over_writers(equal_error_rate, genuine, skilled, rounds=200)
            figures = skilled_figures(genuine, skilled)
            yield {"references": count, "writers": len(genuine), **figures, "eer_low": low, "eer_high": high}


def _worst(test: Evaluation, dataset: Dataset, references: int) -> Iterator[Row]:
    for role, sign in zip(ROLES[:2], (1, -1), strict=True):
        trials = sorted(_first_draw(test, dataset, references, role), key=lambda trial: sign * trial[0])
        for score, sample, nearest in trials[:WORST]:
            yield {"label": sample.label, "score": score, "questioned": sample.digest, "reference": nearest}


def _first_draw(test: Evaluation, dataset: Dataset, references: int, role: Role) -> list[tuple[float, Sample, str]]:
    """Each questioned signature's score, its sample, and the digest of its nearest reference."""
    samples, trials = {sample.digest: sample for sample in dataset.samples}, []
    for writer, model, ((known, later), *_) in test.trials(references):
        asked = getattr(writer, role)
        scores = model.against_forger(references, *evidence(writer, role, [(known, later)]))
        for row, score in zip(later if role == "genuine" else range(len(scores)), scores.tolist(), strict=True):
            nearest = known[asked.costs[row, known, 0].argmin()]
            trials.append((score, samples[asked.digests[row]], writer.genuine.digests[nearest]))
    return trials


def leaderboard(
    name: str, test: Evaluation, split: WriterSplit, settings: MatcherSettings, context: RunContext, start: float
) -> list[Row]:
    """Best first. A method that cannot work on the data has a `reason` in place of figures."""
    training = replace(split.training, samples=split.training.samples + split.calibrating.samples)
    baselines: list[tuple[str, str, Callable[[RunContext], Scorer]]] = []
    for key, changes in settings.baselines(len(training.writers)).items():
        method = method_named(key)
        title = method.title if method.kind == settings.kind else method.title + AS_PICTURES
        baselines.append(
            (key.replace("-", "_"), title, partial(_train_baseline, method, changes, training, split.test))
        )
    if settings.kind == "ink":
        baselines.append(("outline", "Scan matcher" + AS_PICTURES, lambda _: _outline_scorer(split.test)))

    rows = [{"method": name} | _figures(test.scores(settings.references))]
    share = (1 - start) / len(baselines)
    for index, (key, title, make_scorer) in enumerate(baselines):
        progress = context.part(start + index * share, share, title)
        try:
            scores = _same_trials(make_scorer(context.inside(progress)), test, settings.references, progress)
            rows.append({"method": title, "key": key} | _figures(scores))
        except InputError as error:
            rows.append({"method": title, "reason": str(error)})
    return sorted(rows, key=lambda row: float(row.get("eer", np.inf)))


def _train_baseline(
    method: Method, changes: dict[str, object], training: Dataset, test: Dataset, context: RunContext
) -> Scorer:
    if method.kind not in test.kinds:
        training, test = as_pictures(training), as_pictures(test)
    matcher = method.load(method.train(training, method.settings.build(changes), context).model)
    loaders = {sample.digest: sample.load for sample in test.samples}
    features = cache(lambda digest: matcher.prepare(loaders[digest]()))
    return lambda asked, known: matcher.score(*(np.array(list(map(features, part))) for part in (asked, known)))


def as_pictures(dataset: Dataset) -> Dataset:
    def rendered(sample: Sample) -> Sample:
        return replace(sample, kind="scan", load=lambda: as_scan(sample.load()))

    return replace(dataset, samples=tuple(map(rendered, dataset.samples)))


def _outline_scorer(test: Dataset) -> Scorer:
    model, loaders = outline_model(), {sample.digest: sample.load for sample in test.samples}
    template = cache(lambda digest: template_of(loaders[digest](), model.matcher))

    def score(asked: Sequence[str], known: Sequence[str]) -> Floats:
        references = References(model, dict(enumerate(map(template, known))))
        return np.array([references.score(one, references.costs(one)) for one in map(template, asked)])

    return score


def _same_trials(scorer: Scorer, test: Evaluation, references: int, progress: Progress) -> Scores:
    scores: Scores = [[], [], []]
    for writer, _, chosen in test.trials(references):
        progress(1, "Testing")
        own, by_draw = np.array(writer.genuine.digests), []
        for known, later in chosen:
            by_role = own[later].tolist(), writer.skilled.digests, writer.random.digests
            by_draw.append([scorer(asked, own[known].tolist()) for asked in by_role])
        for collected, of_role in zip(scores, zip(*by_draw, strict=True), strict=True):
            collected.append(np.concatenate(of_role))
    return scores


def _figures(scores: Scores) -> Row:
    genuine, skilled, random = scores
    figures = {name: value for name, value in skilled_figures(genuine, skilled).items() if name.startswith("eer")}
    low, high = interval_over_writers(equal_error_rate, genuine, skilled)
    random_eer = equal_error_rate(np.concatenate(genuine), np.concatenate(random))
    return figures | {"eer_low": low, "eer_high": high, "random_eer": random_eer}
