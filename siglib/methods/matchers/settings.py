"""What a run of a built-in matcher can be told, and which writers it trains, calibrates and tests on."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from siglib.dataset import Dataset
from siglib.errors import InputError
from siglib.evaluation.calibration import MAX_CALIBRATED_REFERENCES
from siglib.methods.base import DEMO_PRESET, NetworkSettings
from siglib.methods.matchers.fitting import seen_writers, trimmed
from siglib.nn.hardware import Hardware
from siglib.signature import Kind
from siglib.verification.model import built_in_model

MIN_TESTED, MIN_CALIBRATING, MIN_TRAINING = 2, 4, 2
MAX_TRAINING = 25_000  # signatures in memory at once, which keeps a run within 2 GB


@dataclass(frozen=True)
class Split:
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

    def hardware(self) -> Hardware:
        return super().hardware() if self.action in ("retrain", "leaderboard") else Hardware()

    def rivals(self, writers: int) -> dict[str, dict[str, object]]:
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

    def split(self, dataset: Dataset) -> Split:
        """The seed shuffles the writers. One whom the starting weights learnt from can only be trained on."""
        sides, dataset = dataset.writers_by_split, dataset.distinct
        own = dataset.by_writer
        writers: list[str] = np.random.default_rng(self.seed).permutation(np.array(list(own), object)).tolist()
        able = [one for one in writers if len(own[one]["genuine"]) > self.references and own[one]["forged"]]
        seen = seen_writers(built_in_model(self.kind), dataset)
        trains = self.action in ("retrain", "leaderboard")
        # Where the built-in model knows nearly everyone, a fresh one takes its place on the leaderboard.
        too_known = self.action == "leaderboard" and bool(seen) and len({*able} - seen) < MIN_TESTED + MIN_CALIBRATING
        from_scratch = trains and (self.weights == "scratch" or too_known)
        fits = from_scratch or self.action in ("recalibrate", "retrain")
        unseen = [writer for writer in able if from_scratch or writer not in seen]

        shared = fits or not seen & {*able}  # the writers who are not needed for testing must come from the unseen
        share = max(len(unseen) // 3, MIN_TESTED) if shared and self.action != "evaluate" else len(unseen)
        test, spare = unseen[: min(self.test_writers, share)], unseen[min(self.test_writers, share) :]
        given, rest = ([one for one in unseen if (one in sides["test"]) is side] for side in (True, False))
        trainable = [one for one in writers if one not in sides["test"] and len(own[one]["genuine"]) >= 2]
        is_given = (
            len(given) >= MIN_TESTED
            and len(rest) >= MIN_CALIBRATING * fits
            and len(trainable) >= MIN_CALIBRATING * fits + MIN_TRAINING * trains
        )
        if is_given:  # its validation writers are the first to calibrate
            test, spare = given[: self.test_writers], sorted(rest, key=lambda one: one not in sides["validation"])
        wanted = max(len(spare) // 3, MIN_CALIBRATING) if trains else len(spare)
        calibrating = spare[: min(wanted, self.calibrating_writers) * fits]
        taken = {*test, *calibrating, *(sides["test"] if is_given else ())}
        others = [one for one in writers if one not in taken and len(own[one]["genuine"]) >= 2]
        training = others[: self.training_writers * trains]

        needed = MIN_TESTED + MIN_CALIBRATING * fits
        if not any(labelled["forged"] for labelled in own.values()):
            raise InputError(f"A matcher is measured against forgeries, and {dataset.name} holds none.")
        if len(unseen) < needed <= len(able):
            raise InputError(
                f"The built-in model learnt from {len(able) - len(unseen)} of these writers, so they cannot test it, "
                "and too few are left. The preset 'from scratch' can use them all."
            )
        if len(unseen) < needed:
            raise InputError(
                f"That takes {needed} writers who each have a forgery and more than {self.references} genuine "
                f"signatures, and this dataset has {len(able)}."
            )
        if trains and len(training) < MIN_TRAINING:
            raise InputError(f"Training takes {MIN_TRAINING} writers besides the {needed} who calibrate and test.")
        parts = (trimmed(dataset, part, self.per_writer) for part in (training, calibrating, test))
        return Split(next(parts), next(parts), next(parts), len(able) - len(unseen), fits, from_scratch, is_given)

    def estimate(self, dataset: Dataset) -> float:
        split = self.split(dataset)
        seconds = 2 + self.signature_seconds * (len(split.test.samples) + len(split.calibrating.samples))
        if split.fits and split.training.samples:
            seconds += 3 + self.signature_seconds / 2 * len(split.training.samples) + self.training_seconds()
        if self.action == "leaderboard":
            signatures = len(split.training.samples + split.calibrating.samples + split.test.samples)
            seconds += (
                15 + 0.04 * signatures + self.hardware().seconds(0.1 * self.signet_steps, 300 * self.signet_steps)
            )
        return seconds

    def training_seconds(self) -> float:
        return self.hardware().seconds(self.steps * self.episodes * self.episode_seconds, launches=self.steps * 1500)


class ScanMatcherSettings(MatcherSettings):
    presets: ClassVar[dict[str, dict[str, object]]] = MatcherSettings.presets | {
        DEMO_PRESET: {"test_writers": 6, "per_writer": 8}
    }
    kind: ClassVar[Kind] = "scan"
    signature_seconds: ClassVar[float] = 0.07
    episode_seconds: ClassVar[float] = 0.2


class InkMatcherSettings(MatcherSettings):
    presets: ClassVar[dict[str, dict[str, object]]] = MatcherSettings.presets | {
        DEMO_PRESET: {"test_writers": 15, "per_writer": 8}
    }
    kind: ClassVar[Kind] = "ink"
    signature_seconds: ClassVar[float] = 0.02
    episode_seconds: ClassVar[float] = 0.011

    def training_seconds(self) -> float:
        return self.steps * self.episodes * self.episode_seconds  # the alignment runs on one core, whatever the device
