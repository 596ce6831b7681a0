"""The model of the protocol 'references', as a matcher for people whom it was not trained on."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.methods.ga_svm.differences import differences
from siglib.methods.ga_svm.feature_names import MOVEMENT, PRESSURE, TILT
from siglib.methods.ga_svm.features import dynamic_features
from siglib.methods.ga_svm.kernels import Kernel
from siglib.methods.ga_svm.svm import Svm, ceiling
from siglib.signature import Floats, Kind, Signature
from siglib.verification.trained import Task


@dataclass(frozen=True)
class DifferenceMatcher:
    svm: Svm
    spread: Floats
    movement_reach: float
    kind: Kind = "ink"
    task: Task = "verify"

    def prepare(self, signature: Signature) -> Floats:
        return dynamic_features(signature)

    def score(self, questioned: Floats, references: Floats) -> Floats:
        for lacking, features in (("the questioned signature", questioned), ("a reference", references)):
            absent = np.isnan(features).any(axis=0) & self.svm.chosen
            if channels := [name for name, own in (("pressure", PRESSURE), ("tilt", TILT)) if absent[own].any()]:
                raise InputError(
                    f"This model needs the pen's {' and '.join(channels)}, which {lacking} lacks. "
                    "Use the built-in model, or train one with sensors set to none."
                )
        if self.svm.chosen[PRESSURE].any():
            firmest = np.concatenate([questioned, references])[:, PRESSURE].max(axis=1)
            if firmest.min() <= 1 < firmest.max() / 20:  # browsers count from 0 to 1, tablets in hundreds
                raise InputError("These signatures give pressure in different units. Use the built-in model.")
        inputs = differences(questioned, references, self.spread)
        # A few features can tell forgers apart and still miss that this is another name altogether.
        return np.asarray(np.minimum(self.svm.score(inputs), ceiling(inputs[:, MOVEMENT], self.movement_reach)))

    def arrays(self) -> Arrays:
        svm = self.svm
        return {
            "chosen": svm.chosen.astype(np.uint8),
            "kernel": np.array([get_args(Kernel).index(svm.kernel)]),
            "support": np.ascontiguousarray(svm.support),
            "weights": svm.weights,
            "gamma_bias_reach": np.array([svm.gamma, svm.bias, svm.reach]),
            "movement_reach": np.array([self.movement_reach]),
            "spread": np.nan_to_num(self.spread, nan=1.0),
        }


def load(arrays: Arrays) -> DifferenceMatcher:
    if "spread" not in arrays:
        raise InputError("Only a GA-SVM run under the protocol 'references' can verify.")
    gamma, bias, reach = map(float, arrays["gamma_bias_reach"])
    kernel = get_args(Kernel)[int(arrays["kernel"][0])]
    svm = Svm(arrays["chosen"].astype(bool), kernel, gamma, arrays["support"], arrays["weights"], bias, reach)
    return DifferenceMatcher(svm, arrays["spread"], float(arrays["movement_reach"][0]))
