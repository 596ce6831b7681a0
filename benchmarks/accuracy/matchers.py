"""Measure the built-in matchers on writers that they were not fitted on: python -m benchmarks.accuracy.matchers"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from benchmarks.measuring import percent, print_table
from siglib.evaluation.metrics import equal_error_rate, interval_over_writers
from siglib.methods.matchers.evaluate import skilled_figures
from siglib.methods.matchers.trials import Evaluation
from siglib.signature import Floats
from siglib.verification.thresholds import MATCH_FROM, Strictness
from training.matcher_models import evaluation_of, left_out
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC

Row = dict[str, object]


def both_error_rates(genuine: list[Floats], forged: list[Floats], *_: Any) -> str:
    figures = skilled_figures(genuine, forged)
    return f"{percent(figures['eer'])} / {percent(figures['eer_per_writer'])}"


def error_rate_row(evaluation: Evaluation) -> Row:
    genuine, skilled, random = evaluation.scores(REFERENCES)
    low, high = interval_over_writers(equal_error_rate, genuine, skilled)
    return {
        "Writers": len(evaluation.writers),
        "Skilled": both_error_rates(genuine, skilled),
        "95% interval, global": f"{percent(low)}-{percent(high)}",
        "Random": both_error_rates(genuine, random),
        "Cllr": f"{skilled_figures(genuine, skilled)['cllr']:.2f}",
    }


def reference_count_row(evaluation: Evaluation) -> Row:
    return {f"With {count}": both_error_rates(*evaluation.scores(count)) for count in (1, 3, 12)}


def outcome_row(
    evaluation: Evaluation, references: int = REFERENCES, strictness: Strictness = "balanced", margin: float = 0.0
) -> Row:
    rates = evaluation.outcomes(references, margin)[strictness]
    return {
        "Skilled accepted": percent(rates.skilled_accepted),
        "Random accepted": percent(rates.random_accepted, 2),
        "Genuine rejected": percent(rates.genuine_rejected),
        "Inconclusive": percent(rates.inconclusive),
    }


def strictness_row(evaluation: Evaluation) -> Row:
    outcomes = {level: outcome_row(evaluation, REFERENCES, level) for level in MATCH_FROM if level != "balanced"}
    return {level.capitalize(): f"{row['Skilled accepted']} / {row['Inconclusive']}" for level, row in outcomes.items()}


def screening_row(evaluation: Evaluation) -> Row:
    return {
        "Genuine": sum(writer.size for writer in evaluation.writers),
        "Forged": sum(len(writer.skilled.digests) for writer in evaluation.writers),
        "Left out as copies": sum(writer.copies for writer in evaluation.writers),
        "Refused as no signature": sum(writer.refused for writer in evaluation.writers),
    }


def other_protocols(svc: Evaluation) -> Iterator[Row]:
    for evaluation in map(left_out, SCAN_SETS):
        skilled = both_error_rates(*evaluation.scores(REFERENCES))
        yield {"Set": f"{evaluation.name}, left out of training", "Skilled EER": skilled} | outcome_row(evaluation)
    skilled = both_error_rates(*svc.scores(REFERENCES, "competition"))
    yield {"Set": f"{svc.name}, the competition's protocol", "Skilled EER": skilled}


def main() -> None:
    bare = replace(evaluation_of(SVC, "bare"), name="SVC2004, x, y and time alone")
    evaluations = [evaluation_of(SVC), bare, *map(evaluation_of, (MOBISIG, *SCAN_SETS))]
    tables: dict[str, Callable[[Evaluation], Row]] = {
        "Equal error rate in %, global / per writer, 5 references": error_rate_row,
        "Skilled equal error rate in %, global / per writer, by number of references": reference_count_row,
        "Outcome in %, balanced, 5 references": outcome_row,
        "Outcome in %, balanced, 1 reference": lambda evaluation: outcome_row(evaluation, 1),
        "Skilled accepted / inconclusive in % at the other strictnesses, 5 references": strictness_row,
        "Test signatures, after removing exact duplicates": screening_row,
    }
    for title, row in tables.items():
        print_table(title, [{"Set": evaluation.name} | row(evaluation) for evaluation in evaluations])
    print_table("Other protocols, in %, 5 references", list(other_protocols(evaluations[0])))


if __name__ == "__main__":
    main()
