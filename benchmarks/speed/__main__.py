"""Time the product from outside, beside its peers: python -m benchmarks.speed [FEATURE]..."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import MACHINE, print_table
from benchmarks.speed import training, workflows
from benchmarks.speed.bench import Bench, Line
from tests.support.browser import chromium
from training.material.public_sets import CACHE

FEATURES = {
    feature.__name__: feature
    for feature in (
        workflows.start,
        workflows.ink,
        workflows.scans,
        workflows.documents,
        workflows.identify,
        workflows.batch,
        workflows.enrol,
        workflows.datasets,
        training.train,
        training.inner_loops,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"{', '.join(FEATURES)}; by default all")
    names = parser.parse_args().features
    if unknown := set(names) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)!r}")
    CACHE.mkdir(exist_ok=True)
    lines: list[Line] = []
    with chromium() as browser:
        for name in names or FEATURES:
            with tempfile.TemporaryDirectory(dir=CACHE) as folder, Bench(browser, Path(folder)) as bench:
                for line in FEATURES[name](bench):
                    print(*line.cells().values(), sep=" | ", file=sys.stderr)
                    lines.append(line)
    print_table(f"Speed ({MACHINE})", [line.cells() for line in lines])


if __name__ == "__main__":
    main()
