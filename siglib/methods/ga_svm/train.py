"""One run: fit a GeneticSVC inside each training fold and test it, then fit the model that is kept."""

from dataclasses import dataclass, replace

import numpy as np

from siglib.core.arrays import Arrays
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.methods.base import Prediction, Result
from siglib.methods.calibrating import MIN_WRITERS, calibrate
from siglib.methods.context import Progress, RunContext
from siglib.methods.ga_svm import evaluate
from siglib.methods.ga_svm.estimator import Draws, GeneticSVC
from siglib.methods.ga_svm.evaluate import Fold, Labelled, Outcome
from siglib.methods.ga_svm.features import DYNAMIC_FEATURES, MOVEMENT, TILT, sensors_of
from siglib.methods.ga_svm.matcher import DifferenceMatcher
from siglib.methods.ga_svm.model import MAX_ROWS, radius_of
from siglib.methods.ga_svm.search import Generation
from siglib.methods.ga_svm.settings import PROTOCOLS, GaSvmSettings
from siglib.methods.reporting import split_notes
from siglib.signature import Floats, Integers, Mask
from siglib.verification.trained import CalibrationResult

FEATURES_DONE = 0.08  # shares of the progress bar
SEARCHES_DONE = 0.99
SENSOR_FEATURES = {"all": np.ones_like(TILT), "pressure": ~TILT, "none": MOVEMENT}


def train(dataset: Dataset, settings: GaSvmSettings, context: RunContext) -> Result:
    settings.check(dataset)
    usable = settings.usable(dataset)
    index_of = {writer: index for index, writer in enumerate(usable.writers)}
    data = Labelled(
        context.features(DYNAMIC_FEATURES, usable.samples, until=FEATURES_DONE),
        np.array([sample.label == "genuine" for sample in usable.samples]),
        np.array([index_of[sample.writer] for sample in usable.samples]),
    )
    recorded = np.asarray(np.isfinite(data.features).all(axis=0))
    available = recorded & SENSOR_FEATURES[settings.sensors]
    random, splitting = np.random.default_rng(settings.seed), np.random.default_rng([settings.seed, 1])
    given = evaluate.given_test(usable, data, settings, dataset.writers_by_split["test"])
    if given is None:
        folds = list(evaluate.outer_folds(data, settings, splitting))
    else:
        folds = [evaluate.split(data, given, settings, splitting)]
        settings = settings.model_copy(update={"folds": 1})

    def task(number: int, fold: Fold) -> _Task:
        return _Task(number, fold, available, settings, Draws.of(fold.problems, settings.inner_folds, random))

    makes_matcher = settings.protocol == "references"
    each = (SEARCHES_DONE - FEATURES_DONE) / (len(folds) + 1 if makes_matcher else len(folds))
    tasks = [task(number, fold) for number, fold in enumerate(folds)]
    outcomes = list(context.map(_Task.test, tasks, context.part(FEATURES_DONE, each * len(folds))))

    notes = _data_notes(dataset, usable, recorded, settings, followed_split=given is not None)
    model: Arrays = {"chosen_by_fold": np.array([outcome.chosen for outcome in outcomes], np.uint8)}
    matcher, calibration = None, None
    if makes_matcher:
        final = task(len(folds), evaluate.split(data, np.zeros(len(data.genuine), bool), settings, random))
        matcher = final.matcher(final.fit(context, context.part(SEARCHES_DONE - each, each, "All writers")))
        model = matcher.arrays()
        context.progress(SEARCHES_DONE, "Calibrating")
        calibration = _calibrate(outcomes, usable, data)
        notes += _matcher_notes(matcher.svm.chosen, calibrated=calibration is not None)
    else:
        notes.append("This model ignores a person's references, so it cannot be chosen on Verify.")

    predictions = []
    for number, outcome in enumerate(outcomes):
        for row, score in zip(outcome.rows, outcome.scores.tolist(), strict=True):
            sample, label = usable.samples[row], "genuine" if score > 0 else "forged"
            predictions.append(Prediction(sample, number, label, label == sample.label, score))
    metrics, tables = evaluate.summarise(outcomes, data, available, matcher)
    return Result(metrics, tables, predictions, model, calibration, notes)


