"""Measure whether verdicts rest on the writing alone, and on weak evidence: python -m benchmarks.accuracy.shortcuts"""

import numpy as np

from benchmarks.accuracy.matchers import outcome_row
from benchmarks.measuring import percent, print_table
from siglib.evaluation.metrics import equal_error_rate
from siglib.verification.model import outline_model
from siglib.verification.thresholds import WEAK_EVIDENCE_MARGIN
from training.matcher_models import evaluation_of
from training.material.public_sets import CEDAR, HINDI, MOBISIG, REFERENCES, SCAN_SETS, SVC, UTSIG, PublicSet

SCAN_CHANGES = ("pen width", "pen colour", "scale", "rotation")
INK_CHANGES = ("rotation", "sampling rate")
CHANGES = {
    CEDAR: (*SCAN_CHANGES, "paper"),
    HINDI: SCAN_CHANGES,
    UTSIG: SCAN_CHANGES,
    SVC: INK_CHANGES,
    MOBISIG: INK_CHANGES,
}
MAX_WRITERS = {HINDI: 10}  # test writers; its few errors need no more to show a move of a point
WEAK = [*((public, "tiny") for public in SCAN_SETS), (SVC, "another device")]


def error_rate(public: PublicSet, variation: str = "") -> float:
    genuine, skilled, _ = map(
        np.concatenate, evaluation_of(public, variation, max_writers=MAX_WRITERS.get(public)).scores(REFERENCES)
    )
    return equal_error_rate(genuine, skilled)


def main() -> None:
    rows: list[dict[str, object]] = []
    for public, variations in CHANGES.items():
        plain = error_rate(public)
        moves = {name.capitalize(): f"{100 * (error_rate(public, name) - plain):+.1f}" for name in variations}
        blank = dict.fromkeys(map(str.capitalize, (*SCAN_CHANGES, "paper", "sampling rate")), "")
        rows.append({"Set": public.name, "Unchanged": percent(plain), **blank, **moves})
    print_table("Skilled global EER in %, and the points by which a change moves it, 5 references", rows)
    weak = [
        {"Set": f"{public.name}, {variation}"}
        | outcome_row(
            evaluation_of(public, variation, max_writers=MAX_WRITERS.get(public)), margin=WEAK_EVIDENCE_MARGIN
        )
        for public, variation in WEAK
    ]
    drawn = evaluation_of(SVC, "as a picture", outline_model())
    weak.append({"Set": f"{SVC.name}, as pictures"} | outcome_row(drawn, margin=WEAK_EVIDENCE_MARGIN))
    print_table("Outcome in % with weak evidence, balanced, 5 references", weak)


if __name__ == "__main__":
    main()
