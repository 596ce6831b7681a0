"""From settings to a fitted hierarchy. Whatever is chosen here is chosen from the rows given, and no others."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from siglib.methods.hierarchy.classifier import HierarchicalNB
from siglib.methods.hierarchy.description import logarithms
from siglib.methods.hierarchy.settings import HierarchySettings
from siglib.methods.hierarchy.splits import Split, eighty_twenty, k_fold
from siglib.signature import Floats, Integers

LEAF_SIZES = (40, 20, 10, 5)  # writers a leaf that the automatic choice aims at; the paper suggests 10
STRUCTURE_FOLDS = 3

Tick = Callable[[], None]  # called between the steps of a slow fit


@dataclass(frozen=True)
class Fitted:
    columns: Integers
    model: HierarchicalNB

    def predict(self, values: Floats) -> Integers:
        return self.model.predict(values[:, self.columns])


def transformed(features: Floats, settings: HierarchySettings) -> Floats:
    return logarithms(features) if settings.log_features else features


def splits_for(labels: Integers, settings: HierarchySettings) -> list[Split]:
    return (k_fold if settings.split == "k-fold" else eighty_twenty)(labels, settings.folds, settings.seed)


def hierarchy(settings: HierarchySettings, **changes: int) -> HierarchicalNB:
    names = {"clusters", "levels", "membership_threshold", "soft_routing", "routing_reach", "leaf_spaces"}
    parameters: dict[str, Any] = settings.model_dump(include=names) | changes
    return HierarchicalNB(**parameters, random_state=settings.seed)


def flat_naive_bayes() -> HierarchicalNB:
    return HierarchicalNB(1, leaf_spaces=False)


def fit(values: Floats, labels: Integers, settings: HierarchySettings, tick: Tick) -> Fitted:
    tick()
    columns = np.arange(values.shape[1])
    if settings.feature_selection != "none":
        from siglib.methods.hierarchy.selection import FeatureSelector  # sklearn.feature_selection is slow to import

        selector = FeatureSelector(
            settings.feature_selection, keep=settings.ranked_features, random_state=settings.seed
        )
        columns = selector.fit(values, labels).get_support(indices=True)
    values = values[:, columns]
    structure = _best_structure(values, labels, settings, tick) if settings.automatic_structure else {}
    return Fitted(columns, hierarchy(settings, **structure).fit(values, labels))


def _best_structure(values: Floats, labels: Integers, settings: HierarchySettings, tick: Tick) -> dict[str, int]:
    """The most accurate end to end, and of equals the one with the smallest leaves."""
    writers = len(np.unique(labels))
    shapes = {(math.ceil((writers / size) ** (1 / levels)), levels) for size in LEAF_SIZES for levels in (1, 2)}
    shapes = {shape for shape in shapes if shape[0] > 1} | {(1, 1)}
    splits = k_fold(labels, STRUCTURE_FOLDS, settings.seed)

    def merit(shape: tuple[int, int]) -> tuple[int, int, int]:
        clusters, levels = shape
        right = 0
        for train, test in splits:
            tick()
            model = hierarchy(settings, clusters=clusters, levels=levels).fit(values[train], labels[train])
            right += int((model.predict(values[test]) == labels[test]).sum())
        return right, clusters**levels, -levels

    return dict(zip(("clusters", "levels"), max(shapes, key=merit), strict=True))
