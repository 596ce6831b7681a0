"""What a SigNet run can be told, and which writers it trains, validates and tests on."""

from typing import ClassVar, Literal

from pydantic import Field

from siglib.dataset import SPLITS, Dataset, Sample
from siglib.errors import InputError
from siglib.methods.base import DEMO_PRESET, NetworkSettings
from siglib.methods.singan.settings import SinGanSettings

Augmentation = Literal["none", "conventional", "singan", "elastic", "saved"]

ARMS: dict[Augmentation, str] = {
    "none": "No augmentation",
    "conventional": "Flips and rotations",
    "singan": "OffSig-SinGAN",
    "elastic": "Elastic warp",
}
TEST_SHARE, VALIDATION_SHARE = 5 / 16, 1 / 8  # the first is SigNet's own on the Hindi set
MAX_PICTURES = 25_000  # in memory at once, which keeps a run within 2 GB
CHECKS = 20  # on the validation writers, in a run

Writer = list[Sample]  # genuine signatures, then forgeries


class SigNetSettings(NetworkSettings):
    presets: ClassVar[dict[str, dict[str, object]]] = {
        "quick": {"steps": 100, "training_writers": 8, "per_writer": 12, "per_tested_writer": 12},
        DEMO_PRESET: {"steps": 60, "per_writer": 8, "per_tested_writer": 8, "batch_genuine": 4, "threads": 1},
        "paper": {
            "width": 1.0,
            "norm": "local",
            "dropout": 1.0,
            "jitter": 0.0,
            "learning_rate": 1e-4,
            "strangers": 0.0,
            "steps": 2000,
        },
        "study": {"study": True, "training_writers": 8, "per_writer": 6, "jitter": 0.0, "steps": 200},
    }
    main: ClassVar[tuple[str, ...]] = ("steps", "training_writers", "augmentation", "device")

    steps: int = Field(1200, ge=1, le=1_000_000, description="Batches to train on.")
    training_writers: int = Field(0, ge=0, le=10_000, description="The first so many. 0 is all that are left over.")
    validation_writers: int = Field(0, ge=0, le=10_000, description="Those before the test writers. 0 is an eighth.")
    test_writers: int = Field(0, ge=0, le=10_000, description="The last so many. 0 is 5 in 16, or all of a split's.")
    per_writer: int = Field(0, ge=0, le=1000, description="Signatures of a training writer, half forged. 0 is all.")
    per_tested_writer: int = Field(0, ge=0, le=1000, description="The same, of a validation or test writer.")
    augmentation: Augmentation = Field(
        "none", description="Of the training writers alone. 'saved' takes generated images from your datasets."
    )
    copies: int = Field(9, ge=1, le=50, description="Pictures that augmentation adds for each signature.")
    study: bool = Field(False, description="Train with no augmentation and with each kind, and compare them.")
    seeds: int = Field(3, ge=3, le=20, description="Networks that the study trains with each kind.")
    width: float = Field(0.25, ge=0.1, le=2, description="Of every hidden layer, as a share of the published one.")
    norm: Literal["batch", "local"] = Field("batch", description="Batch normalisation, or the published local one.")
    jitter: float = Field(
        1.0, ge=0, le=3, description="How much each batch is shifted, stretched and slanted, against overfitting."
    )
    dropout: float = Field(0.0, ge=0, le=1.5, description="As a share of the published rates, 0.3 and 0.5.")
    learning_rate: float = Field(1e-3, ge=1e-6, le=0.1, description="RMSprop's. It falls to 0 over the run.")
    margin: float = Field(1.0, ge=0.01, le=100, description="The distance that a forgery is pushed to.")
    strangers: float = Field(
        0.25, ge=0, le=10, description="The weight of pairs of different writers, which Verify needs told apart too."
    )
    batch_writers: int = Field(3, ge=1, le=64, description="Writers in a batch.")
    batch_genuine: int = Field(12, ge=2, le=64, description="Genuine signatures of each, with half as many forged.")

    def check(self, dataset: Dataset) -> None:
        for name in ("per_writer", "per_tested_writer"):
            if 0 < getattr(self, name) < 3:
                raise InputError(f"{name} must be 0 or at least 3: two genuine signatures and a forgery.")
        training, *others = self.split(dataset)
        trained_on = [sample for writer in training for sample in writer]
        pictures = len(trained_on) + sum(len(writer) for part in others for writer in part)
        if self.study or self.augmentation not in ("none", "saved"):
            pictures += len(trained_on) * self.copies
        if pictures > MAX_PICTURES:
            raise InputError(
                f"That takes {pictures:,} pictures; the limit is {MAX_PICTURES:,}. "
                "Lower the numbers of writers, per_writer or copies."
            )
        digests = {sample.digest for sample in trained_on}
        if self.augmentation == "saved" and not any(one.source in digests for one in dataset.generated):
            raise InputError("No dataset holds images generated from these training writers. Save some from a GAN.")

    def split(self, dataset: Dataset) -> tuple[list[Writer], list[Writer], list[Writer]]:
        """Training, validation and test writers, in the dataset's order, so no seed changes who is tested."""
        own = dataset.distinct.by_writer
        training, validation, test = self.given_writers(dataset) or self._last_writers(_usable(dataset))

        def taken(writers: list[str], most: int) -> list[Writer]:
            genuine, forged = (most - most // 2, most // 2) if most else (None, None)
            return [own[writer]["genuine"][:genuine] + own[writer]["forged"][:forged] for writer in writers]

        return (
            taken(training[: self.training_writers or None], self.per_writer),
            taken(validation, self.per_tested_writer),
            taken(test, self.per_tested_writer),
        )

    def given_writers(self, dataset: Dataset) -> tuple[list[str], list[str], list[str]] | None:
        """By the dataset's own split, if that leaves writers on every side. The settings then only cap them."""
        usable, sides = _usable(dataset), dataset.writers_by_split
        training, validation, test = ([writer for writer in usable if writer in sides[side]] for side in SPLITS)
        if not validation:
            count = self.validation_writers or max(1, round(len(training) * VALIDATION_SHARE))
            training, validation = training[:-count], training[-count:]
        if not (training and test):
            return None
        return training, validation[-self.validation_writers :], test[-self.test_writers :]

    def _last_writers(self, usable: list[str]) -> tuple[list[str], list[str], list[str]]:
        test = self.test_writers or max(1, round(len(usable) * TEST_SHARE))
        validation = self.validation_writers or max(1, round(len(usable) * VALIDATION_SHARE))
        if (needed := test + validation + max(self.training_writers, 1)) > len(usable):
            raise InputError(
                f"SigNet needs {needed} writers here, each with two genuine signatures and a forgery, "
                f"and there are {len(usable)}."
            )
        return usable[: -test - validation], usable[-test - validation : -test], usable[-test:]

    def gan(self) -> SinGanSettings:
        """Its seed is fixed, so that all runs and the GAN's own page share the trained ones."""
        return SinGanSettings(device=self.device, threads=self.hardware().threads)

    def estimate(self, dataset: Dataset) -> float:
        training, validation, test = (sum(map(len, part)) for part in self.split(dataset))
        hardware = self.hardware()
        batch = self.batch_writers * self.batch_genuine * 1.5
        passes = 3 * self.steps * batch + min(CHECKS, self.steps) * validation + 3 * (validation + test)
        on_one_core = passes * (3e-4 + 3e-3 * self.width**2) * (2 if self.norm == "local" else 1)
        seconds = hardware.seconds(on_one_core, launches=self.steps * 300)
        if self.study:
            seconds *= len(ARMS) * self.seeds
        if self.study or self.augmentation == "singan":
            seconds += self.gan().training_seconds(training)
        return 5 + 0.015 * (training + validation + test) + seconds


def _usable(dataset: Dataset) -> list[str]:
    return [writer for writer, own in dataset.distinct.by_writer.items() if len(own["genuine"]) >= 2 and own["forged"]]
