"""Feed the readers spoilt and odd files, on Linux: python -m benchmarks.faults.fuzz [--seconds N] [--first SEED]

Each must give a signature with a finite score, or an InputError, within the caps. Any other is saved in .cache/fuzz/.
"""

import argparse
import faulthandler
import io
import itertools
import math
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from functools import cache
from random import Random

from siglib.detection.document import Document
from siglib.detection.screening import screen
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.io.datasets.importing import survey
from siglib.io.lists import parse_list
from siglib.io.sources import open_source
from siglib.signature import Kind
from siglib.synthetic.demo import demo_signature
from siglib.verification.verifier import Verifier
from siglib.workspace.checks.claims import open_claims
from tests.support import mutations
from training.material.public_sets import CACHE
from training.tables import print_table

MAX_SECONDS, MAX_BYTES = 10, 2_000_000_000  # of an input, and of the process's address space


@cache
def _verifier(kind: Kind) -> Verifier:
    return Verifier([demo_signature(kind, 1, "genuine", 2)])


def check(data: bytes) -> None:
    for upload in Document(Upload("spoilt", data)).signatures():
        assert math.isfinite(_verifier(upload.signature.kind).verify(upload.signature).score)


def unpack(data: bytes) -> None:
    with open_source(io.BytesIO(data)) as entries:
        assert len(list(survey(entries, screen))) == len(entries)
    with open_claims(io.BytesIO(data), []):
        pass


def _spoiling(files: Callable[[], list[bytes]]) -> Callable[[Random], bytes]:
    return lambda chance: mutations.spoilt(chance.choice(files()), chance)


TARGETS: dict[str, tuple[Callable[[Random], bytes], Callable[[bytes], object]]] = {
    "Spoilt ink": (_spoiling(mutations.inks), check),
    "Odd ink": (mutations.odd_ink, check),
    "Spoilt pictures and PDFs": (_spoiling(mutations.pictures), check),
    "Spoilt SVG, data URLs and fields": (_spoiling(mutations.drawings), check),
    "Odd pictures": (mutations.odd_picture, check),
    "Spoilt lists": (_spoiling(mutations.lists), parse_list),
    "Spoilt zips": (_spoiling(mutations.archives), unpack),
}


def outcome(read: Callable[[bytes], object], data: bytes) -> str:
    """A NaN or an overflow on the way counts as a fault too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", RuntimeWarning)
            read(data)
    except InputError:
        return "Refused"
    return "Read"


def fuzz(name: str, first: int, seconds: float) -> dict[str, object]:
    (make, read), folder = TARGETS[name], CACHE / "fuzz"
    folder.mkdir(parents=True, exist_ok=True)
    outcomes, slowest, deadline = Counter[str](), 0.0, time.monotonic() + seconds
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(first)):
        (folder / "latest").write_bytes(data := make(Random(seed)))  # in case the process dies of it
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        began = time.monotonic()
        try:
            outcomes[outcome(read, data)] += 1
        except Exception as error:
            outcomes["Faults"] += 1
            (folder / f"{name} {seed}").write_bytes(data)
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "siglib" in frame.filename][-1:]
            print(f"{name} {seed}: {error!r:.100}", *(f"{one.name}:{one.lineno}" for one in place), file=sys.stderr)
        slowest = max(slowest, time.monotonic() - began)
        faulthandler.cancel_dump_traceback_later()
    counts = {what: outcomes[what] for what in ("Read", "Refused", "Faults")}
    return {"Input": name, **counts, "Slowest": f"{slowest:.1f} s"}


def main() -> None:
    import resource

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="for each kind of input")
    parser.add_argument("--first", type=int, default=0, help="seed")
    given = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    faulthandler.enable()
    rows = [fuzz(name, given.first, given.seconds) for name in TARGETS]
    print_table(f"Within {MAX_SECONDS} s and {MAX_BYTES / 1e9:.0f} GB each", rows)
    sys.exit(any(row["Faults"] for row in rows))


if __name__ == "__main__":
    main()
