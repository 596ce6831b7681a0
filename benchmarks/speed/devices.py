"""Check that the GPU computes what the CPU does, and time both networks on it: python -m benchmarks.speed.devices

The pictures are synthetic, which changes no timing. Exits 1 if the devices disagree.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from torch import Tensor

from benchmarks.measuring import print_table
from siglib.core.arrays import Arrays
from siglib.dataset import Dataset, Label, Sample
from siglib.methods.context import RunContext
from siglib.methods.signet.data import Pictures, augment
from siglib.methods.signet.model import embed
from siglib.methods.signet.settings import ARMS, CHECKS, SigNetSettings
from siglib.methods.signet.train import Trainer
from siglib.methods.singan.evaluate import similarity
from siglib.methods.singan.model import SinGAN
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.train import fit, load_gan, scale_trainers
from siglib.nn.devices import EAGER_CALLS, mixed_precision, running_on
from siglib.nn.hardware import DeviceChoice, find_hardware
from siglib.signature import Pixels, Scan
from training.warm_start import invented_canvases

CPU = torch.device("cpu")
PAPERS_SOURCES = 540
TIMED_ITERATIONS = 4

Row = dict[str, object]


def seconds(work: Callable[[], object], device: torch.device, repeats: int = 1) -> float:
    def wait() -> None:
        torch.zeros(1, device=device).item()

    wait()
    began = time.perf_counter()
    for _ in range(repeats):
        work()
    wait()
    return (time.perf_counter() - began) / repeats


def trained(canvases: Pixels, settings: SinGanSettings, device: torch.device, context: RunContext) -> list[Arrays]:
    digests = list(map(str, range(len(canvases))))
    settings = settings.model_copy(update={"device": device.type})
    return [saved for _, saved in fit(canvases, digests, settings, context, context.progress)]


def as_writers(canvases: Pixels) -> Pictures:
    """Eight to a writer, half of them called forged."""
    labels: tuple[Label, Label] = ("genuine", "forged")
    samples = [
        Sample(str(at // 8), labels[at % 2], "", "scan", str(at), partial(Scan, canvas))
        for at, canvas in enumerate(canvases)
    ]
    return Pictures(samples, canvases)


def agreement(canvases: Pixels, batch: list[Arrays], settings: SinGanSettings, device: torch.device) -> Iterator[Row]:
    """Adversarial training magnifies rounding, so whole trainings can agree only in their quality."""

    def row(what: str, difference: float, limit: float) -> Row:
        return {
            "CPU against GPU": what,
            "Difference": f"{difference:.2g}",
            "Limit": limit,
            "Agree": difference <= limit,
        }

    def relative(ours: Tensor, theirs: Tensor) -> float:
        return float((ours.cpu() - theirs.cpu()).norm() / ours.norm())

    def of_first_gan(network: torch.nn.Module, gans: int) -> Tensor:
        gradients = (one.grad for one in network.parameters() if one.grad is not None)
        return torch.cat([one.reshape(gans, -1)[0] for one in gradients])

    def gradients(some: Pixels, place: torch.device) -> Tensor:
        frozen = settings.model_copy(update={"learning_rate": 0.0})
        trainer = next(one for one in scale_trainers(SinGAN(some, frozen, place)) if one.scale == settings.scales // 2)
        for _ in range(EAGER_CALLS + 2):  # the last two are replays of the graph
            trainer.iterate(0)
        return torch.stack([of_first_gan(network, len(some)) for network in (trainer.generator, trainer.critic)])

    alone, together = gradients(canvases[:1], CPU), gradients(canvases[:3], device)
    yield row("A generator's gradient, alone against in a batch: relative", relative(alone[0], together[0]), 0.25)
    yield row("Its critic's: relative", relative(alone[1], together[1]), 0.25)

    here, there = (load_gan(canvases[0], batch[0], settings, place).sample(3, 4, 0) for place in (CPU, device))
    yield row("Samples of one GAN: mean grey levels of 255", np.abs(here - there.astype(float)).mean(), 0.5)
    (own,) = trained(canvases[:1], settings, CPU, RunContext())
    again = load_gan(canvases[0], own, settings, CPU).sample(3, 4, 0)
    ssims = [np.mean([similarity(canvases[0], sample)["ssim"] for sample in samples]) for samples in (again, there)]
    yield row("A whole `quick` training on each: SSIM of the samples", float(np.ptp(ssims)), 0.02)

    trainer = Trainer(as_writers(canvases), SigNetSettings(), device)
    for step in range(30):
        trainer.step(step)
    embeddings = [torch.tensor(embed(trainer.network.to(place), canvases)) for place in (device, CPU)]
    yield row("SigNet's embeddings after 30 steps: relative", relative(*embeddings), 0.02)


def paper_seconds(canvases: Pixels, device: torch.device) -> float:
    settings, total = SinGanSettings.build({}, "paper"), 0.0
    for trainer in scale_trainers(SinGAN(canvases, settings, device)):
        seconds(partial(trainer.iterate, 0), device, EAGER_CALLS + 1)
        total += settings.iterations_at(trainer.scale) * seconds(partial(trainer.iterate, 0), device, TIMED_ITERATIONS)
    return total


def study_seconds(
    canvases: Pixels, for_gans: float, choice: DeviceChoice, device: torch.device, context: RunContext
) -> float:
    """Of 540 sources with `quick` GANs, and the published SigNet trained with each kind of augmentation and 3 seeds."""
    settings, pictures = (
        SigNetSettings.build({"augmentation": "singan", "device": choice}, "paper"),
        as_writers(canvases),
    )
    drawing = seconds(lambda: augment(pictures, Dataset("", ()), settings, device, context, context.progress), device)
    trainer = Trainer(pictures, settings, device)
    seconds(partial(trainer.step, 0), device, EAGER_CALLS + 1)
    network = settings.steps * seconds(partial(trainer.step, 0), device, 20)
    with mixed_precision(device):
        embed(trainer.network, canvases)
        checking = seconds(lambda: (embed(trainer.network, canvases), trainer.state()), device)
    batches = PAPERS_SOURCES / len(canvases)
    return batches * (for_gans + settings.seeds * drawing) + len(ARMS) * settings.seeds * (
        network + CHECKS * batches * checking
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=get_args(DeviceChoice), default="auto")
    parser.add_argument("--batch", type=int, default=32, help="GANs trained together")
    options = parser.parse_args()
    hardware = find_hardware(options.device)
    if hardware.kind == "cpu" and options.device != "cpu":
        sys.exit("torch finds no GPU here. With --device cpu, this compares the CPU with itself, slowly.")
    canvases, settings = invented_canvases(options.batch), SinGanSettings(device=options.device, together=options.batch)

    def timing(what: str, measured: str) -> None:
        print_table(hardware.name, [{"What": what, "Measured": measured}])

    with running_on(hardware, to_save_memory="Lower --batch.") as device, tempfile.TemporaryDirectory() as folder:
        context = RunContext(checkpoints=Path(folder))
        quick = seconds(lambda: trained(canvases, settings, device, context), device)
        timing(f"`quick`, {len(canvases)} together, start-up included", f"{quick / len(canvases):.2f} s an image")
        with running_on(find_hardware("cpu"), to_save_memory=""):
            rows = list(agreement(canvases, trained(canvases, settings, device, context), settings, device))
        print_table("Agreement", rows)
        paper = paper_seconds(canvases, device) / len(canvases)
        timing(f"`paper`, extrapolated from {TIMED_ITERATIONS} iterations a scale", f"{paper:.0f} s an image")
        study = study_seconds(canvases, quick, options.device, device, context)
        timing(f"A study of {PAPERS_SOURCES} sources, extrapolated", f"{study / 60:.0f} min")
    sys.exit(not all(row["Agree"] for row in rows))


if __name__ == "__main__":
    main()
