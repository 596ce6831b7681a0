"""In processes from which torch is hidden, as if it were not installed."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from siglib.core.files import BUNDLE
from tests.support.lab import trained

HIDE_TORCH = """import os, sys
from importlib import metadata
from importlib.machinery import PathFinder

def hidden():
    return os.path.exists(os.path.join(os.path.dirname(__file__), "hidden"))

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "torch" and hidden() else super().find_spec(name, path, target)

def distribution(name, real=metadata.distribution):
    if name == "torch" and hidden():
        raise metadata.PackageNotFoundError(name)
    return real(name)

metadata.distribution = distribution
sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
"""
COMMANDS = """import pkgutil, sys, pytest, siglib
from siglib.methods import method_named
from siglib.workspace import Workspace
from tests.support.command import refs, run
from tests.support.lab import DEMO, trained

for module in pkgutil.walk_packages(siglib.__path__, "siglib."):
    if module.name.split(".")[1] not in ("methods", "nn", "__main__"):
        __import__(module.name)
assert "good.png: match" in run("verify", "good.png", *refs(sys.argv[1:])).stdout

workspace = Workspace()
matcher = {"action": "recalibrate", "test_writers": 5, "calibrating_writers": 10, "per_writer": 6}
runs = [trained(workspace, "hierarchy"), trained(workspace, "ga-svm")]
runs.append(trained(workspace, "ink-matcher", changes=matcher, dataset=DEMO["ga-svm"]))
assert all("numpy" in one.versions and "torch" not in one.versions for one in runs)

for command in (
    ["train", "signet", "--dataset", DEMO["signet"]],
    ["train", "singan", "--image", "good.png", "--no-download"],
    ["train", "ink-matcher", "--dataset", DEMO["ga-svm"], "--set", "action=retrain"],
    ["generate", "any-run", "samples"],
):
    result = run(*command)
    assert "needs torch" in result.stderr, (command, result.output)
assert len(workspace.runs.all()) == len(runs)  # so they were refused before a job began
with pytest.raises(siglib.InputError, match="needs torch"):
    method_named("signet").load({})
"""


@pytest.fixture
def hide_torch(tmp_path, monkeypatch):
    """For processes that start from now on. Torch is hidden while the file that this returns exists."""
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(HIDE_TORCH)
    (folder / "hidden").touch()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(BUNDLE)]))
    return folder / "hidden"


def test_checks_and_the_other_methods_work_and_networks_say_why_not(hide_torch, known):
    done = subprocess.run([sys.executable, "-c", COMMANDS, *known], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_network_pages_say_why_not_until_torch_arrives(hide_torch, workspace, open_page):
    expect(open_page("signet").get_by_text("Training a network needs torch").first).to_be_visible()

    hide_torch.unlink()
    expect(open_page("signet").get_by_text("Runs on the").first).to_be_visible()
    run = trained(workspace, "singan")

    hide_torch.touch()
    for path in (f"singan?show={run.id}", "how-it-works?stop=Paper+3%3A+Too+few+examples"):
        expect(open_page(path).get_by_text("Generating needs torch")).to_be_visible()
