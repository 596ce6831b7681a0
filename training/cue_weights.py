"""Fit the small logistic regressions that guard a verdict, on training writers: python -m training.cue_weights [CUE]

It prints their weights, for siglib/scan/copies.py, ink/copies.py, scan/typeset.py and verification/hands.py.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.ink import copies as ink_copies
from siglib.scan import copies as scan_copies
from siglib.scan import typeset
from siglib.scan.cleaning import clean
from siglib.scan.paper import resize
from siglib.scan.thinning import CentreLine
from siglib.signature import Floats, Ink, Kind, Scan, Signature
from siglib.synthetic import demo_dataset
from siglib.verification.hands import imitation_evidence
from siglib.verification.matchers import template_of, trace_of
from siglib.verification.model import built_in_model, outline_model
from siglib.verification.references import References
from training.material.alterations import ALTERATIONS, one_bit, replayed
from training.material.print_samples import chinese_names, cut_out, headings, letters, typed_lines
from training.material.public_sets import CEDAR, HINDI, REFERENCES, SVC, UTSIG, open_set
from training.material.variations import pen_width

WRITERS = {SVC: range(1, 21), CEDAR: CEDAR.training, HINDI: range(1, 31), UTSIG: range(1, 41)}
STRENGTHS = (0.5, 1.0)
DUPLICATE = 9  # log odds from which a "fresh" signature is one of the sets' own copies, and is left out

Trial = tuple[bool, Floats | None]  # whether the cue should fire, and its evidence unless that was hopeless


def training_writers(kind: Kind, *more: Dataset) -> Iterator[dict[Any, list[Sample]]]:
    for public in (public for public in WRITERS if public.kind == kind):
        with open_set(public, WRITERS[public]) as dataset:
            yield from dataset.by_writer.values()
    for dataset in more:
        yield from dataset.by_writer.values()


def poorer(signature: Signature, random: Generator, way: int) -> Signature:
    """For an odd `way`, through a poorer scanner or device."""
    if isinstance(signature, Ink):
        return replayed(signature, random, 1) if way % 2 else signature
    if way % 4 == 3:
        return Scan(resize(signature.pixels, random.uniform(110, 220) / trace_of(signature).source_size))
    return one_bit(signature, random, 1) if way % 2 else signature


def copy_trials(kind: Kind) -> Iterator[Trial]:
    """Each against its nearest reference. The synthetic writers stand for hands steadier than any in the sets."""
    random, model = np.random.default_rng(1), outline_model() if kind == "scan" else built_in_model("ink")
    alterations = [*ALTERATIONS[kind].values(), *[ALTERATIONS[kind]["Three together"]] * 2]

    def evidence(questioned: Signature, known: Sequence[Signature]) -> Floats | None:
        ours, *theirs = (template_of(one, model.matcher) for one in (questioned, *known))
        nearest = min(theirs, key=lambda one: model.matcher.distance(ours, one))
        if kind == "ink":
            return next(ink_copies.evidence(ours.movements[0], nearest.movements[:1]), None)
        return scan_copies.evidence(ours.writing, nearest.writing)

    for writer, own in enumerate(training_writers(kind, demo_dataset(kind))):
        genuine = [sample.load() for sample in own["genuine"][: 20 if kind == "ink" else 15]]
        for way in range(4) if kind == "ink" else [writer]:
            known = [poorer(one, random, way) for one in genuine]
            for at in range(REFERENCES, len(known)):
                with suppress(InputError):
                    yield False, evidence(known[at], known[at - REFERENCES : at])
            for alter in alterations:
                at = int(random.integers(REFERENCES))
                with suppress(InputError):
                    copy = poorer(alter(genuine[at], random, random.choice(STRENGTHS)), random, way)
                    yield True, evidence(copy, [known[at]])


def imitation_trials() -> Iterator[Trial]:
    """Forgeries, against the signatures of the writers before."""
    matcher, earlier = outline_model().matcher, list[Any]()
    for own in training_writers("scan", demo_dataset("scan")):
        forged = own["forged"][:: len(own["forged"]) // 8]
        genuine, imitations = (
            [template_of(one.load(), matcher) for one in part] for part in (own["genuine"][:5], forged)
        )
        references = References(outline_model(), dict(enumerate(genuine)))
        yield from ((True, imitation_evidence(one, references)) for one in imitations)
        yield from ((False, imitation_evidence(one, references)) for one in earlier)
        earlier = [genuine[len(earlier) % 5], *earlier[:7]]


def print_trials() -> Iterator[Trial]:
    """Signatures come with a wide pen or in few pixels too, which makes them look more like print."""
    random = np.random.default_rng(1)

    def pictures() -> Iterator[tuple[bool, Any]]:
        yield from ((True, scan) for scan in headings(random, 12))
        for page, signatures in letters("train"):
            yield from ((False, cut_out(page, one["box"])) for one in signatures)
            yield from ((True, scan) for scan in ([] if signatures else typed_lines(page, random)))
        yield from ((False, scan) for scan in chinese_names(range(1, 51), random, 500))
        for own in training_writers("scan", demo_dataset("scan")):
            for way, sample in enumerate(own["genuine"][:12]):
                scan: Any = sample.load()
                thumbnail = Scan(resize(scan.pixels, random.uniform(90, 200) / max(scan.pixels.shape)))
                yield False, thumbnail if way > 5 else poorer(pen_width(scan, random), random, way)

    for is_print, scan in pictures():
        with suppress(InputError):
            cleaned = clean(scan.pixels)
            yield is_print, typeset.evidence(cleaned, CentreLine(cleaned.ink, cleaned.mask).line)


def fitted(
    trials: Sequence[Trial], false_alarms: float = 0.0, misses: float = 0.0, mislabelled: float = np.inf
) -> Floats:
    """With the bias moved to where it gives that share of one kind of error."""
    wanted, found = np.array([one for one, _ in trials]), np.array([one is not None for _, one in trials])
    rows, odds = np.array([one for _, one in trials if one is not None]), np.full(len(trials), -np.inf)
    for _ in range(2):
        counted = wanted | (odds < mislabelled)
        model = LogisticRegression(C=10, max_iter=1000).fit(rows[counted[found], :-1], wanted[found & counted])
        odds[found] = model.decision_function(rows[:, :-1])
    side, share = (wanted, misses) if misses else (counted & ~wanted, 1 - false_alarms)
    bar = np.quantile(odds[side], share, method="higher")
    print(f"Misses {(odds[wanted] <= bar).mean():.1%}, false alarms {(odds[counted & ~wanted] > bar).mean():.2%}")
    return np.append(model.coef_, model.intercept_ - bar).round(2)


CUES: dict[str, Callable[[], Floats]] = {
    "scan-copies": lambda: fitted(list(copy_trials("scan")), false_alarms=0.008, mislabelled=DUPLICATE),
    "ink-copies": lambda: fitted(list(copy_trials("ink")), false_alarms=0.002, mislabelled=DUPLICATE),
    "imitation": lambda: fitted(list(imitation_trials()), misses=0.03),
    "print": lambda: fitted(list(print_trials()), false_alarms=0.0005),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cues", nargs="*", metavar="CUE", help=f"{', '.join(CUES)}; by default all")
    cues = parser.parse_args().cues or list(CUES)
    if unknown := set(cues) - set(CUES):
        parser.error(f"there is no cue {min(unknown)!r}")
    for cue in cues:
        print(cue, CUES[cue]().tolist(), flush=True)


if __name__ == "__main__":
    main()
