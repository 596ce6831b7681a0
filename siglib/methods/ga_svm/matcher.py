"""The model of the protocol 'references', for people whom it was not trained on.

Its SVM sees how a signature differs from a person's references, feature by feature, whatever the device's units.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

import numpy as np

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.methods.ga_svm.features import (
    AZIMUTH,
    LENGTHS,
    MOVEMENT,
    NAMES,
    PRESSURE,
    SPEEDS,
    dynamic_features,
    sensors_of,
)
from siglib.methods.ga_svm.model import Kernel, Svm, ceiling
from siglib.signature import Floats, Kind, Signature
from siglib.verification.trained import Task

PRIOR_REFERENCES = 3  # how many references the usual spread counts for, beside a person's own
SCALE = 0.5  # so that one gamma suits both these and the standardised features of the other protocols
MIN_SPREAD = 1e-3
RMS_PRESSURE = NAMES.index("RMS pressure")
MEAN_AZIMUTH = NAMES.index("mean azimuth")


def pooled_spread(genuine_by_writer: Iterable[Floats]) -> Floats:
    """Each feature's standard deviation within a writer."""
    variances = [_unitless(own, own).var(axis=0) for own in genuine_by_writer]
    return np.asarray(np.maximum(np.sqrt(np.mean(variances, axis=0)), MIN_SPREAD))


def differences(questioned: Floats, references: Floats, spread: Floats) -> Floats:
    """(questioned, 75) distances from the references' mean, in standard deviations, with far ones compressed.

    They keep their sign: a forger is slower more often than faster.
    """
    queries, known, count = _unitless(questioned, references), _unitless(references, references), len(references)
    variance = (count * known.var(axis=0) + PRIOR_REFERENCES * spread**2) / (count - 1 + PRIOR_REFERENCES)
    return np.asarray(SCALE * np.arcsinh((queries - known.mean(axis=0)) / np.sqrt(variance * (1 + 1 / count))))


def _unitless(features: Floats, references: Floats) -> Floats:
    """Lengths and speeds by each signature's own size, pressure by the references', azimuth within half a turn."""
    features = np.array(features, float)
    features[:, LENGTHS | SPEEDS] /= np.linalg.norm(features[:, LENGTHS], axis=1, keepdims=True)
    features[:, PRESSURE] /= references[:, RMS_PRESSURE].mean()
    features[:, AZIMUTH] -= 360 * np.round((features[:, [MEAN_AZIMUTH]] - references[0, MEAN_AZIMUTH]) / 360)
    return features


@dataclass(frozen=True)
class DifferenceMatcher:
    svm: Svm
    spread: Floats
    movement_radius: float
    kind: Kind = "ink"
    task: Task = "verify"

    def prepare(self, signature: Signature) -> Floats:
        return dynamic_features(signature)

    def score(self, questioned: Floats, references: Floats) -> Floats:
        for lacking, features in (("the questioned signature", questioned), ("a reference", references)):
            absent = np.isnan(features).any(axis=0) & self.svm.chosen
            if channels := sensors_of(absent):
                raise InputError(
                    f"This model needs the pen's {' and '.join(channels)}, which {lacking} lacks. "
                    "Use the built-in model, or train one with sensors set to none."
                )
        if self.svm.chosen[PRESSURE].any():
            peaks = np.concatenate([questioned, references])[:, PRESSURE].max(axis=1)
            if peaks.min() <= 1 < peaks.max() / 20:  # browsers count from 0 to 1, tablets in hundreds
                raise InputError("These signatures give pressure in different units. Use the built-in model.")
        inputs = differences(questioned, references, self.spread)
        scores = self.svm.score(inputs.astype(np.float32))
        # A few features can tell forgers apart and still miss that this is another name altogether.
        return np.asarray(np.minimum(scores, ceiling(inputs[:, MOVEMENT], self.movement_radius)))

    def arrays(self) -> Arrays:
        svm = self.svm
        return {
            "chosen": svm.chosen.astype(np.uint8),
            "kernel": np.array([get_args(Kernel).index(svm.kernel)]),
            "support": np.ascontiguousarray(svm.support),
            "weights": svm.weights,
            "gamma_bias_reach": np.array([svm.gamma, svm.bias, svm.radius]),
            "movement_reach": np.array([self.movement_radius]),
            "spread": np.nan_to_num(self.spread, nan=1.0),
        }


def load(arrays: Arrays) -> DifferenceMatcher:
    if "spread" not in arrays:
        raise InputError("Only a GA-SVM run under the protocol 'references' can verify.")
    gamma, bias, radius = map(float, arrays["gamma_bias_reach"])
    kernel = get_args(Kernel)[int(arrays["kernel"][0])]
    svm = Svm(arrays["chosen"].astype(bool), kernel, gamma, arrays["support"], arrays["weights"], bias, radius)
    return DifferenceMatcher(svm, arrays["spread"], float(arrays["movement_reach"][0]))
