"""Does augmentation help? The same writers, batches and steps with each kind, over several seeds."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import stats

from siglib.core.arrays import Arrays
from siglib.core.tables import Row
from siglib.core.wording import with_interval
from siglib.dataset import Dataset
from siglib.methods.base import Result
from siglib.methods.context import RunContext
from siglib.methods.signet.augmenting import augmented
from siglib.methods.signet.fitting import TO_SAVE_MEMORY, VERSION, fit, new_network
from siglib.methods.signet.network import embed
from siglib.methods.signet.pairs import Pairs
from siglib.methods.signet.pictures import Pictures
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.methods.singan import fitting as gans
from siglib.nn.devices import running_on
from siglib.signature import Floats


def study(
    parts: Sequence[Pictures],
    dataset: Dataset,
    settings: SigNetSettings,
    context: RunContext,
    done: float,
) -> Result:
    """`done` is the share of the progress bar that is already used."""
    training = parts[0]
    gan, digests = settings.gan(), [sample.digest for sample in training.samples]
    for_gans = (1 - done) * gan.training_seconds(len(digests)) / settings.estimate(dataset)
    trained = gans.fit(training.canvases, digests, gan, context, context.part(done, for_gans))
    for _ in trained:  # into the cache, from which each seed draws its own samples
        pass

    runs = [
        settings.model_copy(update={"augmentation": arm, "seed": settings.seed + seed})
        for arm in ARMS
        for seed in range(settings.seeds)
    ]
    progress = context.part(done + for_gans, 1 - done - for_gans)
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
        pictures = augmented(training, dataset, run, device, context, context.part(0, 0, title))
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
