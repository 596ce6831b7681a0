"""The calibrated models that the trained networks make, and their cached costs on the public sets."""

import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from joblib import Memory

from siglib.core.arrays import Arrays
from siglib.methods.matchers.train import calibrated_model
from siglib.methods.matchers.trials import Evaluation, WriterCosts, writers_costs
from siglib.verification.matchers import matcher_with
from siglib.verification.model import TemplateModel, built_in_model
from training.matcher_networks import CROSS_VALIDATION, LEFT_OUT, PACK, Fit, chosen, fold_writers, train_missing
from training.material.pack import read_pack
from training.material.public_sets import CACHE, DATA_FOLDER, SCAN_SETS, SVC, PublicSet, open_set
from training.material.variations import changed

COST_MODULES = (  # both kinds, since ink is also compared as a picture
    *(f"siglib.{name}" for name in ("io", "scan", "ink", "shape", "signature", "nn.layers", "verification.matchers")),
    "siglib.methods.matchers.trials",
    "training.material.variations",
)
cached = Memory(CACHE, verbose=0).cache


def cost_sources() -> list[Path]:
    """The modules are imported by name, so one that has moved is an error and not a silent gap."""
    files = [Path(inspect.getfile(import_module(name))) for name in COST_MODULES]
    return [one for file in files for one in (sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file])]


def cache_key(public: PublicSet) -> str:
    """Changes with the data and with any code that costs depend on, so that cached ones are never stale."""
    code = hashlib.sha256(b"".join(file.read_bytes() for file in cost_sources())).hexdigest()
    return f"{code}-{(DATA_FOLDER / public.file).stat().st_size}"


def costs_on(public: PublicSet, writers: Sequence[int], weights: Arrays, variation: str = "") -> list[WriterCosts]:
    costs: list[WriterCosts] = cached(_costs_on)(public, tuple(writers), weights, variation, cache_key(public))
    return costs


def _costs_on(
    public: PublicSet, writers: Sequence[int], weights: Arrays, variation: str, key: str
) -> list[WriterCosts]:
    with open_set(public, writers) as dataset:
        return list(writers_costs(matcher_with(public.kind, weights), changed(dataset, variation)))


def model_of(fit: Fit) -> TemplateModel:
    train_missing([fit])
    learnt_from = chosen(read_pack(PACK), fit.network.writers)
    return calibrated_model(fit.kind, fit.network.weights(), calibrating_costs(fit), learnt_from)


def calibrating_costs(fit: Fit) -> list[list[WriterCosts]]:
    return [
        [
            writer
            for fold, network in fit.calibrating.items()
            for writer in costs_on(public, fold_writers(public, fold), network.weights())
        ]
        for public in fit.network.sets
    ]


def evaluation_of(
    public: PublicSet, variation: str = "", model: TemplateModel | None = None, max_writers: int | None = None
) -> Evaluation:
    """The set's test writers under the shipped model, or else `model`. SVC2004's are cross-validated."""
    groups = [(list(public.test[:max_writers]), model or built_in_model(public.kind))]
    if public == SVC and (model is None or model.kind == "ink"):
        groups = [(fold_writers(SVC, fold), fold_model(fold)) for fold in range(len(CROSS_VALIDATION))]
    evaluation = Evaluation(public.name, public.device, [], [])
    for writers, used in groups:
        costs = costs_on(public, writers, used.weights, variation)
        evaluation = replace(
            evaluation, writers=evaluation.writers + costs, models=evaluation.models + [used] * len(costs)
        )
    return evaluation


def fitted_outline_model() -> TemplateModel:
    """On the writers who calibrate the network's model."""
    return calibrated_model("scan", {}, [costs_on(public, fold_writers(public, 0), {}) for public in SCAN_SETS], [])


def left_out(public: PublicSet) -> Evaluation:
    return evaluation_of(public, model=model_of(LEFT_OUT[public]))


@cache
def fold_model(fold: int) -> TemplateModel:
    return model_of(CROSS_VALIDATION[fold])
