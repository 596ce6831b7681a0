"""Train a GAN for each of many signatures, some at a time, with a checkpoint after each scale."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import safetensors.torch
import torch
from torch import Tensor

from siglib.core.arrays import Arrays
from siglib.core.files import DATA
from siglib.methods.context import Progress, RunContext, subprogress
from siglib.methods.singan.pyramid import Pyramid, to_pixels
from siglib.methods.singan.settings import NOT_OF_TRAINING, SinGanSettings
from siglib.methods.singan.stage import Stage
from siglib.nn.devices import running_on, to_arrays
from siglib.signature import Pixels

VERSION = "singan-1"  # changes with the canvas, the networks, their training or the warm start
WARM_START = DATA / "singan-warm-start.safetensors"
LOOK_SECONDS = 0.5

TO_SAVE_MEMORY = "Lower together, and it resumes."


@dataclass(frozen=True)
class _Batch:
    canvases: Pixels
    owners: list[str]
    title: str


def checkpoint_name(settings: SinGanSettings) -> str:
    return f"{VERSION}-{settings.key(*NOT_OF_TRAINING)}"


def restored(canvas: Pixels, saved: Arrays, settings: SinGanSettings, device: torch.device) -> Pyramid:
    return _resumed(canvas[None], [saved], settings, device)


def fit(
    canvases: Pixels, digests: Sequence[str], settings: SinGanSettings, context: RunContext, progress: Progress
) -> Iterator[tuple[int, Arrays]]:
    """Yields each signature's position with its trained GAN, as `restored` takes it. Cached ones come first."""
    name, waiting = checkpoint_name(settings), dict[int, list[int]]()
    size, total, done = settings.batch(), len(digests), 0
    for position, digest in enumerate(digests):
        saved = context.checkpoint(digest, name) or {}
        if _scales_in(saved) == settings.scales:
            done += 1
            progress(done / total, "Drawing samples")
            yield position, saved
        else:
            waiting.setdefault(_scales_in(saved), []).append(position)

    if not waiting:
        return
    groups = (positions for _, positions in sorted(waiting.items(), reverse=True))
    batches = [positions[at : at + size] for positions in groups for at in range(0, len(positions), size)]
    rest, parts = subprogress(progress, done / total, 1 - done / total), []
    for batch in batches:
        which = f"GAN {done + 1}" if len(batch) == 1 else f"GANs {done + 1}-{done + len(batch)}"
        parts.append(_Batch(canvases[batch], [digests[at] for at in batch], f"{which} of {total}" * (total > 1)))
        done += len(batch)
    for batch, gans in zip(batches, context.map(partial(_fit_batch, settings), parts, rest), strict=True):
        yield from zip(batch, gans, strict=True)


def starting_weights(
    pyramid: Pyramid, scale: int, critic_below: Tensor | None, random: torch.Generator
) -> list[Tensor]:
    """A generator and a critic: the warm start's, else those of the scale below if they are as wide, else random."""
    settings, design = pyramid.settings, pyramid.design(scale)
    if settings.warm_start and scale:  # the coarsest makes a layout from noise, which no two signatures share
        return [_warm_start()[f"{settings.model}.{role}{scale}"].float() for role in ("generator", "critic")]
    if critic_below is not None and design == pyramid.design(scale - 1):
        return [pyramid.generators[-1], critic_below]
    return [design.initial(random), design.initial(random)]


def random_for(settings: SinGanSettings, scale: int) -> torch.Generator:
    """Each scale has a stream of its own, so that a resumed run goes as an unbroken one."""
    return torch.Generator().manual_seed(settings.seed * 100 + scale + 1)


def _fit_batch(settings: SinGanSettings, batch: _Batch, context: RunContext) -> list[Arrays]:
    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:
        return _fit_together(batch, settings, device, context)


def _fit_together(batch: _Batch, settings: SinGanSettings, device: torch.device, context: RunContext) -> list[Arrays]:
    owners, progress = batch.owners, context.part(0, 1, batch.title)
    name, costs = checkpoint_name(settings), settings.costs()
    saved = [context.checkpoint(owner, name) or {} for owner in owners]
    pyramid = _resumed(batch.canvases, saved, settings, device)
    first = len(pyramid.generators)
    critic = _stacked(saved, "critic", device) if first and all("critic" in one for one in saved) else None
    for scale in range(first, settings.scales):
        random = random_for(settings, scale)
        generator, critic = (one.expand(len(owners), -1) for one in starting_weights(pyramid, scale, critic, random))
        stage = Stage(pyramid, scale, generator, critic, random)
        iterations, looked = settings.iterations_at(scale), 0.0
        for iteration in range(iterations):
            stage.iterate(iteration / iterations)
            if time.monotonic() - looked > LOOK_SECONDS or iteration == iterations - 1:
                looked = time.monotonic()
                _show(stage, iteration, context)
                share = (sum(costs[first:scale]) + costs[scale] * (iteration + 1) / iterations) / sum(costs[first:])
                progress(share, f"Scale {scale} of 0-{settings.scales - 1}")
        generator, critic = stage.generator.detach(), stage.critic.detach()
        pyramid.generators.append(generator)
        pyramid.amplitudes.append(stage.amplitude)
        learnt = {f"generator{scale}": generator, f"amplitude{scale}": stage.amplitude[0], "critic": critic}
        for row, (owner, arrays) in enumerate(zip(owners, saved, strict=True)):
            arrays |= to_arrays({key: rows[row] for key, rows in learnt.items()})
            if scale == settings.scales - 1:
                del arrays["critic"]  # there is no scale left to hand it up to
            context.save_checkpoint(owner, name, arrays)
    return saved


def _show(stage: Stage, iteration: int, context: RunContext) -> None:
    height, width = stage.real.shape[2:]
    enlarged = torch.nn.functional.interpolate(stage.fake[:, :1], stage.pyramid.reals[-1].shape[2:])
    context.picture(f"Scale {stage.scale}: {width} x {height}", to_pixels(enlarged)[0])
    gap, error = (stage.losses / stage.real.shape[1]).tolist()
    done = sum(map(stage.pyramid.settings.iterations_at, range(stage.scale)))
    context.curve("Loss", done + iteration, **{"Critic's gap": gap, "Reconstruction error": error})


def _scales_in(saved: Arrays) -> int:
    return sum(key.startswith("generator") for key in saved)


def _stacked(saved: Sequence[Arrays], key: str, device: torch.device) -> Tensor:
    return torch.stack([torch.tensor(one[key]) for one in saved]).to(device)


def _resumed(canvases: Pixels, saved: Sequence[Arrays], settings: SinGanSettings, device: torch.device) -> Pyramid:
    pyramid = Pyramid.of(canvases, settings, device)
    for scale in range(min(map(_scales_in, saved))):
        pyramid.generators.append(_stacked(saved, f"generator{scale}", device))
        pyramid.amplitudes.append(_stacked(saved, f"amplitude{scale}", device)[None])
    return pyramid


@cache
def _warm_start() -> dict[str, Tensor]:
    return safetensors.torch.load_file(WARM_START)
