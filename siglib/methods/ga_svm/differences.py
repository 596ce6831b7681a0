"""How a signature differs from a person's references, feature by feature, whatever the device's units."""

from collections.abc import Iterable

import numpy as np

from siglib.methods.ga_svm.feature_names import AZIMUTH, LENGTHS, NAMES, PRESSURE, SPEEDS
from siglib.signature import Floats

PRIOR_REFERENCES = 3  # how many references the usual spread counts for, beside a person's own
SCALE = 0.5  # so that one gamma suits both these and the standardised features of the other protocols
LEAST_SPREAD = 1e-3
RMS_PRESSURE = NAMES.index("RMS pressure")
MEAN_AZIMUTH = NAMES.index("mean azimuth")


def usual_spread(genuine_by_writer: Iterable[Floats]) -> Floats:
    """Each feature's standard deviation within a writer."""
    variances = [_unitless(own, own).var(axis=0) for own in genuine_by_writer]
    return np.asarray(np.maximum(np.sqrt(np.mean(variances, axis=0)), LEAST_SPREAD))


def differences(questioned: Floats, references: Floats, spread: Floats) -> Floats:
    """(questioned, 75) distances from the references' mean, in standard deviations, with far ones compressed.

    They keep their sign: a forger is slower more often than faster.
    """
    asked, known, count = _unitless(questioned, references), _unitless(references, references), len(references)
    variance = (count * known.var(axis=0) + PRIOR_REFERENCES * spread**2) / (count - 1 + PRIOR_REFERENCES)
    return np.asarray(SCALE * np.arcsinh((asked - known.mean(axis=0)) / np.sqrt(variance * (1 + 1 / count))))


def _unitless(features: Floats, references: Floats) -> Floats:
    """Lengths and speeds by each signature's own size, pressure by the references', azimuth within half a turn."""
    features = np.array(features, float)
    features[:, LENGTHS | SPEEDS] /= np.linalg.norm(features[:, LENGTHS], axis=1, keepdims=True)
    features[:, PRESSURE] /= references[:, RMS_PRESSURE].mean()
    features[:, AZIMUTH] -= 360 * np.round((features[:, [MEAN_AZIMUTH]] - references[0, MEAN_AZIMUTH]) / 360)
    return features
