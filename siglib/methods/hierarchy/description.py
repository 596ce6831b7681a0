"""The one vector that is cached for a scan, and the two ways of reading it: with sizes and without."""

import numpy as np

from siglib.ink.rendering import as_scan
from siglib.methods.context import FeatureSet
from siglib.methods.hierarchy.directions import direction_map
from siglib.methods.hierarchy.preprocessing import preprocess
from siglib.methods.hierarchy.static_features import FEATURES, measure
from siglib.signature import Floats, Signature

POWERS = np.array([feature.power for feature in FEATURES])
KINDS = np.array([feature.kind for feature in FEATURES])


def describe(signature: Signature) -> Floats:
    """The 25 features and the directions at the working size, and last the scale back to the scan's own pixels."""
    steps = preprocess(as_scan(signature).pixels)
    return np.concatenate([measure(steps.skeleton), direction_map(steps.skeleton), [steps.scale]])


def in_scan_pixels(described: Floats) -> Floats:
    """The 25 features as the paper has them. Only scans of one resolution can be compared by these."""
    return np.asarray(described[..., : len(FEATURES)] * described[..., -1:] ** POWERS)


def size_free(described: Floats) -> Floats:
    return described[..., :-1]


def logarithms(features: Floats) -> Floats:
    """Sizes vary in proportion to themselves, so their logs are nearer to the Gaussians of Naive Bayes."""
    values, directions = np.split(features, [len(FEATURES)], axis=-1)
    logs = np.log((values + (KINDS == "count")).clip(1e-9))
    return np.concatenate([np.where(KINDS == "angle", values, logs), directions], axis=-1)


STATIC = FeatureSet("static-3", describe)
