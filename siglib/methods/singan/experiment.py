"""A whole run: a GAN for each signature, its samples' metrics, and the comparison by starting scale."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from siglib.core.tables import Row
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.methods.base import Result
from siglib.methods.canvas import CANVAS, HEIGHT, WIDTH, elastic_warp
from siglib.methods.context import Progress, RunContext
from siglib.methods.singan.evaluate import InceptionStem, default_start, measure, within_writer_distances
from siglib.methods.singan.model import SinGAN
from siglib.methods.singan.settings import INCEPTION, SinGanSettings
from siglib.methods.singan.train import TO_SAVE_MEMORY, checkpoint_name, fit, load_gan
from siglib.nn.devices import running_on
from siglib.signature import Pixels

CHARTED_SAMPLES = 4  # of a signature, for each point of a chart
WARP_PIXELS = (0.25, 8.0)  # the elastic warp that stands beside the finest start, and beside the coarsest


def run_experiment(dataset: Dataset, settings: SinGanSettings, context: RunContext) -> Result:
    settings.check(dataset)
    sources, weights = settings.sources(dataset), INCEPTION.path()
    inception = InceptionStem(weights) if weights else None
    canvases = context.features(CANVAS, sources, 0.01).reshape(-1, HEIGHT, WIDTH)
    digests, compared = [sample.digest for sample in sources], min(settings.compared, len(sources))
    within_writer = within_writer_distances(dataset)
    baseline = settings.model_copy(update={"model": "plain" if settings.model == "offsig" else "offsig"})
    share = 0.98 * len(sources) / (len(sources) + compared)  # of the progress bar
    images: dict[int, Row] = {}
    by_start: dict[tuple[str, int], list[Row]] = defaultdict(list)

    def chart(at: int, model: str, samples_by_start: Iterator[Pixels]) -> None:
        for start, samples in enumerate(samples_by_start):
            row = measure(canvases[at], samples, samples, within_writer(sources[at].writer), inception)
            by_start[model, start].append(row)

    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:

        def trained(count: int, chosen: SinGanSettings, progress: Progress) -> Iterator[tuple[int, SinGAN]]:
            for at, saved in fit(canvases[:count], digests[:count], chosen, context, progress):
                yield at, load_gan(canvases[at], saved, chosen, device)

        for at, gan in trained(len(sources), settings, context.part(0.01, share)):
            writer = sources[at].writer
            start = default_start(gan, canvases[at], within_writer(writer))
            fine = gan.sample(settings.scales - 1, settings.samples, settings.seed)
            varied = gan.sample(start, settings.samples, settings.seed)
            facts = {"digest": digests[at], "writer": writer, "gan": checkpoint_name(settings), "start": start}
            images[at] = facts | measure(canvases[at], fine, varied, within_writer(writer), inception)
            if at < compared:
                chart(at, settings.model, _samples_by_start(gan))
                chart(at, "elastic", _warps_by_start(canvases[at], settings))
        model_size = sum(parameter.numel() for parameter in gan.parameters())
        for at, gan in trained(compared, baseline, context.part(0.01 + share, 0.98 - share, "For comparison")):
            chart(at, baseline.model, _samples_by_start(gan))

    rows = [images[at] for at in sorted(images)]
    metrics = _means(rows)
    notes = ["Generated images are no one's signatures: they cannot be references, and are never tested on."]
    if alone := sum(within_writer(sample.writer) is None for sample in sources):
        notes.append(
            f"For {counted(alone, 'image')} there are no other signatures of the writer, so variety is relative to a "
            "typical writer's distance."
        )
    if unreadable := metrics.pop("unreadable"):
        notes.append(f"Variety leaves out the {unreadable:.0%} of samples in which the matcher found no signature.")
    if not inception:
        notes.append("There is no FID, since its weights have not been downloaded.")
    return Result(
        metrics=metrics | {"model_size": model_size},
        tables={
            "images": rows,
            "by_start": [{"model": model, "start": start} | _means(own) for (model, start), own in by_start.items()],
        },
        predictions=[],
        model={},  # the GANs are checkpoints of their sources, and so are erased with them
        notes=notes,
    )


def _samples_by_start(gan: SinGAN) -> Iterator[Pixels]:
    for start in range(gan.settings.scales):
        yield gan.sample(start, CHARTED_SAMPLES, gan.settings.seed)


def _warps_by_start(canvas: Pixels, settings: SinGanSettings) -> Iterator[Pixels]:
    for pixels in np.geomspace(*WARP_PIXELS, settings.scales)[::-1]:
        random = np.random.default_rng(settings.seed)
        yield np.array([elastic_warp(canvas, random, pixels) for _ in range(CHARTED_SAMPLES)])


def _means(rows: Sequence[Row]) -> Row:
    """Of each column of numbers, over the rows that have one."""
    columns = {name: [row[name] for row in rows if isinstance(row[name], float)] for name in rows[0]}
    return {name: float(np.mean(values)) for name, values in columns.items() if values}
