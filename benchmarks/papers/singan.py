"""OffSig-SinGAN's quality and speed: python -m benchmarks.papers.singan [quality] [baselines] [speed] [rate]

The trained GANs stay in .cache/, so that measuring again after a change of the matcher trains nothing.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import numpy as np

import siglib
from benchmarks.measuring import print_table
from benchmarks.papers.hierarchy import genuine_of
from benchmarks.speed.devices import CPU
from benchmarks.speed.lab import start, time_and_memory
from siglib.core.files import BUNDLE
from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.detection.upload import Upload
from siglib.methods.canvas import on_canvas
from siglib.methods.context import RunContext
from siglib.methods.singan import METHOD, evaluate
from siglib.methods.singan.settings import INCEPTION, SinGanSettings
from siglib.methods.singan.train import fit, load_gan
from siglib.signature import Pixels, Scan, Signature
from siglib.workspace import Workspace
from training.material.public_sets import CEDAR, HINDI, REFERENCES, UTSIG

CACHE = BUNDLE / ".cache" / "singan"
SOURCES = {CEDAR: 4, HINDI: 3, UTSIG: 3}  # the first signature of each of the first writers
ENROLLED = 30
COLUMNS = ("ssim", "ssim_ink", "psnr", "fid", "variety", "blank_paper")


def sources(stack: ExitStack, skipped: int) -> Iterator[tuple[Dataset, Sample]]:
    for public, count in SOURCES.items():
        dataset = stack.enter_context(genuine_of(public))
        yield from ((dataset, dataset.of(writer, "genuine")[0]) for writer in dataset.writers[skipped:][:count])


def settings_for(dataset: Dataset, source: Sample, **changes: object) -> SinGanSettings:
    return SinGanSettings.build({"first": dataset.samples.index(source) + 1, "compared": 0, **changes})


def identified(samples: Pixels, writer: str, people: dict[str, list[Signature]]) -> dict[str, float]:
    def outcome(sample: Pixels) -> tuple[bool, bool]:
        try:
            found = siglib.identify(Scan(sample, source="marked"), people)  # as its file would be
        except siglib.InputError:
            return False, False
        return found.candidates[0].person == writer, found.person == writer

    return dict(zip(("ranked first", "named"), np.mean(list(map(outcome, samples)), axis=0).tolist(), strict=True))


def called_a_copy(samples: Pixels, source: Signature) -> float:
    """Against the source's own scan, as a reference would be."""
    verifier = siglib.Verifier([source])
    return float(np.mean([verifier.verify(Scan(sample)).decision == "copy" for sample in samples]))


def with_mean(rows: list[Row]) -> list[Row]:
    numbers = [name for name in rows[0] if isinstance(rows[0][name], float)]
    mean: Row = {name: float(np.mean([row.get(name, np.nan) for row in rows])) for name in numbers}
    return [*rows, {next(iter(rows[0])): "Mean"} | mean]


def rounded(rows: list[Row]) -> list[Row]:
    return [{name: f"{cell:.3f}" if isinstance(cell, float) else cell for name, cell in row.items()} for row in rows]


