"""Train the shipped warm start of OffSig-SinGAN, on synthetic signatures alone: python -m training.warm_start"""

import argparse
import time
from contextlib import suppress
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import safetensors.torch
import torch
from joblib import Parallel, delayed
from torch import Tensor

from siglib.errors import InputError
from siglib.methods.canvas import on_canvas
from siglib.methods.singan.model import SinGAN
from siglib.methods.singan.settings import Model, SinGanSettings
from siglib.methods.singan.train import WARM_START, scale_trainers
from siglib.nn.devices import running_on
from siglib.signature import Pixels, Scan
from siglib.synthetic import sign

FIRST_WRITER = 1000  # beyond the demo set's
SIGNATURES, ITERATIONS = 600, 6000
SCHEDULE: dict[str, object] = {"warm_start": False, "taper": 0.64, "learning_rate": 5e-4, "reconstruction": 10}


def invented(number: int) -> Pixels | None:
    """Turned, stretched and with a pen of any width, since real scripts fill the canvas in many ways."""
    random = np.random.default_rng(number)
    ink = sign(FIRST_WRITER + number, 1, forged=False)
    turn = np.exp(1j * random.normal(0, 0.25))
    line = (ink.x + 1j * ink.y * random.uniform(0.9, 2.2)) * turn
    points = np.column_stack([line.real, line.imag])
    points = (points - points.min(axis=0)) * 1200 / np.ptp(points, axis=0).max() + 40
    page = np.full(points.max(axis=0).astype(int)[::-1] + 40, 255, np.uint8)
    strokes = [np.rint(points[stroke]).astype(np.int32) for stroke in ink.strokes()]
    cv2.polylines(page, strokes, False, (0,), int(random.integers(4, 17)), cv2.LINE_AA)
    with suppress(InputError):
        return on_canvas(Scan(page))
    return None


def pretrain(canvases: Pixels, settings: SinGanSettings, device: torch.device) -> dict[str, Tensor]:
    """The same training as one signature gets, but with another signature in each iteration."""
    everyone = SinGAN(canvases, settings, device).reals
    gan, weights = SinGAN(canvases[:1], settings, device), dict[str, Tensor]()
    for trainer in scale_trainers(gan):
        if not (scale := trainer.scale):  # the coarsest scale gets no warm start
            continue
        iterations, began = settings.iterations_at(scale), time.monotonic()
        for iteration in range(iterations):
            chosen = torch.randint(len(canvases), (1,), generator=trainer.random).to(device)
            for real, reals in zip(gan.reals[: scale + 1], everyone, strict=False):
                real.copy_(reals[:, chosen])
            trainer.prepare_reconstruction()
            trainer.iterate(iteration / iterations)
        weights[f"{settings.model}.generator{scale}"] = trainer.generator.network.weights()
        weights[f"{settings.model}.critic{scale}"] = trainer.critic.weights()
        print(settings.model, scale, trainer.losses.tolist(), f"{time.monotonic() - began:.0f} s", flush=True)
    return {name: tensor.half().cpu() for name, tensor in weights.items()}


def invented_canvases(count: int) -> Pixels:
    made = Parallel(-1, prefer="threads")(delayed(invented)(number) for number in range(count + count // 10 + 1))
    return np.array([canvas for canvas in made if canvas is not None][:count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=ITERATIONS)
    parser.add_argument("--out", type=Path, default=WARM_START)
    options, weights = parser.parse_args(), dict[str, Tensor]()
    canvases = invented_canvases(SIGNATURES)
    for model in get_args(Model):
        settings = SinGanSettings.build(SCHEDULE | {"model": model, "iterations": options.iterations})
        with running_on(settings.hardware(), to_save_memory="") as device:
            weights |= pretrain(canvases, settings, device)
        safetensors.torch.save_file(weights, options.out)


if __name__ == "__main__":
    main()
