"""Fit the shipped calibration on the training writers: python -m benchmarks.calibrate"""

import argparse
from collections.abc import Sequence

from benchmarks.public_sets import SCAN_SETS, SVC, PublicSet, dataset_costs, split_costs
from benchmarks.trials import fit_model
from siglib.errors import InputError
from siglib.evaluation.calibration import MOST_REFERENCES
from siglib.signature import Kind
from siglib.verification.model import Model, model_path
from siglib.workspace import Workspace

FEWEST_WRITERS = 10


def fit_on(sets: Sequence[PublicSet]) -> Model:
    splits = [split_costs(public, public.training) for public in sets]
    trained_on = {
        f"{public.name}, writers {public.training[0]}-{public.training[-1]}": split.fingerprint
        for public, split in zip(sets, splits, strict=True)
    }
    return fit_model(sets[0].kind, [split.writers for split in splits], trained_on)


def fit_on_imported(name: str) -> tuple[Kind, Model]:
    dataset = Workspace().datasets.open(name).dataset.without_duplicates()
    kind, *other_kinds = {sample.kind for sample in dataset.samples} or {"scan"}
    writers = [] if other_kinds or len(dataset.writers) < 2 else dataset_costs(dataset, kind).writers
    usable = [writer for writer in writers if len(writer.genuine) > MOST_REFERENCES and len(writer.skilled)]
    if len(usable) < FEWEST_WRITERS:
        raise InputError(
            f"Fitting needs scans alone or ink alone, from {FEWEST_WRITERS} writers "
            f"who each have forgeries and more than {MOST_REFERENCES} genuine signatures."
        )
    return kind, fit_model(kind, [usable], {dataset.name: dataset.fingerprint})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", metavar="NAME", help="fit on this imported dataset instead of the public ones")
    name = parser.parse_args().dataset
    try:
        fitted = [fit_on_imported(name)] if name else [(sets[0].kind, fit_on(sets)) for sets in ((SVC,), SCAN_SETS)]
    except InputError as error:
        parser.error(str(error))
    for kind, model in fitted:
        model.save(model_path(kind))
        print(f"{model.version} saved as data/{model_path(kind).name}")


if __name__ == "__main__":
    main()
