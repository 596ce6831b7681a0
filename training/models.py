"""The models that the trained networks make, and their costs on the public sets."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from joblib import Memory

from siglib.core.arrays import Arrays
from siglib.core.files import BUNDLE
from siglib.methods.matchers.costs import WriterCosts, writers_costs
from siglib.methods.matchers.fitting import calibrated_model
from siglib.methods.matchers.trials import Study
from siglib.verification.matchers import matcher_with
from siglib.verification.model import TemplateModel, built_in_model
from training.material.public_sets import CACHE, DATA_FOLDER, SCAN_SETS, SVC, PublicSet, open_set
from training.material.variations import changed
from training.networks import CROSS_VALIDATION, LEFT_OUT, PACK, Fit, chosen, fold_writers, train_missing
from training.pack import read_pack

cached = Memory(CACHE, verbose=0).cache


def cache_key(public: PublicSet) -> str:
    """Changes with the data and with any code that costs depend on, so that cached ones are never stale."""
    folders = (BUNDLE / "siglib" / folder for folder in (public.kind, "shape", "io"))
    others = ("siglib/nn/layers.py", "siglib/methods/matchers/costs.py")
    files = sorted([*(file for folder in folders for file in folder.glob("*.py")), *(BUNDLE / one for one in others)])
    code = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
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


def study_of(
    public: PublicSet, variation: str = "", model: TemplateModel | None = None, most: int | None = None
) -> Study:
    """The set's test writers under the shipped model, or else `model`. SVC2004's are cross-validated."""
    groups = [(list(public.test[:most]), model or built_in_model(public.kind))]
    if public == SVC and (model is None or model.kind == "ink"):
        groups = [(fold_writers(SVC, fold), fold_model(fold)) for fold in range(len(CROSS_VALIDATION))]
    study = Study(public.name, public.device, [], [])
    for writers, used in groups:
        costs = costs_on(public, writers, used.weights, variation)
        study = replace(study, writers=study.writers + costs, models=study.models + [used] * len(costs))
    return study


def fitted_outline_model() -> TemplateModel:
    """On the writers who calibrate the network's model."""
    return calibrated_model("scan", {}, [costs_on(public, fold_writers(public, 0), {}) for public in SCAN_SETS], [])


def left_out(public: PublicSet) -> Study:
    return study_of(public, model=model_of(LEFT_OUT[public]))


@cache
def fold_model(fold: int) -> TemplateModel:
    return model_of(CROSS_VALIDATION[fold])
