"""A whole run: a search inside each training fold, the tests, and the model that is kept."""

import numpy as np

from siglib.core.arrays import Arrays
from siglib.core.tables import Row
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.evaluation.metrics import equal_error_rate
from siglib.methods.base import Prediction, Result
from siglib.methods.calibrating import MIN_WRITERS, calibrate
from siglib.methods.context import RunContext
from siglib.methods.ga_svm import tables
from siglib.methods.ga_svm.feature_names import PRESSURE, TILT
from siglib.methods.ga_svm.features import DYNAMIC_FEATURES
from siglib.methods.ga_svm.fitting import balanced_accuracy
from siglib.methods.ga_svm.folds import FoldSearch, Outcome
from siglib.methods.ga_svm.protocols import MAX_ROWS, Labelled, given_test, outer_folds, split
from siglib.methods.ga_svm.settings import PROTOCOLS, GaSvmSettings
from siglib.methods.reporting import split_notes
from siglib.signature import Floats, Mask
from siglib.verification.trained import CalibrationResult

FEATURES_SHARE = 0.08  # of the progress bar


def train(dataset: Dataset, settings: GaSvmSettings, context: RunContext) -> Result:
    settings.check(dataset)
    usable = settings.usable(dataset)
    index_of = {writer: index for index, writer in enumerate(usable.writers)}
    data = Labelled(
        context.features(DYNAMIC_FEATURES, usable.samples, until=FEATURES_SHARE),
        np.array([sample.label == "genuine" for sample in usable.samples]),
        np.array([index_of[sample.writer] for sample in usable.samples]),
    )
    recorded = np.asarray(np.isfinite(data.features).all(axis=0))
    available = recorded & ~(TILT & (settings.sensors != "all")) & ~(PRESSURE & (settings.sensors == "none"))
    random = np.random.default_rng(settings.seed)
    dealing = np.random.default_rng([settings.seed, 1])
    given = given_test(usable, data, settings, dataset.writers_by_split["test"])
    if given is not None:
        settings = settings.model_copy(update={"folds": 1})
    folds = outer_folds(data, settings, dealing) if given is None else [split(data, given, settings, dealing)]
    searches = [FoldSearch(fold, number, available, settings, random) for number, fold in enumerate(folds)]
    each = (0.99 - FEATURES_SHARE) / (settings.folds + (settings.protocol == "references"))
    outcomes = list(context.map(FoldSearch.test, searches, context.part(FEATURES_SHARE, each * settings.folds)))

    needs = (
        "a test writer and two others who have no test signature"
        if settings.unseen_writers
        else "genuine and forged signatures on both sides for each SVM"
    )
    notes = [
        f"Protocol {settings.protocol}: {PROTOCOLS[settings.protocol]}",
        *_data_notes(dataset, usable, recorded, settings),
        *split_notes(dataset, followed=given is not None, needs=needs, by_writer=settings.unseen_writers),
    ]
    chosen = [outcome.svms[0].chosen for outcome in outcomes]
    model: Arrays = {"chosen_by_fold": np.array(chosen, np.uint8)}
    size = float(np.mean([sum(svm.size for svm in outcome.svms) for outcome in outcomes]))
    trained, final = None, None
    if settings.protocol == "references":
        everything = split(data, np.zeros(len(data.genuine), bool), settings, random)
        search = FoldSearch(everything, settings.folds, available, settings, random)
        _, final = search.choose(context, context.part(0.99 - each, each, "All writers"))
        matcher = everything.matcher(*everything.fit(final, settings))
        assert matcher
        model, size = matcher.arrays(), matcher.svm.size
        context.progress(0.99, "Calibrating")
        trained = _calibrated(outcomes, usable, data)
        notes += _matcher_notes(final, calibrated=trained is not None)
    else:
        notes.append("This model ignores a person's references, so it cannot be chosen on Verify.")

    genuine = data.genuine[np.concatenate([outcome.rows for outcome in outcomes])]
    scores = np.concatenate([outcome.scores for outcome in outcomes])
    with_all = np.concatenate([outcome.by_count[int(available.sum())] for outcome in outcomes])
    return Result(
        metrics={
            "accuracy": balanced_accuracy(scores, genuine),
            "accuracy_all_features": balanced_accuracy(with_all, genuine),
            "n_features": float(np.sum(chosen) / len(chosen)),
            "eer": equal_error_rate(scores[genuine], scores[~genuine]),
            "model_size": float(round(size)),
            "validation_score": float(np.mean([outcome.validation for outcome in outcomes])),
        },
        tables={
            "fitness": tables.fitness_rows([outcome.history for outcome in outcomes]),
            "features": tables.feature_rows(chosen, available, final),
            "errors": tables.error_rows("chosen", scores, genuine) + tables.error_rows("all", with_all, genuine),
            **_comparisons(outcomes, genuine, available),
        },
        predictions=[
            Prediction(
                usable.samples[row],
                fold,
                "genuine" if score > 0 else "forged",
                bool((score > 0) == data.genuine[row]),
                float(score),
            )
            for fold, outcome in enumerate(outcomes)
            for row, score in zip(outcome.rows, outcome.scores, strict=True)
        ],
        model=model,
        trained=trained,
        notes=notes,
    )


