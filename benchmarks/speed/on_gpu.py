"""Time whole jobs on a GPU, here and through a cluster's worker: python -m benchmarks.speed.on_gpu

They train on the demo set, which changes no timing. It needs no browser and no public data.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import command, print_table, spoken
from siglib.methods import method_named
from siglib.nn.hardware import find_hardware
from siglib.synthetic import DEMO_NAMES
from tests.support.cluster import local_cluster

# Each method's setting that grows, its smaller value, and the other options.
GROWING = {
    "singan": ("images", 4, ["--set=compared=0"]),
    "signet": ("steps", 1200, []),
    "scan-matcher": ("steps", 200, ["--preset=retrain", "--set=per_writer=8"]),
}


def trained(method: str, *options: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        run = json.loads(command(Path(home), "train", method, "--dataset", DEMO_NAMES["scan"], "--json", *options))
    assert run["device"].startswith(find_hardware("auto").name), run["device"]
    headline = next(iter(method_named(method).metric_help))
    return f"{spoken(time.perf_counter() - began)} ({headline} {run['metrics'][headline]:.3f})"


def main() -> None:
    if (hardware := find_hardware("auto")).kind == "cpu":
        sys.exit("torch finds no GPU here.")
    rows = []
    with tempfile.TemporaryDirectory() as folder, local_cluster(Path(folder), workers=1) as cluster:
        for method, (growing, small, options) in GROWING.items():
            for setting in (f"{growing}={small}", f"{growing}={10 * small}"):
                here = trained(method, f"--set={setting}", *options)
                there = trained(method, f"--set={setting}", *options, f"--scheduler={cluster.address}")
                rows.append({"Method": f"`{method}`", "Size": f"`{setting}`", "Here": here, "On a worker": there})
                print(*rows[-1].values(), file=sys.stderr)
    print_table(f"`siglib train` on the {hardware.name}, with nothing cached", rows)


if __name__ == "__main__":
    main()
