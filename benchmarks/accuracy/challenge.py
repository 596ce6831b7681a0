"""Measure the forgery challenge's shape judge, cross-validated: python -m benchmarks.accuracy.challenge"""

import numpy as np

from benchmarks.measuring import percent, print_table
from siglib.evaluation.metrics import equal_error_rate
from siglib.methods.matchers.trials import Evaluation
from training.material.public_sets import REFERENCES
from training.shape_judge import cross_validate


def row(evaluation: Evaluation) -> dict[str, object]:
    genuine, skilled, _ = map(np.concatenate, evaluation.scores(REFERENCES))
    rates = evaluation.outcomes(REFERENCES)["balanced"]
    return {
        "Data": evaluation.name,
        "Equal error rate": percent(equal_error_rate(genuine, skilled)),
        "Forgeries accepted": percent(rates.skilled_accepted),
        "Genuine rejected": percent(rates.genuine_rejected),
        "Inconclusive": percent(rates.inconclusive),
    }


if __name__ == "__main__":
    _, evaluations = cross_validate()
    print_table(f"The shape judge with {REFERENCES} references, %", list(map(row, evaluations)))
