"""SigNet's accuracy and augmentation study: python -m benchmarks.papers.signet [accuracy] [study]"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import print_table
from siglib.core.files import BUNDLE
from siglib.core.wording import duration, with_interval
from siglib.methods.context import RunContext
from siglib.methods.signet import METHOD
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.verification.trained import FeatureModel
from training.material.public_sets import CEDAR, DATA_FOLDER, HINDI, UTSIG, PublicSet, open_set

CACHE = BUNDLE / ".cache" / "signet"
SETS = {"hindi": HINDI, "cedar": CEDAR, "utsig": UTSIG}


def split_of(public: PublicSet) -> dict[str, object]:
    return {"test_writers": len(public.test), "validation_writers": round(public.test[-1] / 8)}


def measure_accuracy(public: PublicSet) -> None:
    """As a user's first job on the set, with nothing cached."""
    # Imported here, so that the study also runs where there is no DuckDB or browser.
    from benchmarks.speed.lab import start, time_and_memory
    from siglib.workspace import Workspace

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.datasets.import_from(DATA_FOLDER / public.file, public.name)
        cost = time_and_memory(workspace, start(workspace, "signet", public.name, **split_of(public)))
        (run,) = workspace.runs.all()
        model = workspace.runs.model(run.id, "verify")
    assert isinstance(model, FeatureModel)
    rates = model.calibration.error_rates[model.calibration.index_for(5)]
    shares = {name: run.metrics[name] for name in ("accuracy", "eer", "validation_score")}
    shares |= {name: share for name, share in vars(rates).items() if isinstance(share, float)}
    print_table(
        f"{public.name}, {run.device}", [{name: f"{100 * one:.1f}" for name, one in shares.items()} | {"Job": cost}]
    )
    print(*run.notes)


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


PARTS = {"accuracy": measure_accuracy, "study": measure_study}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--data", choices=SETS, default="hindi")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](SETS[options.data])


if __name__ == "__main__":
    main()