def measure_quality(chosen: list[tuple[Dataset, Sample]], context: RunContext, options: argparse.Namespace) -> None:
    """Every metric at both starts. Samples are identified among 30 writers with 5 references each. No source is one."""
    weights = INCEPTION.path()
    inception = evaluate.InceptionStem(weights) if weights else None
    tables: dict[str, list[Row]] = {"finest": [], "default": []}
    enrolled: dict[str, dict[str, list[Signature]]] = {}
    for dataset, source in chosen:
        if dataset.name not in enrolled:
            enrolled[dataset.name] = {
                writer: [one.load() for one in dataset.of(writer, "genuine")[1 : 1 + REFERENCES]]
                for writer in dataset.writers[:ENROLLED]
            }
        settings, canvas = settings_for(dataset, source, start=options.start), on_canvas(source.load())
        ((_, saved),) = fit(canvas[None], [source.digest], settings, context, context.progress)
        gan = load_gan(canvas, saved, settings, CPU)
        within_writer = evaluate.within_writer_distances(dataset)(source.writer)
        starts = {"finest": settings.scales - 1, "default": evaluate.default_start(gan, canvas, within_writer)}
        for name, scale in starts.items():
            samples = gan.sample(scale, settings.samples, settings.seed)
            metrics = evaluate.measure(canvas, samples, samples, within_writer, inception)
            tables[name].append(
                {"Source": f"{dataset.name} {source.writer}", "start": scale}
                | {column: metrics[column] for column in COLUMNS if metrics[column] is not None}
                | {"between samples": float(np.mean(evaluate.varieties(samples[0], samples[1:], within_writer)))}
                | identified(samples, source.writer, enrolled[dataset.name])
                | {"called a copy": called_a_copy(samples, source.load())}
                | {"source named": identified(canvas[None], source.writer, enrolled[dataset.name])["named"]}
            )
            if options.samples:
                folder = (
                    options.samples / f"{dataset.name.split()[0]}-{source.writer}-{PurePosixPath(source.name).stem}"
                )
                folder.mkdir(parents=True, exist_ok=True)
                siglib.write(Scan(canvas), folder / "source.png")
                for n, sample in enumerate(samples, start=1):
                    siglib.write(Scan(sample, synthetic=True, source=source.digest), folder / f"{name}-{n}.png")
    for name, rows in tables.items():
        print_table(f"At the {name} start", rounded(with_mean(rows)))


def measure_baselines(chosen: list[tuple[Dataset, Sample]], context: RunContext, _: argparse.Namespace) -> None:
    tables = [
        METHOD.train(data, settings_for(data, one, compared=1), context).tables["by_start"] for data, one in chosen
    ]
    rows: list[Row] = [
        {"model": alike[0]["model"], "start": alike[0]["start"]}
        | {name: float(np.nanmean([row.get(name, np.nan) for row in alike])) for name in (*COLUMNS, "unreadable")}
        for alike in zip(*tables, strict=True)
    ]
    print_table("By starting scale", rounded(rows))


def measure_rate(chosen: list[tuple[Dataset, Sample]], context: RunContext, _: argparse.Namespace) -> None:
    rows: list[Row] = []
    for rate in (SinGanSettings().learning_rate, 1.0):
        metrics = METHOD.train(chosen[0][0], settings_for(*chosen[0], learning_rate=rate), context).metrics
        rows.append({"learning_rate": str(rate)} | {name: metrics.get(name, "none") for name in COLUMNS})
    print_table("The paper's learning rate", rounded(rows))


def measure_speed(chosen: list[tuple[Dataset, Sample]], _: RunContext, __: argparse.Namespace) -> None:
    rows: list[Row] = []
    for what, changes in (("`quick`", {"compared": 0}), ("`quick` and plain SinGAN for the charts, the default", {})):
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(Path(folder))
            image = workspace.datasets.keep_image(Upload.from_signature(chosen[0][1].load(), "source"))
            measured = time_and_memory(workspace, start(workspace, "singan", image.name, **changes))
            rows.append({"What": f"A whole job of {what}", "Measured": measured})
    print_table("Speed", rows)


PARTS = {"quality": measure_quality, "baselines": measure_baselines, "rate": measure_rate, "speed": measure_speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--start", type=int, default=-1, help="one starting scale for all, in `quality`")
    parser.add_argument("--skip", type=int, default=0, help="writers of each set to pass over, for other sources")
    parser.add_argument("--samples", type=Path, help="a folder to write the samples to")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        chosen = list(sources(stack, options.skip))
        for part in options.parts or PARTS:
            PARTS[part](chosen, RunContext(checkpoints=CACHE), options)


if __name__ == "__main__":
    main()
