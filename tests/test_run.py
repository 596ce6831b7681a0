"""run.py, with stand-ins for venv, pip and nvidia-smi."""

import os
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from unittest.mock import Mock, call

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import run
from run import Computer, Environment

LINUX = Computer("linux", "x86_64", (3, 11), (2, 36))
WINDOWS = Computer("win32", "x86_64", (3, 14))
MAC = Computer("darwin", "arm64", (3, 13), (14,))
INTEL_MAC = MAC._replace(machine="x86_64")


class Programs:
    """Notes each command, and leaves the files that it would."""

    def __init__(self, root):
        self.root, self.commands, self.environments_made = root, [], 0
        self.on_pip = lambda command: 0

    def environment(self, computer=LINUX):
        return Environment(self.root, computer)

    def add_package(self, name, finished=True):
        folder = self.root / ".venv/lib/python3.11/site-packages" / f"{name}-1.dist-info"
        folder.mkdir(parents=True, exist_ok=True)
        if finished:
            (folder / "INSTALLER").touch()
        return folder

    def call(self, command, **_):
        self.commands.append(command)
        if command[1:3] == ["-m", "venv"]:
            self.environments_made += 1
            python = self.environment().programs / ("python.exe" if os.name == "nt" else "python")
            python.parent.mkdir()
            python.touch(0o755)
        elif command[1:3] == ["-m", "pip"]:
            if status := self.on_pip(command):
                return status
            self.add_package("torch" if "--constraint" in command else "siglib")
        return 0

    def start(self, command, **_):
        status = self.call(command)
        return SimpleNamespace(poll=lambda: status, wait=lambda: status)

    @property
    def pip_commands(self):
        return [command for command in self.commands if "pip" in command]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    for name in ("requirements.txt", "requirements-dev.txt", "pyproject.toml"):
        (root / name).write_text(name)
    programs = Programs(root)
    monkeypatch.setattr(subprocess, "call", programs.call)
    monkeypatch.setattr(subprocess, "Popen", programs.start)
    monkeypatch.setattr(run, "nvidia_card", lambda: (0, 0))
    return programs


@pytest.mark.parametrize(
    ("computer", "advice"),
    [
        (LINUX._replace(python=(3, 15)), "python3.14 run.py app"),
        (LINUX._replace(standard_python=False), "another kind of Python"),
        (LINUX._replace(release=(2, 17)), "glibc 2.28"),
        (LINUX._replace(release=()), "glibc 2.28"),
        (WINDOWS._replace(python=(3, 15)), "py -3.14 run.py app"),
        (WINDOWS._replace(machine="arm64"), "emulates"),
        (WINDOWS._replace(machine="32-bit"), "64-bit Python"),
        (MAC._replace(release=(12,)), "Update macOS"),
        (MAC._replace(release=(13,), python=(3, 14)), "python3.13 run.py app"),
        (INTEL_MAC._replace(python=(3, 14)), "python3.13 run.py app"),
        (INTEL_MAC._replace(release=(13,)), "Update macOS"),
    ],
)
def test_what_cannot_be_installed_is_said_before_anything_runs(computer, advice, programs, monkeypatch):
    monkeypatch.setattr(run, "this_computer", lambda: computer)
    monkeypatch.setattr(run, "ROOT", programs.root)
    with pytest.raises(SystemExit, match=advice):
        run.main(["app"])
    assert not programs.commands


def test_the_supported_computers_and_their_torch():
    computers = [LINUX, LINUX._replace(machine="arm64"), WINDOWS, MAC, MAC._replace(release=(13,)), INTEL_MAC]
    assert not any(map(run.why_unsupported, [*computers, run.this_computer()]))
    assert list(map(run.torch_version, computers)) == ["2.13.0", "2.13.0", "2.13.0", "2.13.0", "2.11.0", None]


