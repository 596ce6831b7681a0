"""A whole run: a GAN for each signature, its samples' metrics, and the comparison by starting scale."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from siglib.core.tables import Row
from siglib.core.wording import counted
from siglib.dataset import Dataset
from siglib.methods.base import Result
from siglib.methods.canvas import CANVAS, HEIGHT, WIDTH
from siglib.methods.context import RunContext
from siglib.methods.elastic import warped
from siglib.methods.singan import quality
from siglib.methods.singan.fid import InceptionStem
from siglib.methods.singan.fitting import TO_SAVE_MEMORY, checkpoint_name, fit, restored
from siglib.methods.singan.pyramid import Pyramid
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.starts import default_start
from siglib.methods.singan.weights import INCEPTION
from siglib.nn.devices import running_on
from siglib.signature import Pixels

CHARTED_SAMPLES = 4  # of a signature, for each point of a chart
WARP_PIXELS = (0.25, 8.0)  # the elastic warp that stands beside the finest start, and beside the coarsest


def train(dataset: Dataset, settings: SinGanSettings, context: RunContext) -> Result:
    settings.check(dataset)
    sources, weights = settings.sources(dataset), INCEPTION.path()
    stem = InceptionStem(weights) if weights else None
    canvases = context.features(CANVAS, sources, 0.01).reshape(-1, HEIGHT, WIDTH)
    digests, compared = [sample.digest for sample in sources], min(settings.compared, len(sources))
    own_distance = quality.own_distances(dataset)

    def measured(at: int, fine: Pixels, varied: Pixels) -> Row:
        row = _means([quality.likeness(canvases[at], sample) for sample in fine])
        found = quality.varieties(canvases[at], varied, own_distance(sources[at].writer))
        row |= {"variety": float(np.mean(found)) if found else None, "unreadable": 1 - len(found) / len(varied)}
        row["fid"] = float(np.mean(stem.distances(canvases[at], fine))) if stem else None
        return row | {"blank_paper": quality.blank_paper(canvases[at], varied)}

    def by_start(at: int, model: str, pyramid: Pyramid | None) -> None:
        for start, pixels in enumerate(np.geomspace(*WARP_PIXELS, settings.scales)[::-1]):
            random = np.random.default_rng(settings.seed)
            samples = (
                pyramid.sample(start, CHARTED_SAMPLES, settings.seed)
                if pyramid
                else np.array([warped(canvases[at], random, pixels) for _ in range(CHARTED_SAMPLES)])
            )
            charted[model, start].append(measured(at, samples, samples))

    images: dict[int, Row] = {}
    charted: dict[tuple[str, int], list[Row]] = defaultdict(list)
    rival = settings.model_copy(update={"model": "plain" if settings.model == "offsig" else "offsig"})
    share = 0.98 * len(sources) / (len(sources) + compared)
    with running_on(settings.hardware(), to_save_memory=TO_SAVE_MEMORY) as device:

        def trained(count: int, gan: SinGanSettings, start: float, length: float) -> Iterator[tuple[int, Pyramid]]:
            progress = context.part(start, length, "For comparison" * (gan is rival))
            for at, saved in fit(canvases[:count], digests[:count], gan, context, progress):
                yield at, restored(canvases[at], saved, gan, device)

        for at, pyramid in trained(len(sources), settings, 0.01, share):
            default = default_start(pyramid, canvases[at], own_distance(sources[at].writer))
            fine, varied = (
                pyramid.sample(start, settings.samples, settings.seed) for start in (settings.scales - 1, default)
            )
            facts = {
                "digest": digests[at],
                "writer": sources[at].writer,
                "gan": checkpoint_name(settings),
                "start": default,
            }
            images[at] = facts | measured(at, fine, varied)
            if at < compared:
                by_start(at, settings.model, pyramid)
                by_start(at, "elastic", None)
        size = sum(weights.numel() for weights in pyramid.generators)
        for at, pyramid in trained(compared, rival, 0.01 + share, 0.98 - share):
            by_start(at, rival.model, pyramid)

    rows = [images[at] for at in sorted(images)]
    metrics = _means(rows)
    notes = ["Generated images are no one's signatures: they cannot be references, and are never tested on."]
    if alone := sum(own_distance(sample.writer) is None for sample in sources):
        notes.append(
            f"For {counted(alone, 'image')} there are no other signatures of the writer, so variety is relative to a "
            "typical writer's distance."
        )
    if unreadable := metrics.pop("unreadable"):
        notes.append(f"Variety leaves out the {unreadable:.0%} of samples in which the matcher found no signature.")
    if not stem:
        notes.append("There is no FID, since its weights have not been downloaded.")
    return Result(
        metrics=metrics | {"model_size": size},
        tables={
            "images": rows,
            "by_start": [{"model": model, "start": start} | _means(own) for (model, start), own in charted.items()],
        },
        predictions=[],
        model={},  # the GANs are checkpoints of their sources, and so are erased with them
        notes=notes,
    )


def _means(rows: Sequence[Row]) -> Row:
    """Of each column of numbers, over the rows that have one."""
    columns = {name: [row[name] for row in rows if isinstance(row[name], float)] for name in rows[0]}
    return {name: float(np.mean(values)) for name, values in columns.items() if values}
