"""Measure the built-in matchers on writers that they were not fitted on: python -m benchmarks.accuracy.matchers"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from siglib.evaluation.metrics import equal_error_rate, interval_over_writers
from siglib.methods.matchers.tables import skilled_figures
from siglib.methods.matchers.trials import Study
from siglib.signature import Floats
from siglib.verification.thresholds import MATCH_FROM, Strictness
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC
from training.models import left_out, study_of
from training.tables import percent, print_table

Row = dict[str, object]


def both_error_rates(genuine: list[Floats], forged: list[Floats], *_: Any) -> str:
    figures = skilled_figures(genuine, forged)
    return f"{percent(figures['eer'])} / {percent(figures['eer_per_writer'])}"


def error_rate_row(study: Study) -> Row:
    genuine, skilled, random = study.scores(REFERENCES)
    low, high = interval_over_writers(equal_error_rate, genuine, skilled)
    return {
        "Writers": len(study.writers),
        "Skilled": both_error_rates(genuine, skilled),
        "95% interval, global": f"{percent(low)}-{percent(high)}",
        "Random": both_error_rates(genuine, random),
        "Cllr": f"{skilled_figures(genuine, skilled)['cllr']:.2f}",
    }


def reference_count_row(study: Study) -> Row:
    return {f"With {count}": both_error_rates(*study.scores(count)) for count in (1, 3, 12)}


def outcome_row(
    study: Study, references: int = REFERENCES, strictness: Strictness = "balanced", margin: float = 0.0
) -> Row:
    rates = study.outcomes(references, margin)[strictness]
    return {
        "Skilled accepted": percent(rates.skilled_accepted),
        "Random accepted": percent(rates.random_accepted, 2),
        "Genuine rejected": percent(rates.genuine_rejected),
        "Inconclusive": percent(rates.inconclusive),
    }


def strictness_row(study: Study) -> Row:
    outcomes = {level: outcome_row(study, REFERENCES, level) for level in MATCH_FROM if level != "balanced"}
    return {level.capitalize(): f"{row['Skilled accepted']} / {row['Inconclusive']}" for level, row in outcomes.items()}


def screening_row(study: Study) -> Row:
    return {
        "Genuine": sum(writer.size for writer in study.writers),
        "Forged": sum(len(writer.skilled.digests) for writer in study.writers),
        "Left out as copies": sum(writer.copies for writer in study.writers),
        "Refused as no signature": sum(writer.refused for writer in study.writers),
    }


def other_protocols(svc: Study) -> Iterator[Row]:
    for study in map(left_out, SCAN_SETS):
        skilled = both_error_rates(*study.scores(REFERENCES))
        yield {"Set": f"{study.name}, left out of training", "Skilled EER": skilled} | outcome_row(study)
    skilled = both_error_rates(*svc.scores(REFERENCES, "competition"))
    yield {"Set": f"{svc.name}, the competition's protocol", "Skilled EER": skilled}


def main() -> None:
    bare = replace(study_of(SVC, "bare"), name="SVC2004, x, y and time alone")
    studies = [study_of(SVC), bare, *map(study_of, (MOBISIG, *SCAN_SETS))]
    tables: dict[str, Callable[[Study], Row]] = {
        "Equal error rate in %, global / per writer, 5 references": error_rate_row,
        "Skilled equal error rate in %, global / per writer, by number of references": reference_count_row,
        "Outcome in %, balanced, 5 references": outcome_row,
        "Outcome in %, balanced, 1 reference": lambda study: outcome_row(study, 1),
        "Skilled accepted / inconclusive in % at the other strictnesses, 5 references": strictness_row,
        "Test signatures, after removing exact duplicates": screening_row,
    }
    for title, row in tables.items():
        print_table(title, [{"Set": study.name} | row(study) for study in studies])
    print_table("Other protocols, in %, 5 references", list(other_protocols(studies[0])))


if __name__ == "__main__":
    main()
