"""What each part of the evidence contributes, by leaving it out: python -m benchmarks.accuracy.ablation"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.accuracy.matchers import both_error_rates
from benchmarks.measuring import print_table
from siglib.methods.matchers.trials import Comparisons, Evaluation, WriterCosts, calibrations
from siglib.verification.model import TemplateModel, built_in_model, outline_model
from training.matcher_models import calibrating_costs, costs_on, evaluation_of
from training.matcher_networks import CROSS_VALIDATION, SHIPPED, Fit, fold_writers
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC, PublicSet

Removal = Callable[[Comparisons], Comparisons]

REMOVALS: dict[str, Removal] = {
    "Nothing": lambda part: part,
    "The references' spread": lambda part: part,
    "Ink: the network": lambda part: replace(part, costs=part.costs[..., 1:]),
    "Ink: the picture": lambda part: replace(part, costs=part.costs[..., [0, 2]]),
    "Ink: the closest stretches": lambda part: replace(part, costs=part.costs[..., :2]),
    "Ink: the rhythm": lambda part: replace(part, hesitation=part.hesitation[:, 1:]),
    "Ink: the time in the air": lambda part: replace(part, hesitation=part.hesitation[:, :1]),
}


def without(removal: Removal, writers: Sequence[WriterCosts]) -> list[WriterCosts]:
    return [
        replace(one, genuine=removal(one.genuine), skilled=removal(one.skilled), random=removal(one.random))
        for one in writers
    ]


def error_rates(public: PublicSet, name: str) -> str:
    groups: list[tuple[Fit, Sequence[int]]] = [(SHIPPED[public.kind], public.test)]
    if public == SVC:
        groups = [(fit, fold_writers(SVC, fold)) for fold, fit in enumerate(CROSS_VALIDATION)]
    evaluation = Evaluation(public.name, public.device, [], [])
    for fit, writers in groups:
        if public.kind == "scan":  # it has one cost, so there is nothing to fit again
            fitted, weights = built_in_model("scan").skilled, built_in_model("scan").weights
        else:
            fitted = calibrations("ink", [without(REMOVALS[name], one) for one in calibrating_costs(fit)], "skilled")
            weights = fit.network.weights() if public == SVC else built_in_model("ink").weights
        if "spread" in name:  # calibrated as for one reference, where there is no spread
            zeros = np.zeros(len(fitted[-1].spread_weights)).tolist()
            fitted = [replace(fitted[0], spread_weights=zeros, lowest_spread=zeros, highest_spread=zeros)]
        costs = without(REMOVALS[name], costs_on(public, writers, weights))
        evaluation.writers.extend(costs)
        evaluation.models.extend([TemplateModel(fit.kind, {}, fitted, [])] * len(costs))
    return both_error_rates(*evaluation.scores(REFERENCES))


def main() -> None:
    rows: list[dict[str, object]] = [
        {"Without": name}
        | {
            public.name: "" if public.kind == "scan" and name.startswith("Ink") else error_rates(public, name)
            for public in (SVC, MOBISIG, *SCAN_SETS)
        }
        for name in REMOVALS
    ]
    outlines = {one.name: evaluation_of(one, model=outline_model()).scores(REFERENCES) for one in SCAN_SETS}
    rows.append({"Without": "Scans: the network"} | {name: both_error_rates(*own) for name, own in outlines.items()})
    print_table("Skilled equal error rate in %, global / per writer, 5 references", rows)


if __name__ == "__main__":
    main()
