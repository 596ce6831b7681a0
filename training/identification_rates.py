"""Write the identification rates that reports quote: python -m training.identification_rates

`python -m benchmarks.accuracy.identification` prints the same figures and leaves the file alone.
"""

import argparse
import json
import math
from collections.abc import Sequence

import numpy as np

from siglib.methods.matchers.trials import distinct, templates_of
from siglib.signature import Floats, Integers, Mask
from siglib.verification.gallery import CANDIDATES
from siglib.verification.hands import Hand
from siglib.verification.identification import RATES
from siglib.verification.model import TemplateModel, built_in_model
from siglib.verification.thresholds import NAMING_MARGINS, names_someone, naming_threshold
from training.matcher_models import cache_key, cached, fold_model
from training.matcher_networks import FOLDS
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC, PublicSet, open_set


def shortlisted_scores(
    public: PublicSet, writers: Sequence[int], model: TemplateModel, asked: slice, key: str
) -> tuple[Integers, Floats]:
    """The owner of each signature of the `asked` writers, and its (2, writers) scores as `identify` gives them.

    First with everyone enrolled, then with every second writer. Whoever is not shortlisted has minus infinity.
    """
    random, matcher, gallery, questioned = np.random.default_rng(0), model.matcher, [], []
    with open_set(public, writers) as dataset:
        for own in dataset.by_writer.values():
            templates = list(distinct(matcher, templates_of(matcher, own["genuine"])).values())
            order = random.permutation(len(templates)) if public.kind == "scan" else np.arange(len(templates))
            gallery.append(Hand.of(model, {index: templates[index] for index in order[:REFERENCES]}))
            questioned.append([templates[index] for index in order[REFERENCES:]])
    everyone, owners, rows = np.arange(len(gallery)), [], []
    for owner in everyone[asked]:
        for template in questioned[owner]:
            distances = np.array(
                [min(matcher.distance(template, one) for one in known.views[0].templates) for known in gallery]
            )
            asked_in = [template, *(view.matcher.prepare(template.trace) for view in gallery[0].views[1:])]
            scores = np.full((2, len(gallery)), -np.inf)
            for row, enrolled in enumerate([everyone, everyone[::2]] if owner % 2 else [everyone]):
                for person in enrolled[distances[enrolled].argsort()[:CANDIDATES]]:
                    scores[row, person] = max(hand.impostor_score(asked_in)[0] for hand in gallery[person].split())
            owners.append(owner)
            rows.append(scores)
    return np.array(owners), np.array(rows)


def outcome(owners: Integers, scores: Floats, margin: float) -> dict[str, float]:
    people = scores.shape[2]
    first: Mask = scores[:, 0].argmax(axis=1) == owners
    impostors = names_someone(scores[owners % 2 == 1, 1], naming_threshold(math.ceil(people / 2)) + margin)
    return {
        "Ranked first": first.mean(),
        "Named rightly": (first & names_someone(scores[:, 0], naming_threshold(people) + margin)).mean(),
        "Strangers named": impostors.mean(),
    }


def row(public: PublicSet) -> dict[str, str]:
    """A writer of SVC2004 is questioned with the model of their own fold."""
    if public == SVC:
        groups = [(fold_model(fold), slice((fold - 1) % FOLDS, None, FOLDS)) for fold in range(FOLDS)]  # from writer 1
    else:
        groups = [(built_in_model(public.kind), slice(None))]
    scored = cached(shortlisted_scores, ignore=["model"])
    parts = [scored(public, public.test, model, asked, model.version + cache_key(public)) for model, asked in groups]
    owners, scores = map(np.concatenate, zip(*parts, strict=True))
    shares = outcome(owners, scores, NAMING_MARGINS[public.kind])
    return {"Set": public.name} | {name: f"{100 * share:.1f}" for name, share in shares.items()}


def measure() -> dict[PublicSet, dict[str, str]]:
    """In %, among each set's test writers."""
    return {public: row(public) for public in (SVC, MOBISIG, *SCAN_SETS)}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    by_model: dict[str, list[dict[str, str]]] = {}
    for public, rates in measure().items():
        by_model.setdefault(built_in_model(public.kind).version, []).append(rates)
    RATES.write_text(json.dumps(by_model, indent=1) + "\n", encoding="utf-8")
    print(f"Saved as data/{RATES.name}")


if __name__ == "__main__":
    main()