@dataclass(frozen=True)
class _Task:
    """One fold's work, which a cluster may do anywhere. The estimator sees only the available features."""

    number: int
    fold: Fold
    available: Mask
    settings: GaSvmSettings
    draws: Draws

    def fit(self, context: RunContext, progress: Progress) -> GeneticSVC:
        problems, generations = self.fold.problems, self.settings.generations + 1
        model = GeneticSVC(per_group=self.settings.protocol == "per-writer", bounded=self.fold.spread is not None)
        model.set_params(**self.settings.model_dump(include=set(model.get_params())))
        inputs, parts = self._stack([problem.inputs for problem in problems])

        def plot(index: int, generation: Generation) -> None:
            context.curve("Fitness", self.number * generations + index, best=generation.best, mean=generation.mean)

        return model.fit(
            inputs,
            np.concatenate([problem.genuine for problem in problems]),
            parts if model.per_group else problems[0].groups,
            draws=self.draws,
            on_subset=lambda index: progress(index / generations, "choosing features"),
            on_generation=plot,
        )

    def test(self, context: RunContext) -> Outcome:
        progress = context.part(0, 1, f"Fold {self.number + 1} of {self.settings.folds}")
        model = self.fit(context, progress)
        inputs, parts = self._stack(self.fold.test_inputs)

        def scores_with(subset: Mask) -> Floats:
            progress(0.999, "comparing groups of features")
            return model.with_support(subset[self.available]).decision_function(inputs, parts)

        by_groups = evaluate.group_combinations(self.available)
        by_count = evaluate.top_features(model.history_, self.available)
        return Outcome(
            rows=self.fold.test_rows,
            chosen=self._chosen(model),
            matcher=self.matcher(model) if model.bounded else None,
            history=model.history_,
            size=sum(svm.size for svm in model.svms_),
            validation=model.validation_score_,
            scores=model.decision_function(inputs, parts),
            by_groups={groups: scores_with(subset) for groups, subset in by_groups.items()},
            by_count={count: scores_with(subset) for count, subset in by_count.items()},
        )

    def matcher(self, model: GeneticSVC) -> DifferenceMatcher:
        assert self.fold.spread is not None
        (problem,), (svm,) = self.fold.problems, model.svms_
        movement_radius = radius_of(problem.inputs[problem.genuine][:, MOVEMENT])
        return DifferenceMatcher(replace(svm, chosen=self._chosen(model)), self.fold.spread, movement_radius)

    def _stack(self, parts: list[Floats]) -> tuple[Floats, Integers]:
        """The estimator's input, and the part that each row comes from."""
        inputs = np.concatenate(parts)[:, self.available].astype(np.float32)
        return inputs, np.repeat(np.arange(len(parts)), [len(part) for part in parts])

    def _chosen(self, model: GeneticSVC) -> Mask:
        """Of all 75 features."""
        chosen = np.zeros_like(self.available)
        chosen[self.available] = model.support_
        return chosen


def _calibrate(outcomes: list[Outcome], usable: Dataset, data: Labelled) -> CalibrationResult | None:
    folds = [(one.matcher, {usable.samples[row].writer for row in one.rows}) for one in outcomes if one.matcher]
    if len(folds) == 1:  # each half of the test writers is measured with a calibration from the other
        matcher, writers = folds[0]
        folds = [(matcher, set(sorted(writers)[half::2])) for half in (0, 1)]
    return calibrate(folds, usable, data.features)


def _data_notes(
    dataset: Dataset, usable: Dataset, recorded: Mask, settings: GaSvmSettings, *, followed_split: bool
) -> list[str]:
    notes = [f"Protocol {settings.protocol}: {PROTOCOLS[settings.protocol]}"]
    if absent := sensors_of(~recorded):
        notes.append(
            f"Some or all signatures lack {' and '.join(absent)}, so {recorded.sum()} of the 75 features exist."
        )
    if left_out := len(dataset.writers) - len(usable.writers):
        notes.append(f"Left out: {counted(left_out, 'writer')} with too few genuine signatures or forgeries.")
    if settings.protocol != "per-writer" and len(usable.samples) > MAX_ROWS:
        notes.append(f"Each SVM trained on at most about {MAX_ROWS:,} signatures, drawn at random.")
    needs = "genuine and forged signatures on both sides for each SVM"
    if settings.unseen_writers:
        needs = "a test writer and two others who have no test signature"
    return notes + split_notes(dataset, followed=followed_split, needs=needs, by_writer=settings.unseen_writers)


def _matcher_notes(chosen: Mask, *, calibrated: bool) -> list[str]:
    if not calibrated:
        return [
            f"This model cannot be chosen on Verify: calibrating it takes {MIN_WRITERS} writers or more, "
            "in test folds of at least 2 writers each."
        ]
    if needed := sensors_of(chosen):
        return [f"The model needs the pen's {' and '.join(needed)}. For a mouse or a finger, set sensors to none."]
    return []
