"""Import and train on invented scans laid out as GPDSsynthetic: python -m benchmarks.scale.dataset [WRITERS]...

That set has 4,000 writers of 24 genuine signatures and 30 forgeries. The default goes up to a tenth of it.
"""

import json
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import cv2
from joblib import Parallel, delayed

from benchmarks.measuring import command, peak_memory, print_table, seconds, spoken
from benchmarks.scale.workspaces import SEED
from siglib.core.files import write_atomically
from siglib.synthetic import on_paper, sign
from siglib.workspace import Workspace
from tests.support.command import start_command
from training.material.public_sets import CACHE

PREFIXES = {"c": 24, "cf": 30}
PER_WRITER = sum(PREFIXES.values())


def writers_zip(writer: int) -> Path:
    if not (path := CACHE / "like-gpds" / f"{writer}.zip").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile() as file:
            with zipfile.ZipFile(file, "w") as archive:
                for prefix, count in PREFIXES.items():
                    for number in range(1, count + 1):
                        scan = on_paper(sign(writer, number, forged=prefix == "cf", seed=SEED), seed=number)
                        jpeg = cv2.imencode(".jpg", scan.pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
                        archive.writestr(f"{prefix}-{writer:03}-{number:02}.jpg", jpeg.tobytes())
            file.seek(0)
            write_atomically(path, file.read(), durable=False)
    return path


def unpacked(writers: int, folder: Path) -> Path:
    for path in Parallel(-1)(map(delayed(writers_zip), range(1, writers + 1))):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder / path.stem)
    return folder


def measured(writers: int, folder: Path) -> dict[str, object]:
    source, home = unpacked(writers, folder / "set"), folder / "home"
    with peak_memory() as importing:
        imported = seconds(lambda: command(home, "import", source, "--name=Set"))
    assert len(Workspace(home).datasets.open("Set").dataset.samples) == writers * PER_WRITER
    with peak_memory() as training:
        began = time.perf_counter()
        run = json.loads(command(home, "train", "hierarchy", "--dataset=Set", "--json"))
        trained = time.perf_counter() - began
    assert run["status"] == "done"
    return {
        "Images": f"{writers * PER_WRITER:,}",
        "Import": f"{spoken(imported)}, {importing}",
        "An image": f"{1000 * imported / writers / PER_WRITER:.1f} ms",
        "Train the hierarchy": f"{spoken(trained)}, {training}",
    }


def resumed(writers: int, folder: Path) -> None:
    source, home, total = unpacked(writers, folder / "set"), folder / "home", writers * PER_WRITER
    process = start_command(home, "import", source, "--name=Set")
    while (done := len(list(home.glob("datasets/*/*")))) < 0.75 * total:
        assert process.poll() is None
        time.sleep(0.2)
    process.kill()
    process.wait()
    assert "Set" not in Workspace(home).datasets.names()
    rest = seconds(lambda: command(home, "import", source, "--name=Set"))
    assert len(list(home.glob("datasets/*/*"))) == len(Workspace(home).datasets.open("Set").dataset.samples) == total
    print(f"\nKilled after {done:,} of {total:,} images, the import finished in {spoken(rest)}.")


def main(sizes: list[int]) -> None:
    CACHE.mkdir(exist_ok=True)
    rows = []
    for writers in sizes:
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            rows.append(measured(writers, Path(folder)))
    print_table("Time, and the peak memory of all processes together", rows)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        resumed(sizes[0], Path(folder))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [40, 120, 400])
