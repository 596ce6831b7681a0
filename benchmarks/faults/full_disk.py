"""Run out of space at many points: python -m benchmarks.faults.full_disk FOLDER

FOLDER is on a small disk that may be filled, such as, on Linux: mount -t tmpfs -o size=60m tmpfs FOLDER
"""

import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measuring import print_table
from siglib.workspace import Workspace
from tests.support.command import start_command
from tests.support.kills import TASKS, Ledger

LARGEST_DISK = 500_000_000
FREE = (0, 5_000, 30_000, 100_000, 300_000, 600_000, 1_000_000, 1_500_000, 2_500_000, 4_000_000, 8_000_000)  # bytes


def main(disk: Path) -> None:
    if shutil.disk_usage(disk).total > LARGEST_DISK:
        sys.exit(f"That disk is larger than {LARGEST_DISK / 1e6:.0f} MB, so it is probably in use.")
    outcomes: Counter[tuple[str, bool]] = Counter()
    with tempfile.TemporaryDirectory(dir=disk) as folder, tempfile.TemporaryDirectory() as given:
        ledger, ballast = Ledger(Workspace(Path(folder, "home")), random.Random(0)), Path(folder, "ballast")
        ledger.inspect()
        for free in FREE:
            for task in TASKS:
                operation = ledger.next_operation(task)
                ballast.write_bytes(bytes(shutil.disk_usage(disk).free - free))
                process = start_command(ledger.workspace.store.home, *operation.arguments(Path(given)))
                errors = process.communicate()[1]
                if process.returncode == 0:
                    ledger.acknowledge(operation)
                else:
                    assert "Traceback" not in errors, errors
                    assert "full" in errors or "No space" in errors, errors
                outcomes[task, process.returncode == 0] += 1
                ledger.inspect(erased=process.returncode == 0)
                ledger.workspace.jobs.active()
                ballast.unlink()
                ledger.inspect()
    rows = [
        {"Task": task, "Done": outcomes[task, True], "Refused, naming the cause": outcomes[task, False]}
        for task in TASKS
    ]
    print_table(f"With 0 to {FREE[-1] / 1e6:.0f} MB free, and no fault found", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
