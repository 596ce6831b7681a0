import json
from functools import cache

import cv2
import numpy as np
import pytest
import safetensors.torch
import scipy.linalg
import torch

import siglib
from benchmarks.speed.devices import stages
from siglib.errors import InputError
from siglib.methods.canvas import HEIGHT, WIDTH, on_canvas
from siglib.methods.context import RunContext
from siglib.methods.singan import METHOD, fid, network, pyramid, quality
from siglib.methods.singan.fitting import fit, restored
from siglib.methods.singan.settings import SinGanSettings
from siglib.methods.singan.stage import Stage
from siglib.nn import downloads
from siglib.synthetic import demo_dataset
from tests.support.command import run as command
from tests.support.lab import QUICK
from tests.support.plain_loops import PlainStage
from tests.support.samples import genuine

CPU = torch.device("cpu")
DEMO = demo_dataset("scan")
TINY = SinGanSettings(scales=2, channels=8, warm_start=False, iterations=2, train_from=0, steps=2, samples=2, threads=1)
VARIETY_TARGET = 0.3


@cache
def canvases():
    return np.array([on_canvas(DEMO.of(writer, "genuine")[0].load()) for writer in DEMO.writers[:2]])


def gans(settings, context=None, count=1):
    found = fit(canvases()[:count], ["a", "b"][:count], settings, context or RunContext(), lambda *_: None)
    return [saved for _, saved in sorted(found, key=lambda one: one[0])]


@pytest.fixture
def exact(monkeypatch):
    """In doubles, since Adam's first steps turn any rounding in a gradient near 0 into a whole step."""
    monkeypatch.setattr(pyramid, "fast_dtype", lambda _: torch.float64)
    monkeypatch.setattr(SinGanSettings, "sizes", lambda _: [(12, 17), (20, 28)])
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def test_the_canvas_keeps_the_aspect_and_centres_the_mass_whatever_the_margins():
    scan = genuine("scan").decoded()
    canvas = on_canvas(scan)
    assert canvas.shape == (HEIGHT, WIDTH) == (155, 220)
    moments = cv2.moments(255 - canvas)
    assert np.allclose([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]], [109.5, 77], atol=1)
    ours, theirs = (np.ptp(np.argwhere(pixels < 170), axis=0) for pixels in (canvas, scan.pixels))
    assert ours[0] / ours[1] == pytest.approx(theirs[0] / theirs[1], rel=0.05)
    wider = siglib.Scan(np.pad(scan.pixels, ((0, 200), (300, 0)), constant_values=int(np.median(scan.pixels))))
    assert quality.likeness(canvas, on_canvas(wider))["ssim"] > 0.95


def test_an_iteration_equals_the_plain_loops(exact):
    for stage in stages(canvases()[:1], TINY.model_copy(update={"tidiness": 0}), CPU):
        plain = PlainStage(stage)
        for _ in range(3):
            stage.iterate(0)
            assert torch.allclose(plain.iterate(stage.noises, stage.blends), stage.rebuilt, atol=1e-9)
        ours = stage.pyramid.design(stage.scale).split(stage.critic)
        assert torch.allclose(ours["scale1"][0], plain.critic.body[4].weight, atol=1e-9)


@pytest.mark.parametrize("model", ["offsig", "plain"])
def test_gans_trained_together_and_with_cudas_padding_equal_those_trained_alone(exact, monkeypatch, model):
    alone = gans(TINY.model_copy(update={"model": model, "together": 1}), count=2)
    monkeypatch.setitem(network.LANES, "cpu", 8)
    together = gans(TINY.model_copy(update={"model": model, "together": 2}), count=2)
    for key in alone[0]:
        assert all(np.allclose(ours[key], theirs[key], atol=1e-9) for ours, theirs in zip(alone, together, strict=True))
    assert not np.allclose(alone[0]["generator1"], alone[1]["generator1"], atol=1e-5)


def test_running_out_of_memory_keeps_the_checkpoint_and_the_run_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads.Download, "path", lambda _: None)
    settings, iterate, scales = TINY.model_copy(update={"compared": 0}), Stage.iterate, []

    def short_of_memory_once(stage, share):
        scales.append(stage.scale)
        if scales == [0, 0, 1]:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        iterate(stage, share)

    monkeypatch.setattr(Stage, "iterate", short_of_memory_once)
    with pytest.raises(InputError, match=r"ran out of memory.*Lower together"):
        METHOD.train(DEMO, settings, RunContext(checkpoints=tmp_path))
    resumed, cached = (METHOD.train(DEMO, settings, RunContext(checkpoints=tmp_path)) for _ in range(2))
    assert scales == [0, 0, 1, 1]
    assert resumed.metrics == cached.metrics == METHOD.train(DEMO, settings, RunContext()).metrics
    assert "fid" not in resumed.metrics


