"""Time the product from outside, beside its peers: python -m benchmarks.speed [FEATURE]..."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import checking, keeping, starting, training
from benchmarks.speed.bench import Bench, Line
from benchmarks.timing import MACHINE
from tests.support.browser import chromium
from training.material.public_sets import CACHE
from training.tables import print_table

FEATURES = {
    feature.__name__: feature
    for feature in (
        starting.start,
        checking.ink,
        checking.scans,
        checking.documents,
        checking.identify,
        checking.batch,
        keeping.enrol,
        keeping.datasets,
        training.train,
        training.inner_loops,
    )
}


def main(names: list[str]) -> None:
    CACHE.mkdir(exist_ok=True)
    lines: list[Line] = []
    with chromium() as browser:
        for name in names or FEATURES:
            with tempfile.TemporaryDirectory(dir=CACHE) as folder, Bench(browser, Path(folder)) as bench:
                for line in FEATURES[name](bench):
                    print(*line.cells().values(), sep=" | ", file=sys.stderr)
                    lines.append(line)
    print_table(f"Speed ({MACHINE})", [line.cells() for line in lines])


main(sys.argv[1:])
