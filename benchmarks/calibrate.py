"""Fit the shipped calibration on the training writers: python -m benchmarks.calibrate"""

from collections.abc import Sequence

from benchmarks.public_sets import SCAN_SETS, SVC, PublicSet, split_costs
from benchmarks.trials import fit_model
from siglib.verification.model import Model, model_path


def fit_on(sets: Sequence[PublicSet]) -> Model:
    splits = [split_costs(public, public.training) for public in sets]
    trained_on = {
        f"{public.name}, writers {public.training[0]}-{public.training[-1]}": split.fingerprint
        for public, split in zip(sets, splits, strict=True)
    }
    return fit_model(sets[0].kind, [split.writers for split in splits], trained_on)


def main() -> None:
    for sets in ((SVC,), SCAN_SETS):
        model, path = fit_on(sets), model_path(sets[0].kind)
        model.save(path)
        print(f"{model.version} saved as data/{path.name}")
    print("Now measure it: python -m benchmarks.accuracy --save")


if __name__ == "__main__":
    main()
