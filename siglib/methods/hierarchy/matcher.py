"""The hierarchy for people whom it was not trained on. It needs no scikit-learn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from siglib.core.arrays import Arrays
from siglib.methods.hierarchy.features import logarithms, scale_invariant, static_features
from siglib.signature import Floats, Integers, Kind, Signature
from siglib.verification.trained import Task

SPREAD_PRIOR = 0.5  # a person's spread starts from the leaf's, weighted as this many references
MAX_SPREAD = 3.0  # times the leaf's, or references of several people would let anything pass


@dataclass(frozen=True)
class HierarchyMatcher:
    """A person's references are routed to a leaf, and make a class there with that leaf's axes and variances.

    The score is the class's fit alone, not its share among those enrolled, so an impostor fits nobody.
    """

    kind: ClassVar[Kind] = "scan"
    task: ClassVar[Task] = "identify"

    logs: Integers  # (1,): whether the features' logarithms are taken
    mean: Floats
    scale: Floats
    routing_axes: Floats  # (features, features)
    centres: Floats  # (leaves, features), along the routing axes
    leaf_axes: Floats  # (leaves, features, features), along which a writer's signatures vary by 1
    weights: Floats  # (leaves, features): each axis's share of the variation between writers

    def arrays(self) -> Arrays:
        return {name: np.ascontiguousarray(array) for name, array in vars(self).items()}

    def prepare(self, signature: Signature) -> Floats:
        return scale_invariant(static_features(signature))

    def score(self, questioned: Floats, references: Floats) -> Floats:
        """The log of the root of the references' own spread over the questioned one's squared distance."""
        known = self._standardised(references)
        centre = known.mean(axis=0)
        leaf = ((centre @ self.routing_axes - self.centres) ** 2).sum(axis=1).argmin()
        distances, own = (
            ((values - centre) @ self.leaf_axes[leaf]) ** 2 @ self.weights[leaf]
            for values in (self._standardised(questioned), known)
        )
        spread = min((own.sum() + SPREAD_PRIOR) / (len(own) - 1 + SPREAD_PRIOR), MAX_SPREAD)
        return np.asarray(np.log(np.sqrt(spread) / (distances + 1e-3)))

    def _standardised(self, features: Floats) -> Floats:
        values = logarithms(features) if self.logs[0] else features
        return np.asarray((values[:, : len(self.mean)] - self.mean) / self.scale)
