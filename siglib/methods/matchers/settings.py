"""What a run of a built-in matcher can be told, and which writers it trains, calibrates and tests on."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.evaluation.calibration import MAX_CALIBRATED_REFERENCES
from siglib.methods.base import DEMO_PRESET, NetworkSettings
from siglib.nn.hardware import Hardware
from siglib.signature import Kind
from siglib.verification.model import TemplateModel, built_in_model

MIN_TESTED, MIN_CALIBRATING, MIN_TRAINING = 2, 4, 2
MAX_TRAINING = 25_000  # signatures in memory at once, which keeps a run within 2 GB


@dataclass(frozen=True)
class WriterSplit:
    training: Dataset
    calibrating: Dataset
    test: Dataset
    left_out: int  # writers that could have been tested, had the built-in model not learnt from them
    fits: bool  # whether the model that is tested is fitted in this run
    from_scratch: bool
    is_given: bool  # whether the test writers are those of the dataset's own split


class MatcherSettings(NetworkSettings):
    kind: ClassVar[Kind]
    signature_seconds: ClassVar[float]  # on one core: to prepare a signature and compare it with its writer's
    episode_seconds: ClassVar[float]

    presets: ClassVar[dict[str, dict[str, object]]] = {
        "recalibrate": {"action": "recalibrate"},
        "retrain": {"action": "retrain"},
        "from scratch": {"action": "retrain", "weights": "scratch", "steps": 1500, "learning_rate": 3e-3},
        "leaderboard": {"action": "leaderboard", "steps": 1500, "learning_rate": 3e-3},
    }
    main: ClassVar[tuple[str, ...]] = ("action", "references", "test_writers", "device")

    action: Literal["evaluate", "recalibrate", "retrain", "leaderboard"] = Field(
        "evaluate",
        description="Measure the built-in model; fit its scores, or its network too, to this dataset and measure "
        "that; or set it against the lab's other methods.",
    )
    references: int = Field(
        5, ge=1, le=MAX_CALIBRATED_REFERENCES, description="Of each test writer, for the headline figures."
    )
    test_writers: int = Field(
        25, ge=MIN_TESTED, le=1000, description="At most so many. Fitting leaves a third of the writers for testing."
    )
    calibrating_writers: int = Field(40, ge=MIN_CALIBRATING, le=1000, description="At most so many.")
    training_writers: int = Field(200, ge=MIN_TRAINING, le=10_000, description="At most so many, when retraining.")
    per_writer: int = Field(
        24, ge=2, le=100, description="At most so many genuine signatures of a writer, and as many forged ones."
    )
    weights: Literal["built-in", "scratch"] = Field("built-in", description="The weights that retraining begins with.")
    steps: int = Field(200, ge=1, le=1_000_000, description="Of retraining.")
    episodes: int = Field(3, ge=2, le=64, description="Writers a step, with 12 signatures each.")
    learning_rate: float = Field(5e-4, ge=1e-6, le=0.1, description="AdamW's highest. It falls to 0 over the run.")
    signet_steps: int = Field(1200, ge=1, le=1_000_000, title="SigNet steps", description="On the leaderboard.")

    @property
    def verb(self) -> str:
        return "Evaluate" if self.action == "evaluate" else "Train"

    @property
    def trains(self) -> bool:
        return self.action in ("retrain", "leaderboard")

    def hardware(self) -> Hardware:
        return super().hardware() if self.trains else Hardware()

    def baselines(self, writers: int) -> dict[str, dict[str, object]]:
        """Each method's changes from its defaults. Their own tests are cut short, since they are not used."""
        hardware = {"device": self.device, "threads": self.threads}
        changes: dict[str, dict[str, object]] = {
            "hierarchy": {"folds": 2, "clusters": min(7, max(1, writers // 4))},
            "signet": {"steps": self.signet_steps, "test_writers": 1, **hardware},
        }
        if self.kind == "ink":
            changes["ga-svm"] = {"folds": 3, "references": self.references}
        return {name: own | {"seed": self.seed} for name, own in changes.items()}

    def check(self, dataset: Dataset) -> None:
        if self.per_writer <= self.references:
            raise InputError(f"per_writer must be above references, which is {self.references}.")
        if (count := len(self.split(dataset).training.samples)) > MAX_TRAINING:
            raise InputError(
                f"That trains on {count:,} signatures; the limit is {MAX_TRAINING:,}. "
                "Lower training_writers or per_writer."
            )

    def split(self, dataset: Dataset) -> WriterSplit:
        """The seed shuffles the writers. One whom the starting weights learnt from can only be trained on."""
        given, dataset = dataset.writers_by_split, dataset.distinct
        own = dataset.by_writer
        writers: list[str] = np.random.default_rng(self.seed).permutation(np.array(list(own), object)).tolist()
        testable = [one for one in writers if len(own[one]["genuine"]) > self.references and own[one]["forged"]]
        trainable = [one for one in writers if len(own[one]["genuine"]) >= 2]
        seen = seen_writers(built_in_model(self.kind), dataset)
        unseen = [one for one in testable if one not in seen]
        # Where the built-in model knows nearly everyone, a fresh one takes its place on the leaderboard.
        too_known = self.action == "leaderboard" and bool(seen) and len(unseen) < MIN_TESTED + MIN_CALIBRATING
        from_scratch = self.trains and (self.weights == "scratch" or too_known)
        if from_scratch:
            unseen = testable
        fits = from_scratch or self.action in ("recalibrate", "retrain")
        min_calibrating, min_training = MIN_CALIBRATING if fits else 0, MIN_TRAINING if self.trains else 0
        self._check_writers(dataset, len(testable), len(unseen), MIN_TESTED + min_calibrating)

        test = [one for one in unseen if one in given["test"]]
        spare = [one for one in unseen if one not in given["test"]]
        outside_test = [one for one in trainable if one not in given["test"]]
        is_given = len(test) >= MIN_TESTED and len(spare) >= min_calibrating
        is_given &= len(outside_test) >= min_calibrating + min_training
        if is_given:
            test, trainable = test[: self.test_writers], outside_test
            spare.sort(key=lambda one: one not in given["validation"])  # those are the first to calibrate
        else:
            fitting_needs_unseen = fits or (self.trains and seen.isdisjoint(testable))
            count = min(self.test_writers, max(len(unseen) // 3, MIN_TESTED) if fitting_needs_unseen else len(unseen))
            test, spare = unseen[:count], unseen[count:]

        wanted = max(len(spare) // 3, MIN_CALIBRATING) if self.trains else len(spare)
        calibrating = spare[: min(wanted, self.calibrating_writers)] if fits else []
        taken = {*test, *calibrating}
        training = [one for one in trainable if one not in taken][: self.training_writers] if self.trains else []
        if len(training) < min_training:
            needed = MIN_TESTED + min_calibrating
            raise InputError(f"Training takes {MIN_TRAINING} writers besides the {needed} who calibrate and test.")
        parts = [subset(dataset, part, self.per_writer) for part in (training, calibrating, test)]
        return WriterSplit(parts[0], parts[1], parts[2], len(testable) - len(unseen), fits, from_scratch, is_given)

    def _check_writers(self, dataset: Dataset, testable: int, unseen: int, needed: int) -> None:
        if not dataset.labels["forged"]:
            raise InputError(f"A matcher is measured against forgeries, and {dataset.name} holds none.")
        if testable < needed:
            raise InputError(
                f"That takes {needed} writers who each have a forgery and more than {self.references} genuine "
                f"signatures, and this dataset has {testable}."
            )
        if unseen < needed:
            raise InputError(
                f"The built-in model learnt from {testable - unseen} of these writers, so they cannot test it, "
                "and too few are left. The preset 'from scratch' can use them all."
            )

    def estimate(self, dataset: Dataset) -> float:
        split = self.split(dataset)
        seconds = 2 + self.signature_seconds * (len(split.test.samples) + len(split.calibrating.samples))
        if split.fits and split.training.samples:
            seconds += 3 + self.signature_seconds / 2 * len(split.training.samples) + self.training_seconds()
        if self.action == "leaderboard":
            signatures = len(split.training.samples + split.calibrating.samples + split.test.samples)
            signet = self.hardware().seconds(0.1 * self.signet_steps, 300 * self.signet_steps)
            seconds += 15 + 0.04 * signatures + signet
        return seconds

    def training_seconds(self) -> float:
        return self.hardware().seconds(self.steps * self.episodes * self.episode_seconds, launches=self.steps * 1500)


class ScanMatcherSettings(MatcherSettings):
    presets = MatcherSettings.presets | {DEMO_PRESET: {"test_writers": 6, "per_writer": 8}}
    kind = "scan"
    signature_seconds = 0.07
    episode_seconds = 0.2


class InkMatcherSettings(MatcherSettings):
    presets = MatcherSettings.presets | {DEMO_PRESET: {"test_writers": 15, "per_writer": 8}}
    kind = "ink"
    signature_seconds = 0.02
    episode_seconds = 0.011

    def training_seconds(self) -> float:
        return self.steps * self.episodes * self.episode_seconds  # the alignment runs on one core, whatever the device


def subset(dataset: Dataset, writers: Collection[str], limit: int | None = None) -> Dataset:
    """Of each of these writers, the first genuine signatures and a spread of the forgeries, which come by forger."""
    samples = []
    for writer, own in dataset.by_writer.items():
        if writer in writers:
            forged = own["forged"]
            spread = np.linspace(0, len(forged) - 1, min(len(forged), limit or len(forged))).round().astype(int)
            samples += own["genuine"][:limit] + [forged[index] for index in spread]
    return replace(dataset, samples=tuple(samples))


def short_digest(sample: Sample) -> str:
    """Enough to tell the signature again, and nothing of its shape."""
    return hashlib.sha256(sample.digest.encode()).hexdigest()[:10]


def seen_writers(model: TemplateModel, dataset: Dataset) -> set[str]:
    """Those with any signature that `model` learnt from."""
    seen = set(model.seen)
    return {sample.writer for sample in dataset.samples if short_digest(sample) in seen}
