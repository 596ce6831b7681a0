"""Training each method, and the loops that it spends its time in."""

import json
import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from dtaidistance import dtw_ndim

from benchmarks.measuring import seconds
from benchmarks.papers.ga_svm import RACE, raced_folds
from benchmarks.speed.bench import Bench, Line, median, signatures_of
from benchmarks.speed.devices import CPU, as_writers
from siglib.ink.alignment import align
from siglib.methods import method_named
from siglib.methods.context import RunContext
from siglib.methods.signet.settings import SigNetSettings
from siglib.methods.signet.train import Trainer
from siglib.methods.singan.model import SinGAN
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.train import scale_trainers
from siglib.ui.text import label_of
from siglib.verification.matchers import template_of
from siglib.workspace import Workspace
from tests.support.browser import choose, fill_in
from tests.support.plain_loops import PlainIteration, TwoPasses
from training.material.public_sets import CEDAR, DATA_FOLDER, SVC, open_set
from training.warm_start import invented_canvases

# Each method's setting that grows, its smaller value, and what is held fixed.
GROWING: dict[str, tuple[str, int, dict[str, int]]] = {
    "hierarchy": ("writers", 5, {"clusters": 2}),
    "ga-svm": ("generations", 2, {}),
    "singan": ("iterations", 8, {"compared": 0}),
    "signet": ("steps", 20, {"per_writer": 6, "per_tested_writer": 6}),
    "scan-matcher": ("test_writers", 2, {"per_writer": 8}),
    "ink-matcher": ("steps", 20, {"per_writer": 8, "test_writers": 4, "calibrating_writers": 4}),
}
PRESETS = {"ink-matcher": "from scratch"}  # the built-in one has learnt from all of SVC2004


def train(bench: Bench) -> Iterator[Line]:
    """On CEDAR or SVC2004, with no features or checkpoints cached."""
    workspace = Workspace(bench.home)
    for public in (CEDAR, SVC):
        workspace.datasets.import_from(DATA_FOLDER / public.file, public.kind)
    for name, (growing, small, fixed) in GROWING.items():
        method, preset = method_named(name), PRESETS.get(name, "default")
        dataset = workspace.datasets.for_training(method.kind, method.kind)
        for changes in (fixed | {growing: small}, fixed | {growing: 10 * small}):
            options = [f"--set={key}={value}" for key, value in changes.items()]
            for cache in (workspace.store.features, workspace.store.checkpoints):
                shutil.rmtree(cache)
            command = seconds(partial(bench.run, "train", name, "--dataset", method.kind, "--preset", preset, *options))
            for cache in (workspace.store.features, workspace.store.checkpoints):
                shutil.rmtree(cache)
            page = _on_page(bench, name, preset, changes)
            assert json.loads(bench.run("runs", "--json"))[0]["settings"][growing] == changes[growing]
            python = seconds(partial(method.train, dataset, method.settings.build(changes, preset), RunContext()))
            yield Line(f"`{name}`", f"`{growing}={changes[growing]}`", python, command, page)
        if name == "singan":  # before its checkpoints are cleared for the next method
            yield from _generate(bench, json.loads(bench.run("runs", "--json"))[0]["id"])


def _generate(bench: Bench, run_id: str) -> Iterator[Line]:
    for count in (10, 100):
        generate = partial(bench.run, "generate", run_id, bench.folder / "generated", f"--count={count}")
        yield Line("Generate", f"{count} images", command=seconds(generate))


def _on_page(bench: Bench, name: str, preset: str, changes: dict[str, int]) -> float:
    """From the click to the result."""
    page, fields = bench.page(name), method_named(name).settings.model_fields
    if preset != "default":
        choose(page, "Start from", preset)
    page.locator("summary", has_text="More settings").click()
    page.wait_for_timeout(1000)  # while it unfolds, the button moves
    for key, value in changes.items():
        fill_in(page, fields[key].title or label_of(key), str(value))
    before = page.locator("h3.plain", has_text="Run ").all_inner_texts()
    page.wait_for_timeout(500)
    page.locator(f".st-key-{name}-train button").click()
    shown = """before => document.querySelector('.stApp').dataset.testScriptState == 'notRunning'
        && [...document.querySelectorAll('h3.plain')].map(one => one.innerText)
            .some(text => text.startsWith('Run ') && !before.includes(text))"""
    return seconds(lambda: page.wait_for_function(shown, arg=before, polling=100))


def inner_loops(_: Bench) -> Iterator[Line]:
    """Here both sides do the same work."""
    for repeats in (1, 10):
        yield _alignment(repeats)
    yield _search()
    yield from _networks()


def _alignment(repeats: int) -> Line:
    moments = [template_of(own[0]).views[0].moments[0, :, :-1] for own in signatures_of(SVC)]
    series = [np.tile(one.T, repeats) for one in moments]
    doubles = [np.ascontiguousarray(one.T, float) for one in series]
    ours = median(lambda _: list(map(align, series, series[1:])), range(5))
    theirs = median(lambda _: list(map(dtw_ndim.distance_fast, doubles, doubles[1:])), range(3))
    size = "9 pairs" if repeats == 1 else f"9 pairs, {repeats} times as long"
    return Line("Alignment", size, ours, peer=("dtaidistance", theirs))


def _search() -> Line:
    with open_set(SVC, SVC.test) as dataset:
        fold, _, (ours, baseline) = next(raced_folds(dataset, RunContext()))
    problem, size = (
        (fold.problems[0].inputs, fold.problems[0].genuine),
        f"{RACE.population} subsets, {RACE.generations} generations",
    )
    peer = "sklearn-genetic-opt", seconds(lambda: baseline.fit(*problem))
    return Line("Feature search", size, median(lambda _: ours.fit(*problem), range(3)), peer=peer)


def _networks() -> Iterator[Line]:
    gan = SinGAN(invented_canvases(1), SinGanSettings.build({"device": "cpu"}, "paper"), CPU)
    trainer = next(one for one in scale_trainers(gan) if one.scale == gan.settings.scales - 1)
    plain = PlainIteration(trainer)
    baseline = "A plain torch loop", median(lambda _: plain.iterate(trainer.noises, trainer.blends), range(3))
    yield Line("GAN iteration", "`paper`, finest scale", median(trainer.iterate, [0.0] * 3), peer=baseline)

    settings, pictures = SigNetSettings(device="cpu"), as_writers(invented_canvases(64))
    pairs = settings.batch_writers * settings.batch_genuine * (settings.batch_genuine - 1)
    twice, (first, second) = TwoPasses(settings), torch.from_numpy(pictures.canvases).chunk(2)
    baseline = "Two passes a pair", median(lambda _: twice.step(first, second), range(5)) * pairs / len(first)
    yield Line("SigNet step", f"{pairs} pairs", median(Trainer(pictures, settings, CPU).step, range(5)), peer=baseline)