def _calibrated(outcomes: list[Outcome], usable: Dataset, data: Labelled) -> CalibrationResult | None:
    folds = [(one.matcher, {usable.samples[row].writer for row in one.rows}) for one in outcomes if one.matcher]
    if len(folds) == 1:  # each half of the test writers is measured with a calibration from the other
        matcher, writers = folds[0]
        folds = [(matcher, set(sorted(writers)[half::2])) for half in (0, 1)]
    return calibrate(folds, usable, data.features)


def _comparisons(outcomes: list[Outcome], genuine: Mask, available: Mask) -> dict[str, list[Row]]:
    def accuracy(scores: list[Floats]) -> float:
        return balanced_accuracy(np.concatenate(scores), genuine)

    return {
        "groups": [
            {
                "groups": " + ".join(groups),
                "n_groups": len(groups),
                "n_features": int(subset.sum()),
                "accuracy": accuracy([outcome.by_groups[groups] for outcome in outcomes]),
            }
            for groups, subset in tables.group_combinations(available).items()
        ],
        "feature_counts": [
            {"n_features": count, "accuracy": accuracy([outcome.by_count[count] for outcome in outcomes])}
            for count in outcomes[0].by_count
        ],
    }


def _data_notes(dataset: Dataset, usable: Dataset, recorded: Mask, settings: GaSvmSettings) -> list[str]:
    notes = []
    if absent := [name for name, own in (("pressure", PRESSURE), ("tilt", TILT)) if not recorded[own].all()]:
        notes.append(
            f"Some or all signatures lack {' and '.join(absent)}, so {recorded.sum()} of the 75 features exist."
        )
    if left_out := len(dataset.writers) - len(usable.writers):
        notes.append(f"Left out: {counted(left_out, 'writer')} with too few genuine signatures or forgeries.")
    if settings.protocol != "per-writer" and len(usable.samples) > MAX_ROWS:
        notes.append(f"Each SVM trained on at most about {MAX_ROWS:,} signatures, drawn at random.")
    return notes


def _matcher_notes(chosen: Mask, *, calibrated: bool) -> list[str]:
    if not calibrated:
        return [
            f"This model cannot be chosen on Verify: calibrating it takes {MIN_WRITERS} writers or more, "
            "in test folds of at least 2 writers each."
        ]
    if needed := [name for name, own in (("pressure", PRESSURE), ("tilt", TILT)) if chosen[own].any()]:
        return [f"The model needs the pen's {' and '.join(needed)}. For a mouse or a finger, set sensors to none."]
    return []
