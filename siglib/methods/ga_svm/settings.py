"""What a GA-SVM run can be told, and which signatures it can use."""

from math import ceil
from typing import ClassVar, Literal

from pydantic import Field

from siglib.core.wording import counted
from siglib.dataset import LABELS, Dataset
from siglib.errors import InputError
from siglib.methods.base import Settings
from siglib.methods.ga_svm.features import NAMES
from siglib.methods.ga_svm.model import Kernel

Protocol = Literal["pooled", "per-writer", "pooled-unseen", "references"]
Selection = Literal["tournament", "roulette", "truncation"]
Fitness = Literal["agreement", "accuracy"]

PROTOCOLS: dict[Protocol, str] = {
    "pooled": "One SVM for all writers, tested on a random share of the signatures. In training it saw genuine "
    "signatures and forgeries of every writer that it was tested on.",
    "per-writer": "One SVM for each writer, tested on a random share of that writer's signatures. In training it saw "
    "forgeries of that same writer.",
    "pooled-unseen": "One SVM for all writers, tested on writers that it never saw. It has no references to compare "
    "with, so it can only tell whether writing looks forged.",
    "references": "One SVM on the differences between a signature and that person's first genuine signatures, tested "
    "on writers that it never saw. This is what a newly enrolled person gets.",
}
MIN_PER_CLASS = 4  # that an SVM's signatures can be split twice with: for the test, then for the search


class GaSvmSettings(Settings):
    presets: ClassVar[dict[str, dict[str, object]]] = {
        "paper": {"protocol": "pooled", "fitness": "accuracy", "penalty": 0.0, "max_features": len(NAMES)},
        "pooled": {"protocol": "pooled"},
        "quick": {"population": 12, "generations": 6},
    }
    main: ClassVar[tuple[str, ...]] = ("protocol", "population", "generations", "max_features")

    protocol: Protocol = Field(
        "references", description="What the model may see. Only 'references' gives one that can verify a new person."
    )
    references: int = Field(5, ge=1, le=50, description="Genuine signatures that the protocol 'references' enrols.")
    folds: int = Field(5, ge=2, le=20, description="Test folds. The search runs afresh without each one.")
    inner_folds: int = Field(3, ge=2, le=10, description="Folds of the training data that score a feature subset.")
    sensors: Literal["all", "pressure", "none"] = Field(
        "all", description="Whether to use the pen's tilt and pressure. A model with 'none' works on any device."
    )
    population: int = Field(40, ge=2, le=500, description="Feature subsets in each generation.")
    generations: int = Field(20, ge=1, le=500, description="Rounds of breeding.")
    crossover: float = Field(0.9, ge=0, le=1, description="The chance that two parents mix their features.")
    mutation: float = Field(0.02, ge=0, le=1, description="The chance that each feature of a child is switched.")
    selection: Selection = Field(
        "tournament", description="Parents are the best of three, drawn by fitness, or the better half."
    )
    elitism: int = Field(2, ge=0, le=100, description="The best subsets that pass unchanged to the next generation.")
    fitness: Fitness = Field(
        "agreement", description="Agreement with the labels and an SVM on all features, or the paper's plain accuracy."
    )
    penalty: float = Field(0.0001, ge=0, le=0.1, description="Fitness lost for each feature used.")
    max_features: int = Field(30, ge=1, le=len(NAMES), description="The most features that a subset may hold.")
    kernel: Kernel = Field("rbf", description="The SVM's kernel. 'poly' is cubic.")
    C: float = Field(2.0, ge=0.001, le=1000, description="The SVM's cost of a training error.")
    gamma: float = Field(
        3.0, ge=0.001, le=20, description="The kernel's gamma, times the number of features. Larger is more local."
    )

    @property
    def unseen_writers(self) -> bool:
        return self.protocol in ("pooled-unseen", "references")

    def check(self, dataset: Dataset) -> None:
        self.check_search()
        usable = self.usable(dataset)
        writers = len({sample.writer for sample in usable.samples})
        if self.protocol == "pooled":
            label, smallest = usable.labels.most_common()[-1]
            if smallest < (needed := max(self.folds, MIN_PER_CLASS)):
                raise InputError(f"{self.folds} folds need {needed} {label} signatures, and there are {smallest}.")
        elif self.protocol != "per-writer":
            if writers < 3:
                raise InputError(f"Testing on unseen writers needs 3 with enough signatures, and there are {writers}.")
            if self.folds > writers:
                raise InputError(f"folds can be at most {writers}, the number of writers with enough signatures.")
            if writers - ceil(writers / self.folds) < 2:
                raise InputError(f"folds must be at least 3 with {writers} writers, so that 2 are left to train on.")

    def check_search(self) -> None:
        if self.elitism >= self.population:
            raise InputError(f"elitism can be at most {self.population - 1}, one less than the population.")

    def usable(self, dataset: Dataset) -> Dataset:
        """The distinct genuine and forged signatures of the writers who have enough of both."""
        if "scan" in dataset.kinds:
            raise InputError("GA-SVM needs ink (timed strokes), and this dataset holds scans.")
        own = dataset.distinct.by_writer
        genuine, forged = ({writer: len(own[writer][label]) for writer in own} for label in LABELS[:2])
        writers = {writer for writer in own if genuine[writer] and forged[writer]}
        if not writers:
            raise InputError("GA-SVM learns from forgeries, and no writer here has both genuine and forged signatures.")
        if self.protocol == "references":
            most = max(genuine[writer] for writer in writers)
            if self.references >= most:
                raise InputError(
                    f"references can be at most {most - 1}: no writer has more than "
                    f"{counted(most, 'genuine signature')}, and one must be left to question."
                )
            writers = {writer for writer in writers if genuine[writer] > self.references}
        elif self.protocol == "per-writer":
            fewer = {writer: min(genuine[writer], forged[writer]) for writer in writers}
            if (most := max(fewer.values())) < (needed := max(self.folds, MIN_PER_CLASS)):
                raise InputError(
                    f"An SVM per writer in {self.folds} folds needs {needed} genuine and {needed} forged signatures "
                    f"of a writer. The most here is {most}."
                )
            writers = {writer for writer in writers if fewer[writer] >= needed}
        samples = (one for one in dataset.distinct.samples if one.label != "disguised" and one.writer in writers)
        return Dataset(dataset.name, tuple(samples), dataset.synthetic)