def test_a_copy_a_shifted_copy_and_a_noisy_copy_fail_the_variety_target(public):
    signatures = [public.cedar(1, number).decoded() for number in range(1, 6)]
    own = np.median([quality.distance(signatures[1], other) for other in signatures[2:]])
    source = on_canvas(signatures[0])
    noisy = np.clip(source + np.random.default_rng(0).normal(0, 10, source.shape), 0, 255).astype(np.uint8)
    samples = [source.copy(), np.roll(source, (4, -5), (0, 1)), noisy, on_canvas(signatures[1])]
    *copies, another = quality.varieties(source, samples, own)
    assert len(copies) == 3
    assert max(copies) < VARIETY_TARGET < another


def test_the_warm_start_gives_likeness_at_a_fine_start_and_variety_at_a_coarse_one():
    settings, source = SinGanSettings(iterations=5), canvases()[0]
    trained = restored(source, gans(settings)[0], settings, CPU)
    fine, coarse = trained.sample(5, 2, seed=0), trained.sample(2, 2, seed=0)
    assert quality.likeness(source, fine[0])["ssim"] > 0.93 > quality.likeness(source, coarse[0])["ssim_ink"]
    assert min(quality.varieties(source, coarse, None)) > VARIETY_TARGET
    assert quality.blank_paper(source, coarse) > 0.99
    assert np.abs(coarse[0] - coarse[1].astype(int)).max() > 100


def test_fid_follows_its_formula_and_joins_the_metrics_once_there_are_weights(tmp_path, monkeypatch):
    first, second = np.random.default_rng(0).normal([[[0]], [[1]]], [[[1]], [[2]]], (2, 5, 200))
    ours, theirs = np.cov(first), np.cov(second)
    spread = np.trace(ours + theirs - 2 * scipy.linalg.sqrtm(ours @ theirs).real)
    assert fid.frechet_distance(first, second) == pytest.approx(np.sum((first.mean(1) - second.mean(1)) ** 2) + spread)

    torch.manual_seed(0)
    weights = {f"{layer}.{part}": torch.ones(3) for layer in fid.LAYERS for part in fid.PARTS}
    weights |= {f"{layer}.conv.weight": torch.randn(3, 3, 3, 3) for layer in fid.LAYERS}
    safetensors.torch.save_file(weights, tmp_path / "stand-in")
    same, other = fid.InceptionStem(tmp_path / "stand-in").distances(canvases()[0], canvases())
    assert same < 1e-6 < other
    monkeypatch.setattr(downloads.Download, "path", lambda _: tmp_path / "stand-in")
    result = METHOD.train(DEMO, TINY, RunContext())
    assert result.metrics["fid"] > 0
    assert {(row["model"], row["start"]) for row in result.tables["by_start"]} == {
        (model, start) for model in ("offsig", "plain", "elastic") for start in range(2)
    }


def test_train_on_a_file_generate_and_erase_on_the_command_line(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fetched = []
    monkeypatch.setattr(downloads.Download, "path", lambda _: None)
    monkeypatch.setattr(downloads.Download, "fetch", lambda download: fetched.append(download))
    (tmp_path / "one.png").write_bytes(genuine("scan").data)
    quick = [f"--set={key}={value}" for key, value in QUICK["singan"].items()]
    result = command("train", "singan", "--image", "one.png", "--preset", "quick", *quick, "--json")
    run = json.loads(result.stdout)
    assert (result.exit_code, "--download" in result.stderr, fetched) == (0, True, [])
    assert {"psnr", "ssim", "ssim_ink", "variety"} <= run["metrics"].keys()
    assert "ssim 0." in command("runs").stdout

    assert command("generate", run["id"], "out", "--count", 2).exit_code == 0
    (source,) = workspace.datasets.for_training(run["dataset"], "scan").samples
    assert [siglib.read(path).source for path in tmp_path.glob("out/*/genuine/*.png")] == [source.digest] * 2
    for arguments, cause in (
        (["generate", run["id"], "out", "--start", 6], "0 to 5"),
        (["generate", run["id"], "one.png"], "cannot be written"),
        (["generate", "nothing", "out"], "no finished"),
        (["train", "singan"], "--image"),
        (["train", "signet", "--image", "one.png"], "needs a dataset"),
        (["train", "singan", "--image", "absent.png"], "absent.png"),
        (["train", "singan", "--image", "one.png", "--set", "images=2"], "at most 1"),
        (["train", "singan", "--image", "one.png", "--set", "scales=8"], "warm_start off"),
    ):
        result = command(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True)

    assert any(workspace.store.checkpoints.iterdir())
    workspace.runs.delete([run["id"]])
    store = workspace.store
    assert not [path for folder in (store.checkpoints, store.features, store.datasets) for path in folder.iterdir()]
