"""A whole run: split the writers, train, choose the threshold, test and calibrate. Or the augmentation study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy import stats

from siglib.core.arrays import Arrays
from siglib.core.tables import Row
from siglib.core.wording import counted, with_interval
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Result
from siglib.methods.calibrating import MIN_WRITERS, calibrate
from siglib.methods.context import RunContext
from siglib.methods.reporting import error_rows, split_notes
from siglib.methods.signet import evaluate
from siglib.methods.signet.data import Pictures, augment, load_pictures
from siglib.methods.signet.evaluate import Pairs
from siglib.methods.signet.matcher import EmbeddingMatcher, arrays_of
from siglib.methods.signet.model import embed, new_network
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.methods.signet.train import HISTORY, TO_SAVE_MEMORY, VERSION, fit
from siglib.methods.singan import train as singan
from siglib.nn.devices import running_on
from siglib.signature import Floats

LOADING_SHARE = 0.1  # of the progress bar


def run_experiment(dataset: Dataset, settings: SigNetSettings, context: RunContext) -> Result:
    settings.check(dataset)
    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:
        parts, copies = load_pictures(settings.split(dataset), context, LOADING_SHARE)
        if not all(part.writers for part in parts):
            raise InputError("Too few signatures are left to make pairs: the others are copies of them.")
        if settings.study:
            result = run_study(parts, dataset, settings, context)
        else:
            result = _one_network(parts, dataset, settings, device, context)
    training, validation, test = (len(part.writers) for part in parts)
    split = (
        f"Trained on {counted(training, 'writer')} with {len(parts[0].samples):,} signatures, validated on "
        f"{validation} and tested on {test}. Only training writers are ever augmented."
    )
    if copies:
        split += f" Left out as a copy of another: {counted(copies, 'signature')}."
    needs = "a test writer and two others who have no test signature"
    given = split_notes(dataset, followed=bool(settings.given_writers(dataset)), needs=needs, by_writer=True)
    return replace(result, notes=[*result.notes, split, *given])


def _one_network(
    parts: Sequence[Pictures], dataset: Dataset, settings: SigNetSettings, device: torch.device, context: RunContext
) -> Result:
    training, validation, test = parts
    for_gans = 0.6 if settings.augmentation == "singan" else 0.0
    training = augment(training, dataset, settings, device, context, context.part(LOADING_SHARE, for_gans))
    progress = context.part(LOADING_SHARE + for_gans, 0.95 - LOADING_SHARE - for_gans, "Training")
    fitted = fit(training, validation, settings, device, context, dataset.fingerprint, progress)

    context.progress(0.95, "Testing")
    embeddings = [embed(fitted.network, part.canvases) for part in (validation, test)]
    chosen_on, tested = map(Pairs.of, (validation, test), embeddings)
    threshold = chosen_on.best_threshold()
    # The test writers calibrate the finished model, after they have given the figures below.
    folds = [(EmbeddingMatcher(fitted.network), {one.writer for one in part.samples}) for part in (validation, test)]
    unseen = Dataset(dataset.name, (*validation.samples, *test.samples), dataset.synthetic)
    trained = calibrate(folds, unseen, np.concatenate(embeddings))
    unusable = (
        f"This model cannot be chosen on Verify: calibrating it takes {MIN_WRITERS} validation and test writers, "
        "and at least 2 of each."
    )
    return Result(
        metrics={
            "accuracy": tested.accuracy(threshold),
            "eer": tested.eer(),
            "model_size": sum(weights.numel() for weights in fitted.network.parameters()),
            "validation_score": chosen_on.accuracy(threshold),
        },
        tables={
            "history": [dict(zip(HISTORY, row, strict=True)) for row in fitted.history.tolist()],
            "threshold": [{"distance": threshold}],
            "errors": [
                {"writers": name} | row
                for name, pairs in (("test", tested), ("validation", chosen_on))
                for row in error_rows(*pairs.scores)
            ],
            "map": evaluate.map_rows(test, embeddings[1]),
            "worst": list(evaluate.worst_rows(test, tested)),
        },
        predictions=list(evaluate.predictions(test, embeddings[1], threshold)),
        model=arrays_of(fitted.network, settings),
        trained=trained,
        notes=[] if trained else [unusable],
    )


def run_study(parts: Sequence[Pictures], dataset: Dataset, settings: SigNetSettings, context: RunContext) -> Result:
    """Does augmentation help? The same writers, batches and steps with each kind, over several seeds."""
    training = parts[0]
    gan, digests = settings.gan(), [sample.digest for sample in training.samples]
    for_gans = (1 - LOADING_SHARE) * gan.training_seconds(len(digests)) / settings.estimate(dataset)
    trained = singan.fit(training.canvases, digests, gan, context, context.part(LOADING_SHARE, for_gans))
    for _ in trained:  # into the cache, from which each seed draws its own samples
        pass

    runs = [
        settings.model_copy(update={"augmentation": arm, "seed": settings.seed + seed})
        for arm in ARMS
        for seed in range(settings.seeds)
    ]
    progress = context.part(LOADING_SHARE + for_gans, 1 - LOADING_SHARE - for_gans)
    outcomes = list(context.map(partial(_outcome, parts, dataset), runs, progress))
    for run in runs:
        context.save_checkpoint(dataset.fingerprint, _checkpoint_name(run), None)

    accuracy, eer, validated = (
        np.reshape([outcome[key] for outcome in outcomes], (len(ARMS), settings.seeds, -1))
        for key in ("accuracy", "eer", "validation")
    )
    arms: list[Row] = [
        {"arm": arm, "eer": float(eer[at].mean())}
        | interval("accuracy", accuracy[at])
        | interval("gain", accuracy[at] - accuracy[0])
        for at, arm in enumerate(ARMS)
    ]
    best = int(validated.mean(axis=(1, 2)).argmax())
    return Result(
        metrics={
            "accuracy": arms[best]["accuracy"],
            "eer": arms[best]["eer"],
            **{f"accuracy_{row['arm']}": row["accuracy"] for row in arms},
            "model_size": sum(weights.numel() for weights in new_network(settings).parameters()),
            "validation_score": float(validated[best].mean()),
        },
        tables={
            "arms": arms,
            "seeds": [
                {"arm": run.augmentation, "seed": run.seed, "accuracy": float(outcome["accuracy"].mean())}
                for run, outcome in zip(runs, outcomes, strict=True)
            ],
        },
        predictions=[],
        model={},
        notes=[
            " ".join(map(_finding, arms[1:])),
            f"Accuracy and EER are those of the kind that did best on the validation writers: {list(ARMS)[best]}. "
            "A study keeps no network.",
        ],
    )


def _checkpoint_name(run: SigNetSettings) -> str:
    return f"{VERSION}-{run.key()}-outcome"


def _outcome(parts: Sequence[Pictures], dataset: Dataset, run: SigNetSettings, context: RunContext) -> Arrays:
    """Of one kind of augmentation with one seed."""
    owner, title = dataset.fingerprint, f"{ARMS[run.augmentation]}, seed {run.seed}"
    if outcome := context.checkpoint(owner, _checkpoint_name(run)):
        return outcome
    training, validation, test = parts
    with running_on(run.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:
        pictures = augment(training, dataset, run, device, context, context.part(0, 0, title))
        network = fit(pictures, validation, run, device, context, owner, context.part(0, 1, title)).network
        chosen_on, tested = (Pairs.of(part, embed(network, part.canvases)) for part in (validation, test))
    threshold = chosen_on.best_threshold()
    outcome = {
        "accuracy": tested.accuracy_by_writer(threshold),
        "eer": np.array(tested.eer()),
        "validation": np.array(chosen_on.accuracy(threshold)),
    }
    context.save_checkpoint(owner, _checkpoint_name(run), outcome)
    return outcome


def interval(name: str, values: Floats) -> Row:
    """The mean of (seeds, test writers), with a 95% interval that counts both as drawn by chance.

    The half-widths of Student's t over the seeds and over the writers are added in quadrature.
    """
    means = [values.mean(axis=axis) for axis in (0, 1) if values.shape[1 - axis] > 1]
    half = float(np.linalg.norm([stats.t.ppf(0.975, len(one) - 1) * stats.sem(one) for one in means]))
    mean = float(values.mean())
    return {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}


def _finding(row: Row) -> str:
    verdict = "helps" if row["gain_low"] > 0 else "hurts" if row["gain_high"] < 0 else "no clear effect"
    return f"{ARMS[row['arm']]}: {verdict}, {with_interval(row, 'gain')} points."
