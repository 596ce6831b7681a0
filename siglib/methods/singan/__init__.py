"""OffSig-SinGAN, which learns to vary one signature from that signature alone."""

from siglib.dataset import Dataset
from siglib.methods.base import Method, Result
from siglib.methods.context import RunContext
from siglib.methods.singan.settings import INCEPTION, SinGanSettings
from siglib.nn.hardware import require_torch


def _train(dataset: Dataset, settings: SinGanSettings, context: RunContext) -> Result:
    require_torch("Training a network")
    from siglib.methods.singan.experiment import run_experiment

    return run_experiment(dataset, settings, context)


METHOD = Method(
    name="singan",
    title="OffSig-SinGAN",
    kind="scan",
    settings=SinGanSettings,
    train=_train,
    metric_units={"ssim": "number", "ssim_ink": "number", "variety": "number", "fid": "number", "psnr": "decibels"},
    metric_help={
        "ssim": "Structural similarity to the source, starting at the finest scale. A plain copy would score 1.",
        "variety": "At the default start: the samples' distance from the source, over the distance between the "
        "writer's own signatures. A copy scores 0, another genuine signature about 1.",
        "ssim_ink": "SSIM around the ink alone, since blank paper inflates it.",
        "psnr": "Peak signal-to-noise ratio against the source, starting at the finest scale.",
        "fid": "Single-image Fréchet Inception distance from the source, starting at the finest scale. 0 is a copy.",
        "blank_paper": "At the default start: the share of the paper, away from the source's ink, that is pure white.",
        "model_size": "Parameters in one signature's generators.",
    },
    slow_imports=("torch._dynamo", "siglib.methods.singan.experiment"),
    download=INCEPTION,
    takes_one_image=True,
)
