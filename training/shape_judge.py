"""Calibrate the forgery challenge's shape judge, and write its file: python -m training.shape_judge

`python -m benchmarks.accuracy.challenge` prints its error rates and leaves the file alone.
"""

import argparse
from dataclasses import replace

from siglib.methods.matchers.evaluate import as_pictures
from siglib.methods.matchers.trials import Evaluation, WriterCosts, calibrations, writers_costs
from siglib.verification.challenge import SHAPE_MODEL
from siglib.verification.matchers import matcher_with
from siglib.verification.model import TemplateModel
from training.material.public_sets import MOBISIG, SVC, PublicSet, open_set

FOLDS = 5


def outline_costs(public: PublicSet) -> list[WriterCosts]:
    with open_set(public, public.test) as dataset:
        return list(writers_costs(matcher_with("scan", {}), as_pictures(dataset)))


def fitted(writers: list[WriterCosts]) -> TemplateModel:
    """Its kind is ink until it is saved, so that references are drawn as for ink: from one session."""
    skilled, random = calibrations("ink", [writers], "skilled"), calibrations("ink", [writers], "random")
    return TemplateModel("ink", {}, skilled, random, [f"{SVC.name}, drawn as pictures"], even_lines=True)


def cross_validate() -> tuple[TemplateModel, list[Evaluation]]:
    """The judge from all of SVC2004, and each set's writers with a judge that was fitted without them."""
    pen, finger = outline_costs(SVC), outline_costs(MOBISIG)
    model = fitted(pen)
    without = [fitted([one for at, one in enumerate(pen) if at % FOLDS != fold]) for fold in range(FOLDS)]
    return model, [
        Evaluation(SVC.name, SVC.device, pen, [without[at % FOLDS] for at in range(len(pen))]),
        Evaluation(MOBISIG.name, MOBISIG.device, finger, [model] * len(finger)),
    ]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    model, evaluations = cross_validate()
    measured = [rates for one in evaluations for rates in one.rates() if rates.strictness == "balanced"]
    SHAPE_MODEL.write_text(replace(model, kind="scan", measured=measured).description() + "\n", encoding="utf-8")
    print(f"Saved as data/{SHAPE_MODEL.name}")


if __name__ == "__main__":
    main()
