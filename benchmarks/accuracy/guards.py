"""The guards against mixed references, simple marks, print and imitations: python -m benchmarks.accuracy.guards"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean

import numpy as np

from benchmarks.measuring import percent, print_table
from siglib.detection.screening import cropped
from siglib.errors import InputError
from siglib.scan.screening import PRINT
from siglib.signature import Signature
from siglib.verification.matchers import is_simple_mark, trace_of
from siglib.verification.verifier import Verifier
from training.material.print_samples import chinese_names, cut_out, headings, letters, typed_lines
from training.material.public_sets import MOBISIG, REFERENCES, SCAN_SETS, SVC, PublicSet, open_set

Outcomes = Iterator[tuple[str, bool]]
MIXES = ((5, 5), (3, 2), (4, 1), (1, 1))


def refusal(signature: Signature) -> str:
    try:
        trace_of(signature)
    except InputError as error:
        return str(error)
    return ""


def of_writers(writers: Sequence[list[Signature]], forgeries: Sequence[list[Signature]]) -> Outcomes:
    """Each writer is mixed with the one before, who also stands for a co-signer."""
    for index, own in enumerate(writers):
        other, verifier = writers[index - 1], Verifier(own[:REFERENCES])
        yield "Writers whose mark is too simple", verifier.too_simple()
        for start in range(0, len(own) - 3, REFERENCES):
            yield "One writer's 5 taken for mixed", bool(Verifier(own[start : start + REFERENCES]).mixed())
        yield "One writer's 2 taken for mixed", bool(Verifier(own[-2:]).mixed())
        for ours, theirs in MIXES:
            yield f"Mixes of {ours} + {theirs} found", bool(Verifier(own[:ours] + other[:theirs]).mixed())
        if forgeries[index]:
            yield from (
                ("Forgeries taken for a co-signer's", verifier.verify(one).unrelated) for one in forgeries[index]
            )
            yield from (("Co-signers recognised", verifier.verify(one).unrelated) for one in other[:3])


def of_set(public: PublicSet) -> Outcomes:
    with open_set(public, public.test) as dataset:
        own = list(dataset.by_writer.values())
        genuine = [[cropped(one.load()) for one in writer["genuine"][:15]] for writer in own]
        forged = [[cropped(one.load()) for one in writer["forged"][::5] if public.kind == "scan"] for writer in own]
    yield from of_writers(genuine, forged)


def of_letters() -> Outcomes:
    """Their signatures are cut out by the published boxes, with whatever print those hold."""
    random, by_writer = np.random.default_rng(0), defaultdict(list)
    for page, signatures in letters("test"):
        yield from (("Print refused", bool(refusal(one))) for one in ([] if signatures else typed_lines(page, random)))
        for signature in signatures:
            yield "Signatures taken for print", refusal(scan := cut_out(page, signature["box"])) == PRINT
            with suppress(InputError):
                by_writer[signature["writer"]].append(cropped(scan))
    writers = [own for writer, own in by_writer.items() if writer is not None and len(own) >= 4]
    yield from of_writers(writers, [[]] * len(writers))


def of_headings() -> Outcomes:
    return (("Print refused", bool(refusal(one))) for one in headings(np.random.default_rng(0), 10))


def of_names() -> Outcomes:
    """Each is taken alone, where a verdict goes by most of the references."""
    for scan in chinese_names(range(51, 71), np.random.default_rng(0), 400):
        yield "Signatures taken for print", (said := refusal(scan)) == PRINT
        if not said:
            yield "Writers whose mark is too simple", is_simple_mark(scan)


def column(outcomes: Outcomes) -> dict[str, str]:
    by_name = defaultdict(list)
    for name, outcome in outcomes:
        by_name[name].append(outcome)
    return {name: f"{percent(fmean(own))} of {len(own)}" for name, own in by_name.items()}


if __name__ == "__main__":
    columns = {public.name: column(of_set(public)) for public in (*SCAN_SETS, SVC, MOBISIG)}
    columns |= {
        "Tobacco-800": column(of_letters()),
        "Chinese names": column(of_names()),
        "Typeset headings": column(of_headings()),
    }
    names = dict.fromkeys(name for own in columns.values() for name in own)
    print_table("In %", [{"": name} | {title: own.get(name, "") for title, own in columns.items()} for name in names])
