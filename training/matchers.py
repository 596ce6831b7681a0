"""Train, calibrate and measure the built-in matchers, and write their files: python -m training.matchers"""

from dataclasses import replace

import safetensors.numpy

from siglib.verification.matchers import weights_path
from siglib.verification.model import description_path
from training.matcher_models import evaluation_of, fitted_outline_model, model_of
from training.matcher_networks import FITS, SHIPPED, arguments, train_missing
from training.material.public_sets import MOBISIG, SCAN_SETS, SVC


def main() -> None:
    kinds, device = arguments(__doc__)
    for kind in kinds:
        train_missing([fit for fit in FITS if fit.kind == kind], device)
        model = model_of(SHIPPED[kind])
        sets = [public for public in (SVC, MOBISIG, *SCAN_SETS) if public.kind == kind]
        model = replace(
            model, measured=[rates for public in sets for rates in evaluation_of(public, model=model).rates()]
        )
        weights_path(kind).write_bytes(safetensors.numpy.save(model.weights))
        description_path(kind).write_text(model.description() + "\n", encoding="utf-8")
        if kind == "scan":
            description_path("outline").write_text(fitted_outline_model().description() + "\n", encoding="utf-8")
        print(f"{model.version} saved as data/{weights_path(kind).name} and data/{description_path(kind).name}")


if __name__ == "__main__":
    main()
