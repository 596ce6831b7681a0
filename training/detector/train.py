"""Train the detector and the extractor, a core each, and write them: python -m training.detector.train [NETWORK]...

A run that is stopped goes on from its checkpoint in .cache/.
"""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from multiprocessing import get_context
from random import Random

import cv2
import numpy as np
import torch
from joblib import Memory
from torch import Tensor, nn
from torch.nn import functional

from siglib.detection.networks import CELL, Network, as_input, grey, weights_path
from training.detector.close_ups import close_up
from training.detector.examples import example, framed_example
from training.detector.model import Detector, Extractor, FrozenNormConv
from training.detector.stock import Stock, gather
from training.material.public_sets import CACHE

PAGES_A_STEP, FRAMES_A_STEP, CLOSE_UPS_A_STEP = 4, 3, 8
HEAD_RATE, BACKBONE_RATE, WARM_UP = 1.5e-3, 8e-4, 60
AVERAGING = 0.99  # of the weights that ship, step by step
SAVE_EVERY = 100


def tensor(batch: np.ndarray) -> Tensor:
    return torch.from_numpy(batch).contiguous(memory_format=torch.channels_last)


def detection_losses(logits: Tensor, distances: Tensor, boxes: Tensor) -> Tensor:
    """Focal loss on the cells and generalised IoU on their boxes. A box's core is positive, and its rim is ignored."""
    y, x = torch.meshgrid(*((torch.arange(side) + 0.5) * CELL for side in logits.shape), indexing="ij")
    background = functional.softplus(logits) * logits.sigmoid() ** 2
    if not len(boxes):
        return torch.stack([background.sum() / 12, torch.zeros(())])
    left, top, right, bottom = boxes.T[..., None, None]
    off_centre = torch.maximum(  # (boxes, rows, columns): 1 at the edge of the core
        (x - (left + right) / 2).abs() / ((right - left) / 4).clamp(min=0.75 * CELL),
        (y - (top + bottom) / 2).abs() / ((bottom - top) / 4).clamp(min=0.55 * CELL),
    )
    nearest, owner = off_centre.min(dim=0)
    core, near = nearest <= 1, nearest <= 1.6
    weights = 1 / torch.bincount(owner[core], minlength=len(boxes)).clamp(min=1)  # each box counts alike
    found = functional.softplus(-logits[core]) * (1 - logits[core].sigmoid()) * weights[owner[core]]
    wanted = (torch.stack([x, y, x, y])[:, near] - boxes[owner[near]].T) * torch.tensor([1, 1, -1, -1])[:, None]
    given, wanted = distances[:, near], wanted.clamp(min=0.5)

    def area(sides: Tensor) -> Tensor:
        return (sides[0] + sides[2]) * (sides[1] + sides[3])

    both, hull = area(torch.minimum(given, wanted)), area(torch.maximum(given, wanted))
    either = area(given) + area(wanted) - both
    misfit = (2 - both / either - either / hull) / torch.bincount(owner[near], minlength=len(boxes))[owner[near]]
    crowd = len(boxes) ** 0.25  # a sheet of ten counts as six letters
    return torch.stack([background[~near].sum() / 12 + found.sum() / crowd, 1.5 * misfit.sum() / crowd])


def detector_step(network: nn.Module, stock: Stock, random: Random) -> Tensor:
    total = torch.zeros(3)
    for page in (example(stock, random) for _ in range(PAGES_A_STEP)):
        (logits,), (distances,), turns = network(tensor(as_input(page.darkness)))
        turning = 0.5 * functional.cross_entropy(turns, torch.tensor([page.turns]))
        losses = torch.cat([detection_losses(logits, distances, torch.tensor(page.boxes).float()), turning[None]])
        (losses.sum() / PAGES_A_STEP).backward()  # type: ignore[no-untyped-call]
        total += losses.detach() / PAGES_A_STEP
    frames = [framed_example(stock, random) for _ in range(FRAMES_A_STEP)]
    logits, distances, _ = network(tensor(np.concatenate([as_input(frame.darkness) for frame in frames])))
    boxes = (torch.tensor(frame.boxes).float() for frame in frames)
    loss = torch.stack(list(map(detection_losses, logits, distances, boxes))).sum() / FRAMES_A_STEP
    (0.35 * loss).backward()  # type: ignore[no-untyped-call]
    return torch.cat([total, loss.detach()[None]])


