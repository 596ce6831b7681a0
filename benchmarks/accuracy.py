"""Measure the built-in matchers on writers that they were not fitted on: python -m benchmarks.accuracy [--save]"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from benchmarks.calibrate import fit_on
from benchmarks.public_sets import (
    MOBISIG,
    REFERENCES,
    SCAN_SETS,
    SVC,
    PublicSet,
    WriterCosts,
    identification_costs,
    split_costs,
)
from benchmarks.report import print_table
from benchmarks.trials import ROLES, Protocol, draws, fit_model, gather
from siglib.evaluation.calibration import MOST_REFERENCES, distance_evidence
from siglib.evaluation.metrics import cllr, equal_error_rate, interval_over_writers
from siglib.signature import Floats, Integers, Mask
from siglib.verification.identification import CANDIDATES
from siglib.verification.matchers import MATCHERS
from siglib.verification.model import (
    ERROR_RATES_PATH,
    ErrorRates,
    Model,
    built_in_model,
    naming_threshold,
)

FOLDS = 5
SCAN_DRAWS = 5


@dataclass(frozen=True)
class Study:
    """Test writers, each with a model that was fitted without them."""

    public: PublicSet
    writers: list[WriterCosts]
    models: list[Model]

    def scores(self, references: int, protocol: Protocol | None = None) -> list[list[Floats]]:
        """The genuine, skilled and random scores, each as one array a writer."""
        protocol = protocol or ("first signatures" if self.public.kind == "ink" else "random draws")
        scores: list[list[Floats]] = [[], [], []]
        for seed, (writer, model) in enumerate(zip(self.writers, self.models, strict=True)):
            chosen = draws(protocol, len(writer.genuine), references, SCAN_DRAWS, seed)
            for role, collected in zip(ROLES, scores, strict=True):
                evidence = gather(writer, role, chosen)
                collected.append(model.against_forger(references, evidence.distance, evidence.spread))
        return scores

    def rates(self, references: int) -> ErrorRates:
        scores = map(np.concatenate, self.scores(references))
        return ErrorRates.measure(self.public.name, self.public.device, len(self.writers), references, *scores)


def held_out(public: PublicSet, model: Model | None = None) -> Study:
    writers = split_costs(public, public.test).writers
    return Study(public, writers, [model or built_in_model(public.kind)] * len(writers))


def cross_validated(public: PublicSet) -> Study:
    """Each fold's model sees only the other folds' writers, as forgers too."""
    numbers = list(public.test)
    models = []
    for fold in range(FOLDS):
        training = tuple(number for index, number in enumerate(numbers) if index % FOLDS != fold)
        models.append(fit_model(public.kind, [split_costs(public, training).writers], {}))
    writers = split_costs(public, public.test).writers
    return Study(public, writers, [models[index % FOLDS] for index in range(len(writers))])


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}"


def both_error_rates(genuine: list[Floats], forged: list[Floats], *_: Any) -> str:
    overall = equal_error_rate(np.concatenate(genuine), np.concatenate(forged))
    return f"{percent(overall)} / {percent(float(np.mean(list(map(equal_error_rate, genuine, forged)))))}"


def error_rate_row(study: Study) -> dict[str, object]:
    genuine, skilled, random = study.scores(REFERENCES)
    low, high = interval_over_writers(equal_error_rate, genuine, skilled)
    return {
        "Writers": len(study.writers),
        "Skilled": both_error_rates(genuine, skilled),
        "95% interval, global": f"{percent(low)}-{percent(high)}",
        "Random": both_error_rates(genuine, random),
        "Cllr": f"{cllr(np.concatenate(genuine), np.concatenate(skilled)):.2f}",
    }


def reference_count_row(study: Study) -> dict[str, object]:
    return {f"With {count}": both_error_rates(*study.scores(count)) for count in (1, 3, 12)}


def outcome_row(study: Study, references: int = REFERENCES) -> dict[str, object]:
    rates = study.rates(references)
    return {
        "Skilled accepted": percent(rates.skilled_accepted),
        "Random accepted": percent(rates.random_accepted, 2),
        "Genuine rejected": percent(rates.genuine_rejected),
        "Inconclusive": percent(rates.inconclusive),
    }


def identification_row(study: Study) -> dict[str, object]:
    owners, costs, spread = identification_costs(study.public, study.public.test)
    distance = distance_evidence(costs)  # (questioned, writers, costs)
    pairs = zip(owners, distance, strict=True)
    scores = np.array([study.models[owner].against_stranger(REFERENCES, own, spread) for owner, own in pairs])

    def best_of(enrolled: slice) -> tuple[Integers, Mask]:
        """The first candidate among the enrolled writers, and whether they are named."""
        shortlisted = distance[:, enrolled, 0].argsort().argsort() < CANDIDATES
        ranked = np.where(shortlisted, scores[:, enrolled], -np.inf)
        return ranked.argmax(axis=1), ranked.max(axis=1) >= naming_threshold(ranked.shape[1])

    first, named = best_of(slice(None))
    return {
        "Ranked first": percent((first == owners).mean()),
        "Named rightly": percent(((first == owners) & named).mean()),
        "Strangers named": percent(best_of(slice(None, None, 2))[1][owners % 2 == 1].mean()),
    }


def screening_row(study: Study) -> dict[str, object]:
    split = split_costs(study.public, study.public.test)
    return {
        "Genuine": sum(len(writer.genuine) for writer in split.writers),
        "Forged": sum(len(writer.skilled) for writer in split.writers),
        "Left out as copies": split.copies,
        "Refused as no signature": split.refused,
    }


def unseen_rows(svc: Study) -> Iterator[dict[str, object]]:
    for public in SCAN_SETS:
        study = held_out(public, fit_on([other for other in SCAN_SETS if other != public]))
        skilled = both_error_rates(*study.scores(REFERENCES))
        yield {"Set": f"{public.name}, left out of the fit", "Skilled EER": skilled} | outcome_row(study)
    skilled = both_error_rates(*svc.scores(REFERENCES, "competition"))
    yield {"Set": f"{svc.public.name}, the competition's protocol", "Skilled EER": skilled}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help="write the error rates that verdicts quote to data/")
    save = parser.parse_args().save
    studies = [cross_validated(SVC), held_out(MOBISIG), *map(held_out, SCAN_SETS)]
    tables: dict[str, Callable[[Study], dict[str, object]]] = {
        "Equal error rate in %, global / per writer, 5 references": error_rate_row,
        "Skilled equal error rate in %, global / per writer, by number of references": reference_count_row,
        "Outcome in % at the shipped thresholds, 5 references": outcome_row,
        "Outcome in % at the shipped thresholds, 1 reference": lambda study: outcome_row(study, 1),
        "Identification in %, 5 references": identification_row,
        "Test signatures, after removing exact duplicates": screening_row,
    }
    for title, row in tables.items():
        print_table(title, [{"Set": study.public.name} | row(study) for study in studies])
    print_table("Other protocols, in %, 5 references", list(unseen_rows(studies[0])))
    if save:
        rates = [asdict(study.rates(count)) for study in studies for count in range(1, MOST_REFERENCES + 1)]
        measured = {"models": [built_in_model(kind).version for kind in MATCHERS], "rates": rates}
        ERROR_RATES_PATH.write_text(json.dumps(measured) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
