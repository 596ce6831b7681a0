"""A whole run: split the writers, train and calibrate as far as asked, and test on writers who had no part in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from siglib.core.arrays import Arrays
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.methods.base import Result
from siglib.methods.context import Progress, RunContext
from siglib.methods.matchers import evaluate
from siglib.methods.matchers.augmentation import LINES, PENS, POINTS
from siglib.methods.matchers.settings import MatcherSettings, WriterSplit, short_digest
from siglib.methods.matchers.trials import Evaluation, WriterCosts, calibrations, can_be_tried, writers_costs
from siglib.methods.reporting import split_notes
from siglib.signature import Kind, device_of
from siglib.verification.matchers import matcher_with, trace_of
from siglib.verification.model import MIN_TEST_WRITERS, TemplateModel, built_in_model
from siglib.verification.trained import CalibrationResult

TRAINING_SHARE = 0.6  # of the progress bar
CURVE_POINTS = 100
SPLIT_NEEDS = "two test writers who are new to the model, and enough others with no test signature to fit it on"


def train(dataset: Dataset, settings: MatcherSettings, context: RunContext) -> Result:
    settings.check(dataset)
    split, device = settings.split(dataset), device_of(dataset.samples[0].load()) or "unknown"
    tested_by = 0.3 if settings.action == "leaderboard" else 1.0  # this and the next two are shares of the bar
    trained_by = tested_by * TRAINING_SHARE if split.fits and split.training.samples else 0.0
    tested, calibrating = len(split.test.samples), len(split.calibrating.samples)
    fitted_by = trained_by + (tested_by - trained_by) * calibrating / (tested + calibrating)

    def evaluation(model: TemplateModel, costs: list[WriterCosts]) -> Evaluation:
        if not any(can_be_tried(writer, settings.references) for writer in costs):
            raise InputError("Too few signatures are left for a test: the others are copies of them.")
        return Evaluation(dataset.name, device, costs, [model] * len(costs))

    model, validation = built_in_model(settings.kind), {}
    if split.fits:
        model, costs = _fitted(split, settings, context, trained_by, fitted_by)
        validation["validation_score"] = evaluate.metrics(evaluation(model, costs), settings.references)["accuracy"]
    progress = context.part(fitted_by, tested_by - fitted_by, "Testing")
    test = evaluation(model, _costs(model.weights, settings, split.test, progress))
    size = sum(array.size for array in model.weights.values())
    metrics = evaluate.metrics(test, settings.references)
    metrics |= {"n_writers_left_out": split.left_out, "model_size": size, **validation}
    tables = evaluate.tables(test, split.test, settings.references)
    if settings.action == "leaderboard":
        name = f"{settings.kind.capitalize()} matcher, {'trained here' if split.fits else 'built-in'}"
        tables["leaderboard"] = evaluate.leaderboard(name, test, split, settings, context, tested_by)
        metrics |= {f"{row['key']}_eer": row["eer"] for row in tables["leaderboard"] if "key" in row}
    return Result(
        metrics=metrics,
        tables=tables,
        predictions=evaluate.predictions(test, split.test, settings.references),
        model=replace(model, measured=test.rates()).to_arrays() if split.fits else {},
        trained=CalibrationResult("verify", [], [], [], None, model.synthetic) if split.fits else None,
        notes=_notes(split, settings, test)
        + split_notes(dataset, followed=split.is_given, needs=SPLIT_NEEDS, by_writer=True),
    )


def _fitted(
    split: WriterSplit, settings: MatcherSettings, context: RunContext, trained_by: float, fitted_by: float
) -> tuple[TemplateModel, list[WriterCosts]]:
    """With its costs on the calibrating writers. Progress reaches `trained_by`, then `fitted_by`."""
    built_in = built_in_model(settings.kind)
    weights = built_in.weights
    if split.training.samples:
        weights = _retrained(split.training, None if split.from_scratch else weights, settings, context, trained_by)
    progress = context.part(trained_by, fitted_by - trained_by, "Calibrating")
    costs = _costs(weights, settings, split.calibrating, progress)
    model = calibrated_model(settings.kind, weights, [costs], [split.training, split.calibrating])
    if not model.skilled:
        raise InputError("Too few signatures are left to calibrate on: the others are copies of them.")
    model = replace(model, even_lines=_has_even_lines(split.calibrating))
    return model if split.from_scratch else replace(model, seen=sorted({*model.seen, *built_in.seen})), costs


def calibrated_model(
    kind: Kind, weights: Arrays, held_out: Sequence[Sequence[WriterCosts]], learnt_from: Sequence[Dataset]
) -> TemplateModel:
    """`held_out` has each set's costs by a network that had not seen the writer. `learnt_from` includes them."""
    return TemplateModel(
        kind,
        weights,
        skilled=calibrations(kind, held_out, "skilled"),
        random=calibrations(kind, held_out, "random"),
        trained_on=[f"{dataset.name}, {len(dataset.writers)} writers" for dataset in learnt_from if dataset.samples],
        seen=sorted(short_digest(sample) for dataset in learnt_from for sample in dataset.samples),
        synthetic=any(dataset.synthetic for dataset in learnt_from),
    )


