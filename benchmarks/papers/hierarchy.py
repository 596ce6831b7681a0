"""Hierarchical Naive Bayes on the public sets: accuracy, speed, and the size from which a hierarchy pays."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table
from siglib.dataset import Dataset
from siglib.io.datasets.importing import Found, survey
from siglib.io.datasets.layouts import place_all
from siglib.io.sources import open_source
from siglib.methods.base import Result
from siglib.methods.context import RunContext
from siglib.methods.hierarchy import METHOD, evaluate
from siglib.methods.hierarchy.evaluate import trial
from siglib.methods.hierarchy.features import STATIC, in_scan_pixels, logarithms
from siglib.methods.hierarchy.model import HierarchicalNB, Scatter
from siglib.methods.hierarchy.selection import k_fold
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.signature import Floats, Integers
from siglib.verification.thresholds import naming_threshold
from siglib.verification.trained import FeatureModel
from training.material.public_sets import CEDAR, DATA_FOLDER, HINDI, UTSIG, PublicSet

WRITERS, INSTANCES = 76, 20  # the paper's
LATER_WRITERS, REFERENCES, QUESTIONED = 36, 5, 5
COLUMNS = {
    "accuracy": "End to end",
    "accuracy_within_cluster": "Within cluster",
    "accuracy_flat": "Flat NB",
    "accuracy_flat_transformed": "Flat NB, same transform",
    "impurity": "Impurity",
}
VARIANTS: dict[str, dict[str, object]] = {
    "paper": {},
    "+ writers shared above 10%": {"membership_threshold": 0.1},
    "+ soft routing": {"soft_routing": True},
    "+ leaf spaces": {"leaf_spaces": True},
    "+ both": {"soft_routing": True, "leaf_spaces": True},
    "+ 2 levels of 3": {"levels": 2, "clusters": 3},
    "+ 80/20 splits": {"split": "80-20"},
    **{f"+ selection: {name}": {"feature_selection": name} for name in ("ranker", "cfs", "wrapper", "combined")},
}


@contextmanager
def genuine_of(public: PublicSet) -> Iterator[Dataset]:
    """Skips the forgeries unread, which halves the time."""
    with open_source(DATA_FOLDER / public.file) as entries:
        places = place_all(entry.path for entry in entries)
        wanted = [entry for entry in entries if entry.path in places and places[entry.path].label == "genuine"]
        found = survey(wanted, check=lambda _: None)
        yield Dataset(public.name, tuple(each.sample for each in found if isinstance(each, Found))).distinct


def settings_for(dataset: Dataset, preset: str = "default", **changes: object) -> HierarchySettings:
    size = {"writers": min(WRITERS, len(dataset.writers)), "instances_per_class": INSTANCES}
    return HierarchySettings.build(size | changes, preset)


def percentages(metrics: Mapping[str, float]) -> dict[str, str]:
    return {title: f"{100 * metrics[name]:.1f}" for name, title in COLUMNS.items()}


def features_of(dataset: Dataset, settings: HierarchySettings, context: RunContext) -> tuple[Floats, Integers]:
    chosen = settings.chosen(dataset).values()
    labels = np.repeat(np.arange(len(chosen)), [len(own) for own in chosen])
    return in_scan_pixels(context.features(STATIC, [sample for own in chosen for sample in own])), labels


def speed(cedar: Dataset, hindi: Dataset, cache: Path) -> None:
    STATIC.compute(cedar.samples[0].load())  # imports
    started, cpu = time.perf_counter(), time.process_time()
    RunContext(cache).features(STATIC, cedar.samples)
    rate, cpu = len(cedar.samples) / (time.perf_counter() - started), time.process_time() - cpu

    settings = settings_for(hindi)
    features, labels = features_of(hindi, settings, RunContext(cache))
    started = time.perf_counter()
    METHOD.train(hindi, settings, RunContext(cache))
    trained = time.perf_counter()
    evaluate.grid(features, labels, settings_for(hindi, "paper"), lambda _: None)
    gridded = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import siglib.methods.hierarchy.train"], check=True)
    start_up = time.perf_counter() - gridded
    per_image = 1000 * cpu / len(cedar.samples)
    costs = {
        "Static features, CEDAR": f"{rate:.0f} a second ({per_image:.1f} ms of CPU each)",
        "The paper's grid, 450 fits, cached features": f"{gridded - trained:.1f} s",
        "One default run, cached features": f"{trained - started:.2f} s",
        "The same with a new process and its imports": f"{trained - started + start_up:.2f} s",
        "Memory of this process after those": f"{psutil.Process().memory_info().rss / 1e9:.2f} GB",
    }
    print_table("Speed", [{"Task": task, "Measured": cost} for task, cost in costs.items()])


def accuracy(sets: Mapping[PublicSet, Dataset], context: RunContext) -> dict[PublicSet, Result]:
    rows, baselines, defaults = [], [], {}
    for public, dataset in sets.items():
        for preset in ("paper", "default"):
            result = METHOD.train(dataset, settings_for(dataset, preset, rivals=preset == "default"), context)
            rows.append({"Set": public.name, "Preset": preset, **percentages(result.metrics)})
        defaults[public] = result
        names = {"accuracy_bayes_net": "Bayesian network", "accuracy_mlp": "MLP"}
        accuracies = {title: f"{100 * result.metrics[name]:.1f}" for name, title in names.items()}
        baselines.append({"Set": public.name} | accuracies)
    print_table(f"Accuracy %, the first {WRITERS} writers x {INSTANCES}, 7 clusters, 10 folds", rows)
    print_table("The paper's other baselines, accuracy %", baselines)
    return defaults


def variants(hindi: Dataset, context: RunContext) -> None:
    choices = {name: settings_for(hindi, "paper", **changes) for name, changes in VARIANTS.items()}
    choices["default + automatic structure"] = settings_for(hindi, automatic_structure=True)
    rows = []
    for name, settings in choices.items():
        metrics = METHOD.train(hindi, settings, context).metrics
        rows.append({"Settings": name, **percentages(metrics), "Features": metrics["n_features"]})
    print_table("One change at a time, Hindi, %", rows)


def later_people(dataset: Dataset, result: Result) -> dict[str, str]:
    """The path that Identify takes, on writers after those trained on. Every second one is enrolled."""
    assert result.trained
    assert result.trained.identification
    model = FeatureModel("benchmark", METHOD.load(result.model), result.trained)
    people = [
        [model.prepare(sample.load()) for sample in dataset.of(writer, "genuine")[: REFERENCES + QUESTIONED]]
        for writer in dataset.writers[WRITERS:][:LATER_WRITERS]
    ]
    scores = np.array(
        [
            [[model.score_features(one, own[:REFERENCES]) for own in people[::2]] for one in asked[REFERENCES:]]
            for asked in people
        ]
    )  # (people, questioned, enrolled)
    named = scores.max(axis=2) >= naming_threshold(scores.shape[2]) + model.naming_margin
    right = scores[::2].argmax(axis=2) == np.arange(scores.shape[2])[:, None]
    stated = result.trained.identification
    pairs = {
        "Ranked first": (right, stated.ranked_first),
        "Named rightly": (right & named[::2], stated.named_rightly),
        "Strangers named": (named[1::2], stated.strangers_named),
    }
    return {"Set": dataset.name} | {name: f"{100 * a.mean():.1f} ({100 * b:.1f})" for name, (a, b) in pairs.items()}


def against_flat(values: Floats, labels: Integers, clusters: int, folds: int) -> dict[str, object]:
    models = {
        "hierarchy": HierarchicalNB(clusters, random_state=0),
        "flat, same transform": HierarchicalNB(1),
        "flat": HierarchicalNB(1, leaf_spaces=False),
    }
    splits = k_fold(labels, 10, seed=0)[:folds]
    row: dict[str, object] = {"Writers": labels.max() + 1, "Clusters": clusters}
    for name, model in models.items():
        trials = [trial(model, values, labels, split) for split in splits]
        right = np.concatenate([each.correct for each in trials])
        fit, predict = 1000 * np.min([(each.fit_seconds, each.predict_seconds) for each in trials], axis=0)
        row[name.capitalize()] = f"{100 * right.mean():.1f}% / {fit:.0f} / {predict:.1f}"
    return row


def where_it_pays(hindi: Dataset, context: RunContext) -> None:
    """No public set is large enough to show the time, so larger ones are drawn from a Gaussian fit to Hindi."""
    features, labels = features_of(hindi, settings_for(hindi, writers=0), context)
    values = logarithms(features)
    rows = [
        {"Data": "Hindi"} | against_flat(values[labels < count], labels[labels < count], max(2, count // 10), folds=10)
        for count in (10, 20, 40, 76, 120, 160)
    ]
    spread, random = Scatter.of(values, labels), np.random.default_rng(0)
    for count in (320, 640, 1280, 2560):
        means = random.multivariate_normal(spread.means.mean(axis=0), np.cov(spread.means.T), count)
        drawn = np.repeat(np.arange(count), INSTANCES)
        noise = random.multivariate_normal(np.zeros(values.shape[1]), np.cov(spread.residuals.T), len(drawn))
        rows.append({"Data": "simulated"} | against_flat(means[drawn] + noise, drawn, round(count**0.5), folds=2))
    print_table("By number of writers, on logarithms: accuracy / ms to fit / ms to predict one fold", rows)


def main() -> None:
    threadpool_limits(1)  # as in a job
    with ExitStack() as stack:
        sets = {public: stack.enter_context(genuine_of(public)) for public in (HINDI, UTSIG, CEDAR)}
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        speed(sets[CEDAR], sets[HINDI], cache)
        context = RunContext(cache)
        results = accuracy(sets, context)
        variants(sets[HINDI], context)
        rows = [later_people(sets[public], results[public]) for public in (HINDI, UTSIG)]
        print_table("Identifying people enrolled after training, % (in brackets: what the run stated)", rows)
        where_it_pays(sets[HINDI], context)


if __name__ == "__main__":
    main()
