"""Measure how often a reused reference, and a fresh signature, get "copy": python -m benchmarks.accuracy.copies"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from benchmarks.measuring import percent, print_table
from siglib.errors import InputError
from siglib.verification.matchers import built_in_matcher, originals, template_of
from siglib.verification.verifier import Verifier
from training.material.alterations import ALTERATIONS
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC, PublicSet, open_set

STRENGTHS = (0.2, 1.2)  # drawn evenly; the weights were fitted at 0.5 and 1
WRITERS = {SVC: range(21, 41)}  # on whom nothing was fitted; for the other sets, the test writers
FRESH, ALL = "Fresh genuine", "All altered"


def trials(public: PublicSet, writers: Sequence[int]) -> Iterator[tuple[str, str]]:
    """What was done to each, and its decision. The sets' own resized duplicates are not fresh, and are left out."""
    random = np.random.default_rng(0)
    with open_set(public, writers) as dataset:
        for own in dataset.by_writer.values():
            genuine = [sample.load() for sample in own["genuine"]]
            if public.name.endswith("Hindi"):
                genuine = [genuine[at] for at in originals(built_in_matcher("scan"), list(map(template_of, genuine)))]
            verifier = Verifier(genuine[:REFERENCES])
            questioned = [(FRESH, one) for one in genuine[REFERENCES:]]
            for name, alter in ALTERATIONS[public.kind].items():
                chosen = range(REFERENCES) if public.kind == "ink" else random.permutation(REFERENCES)[:2]
                questioned += [(name, alter(genuine[at], random, random.uniform(*STRENGTHS))) for at in chosen]
            for name, signature in questioned:
                decision = "refused"
                with suppress(InputError):
                    decision = verifier.verify(signature).decision
                yield name, decision


def column(public: PublicSet) -> dict[str, str]:
    decisions = defaultdict(list)
    for name, decision in trials(public, WRITERS.get(public, public.test)):
        for row in [name] if name == FRESH else [name, ALL]:
            decisions[row].append(decision)
    return {
        name: " / ".join(percent(own.count(one) / len(own)) for one in ("copy", "match"))
        for name, own in decisions.items()
    }


if __name__ == "__main__":
    columns = {public.name: column(public) for public in (*SCAN_SETS, SVC, MOBISIG)}
    names = [*(ALTERATIONS["scan"] | ALTERATIONS["ink"]), ALL, FRESH]
    rows = [{"": name} | {public: own.get(name, "") for public, own in columns.items()} for name in names]
    print_table('Share in % that get "copy" / "match"', rows)