def extractor_step(network: nn.Module, stock: Stock, random: Random) -> Tensor:
    """Cross-entropy on the shares, where there is ink. Losing a stroke costs more than keeping some print."""
    batch = [close_up(stock, random) for _ in range(CLOSE_UPS_A_STEP)]
    logits = network(tensor(np.concatenate([as_input(*one.darkness.transpose(2, 0, 1), one.box) for one in batch])))
    shares = torch.from_numpy(np.array([one.share for one in batch]))
    darkness = torch.from_numpy(np.array([grey(one.darkness) for one in batch])) / 255
    own = (darkness * shares).amax(dim=(1, 2), keepdim=True).clamp(min=0.2)
    weights = ((darkness - 0.015).clamp(min=0) / own).clamp(max=1) * (1 + shares / 2)
    loss = functional.binary_cross_entropy_with_logits(logits, shares, weights, reduction="sum") / weights.sum()
    loss.backward()  # type: ignore[no-untyped-call]
    return torch.stack([loss, ((logits.sigmoid() - shares).abs() * weights).sum() / weights.sum()]).detach()


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], nn.Module]
    step: Callable[[nn.Module, Stock, Random], Tensor]  # leaves the gradients, and returns the losses
    steps: int
    channels: int
    outputs: tuple[str, ...]


RECIPES: dict[Network, Recipe] = {
    "detector": Recipe(Detector, detector_step, 13_400, 1, ("logits", "distances", "turns")),
    "extractor": Recipe(Extractor, extractor_step, 16_000, 4, ("logits",)),
}


def train(name: Network, stock: Stock) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    recipe, path = RECIPES[name], CACHE / f"{name}.pt"
    network = recipe.network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaged, learnt = deepcopy(network), {key: one for key, one in network.named_parameters() if one.requires_grad}
    pretrained, head = (
        [one for key, one in learnt.items() if key.startswith("stages") == is_] for is_ in (True, False)
    )
    optimiser = torch.optim.AdamW([{"params": pretrained}, {"params": head}], betas=(0.9, 0.99), fused=True)
    parts, first = {"network": network, "averaged": averaged, "optimiser": optimiser}, 0
    if path.exists():
        saved = torch.load(path)
        first = saved["step"]
        for key, part in parts.items():
            part.load_state_dict(saved[key])
    losses = []
    for step in range(first, recipe.steps):
        share = min((step + 1) / WARM_UP, 1, 0.02 + (1 - step / recipe.steps) / 0.6)  # level, then falling to the end
        for group, rate in zip(optimiser.param_groups, (BACKBONE_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * share
        optimiser.zero_grad()
        losses.append(recipe.step(network, stock, Random(step)))
        nn.utils.clip_grad_norm_(learnt.values(), 1)
        optimiser.step()
        with torch.no_grad():
            for mean, now in zip(averaged.parameters(), network.parameters(), strict=True):
                mean.lerp_(now, max(1 - AVERAGING, 5 / (step + 5)))
        if (step + 1) % SAVE_EVERY == 0:
            print(name, step + 1, torch.stack(losses[-SAVE_EVERY:]).mean(dim=0).numpy().round(3), flush=True)
            torch.save({"step": step + 1} | {key: part.state_dict() for key, part in parts.items()}, f"{path}.new")
            os.replace(f"{path}.new", path)
    export(name, averaged)


@torch.no_grad()
def export(name: Network, network: nn.Module) -> None:
    recipe, network = RECIPES[name], deepcopy(network).eval()
    for layer in network.modules():
        if isinstance(layer, FrozenNormConv):
            layer.requires_grad_(False)  # so that the exporter folds the gain into the kernel
    torch.onnx.export(
        network,
        (torch.zeros(1, recipe.channels, 96, 128),),
        weights_path(name),
        input_names=["picture"],
        output_names=list(recipe.outputs),
        dynamic_axes={"picture": {2: "height", 3: "width"}},
        opset_version=17,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help="detector or extractor; by default both")
    names = parser.parse_args().networks or list(RECIPES)
    stock = Memory(CACHE, verbose=0).cache(gather)()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(train, names, [stock] * len(names)))


if __name__ == "__main__":
    main()
