"""Feed the readers spoilt and odd files, on Linux: python -m benchmarks.faults.fuzz [--seconds N] [--first SEED]

Each must give a signature with a finite score, or an InputError, within the caps. Any other is saved in .cache/fuzz/.
"""

import argparse
import faulthandler
import itertools
import sys
import time
import traceback
from collections import Counter
from random import Random

from benchmarks.measuring import print_table
from tests.support.fuzzing import TARGETS, outcome
from training.material.public_sets import CACHE

MAX_SECONDS, MAX_BYTES = 10, 2_000_000_000  # of an input, and of the process's address space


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