@pytest.mark.parametrize(
    ("system", "machine"), [("linux", "x86_64"), ("win32", "AMD64"), ("darwin", "arm64"), ("darwin", "x86_64")]
)
def test_each_dependency_has_one_pin_on_each_platform_inside_its_range(system, machine):
    project = tomllib.loads((run.ROOT / "pyproject.toml").read_text())["project"]
    markers = {"sys_platform": system, "platform_machine": machine, "platform_version": ""}
    ranges = defaultdict(SpecifierSet)
    for one in map(Requirement, project["dependencies"]):
        if not one.marker or one.marker.evaluate(markers):
            ranges[canonicalize_name(one.name)] &= one.specifier
    lines = (run.ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate(markers)]
    assert sorted(canonicalize_name(pin.name) for pin in pins) == sorted(ranges)
    assert all(bound.version in ranges[canonicalize_name(pin.name)] for pin in pins for bound in pin.specifier)
    assert "torch" not in ranges


def test_an_install_takes_only_wheels_and_is_repeated_only_after_a_change(programs):
    programs.environment().install("requirements-dev.txt")
    programs.environment().install("requirements.txt")
    assert len(programs.pip_commands) == 1
    (programs.root / "requirements.txt").write_text("newer")
    programs.environment().install("requirements.txt")
    programs.environment().install_torch()
    assert (len(programs.pip_commands), programs.environments_made) == (3, 1)
    assert all("--only-binary=:all:" in command for command in programs.pip_commands)


@pytest.mark.parametrize("fault", ["failed", "interrupted", "moved", "other Python", "Python gone", "no record"])
def test_a_failed_or_foreign_environment_is_made_anew(fault, programs):
    def stop_halfway(_):
        programs.add_package("half", finished=False)
        if fault == "interrupted":
            raise KeyboardInterrupt
        return 1

    environment = programs.environment()
    environment.install("requirements.txt")
    programs.add_package("leftover")
    if fault in ("failed", "interrupted"):
        programs.on_pip = stop_halfway
        with pytest.raises((SystemExit, KeyboardInterrupt)):
            environment.install("requirements-dev.txt")
        programs.on_pip = lambda _: 0
    elif fault == "moved":
        programs.root = programs.root.rename(programs.root.with_name("moved"))
    elif fault == "Python gone":
        next(environment.programs.iterdir()).unlink()
    elif fault == "no record":
        (environment.folder / run.RECORD).unlink()
    computer = LINUX._replace(python=(3, 12)) if fault == "other Python" else LINUX
    programs.environment(computer).install("requirements.txt")
    assert programs.environments_made == 2
    assert [one.name for one in programs.root.rglob("*.dist-info")] == ["siglib-1.dist-info"]


def test_an_install_that_fails_before_it_changes_anything_keeps_what_worked(programs):
    programs.environment().install("requirements.txt")
    programs.on_pip = lambda _: 1
    with pytest.raises(SystemExit, match="Installing failed"):
        programs.environment().install("requirements-dev.txt")
    programs.environment().install("requirements.txt")
    assert programs.environments_made == 1


def test_a_second_start_waits_for_the_first_install_and_does_not_repeat_it(programs, monkeypatch):
    def first_start_finishes(_):
        held.close()
        programs.environment().install("requirements.txt")

    (programs.root / ".venv").mkdir()
    held = (programs.root / ".venv" / run.LOCK).open("a")
    assert run.try_lock(held.fileno())
    monkeypatch.setattr(run, "time", SimpleNamespace(sleep=first_start_finishes))
    programs.environment().install("requirements.txt")
    assert held.closed
    assert len(programs.pip_commands) == 1


def test_ctrl_c_lets_the_program_tidy_up(programs, monkeypatch):
    process = Mock(wait=Mock(side_effect=[KeyboardInterrupt, 0]))
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: process)
    with pytest.raises(KeyboardInterrupt):
        programs.environment().call("siglib", "app", "--demo")
    assert process.mock_calls == [call.wait(), call.wait()]


