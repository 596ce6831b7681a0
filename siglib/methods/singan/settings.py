"""What an OffSig-SinGAN run can be told."""

from math import ceil
from typing import ClassVar, Literal

from pydantic import Field

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods.base import DEMO_PRESET, NetworkSettings
from siglib.methods.canvas import HEIGHT, WIDTH
from siglib.nn.downloads import Download
from siglib.nn.hardware import Hardware, find_hardware

Model = Literal["offsig", "plain"]

COARSEST = 25  # pixels on the shorter side
WARM_SCALES, WARM_CHANNELS = 6, 32  # of the shipped warm start
MAX_TOGETHER = 32
GIGABYTES_A_CHANNEL = 0.6 / 32  # for one GAN at the finest scale
NOT_OF_TRAINING = ("images", "first", "samples", "start", "aimed_variety", "compared", "together")
INCEPTION = Download(
    purpose="FID",
    repository="timm/inception_v3.tv_in1k",
    revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    megabytes=96,
)


class SinGanSettings(NetworkSettings):
    presets: ClassVar[dict[str, dict[str, object]]] = {
        "quick": {},
        DEMO_PRESET: {"iterations": 30, "samples": 4, "compared": 0},
        "paper": {
            "scales": 8,
            "iterations": 2000,
            "taper": 1.0,
            "steps": 3,
            "widen": True,
            "warm_start": False,
            "train_from": 0,
            "noise": 0.1,
            "learning_rate": 5e-4,
            "reconstruction": 10.0,
            "tidiness": 0.0,
            "compared": 0,
        },
    }
    main: ClassVar[tuple[str, ...]] = ("images", "model", "iterations", "device")

    images: int = Field(
        1, ge=1, le=1000, description="Signatures to train a GAN on, one each. Genuine ones come first."
    )
    first: int = Field(1, ge=1, le=300_000, description="The place in the dataset of the first of them.")
    model: Model = Field("offsig", description="'plain' is SinGAN without pixel attention, and ending in tanh.")
    scales: int = Field(WARM_SCALES, ge=2, le=12, description="Sizes in the pyramid, from 25 pixels high to 155.")
    iterations: int = Field(80, ge=1, le=20_000, description="Iterations at the coarsest scale.")
    taper: float = Field(0.6, ge=0.1, le=1, description="Each scale gets this share of the last one's iterations.")
    steps: int = Field(1, ge=1, le=10, description="Steps of the critic, then of the generator, in an iteration.")
    channels: int = Field(WARM_CHANNELS, ge=8, le=128, description="The width of the networks.")
    widen: bool = Field(False, description="Double the channels every 4 scales, as SinGAN does.")
    warm_start: bool = Field(True, description="Start from networks that were trained on synthetic signatures.")
    train_from: int = Field(
        2, ge=0, le=11, description="The scale where samples start in training. At 0 they come from noise alone."
    )
    noise: float = Field(1.0, ge=0, le=10, description="The noise at each scale, times the error that it has to mend.")
    learning_rate: float = Field(1.5e-4, ge=1e-6, le=1, description="Adam's, a tenth of it for the last fifth.")
    reconstruction: float = Field(40.0, ge=0, le=1000, description="The weight of reproducing the source.")
    tidiness: float = Field(1.0, ge=0, le=100, description="The weight of wiping faint grey off the finest scale.")
    start: int = Field(
        -1, ge=-1, le=11, description="The scale where samples start. -1 takes the finest that gives the aimed variety."
    )
    aimed_variety: float = Field(0.45, ge=0, le=2, description="What a start of -1 aims at, on trial samples.")
    samples: int = Field(8, ge=2, le=100, description="Samples of each signature that the metrics are taken over.")
    compared: int = Field(
        1, ge=0, le=1000, description="Of the signatures, how many also train the other model, for the charts."
    )
    together: int = Field(0, ge=0, le=128, description="GANs trained at once. 0 is up to 32 on CUDA, else 1.")

    def check(self, dataset: Dataset) -> None:
        for name in ("start", "train_from"):
            if getattr(self, name) >= self.scales:
                raise InputError(f"{name} can be at most {self.scales - 1}, the finest of {self.scales} scales.")
        if self.warm_start and (self.scales, self.channels, self.widen) != (WARM_SCALES, WARM_CHANNELS, False):
            raise InputError(
                f"The warm start has {WARM_SCALES} scales of {WARM_CHANNELS} channels, not widened. "
                "For other networks, turn warm_start off and raise iterations."
            )
        if self.first > len(dataset.samples):
            raise InputError(f"first can be at most {len(dataset.samples)}, the number of signatures.")
        if self.images > (most := len(dataset.samples) - self.first + 1):
            raise InputError(f"images can be at most {most} here.")

    def hardware(self) -> Hardware:
        # A GAN's operations are so short that threads mostly wait for each other once the dashboard takes a core.
        return find_hardware(self.device, self.threads, spare=1)

    def sources(self, dataset: Dataset) -> list[Sample]:
        return in_order(dataset)[self.first - 1 :][: self.images]

    def sizes(self) -> list[tuple[int, int]]:
        zooms = ((COARSEST / HEIGHT) ** (1 - scale / (self.scales - 1)) for scale in range(self.scales))
        return [(round(HEIGHT * zoom), round(WIDTH * zoom)) for zoom in zooms]

    def channels_at(self, scale: int) -> int:
        doublings = scale // 4 if self.widen else 0
        return min(self.channels * 2**doublings, 128)

    def iterations_at(self, scale: int) -> int:
        return max(1, round(self.iterations * self.taper**scale))

    def costs(self) -> list[float]:
        """Of training each scale, in seconds on the one core that these constants were measured on."""
        return [
            self.iterations_at(scale)
            * self.steps
            * (0.01 + 8e-6 * height * width * (self.channels_at(scale) / 32) ** 1.3)
            for scale, (height, width) in enumerate(self.sizes())
        ]

    def training_seconds(self, images: int) -> float:
        steps = self.steps * sum(map(self.iterations_at, range(self.scales)))
        return self.hardware().seconds(images * sum(self.costs()), launches=ceil(images / self.batch()) * steps * 1000)

    def estimate(self, dataset: Dataset) -> float:
        compared = min(self.compared, self.images)
        return 5 + self.training_seconds(self.images) + self.training_seconds(compared) + self.images + 3 * compared

    def batch(self) -> int:
        """How many GANs train together."""
        fitting = self.hardware().gigabytes / (GIGABYTES_A_CHANNEL * self.channels_at(self.scales - 1))
        return self.together or min(max(int(fitting), 1), MAX_TOGETHER)


def in_order(dataset: Dataset) -> list[Sample]:
    """The order that `first` counts in."""
    return sorted(dataset.samples, key=lambda sample: sample.label != "genuine")