def _has_even_lines(dataset: Dataset) -> bool:
    """Judged by a few signatures, spread over the writers."""
    some = dataset.samples[:: 1 + len(dataset.samples) // 5]
    return some[0].kind == "scan" and 2 * sum(trace_of(sample.load()).even_line for sample in some) > len(some)


def _retrained(
    training: Dataset, start: Arrays | None, settings: MatcherSettings, context: RunContext, until: float
) -> Arrays:
    from siglib.methods.matchers.networks import train_network, training_writers
    from siglib.nn.devices import running_on

    def report(share: float, loss: float) -> None:
        context.progress(until * (1 + 3 * share) / 4, "Training")
        if (step := round(share * settings.steps)) % (10 * (1 + settings.steps // CURVE_POINTS // 10)) == 0:
            context.curve("Loss by step", step, Training=loss)

    samples, writers = training_writers([training])
    with running_on(settings.hardware(), to_save_memory="Lower episodes.") as device:
        if settings.kind == "scan":
            inputs: Any = context.features(LINES, samples, until / 4).reshape(len(samples), PENS, POINTS, -1)
        else:
            inputs = [trace_of(sample.load()).track for sample in samples]
        weights = train_network(inputs, writers, start, device, settings, report)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("The training went astray. Lower learning_rate.")
    return weights


def _costs(weights: Arrays, settings: MatcherSettings, dataset: Dataset, progress: Progress) -> list[WriterCosts]:
    costs: list[WriterCosts] = []
    progress(0, "Comparing signatures")
    for writer in writers_costs(matcher_with(settings.kind, weights), dataset):
        costs.append(writer)
        progress(len(costs) / len(dataset.writers), "Comparing signatures")
    return costs


def _notes(split: WriterSplit, settings: MatcherSettings, test: Evaluation) -> list[str]:
    tested = sum(can_be_tried(writer, settings.references) for writer in test.writers)
    notes = [f"Tested on {counted(tested, 'writer')}, with {counted(settings.references, 'reference')} each."]
    if tested < MIN_TEST_WRITERS:
        notes[0] += " That is few: the figures and their intervals may be far off."
    parts = {"Trained" if split.fits else "The other methods were trained": split.training}
    for done, part in (parts | {"Calibrated": split.calibrating}).items():
        if part.samples:
            notes[0] += f" {done} on {counted(len(part.writers), 'writer')}."
    if split.from_scratch and settings.weights != "scratch":
        notes.append("The built-in model knows these writers, so one trained from scratch took its place.")
    if split.left_out:
        notes.append(f"The built-in model learnt from {counted(split.left_out, 'writer')} here, who were not tested.")
    if copies := sum(writer.copies for writer in test.writers):
        notes.append(f"Left out of the test as a copy of another: {counted(copies, 'signature')}.")
    if not split.fits and _has_even_lines(split.test):
        notes.append(
            "Software drew these lines, so Verify would judge them by outline alone. Recalibrate to do better."
        )
    if not split.fits:
        notes.append("This measured the built-in model, so there is no new one to choose on Verify.")
    return notes
