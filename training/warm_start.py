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
from siglib.methods.singan.fitting import WARM_START, random_for, starting_weights
from siglib.methods.singan.pyramid import Pyramid
from siglib.methods.singan.settings import Model, SinGanSettings
from siglib.methods.singan.stage import Stage
from siglib.nn.devices import running_on
from siglib.signature import Pixels, Scan
from siglib.synthetic import sign

FIRST_WRITER = 1000  # beyond the demo set's
SIGNATURES, BATCH, ITERATIONS = 600, 1, 6000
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


def pretrain(canvases: Pixels, settings: SinGanSettings, batch: int, device: torch.device) -> dict[str, Tensor]:
    """The same training as one signature gets, but with one set of weights, and other signatures in each iteration."""
    everything = Pyramid.of(canvases, settings, device).reals
    pyramid = Pyramid(settings, [reals[:, :batch].clone() for reals in everything])
    weights, critic = dict[str, Tensor](), None
    for scale in range(settings.scales):
        random, began = random_for(settings, scale), time.monotonic()
        generator, critic = starting_weights(pyramid, scale, critic, random)
        stage = Stage(pyramid, scale, generator, critic, random)
        iterations = settings.iterations_at(scale) if scale else 0  # the coarsest scale gets no warm start
        for iteration in range(iterations):
            chosen = torch.randint(len(canvases), (batch,), generator=random).to(device)
            for shown, reals in zip(pyramid.reals[: scale + 1], everything, strict=False):
                shown.copy_(reals[:, chosen])
            stage.look_at_reals()
            stage.iterate(iteration / iterations)
        generator, critic = stage.generator.detach(), stage.critic.detach()
        pyramid.generators.append(generator)
        pyramid.amplitudes.append(stage.amplitude.mean(1, keepdim=True).expand_as(stage.amplitude))
        if scale:
            weights |= {f"{settings.model}.generator{scale}": generator, f"{settings.model}.critic{scale}": critic}
        print(settings.model, scale, (stage.losses / batch).tolist(), f"{time.monotonic() - began:.0f} s", flush=True)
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
            weights |= pretrain(canvases, settings, BATCH, device)
        safetensors.torch.save_file(weights, options.out)


if __name__ == "__main__":
    main()
