"""SigNet's accuracy and speed, and the augmentation study: python -m benchmarks.signet [accuracy] [speed] [study]"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

from benchmarks.devices import CPU, as_writers, seconds
from benchmarks.plain_loops import TwoPasses
from benchmarks.public_sets import CEDAR, DATA_FOLDER, HINDI, UTSIG, PublicSet, open_set
from benchmarks.report import print_table
from benchmarks.warm_start import invented_canvases
from siglib.methods.context import RunContext
from siglib.methods.devices import running_on
from siglib.methods.signet import METHOD
from siglib.methods.signet.fitting import Trainer
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.paths import BUNDLE
from siglib.wording import duration, with_interval

CACHE = BUNDLE / ".cache" / "signet"
SETS = {"hindi": HINDI, "cedar": CEDAR, "utsig": UTSIG}


def split_of(public: PublicSet) -> dict[str, object]:
    return {"test_writers": len(public.test), "validation_writers": round(public.test[-1] / 8)}


def measure_accuracy(public: PublicSet) -> None:
    """As a user's first job on the set, with nothing cached."""
    from benchmarks.lab import start, time_and_memory  # the study also runs where there is no DuckDB or browser
    from siglib.workspace import Workspace

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.datasets.import_from(DATA_FOLDER / public.file, public.name)
        cost = time_and_memory(workspace, start(workspace, "signet", public.name, **split_of(public)))
        (run,) = workspace.runs.all()
        rates = workspace.runs.model(run.id, "verify").error_rates("scan", 5)[0]
    shares = {name: run.metrics[name] for name in ("accuracy", "eer", "validation_score")}
    shares |= {name: share for name, share in vars(rates).items() if isinstance(share, float)}
    print_table(
        f"{public.name}, {run.device}", [{name: f"{100 * one:.1f}" for name, one in shares.items()} | {"Job": cost}]
    )
    print(*run.notes)


def measure_speed(_: PublicSet) -> None:
    """Only as many forged pairs count as there are genuine ones, and no pair of different writers."""
    rows, pictures = [], as_writers(invented_canvases(64))
    for preset in ("default", "paper"):
        settings = SigNetSettings.build({"device": "cpu"}, preset)
        with running_on(settings.hardware(), to_save_memory=""):
            trainer = Trainer(pictures, settings, CPU)
            first, second = torch.from_numpy(pictures.canvases).chunk(2)
            rates = []
            for step, pairs in (
                (
                    partial(trainer.step, 0),
                    settings.batch_writers * settings.batch_genuine * (settings.batch_genuine - 1),
                ),
                (partial(TwoPasses(settings).step, first, second), len(first)),
            ):
                step()
                rates.append(pairs / seconds(step, CPU, 5))
        ours, theirs = rates
        rows.append(
            {
                "Preset": preset,
                "In the batch": f"{ours:.0f}",
                "Two passes": f"{theirs:.0f}",
                "Times": f"{ours / theirs:.0f}",
            }
        )
    print_table(f"Pairs a second on {settings.hardware().threads} threads; the target is 10 times", rows)


def measure_study(public: PublicSet) -> None:
    settings = SigNetSettings.build(split_of(public), "study")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open_set(public, range(public.test.stop)) as dataset:
        began = time.monotonic()
        result = METHOD.train(dataset, settings, RunContext(CACHE, CACHE))
    rows = [
        {
            "": ARMS[row["arm"]],
            "Accuracy %": with_interval(row, "accuracy"),
            "Gain": with_interval(row, "gain"),
            "EER %": f"{100 * row['eer']:.1f}",
        }
        for row in result.tables["arms"]
    ]
    print_table(f"{public.name}, {settings.hardware().name}, {duration(time.monotonic() - began)}", rows)
    print(*result.notes)


PARTS = {"accuracy": measure_accuracy, "speed": measure_speed, "study": measure_study}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--data", choices=SETS, default="hindi")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](SETS[options.data])


if __name__ == "__main__":
    main()
