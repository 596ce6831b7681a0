"""Calibrate and measure the forgery challenge's shape judge, and write its file: python -m training.shape_judge"""

from dataclasses import replace

import numpy as np

from siglib.dataset import Sample
from siglib.evaluation.metrics import equal_error_rate
from siglib.ink.rendering import render
from siglib.methods.matchers.costs import WriterCosts, writers_costs
from siglib.methods.matchers.trials import Study, calibrations
from siglib.signature import Ink, Scan
from siglib.verification.challenge import SHAPE_MODEL
from siglib.verification.matchers import matcher_with
from siglib.verification.model import TemplateModel
from training.material.public_sets import MOBISIG, REFERENCES, SVC, PublicSet, open_set
from training.tables import percent, print_table

FOLDS = 5


def as_picture(sample: Sample) -> Sample:
    def load() -> Scan:
        ink = sample.load()
        assert isinstance(ink, Ink)
        return render(ink)

    return replace(sample, kind="scan", load=load)


def outline_costs(public: PublicSet) -> list[WriterCosts]:
    with open_set(public, public.test) as dataset:
        pictures = replace(dataset, samples=tuple(map(as_picture, dataset.samples)))
        return list(writers_costs(matcher_with("scan", {}), pictures))


def fitted(writers: list[WriterCosts]) -> TemplateModel:
    """Its kind is ink until it is saved, so that references are drawn as for ink: from one sitting."""
    skilled, stranger = calibrations("ink", [writers], "skilled"), calibrations("ink", [writers], "random")
    return TemplateModel("ink", {}, skilled, stranger, [f"{SVC.name}, drawn as pictures"], even_lines=True)


def row_of(study: Study) -> dict[str, object]:
    genuine, skilled, _ = map(np.concatenate, study.scores(REFERENCES))
    rates = study.outcomes(REFERENCES)["balanced"]
    return {
        "Data": study.name,
        "Equal error rate": percent(equal_error_rate(genuine, skilled)),
        "Forgeries accepted": percent(rates.skilled_accepted),
        "Genuine rejected": percent(rates.genuine_rejected),
        "Inconclusive": percent(rates.inconclusive),
    }


def main() -> None:
    pen, finger = outline_costs(SVC), outline_costs(MOBISIG)
    model = fitted(pen)
    without = [fitted([one for at, one in enumerate(pen) if at % FOLDS != fold]) for fold in range(FOLDS)]
    studies = [
        Study(SVC.name, SVC.device, pen, [without[at % FOLDS] for at in range(len(pen))]),
        Study(MOBISIG.name, MOBISIG.device, finger, [model] * len(finger)),
    ]
    measured = [rates for study in studies for rates in study.rates() if rates.strictness == "balanced"]
    SHAPE_MODEL.write_text(replace(model, kind="scan", measured=measured).description() + "\n", encoding="utf-8")
    print_table(f"The shape judge with {REFERENCES} references, %", list(map(row_of, studies)))


if __name__ == "__main__":
    main()