def test_the_dashboard_does_not_wait_for_torch(programs):
    def start(computer):
        programs.commands.clear()
        with pytest.raises(SystemExit, match="0"):
            run.open_app(programs.environment(computer), ["--demo"])
        assert programs.commands[-1][1:] == ["app", "--demo"]
        assert not any("--constraint" in command for command in programs.commands)
        return [sys.executable, str(run.ROOT / "run.py"), "torch"] in programs.commands

    assert not start(INTEL_MAC._replace(python=LINUX.python))
    assert start(LINUX)
    programs.add_package("torch", finished=False)
    assert start(LINUX)
    programs.add_package("torch")  # such as the user's own build
    assert not start(LINUX)


def test_torch_comes_from_pips_own_sources_or_else_from_its_makers_and_a_failure_harms_nothing(programs, capsys):
    environment = programs.environment()
    environment.install("requirements.txt")
    half = programs.add_package("sympy", finished=False)
    programs.on_pip = lambda _: 1
    assert not environment.install_torch()
    assert "run.py torch pypi" in capsys.readouterr().out
    assert not half.exists()

    programs.on_pip = lambda command: int("--index-url" not in command)
    assert environment.install_torch()
    assert programs.pip_commands[-2][-1] == "torch==2.13.0+cpu"
    assert programs.pip_commands[-1][-3:] == ["torch==2.13.0+cpu", "--index-url", f"{run.TORCH_INDEX}/cpu"]
    environment.install("requirements.txt")
    assert programs.environments_made == 1


def test_a_new_pin_replaces_torch_before_the_dashboard_starts(programs, monkeypatch):
    programs.environment().install("requirements.txt")
    programs.environment().install_torch()
    monkeypatch.setattr(run, "torch_version", lambda _: "3.0.0")
    with pytest.raises(SystemExit, match="0"):
        run.open_app(programs.environment(), [])
    assert [command[-1] for command in programs.commands[-2:]] == ["torch==3.0.0+cpu", "app"]


@pytest.mark.parametrize(
    ("answer", "on_linux", "on_windows"),
    [
        (FileNotFoundError(), "cpu", "pypi"),
        (subprocess.CalledProcessError(9, "nvidia-smi"), "cpu", "pypi"),
        ("No devices were found\n", "cpu", "pypi"),
        ("8.9, 580.65.06\n6.1, 580.65.06\n", "pypi", "cu130"),
        ("12.0, 575.51\n", "pypi", "cu130"),
        ("8.6, 550.54.14\n", "cu126", "cu126"),
        ("6.1, 581.15\n", "cu126", "cu126"),
        ("7.5, 515.43\n", "cpu", "pypi"),
    ],
)
def test_the_build_of_torch_suits_the_card_and_its_driver(answer, on_linux, on_windows, monkeypatch):
    def nvidia_smi(*_, **__):
        if isinstance(answer, Exception):
            raise answer
        return answer

    monkeypatch.setattr(subprocess, "check_output", nvidia_smi)
    assert list(map(run.torch_build, (LINUX, WINDOWS, MAC))) == [on_linux, on_windows, "pypi"]


def test_on_windows_a_long_folder_gets_its_environment_on_a_short_path(monkeypatch):
    def folder(length, computer=WINDOWS):
        return run.environment_folder(PureWindowsPath("C:/" + "p" * (length - 3)), computer)

    monkeypatch.setattr(Path, "home", lambda: PureWindowsPath("C:/Users/Someone"))
    assert folder(67).name == folder(200, LINUX).name == ".venv"
    assert folder(68).parent == PureWindowsPath("C:/Users/Someone/.siglib-venvs")
    assert folder(68) != folder(69)
    monkeypatch.setattr(Path, "home", lambda: PureWindowsPath("C:/Users/" + "n" * 60))
    with pytest.raises(SystemExit, match="too long"):
        folder(68)
