"""The hierarchy's settings, and the signatures that they pick from a dataset."""

from typing import ClassVar, Literal

from pydantic import Field

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods.base import Settings

MIN_INSTANCES = 3  # one each to train on, to validate and to test

Selection = Literal["none", "ranker", "cfs", "wrapper", "combined"]


class HierarchySettings(Settings):
    presets: ClassVar[dict[str, dict[str, object]]] = {
        "paper": {"soft_routing": False, "leaf_spaces": False, "log_features": False, "identify_directions": False}
    }
    main: ClassVar[tuple[str, ...]] = ("clusters", "instances_per_class", "writers", "feature_selection")

    clusters: int = Field(7, ge=1, le=100, description="Clusters of writers at each level. 1 means no hierarchy.")
    instances_per_class: int = Field(
        0,
        ge=0,
        le=10_000,
        title="Instances per class (0: all)",
        description="Each writer's first genuine signatures to use. 0 uses all.",
    )
    writers: int = Field(
        0, ge=0, le=100_000, title="Writers (0: all)", description="The first writers to use. 0 uses all."
    )
    feature_selection: Selection = Field(
        "none", description="Made in each training fold. The paper combines CFS and the wrapper in the ranker's order."
    )
    ranked_features: int = Field(15, ge=1, le=25, description="How many features the ranker keeps when used alone.")
    split: Literal["k-fold", "80-20"] = Field(
        "k-fold", description="Cross-validation, or repeated random 80/20 splits."
    )
    folds: int = Field(10, ge=2, le=50, description="The number of folds, or of 80/20 splits.")
    soft_routing: bool = Field(True, description="Ask every plausible cluster, not only the nearest.")
    routing_reach: int = Field(
        9, ge=0, le=100, description="Soft routing asks each cluster whose probability is above 10 to the minus this."
    )
    leaf_spaces: bool = Field(True, description="Give the routing and each cluster discriminant axes of their own.")
    log_features: bool = Field(True, description="Take the logarithm of every feature but the two angles.")
    membership_threshold: float = Field(
        1.0, ge=0, le=1, description="A writer also joins each cluster that holds over this share of their signatures."
    )
    levels: int = Field(1, ge=1, le=4, description="How many times the clusters are split in turn.")
    automatic_structure: bool = Field(
        False, description="Choose clusters and levels on inner splits of each training fold, in place of those set."
    )
    identify_directions: bool = Field(
        True, description="On Identify, where sizes are unknown, add 48 features of the line's direction."
    )
    rivals: bool = Field(False, description="Also test a Bayesian network and an MLP. Slower.")
    learning_curves: bool = Field(False, description="Also vary writers and instances: figures 3 to 5. Slower.")
    grid: bool = Field(False, description="Also vary clusters and instances: figures 8 to 10 and table 2. Slower.")

    def check(self, dataset: Dataset) -> None:
        self.chosen(dataset)

    def chosen(self, dataset: Dataset) -> dict[str, list[Sample]]:
        """Each chosen writer's genuine signatures. One who has fewer than `instances_per_class` gives what there is."""
        if "ink" in dataset.kinds:
            raise InputError("The hierarchy learns from scans, and this dataset holds ink.")
        usable = [(writer, own) for writer, own in genuine_by_writer(dataset).items() if len(own) >= MIN_INSTANCES]
        supply = f"the dataset has {len(usable)} with {MIN_INSTANCES} or more genuine signatures"
        if len(usable) < 2:
            raise InputError(f"The hierarchy needs at least 2 writers, and {supply}.")
        if self.writers == 1 or self.writers > len(usable):
            raise InputError(f"writers cannot be {self.writers}. It must be from 2 to {len(usable)}: {supply}.")
        usable = usable[: self.writers or None]
        most = max(len(own) for _, own in usable)
        if self.instances_per_class and not MIN_INSTANCES <= self.instances_per_class <= most:
            raise InputError(
                f"instances_per_class cannot be {self.instances_per_class}. It must be from {MIN_INSTANCES} to "
                f"{most}, the most genuine signatures that a writer has."
            )
        if self.clusters > len(usable) and not self.automatic_structure:
            raise InputError(f"clusters cannot be {self.clusters}. The limit is {len(usable)}, the number of writers.")
        chosen = {writer: own[: self.instances_per_class or None] for writer, own in usable}
        total = sum(map(len, chosen.values()))
        if self.split == "k-fold" and self.folds > total:
            raise InputError(f"folds cannot be {self.folds}. The limit is {total}, the number of signatures.")
        return chosen


def genuine_by_writer(dataset: Dataset) -> dict[str, list[Sample]]:
    return {writer: dataset.distinct.of(writer, "genuine") for writer in dataset.writers}
