"""A whole run: split the writers, train, choose the threshold on the validation writers, test, calibrate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Result
from siglib.methods.calibrating import MIN_WRITERS, calibrate
from siglib.methods.context import RunContext
from siglib.methods.reporting import error_rows, split_notes
from siglib.methods.signet import tables
from siglib.methods.signet.augmenting import augmented
from siglib.methods.signet.fitting import HISTORY, TO_SAVE_MEMORY, fit
from siglib.methods.signet.matcher import EmbeddingMatcher, arrays_of
from siglib.methods.signet.network import embed
from siglib.methods.signet.pairs import Pairs
from siglib.methods.signet.pictures import Pictures, load_pictures
from siglib.methods.signet.settings import SigNetSettings
from siglib.methods.signet.study import study
from siglib.nn.devices import running_on

LOADING_SHARE = 0.1  # of the progress bar


def train(dataset: Dataset, settings: SigNetSettings, context: RunContext) -> Result:
    settings.check(dataset)
    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:
        parts, copies = load_pictures(settings.split(dataset), context, LOADING_SHARE)
        if not all(part.writers for part in parts):
            raise InputError("Too few signatures are left to make pairs: the others are copies of them.")
        if settings.study:
            result = study(parts, dataset, settings, context, LOADING_SHARE)
        else:
            result = _one_network(parts, dataset, settings, device, context)
    training, validation, test = (len(part.writers) for part in parts)
    split = (
        f"Trained on {counted(training, 'writer')} with {len(parts[0].samples):,} signatures, validated on "
        f"{validation} and tested on {test}. Only training writers are ever augmented."
    )
    left_out = f" Left out as a copy of another: {counted(copies, 'signature')}." * bool(copies)
    needs = "a test writer and two others who have no test signature"
    given = split_notes(dataset, followed=bool(settings.given_writers(dataset)), needs=needs, by_writer=True)
    return replace(result, notes=[*result.notes, split + left_out, *given])


def _one_network(
    parts: Sequence[Pictures], dataset: Dataset, settings: SigNetSettings, device: torch.device, context: RunContext
) -> Result:
    training, validation, test = parts
    for_gans = 0.6 * (settings.augmentation == "singan")
    training = augmented(training, dataset, settings, device, context, context.part(LOADING_SHARE, for_gans))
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
            "map": tables.map_rows(test, embeddings[1]),
            "worst": list(tables.worst_rows(test, tested)),
        },
        predictions=list(tables.predictions(test, embeddings[1], threshold)),
        model=arrays_of(fitted.network, settings),
        trained=trained,
        notes=[] if trained else [unusable],
    )
