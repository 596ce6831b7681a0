"""Choosing a GPU, with a stand-in for torch's view of the card."""

import os
import sys
import warnings
from types import SimpleNamespace

import pytest
import torch

from siglib.core.files import BUNDLE
from siglib.errors import InputError
from siglib.nn import hardware
from siglib.nn.hardware import Hardware, find_hardware

OLD_DRIVER = "CUDA initialization: The NVIDIA driver on your system is too old (found version 12040). Please update."


@pytest.fixture
def card(monkeypatch):
    """A card that works with a CUDA build of torch, until a test changes it."""
    card = SimpleNamespace(name="Some card", major=8, minor=9, total_memory=8e9, driver="", kernel_error="")
    card.architectures = ["sm_75", "sm_86", "sm_90a"]

    def is_available():
        if card.driver:
            warnings.warn(card.driver, stacklevel=1)
        return not card.driver

    def ones(size, device):
        if card.kernel_error:
            raise RuntimeError(card.kernel_error)
        return torch.zeros(size) + 1

    monkeypatch.setattr(hardware, "torch_version", lambda: "2.13.0")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: card.architectures)
    monkeypatch.setattr(torch, "ones", ones)
    hardware._gpus.cache_clear()
    yield card
    hardware._gpus.cache_clear()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"major": 9, "minor": 0},
        {"major": 12, "minor": 0, "architectures": ["sm_90", "compute_90"]},
        {"kernel_error": "CUDA error: out of memory"},
    ],
)
def test_auto_takes_a_card_that_the_build_can_run(card, changes):
    vars(card).update(changes)
    assert find_hardware("auto") == find_hardware("cuda") == Hardware("cuda", "cuda (Some card)", gigabytes=8)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"major": 6, "minor": 1}, "Some card is sm_61.*built for sm_75, sm_86"),
        ({"major": 8, "minor": 0}, "is sm_80"),
        ({"major": 12, "minor": 0}, "is sm_120"),
        ({"driver": OLD_DRIVER}, r"driver on your system is too old \(found version 12040\)\. 'run.py torch'"),
        ({"kernel_error": "CUDA error: no kernel image\nFor debugging"}, r"no kernel image\. 'run.py torch'"),
    ],
)
def test_auto_passes_over_a_card_that_it_cannot_run_and_cuda_says_why(card, changes, cause):
    vars(card).update(changes)
    assert find_hardware("auto").kind == "cpu"
    with pytest.raises(InputError, match=cause):
        find_hardware("cuda")


def test_a_build_without_cuda_is_named_as_the_cause(card, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(InputError, match="this build has no CUDA"):
        find_hardware("cuda")


@pytest.mark.parametrize(("kernel_error", "kind"), [("", "mps"), ("MPS is not usable", "cpu")])
def test_apples_gpu_must_run_a_kernel_too(card, monkeypatch, kernel_error, kind):
    card.kernel_error = kernel_error
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert find_hardware("auto").kind == kind


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("from unittest.mock import Mock; backends = ones = Mock(); print('a greeting')", "mps"),
        ("import os; os._exit(1)", "cpu"),
    ],
)
def test_a_process_without_torch_asks_another_and_survives_its_crash(card, monkeypatch, tmp_path, source, kind):
    (tmp_path / "torch.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(BUNDLE)]))
    monkeypatch.delitem(sys.modules, "torch")
    assert find_hardware("auto").kind == kind
    assert "torch" not in sys.modules


def test_a_missing_torch_says_whether_it_can_be_had(monkeypatch):
    monkeypatch.setattr(hardware, "torch_version", lambda: None)
    monkeypatch.setattr(hardware, "sys", SimpleNamespace(platform="darwin"))
    for machine, cause in (("arm64", "is not installed yet"), ("x86_64", "has no build for this computer")):
        monkeypatch.setattr(hardware.platform, "machine", lambda machine=machine: machine)
        with pytest.raises(InputError, match=f"Training a network needs torch, which {cause}"):
            find_hardware("cpu")
