"""Draw samples from the GANs of a run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from siglib.core.limits import MAX_GENERATED
from siglib.dataset import Sample
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.methods.canvas import on_canvas
from siglib.methods.context import RunContext
from siglib.methods.singan.settings import SinGanSettings
from siglib.nn.hardware import Hardware, require_torch
from siglib.signature import Pixels, Scan
from siglib.workspace import Workspace

if TYPE_CHECKING:  # torch may not be installed
    from siglib.methods.singan.model import SinGAN


@dataclass(frozen=True)
class Gan:
    source: Sample
    canvas: Pixels
    pyramid: "SinGAN"
    default_start: int

    def scans(self, count: int, start: int | None = None, seed: int = 0) -> list[Scan]:
        """Marked as generated, and named by paths that import as the source's writer and label."""
        from siglib.nn.devices import running_on

        start, scales = self.default_start if start is None else start, len(self.pyramid.reals)
        if not 0 <= start < scales:
            raise InputError(f"The starting scale is one of 0 to {scales - 1}.")
        with running_on(Hardware(), to_save_memory="Ask for fewer."):
            samples = self.pyramid.sample(start, count, seed)
        writer = re.sub(r"[^\w -]", "_", self.source.writer)
        label = "forged" if self.source.label == "forged" else "genuine"
        stem = f"{writer}/{label}/generated-{self.source.digest[-8:]}-start{start}-seed{seed}"
        return [Scan(one, f"{stem}-{n}.png", True, self.source.digest) for n, one in enumerate(samples, start=1)]


class RunGans:
    def __init__(self, workspace: Workspace, run_id: str) -> None:
        require_torch("Generating")
        run = workspace.runs.with_id(run_id)
        if run is None or (run.method, run.status) != ("singan", "done"):
            raise InputError(f"There is no finished OffSig-SinGAN run {run_id}.")
        self.rows, self.settings = workspace.runs.tables(run)["images"], SinGanSettings.build(run.settings)
        self._context = RunContext(checkpoints=workspace.store.checkpoints)
        try:
            samples = workspace.datasets.for_training(run.dataset, "scan").samples
        except InputError:
            samples = ()
        self._sources = {sample.digest: sample for sample in samples}

    def source(self, position: int) -> Sample | None:
        return self._sources.get(self.rows[position]["digest"])

    def open(self, position: int) -> Gan:
        import torch

        from siglib.methods.singan.train import load_gan

        row, source = self.rows[position], self.source(position)
        if source is None:
            raise InputError("The signature that this GAN learnt from is no longer in the run's dataset.")
        canvas, saved = on_canvas(source.load()), self._context.checkpoint(row["digest"], row["gan"]) or {}
        pyramid = load_gan(canvas, saved, self.settings, torch.device("cpu"))
        if len(pyramid.generators) < self.settings.scales:
            raise InputError("This GAN's checkpoint is missing or damaged. Train it again.")
        return Gan(source, canvas, pyramid, row["start"])

    def files(self, positions: Sequence[int], count: int, start: int | None, seed: int) -> Iterator[Upload]:
        if not 0 < count * len(positions) <= MAX_GENERATED:
            raise InputError(f"That makes {count * len(positions):,} images; the limit is {MAX_GENERATED:,} at a time.")
        for position in positions:
            yield from map(as_file, self.open(position).scans(count, start, seed))


def as_file(scan: Scan) -> Upload:
    return Upload.from_signature(scan, scan.name.removesuffix(".png"))
