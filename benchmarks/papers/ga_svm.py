"""GA-SVM's accuracy under each protocol, and its speed: python -m benchmarks.papers.ga_svm [SEEDS]."""

import random
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import psutil
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC as LIBSVM
from sklearn_genetic import GAFeatureSelectionCV
from threadpoolctl import threadpool_limits

from benchmarks.measuring import percent, print_table
from siglib.dataset import Dataset
from siglib.methods.base import Result
from siglib.methods.context import RunContext
from siglib.methods.ga_svm import METHOD
from siglib.methods.ga_svm.estimator import GeneticSVC
from siglib.methods.ga_svm.evaluate import Fold, Labelled, outer_folds, table_two
from siglib.methods.ga_svm.features import DYNAMIC_FEATURES, dynamic_features
from siglib.methods.ga_svm.settings import GaSvmSettings
from siglib.signature import Mask
from training.material.public_sets import MOBISIG, SVC, open_set

RUNS: dict[str, tuple[str, dict[str, object]]] = {
    "references (default)": ("default", {}),
    "references, sensors=none": ("default", {"sensors": "none"}),
    "pooled": ("pooled", {}),
    "pooled, preset paper": ("paper", {}),
    "per-writer": ("default", {"protocol": "per-writer"}),
    "pooled-unseen": ("default", {"protocol": "pooled-unseen"}),
}
RACE = GaSvmSettings.build({"population": 20, "generations": 5}, "pooled")  # small: sklearn-genetic-opt takes its time
RACED_FOLDS = 3


class _Watch(RunContext):
    peak_bytes = 0

    def progress(self, share: float, doing: str) -> None:
        self.peak_bytes = max(self.peak_bytes, psutil.Process().memory_info().rss)


def _timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def _summary(name: str, runs: list[tuple[Result, float]]) -> dict[str, str]:
    def cell(metric: str) -> str:
        return " / ".join(percent(result.metrics[metric]) for result, _ in runs)

    return {
        "Protocol": name,
        "Accuracy %": cell("accuracy"),
        "All features %": cell("accuracy_all_features"),
        "EER %": cell("eer"),
        "Features": f"{np.mean([result.metrics['n_features'] for result, _ in runs]):.1f}",
        "Seconds": f"{np.mean([seconds for _, seconds in runs]):.0f}",
    }


def raced_folds(dataset: Dataset, context: RunContext) -> Iterator[tuple[Fold, Mask, tuple[Any, Any]]]:
    """Each with its test labels, and both searches with the same population, generations, inner folds and SVM."""
    data = Labelled(
        context.features(DYNAMIC_FEATURES, dataset.samples),
        np.array([sample.label == "genuine" for sample in dataset.samples]),
        np.array([int(sample.writer) for sample in dataset.samples]),
    )
    for seed, fold in zip(range(RACED_FOLDS), outer_folds(data, RACE, np.random.default_rng(0)), strict=False):
        random.seed(seed)  # the peer draws from the global generators
        np.random.seed(seed)
        peer = GAFeatureSelectionCV(
            LIBSVM(C=RACE.C, gamma=RACE.gamma / RACE.max_features),
            cv=StratifiedKFold(RACE.inner_folds, shuffle=True, random_state=seed),
            scoring="accuracy",
            population_size=RACE.population,
            generations=RACE.generations,
            max_features=RACE.max_features,
            verbose=False,
        )
        ours = GeneticSVC(population=RACE.population, generations=RACE.generations, random_state=seed)
        yield fold, data.genuine[fold.test_rows], (ours, peer)


def race(dataset: Dataset, context: RunContext) -> None:
    seconds, accuracy, features = np.zeros((3, 2))
    for fold, genuine, searches in raced_folds(dataset, context):
        for index, search in enumerate(searches):
            seconds[index] += _timed(search.fit, fold.problems[0].inputs, fold.problems[0].genuine)[1]
            predicted = search.predict(fold.test_inputs[0])
            accuracy[index] += balanced_accuracy_score(genuine, predicted) / RACED_FOLDS
            features[index] += search.transform(fold.test_inputs[0]).shape[1] / RACED_FOLDS
    print_table(
        f"Population {RACE.population}, {RACE.generations} generations, {RACED_FOLDS} of the pooled test folds",
        [
            {"Search": name, "Seconds": f"{spent:.1f}", "Test accuracy %": percent(right), "Features": f"{count:.1f}"}
            for name, spent, right, count in zip(
                ("Siglib", "sklearn-genetic-opt"), seconds, accuracy, features, strict=True
            )
        ],
    )


def print_verifying(result: Result) -> None:
    assert result.trained
    rows = [
        {
            "References": str(rates.references),
            "Skilled accepted %": percent(rates.skilled_accepted),
            "Random accepted %": f"{100 * rates.random_accepted:.2f}",
            "Genuine rejected %": percent(rates.genuine_rejected),
            "Inconclusive %": percent(rates.inconclusive),
        }
        for rates in result.trained.error_rates
    ]
    print_table("The default model on Verify, for unseen writers", rows)


def main(seeds: int) -> None:
    context = _Watch()
    with open_set(SVC, SVC.test) as dataset:
        _, feature_seconds = _timed(lambda: [dynamic_features(sample.load()) for sample in dataset.samples])
        runs = {
            name: [
                _timed(METHOD.train, dataset, GaSvmSettings.build({**changes, "seed": seed}, preset), context)
                for seed in range(seeds)
            ]
            for name, (preset, changes) in RUNS.items()
        }
        print_table(f"{SVC.name}, a figure for each seed", [_summary(name, own) for name, own in runs.items()])
        for name in ("pooled", "per-writer", "pooled-unseen", "references (default)"):
            print_table(f"Table II, {name}", table_two(runs[name][0][0].tables["groups"]))
        default, seconds = runs["references (default)"][0]  # the first of all, so it computed the features too
        print_verifying(default)
        race(dataset, context)
    with open_set(MOBISIG, MOBISIG.test) as dataset:
        by_finger = _timed(METHOD.train, dataset, GaSvmSettings.build({}), context)
        print_table(MOBISIG.name, [_summary("references", [by_finger])])
    costs = {
        "Reading SVC2004 and its features": f"{feature_seconds:.1f} s",
        "A default run": f"{seconds:.0f} s",
        "Memory": f"{context.peak_bytes / 1e9:.2f} GB",
    }
    print_table("Speed, in CPU time on one core", [{"Task": task, "Measured": cost} for task, cost in costs.items()])


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
