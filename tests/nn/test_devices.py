import subprocess
import sys

import numpy as np
import pytest
import torch

from siglib.errors import InputError
from siglib.methods.base import NetworkSettings
from siglib.methods.context import RunContext
from siglib.methods.singan.settings import SinGanSettings
from siglib.nn import hardware
from siglib.nn.devices import running_on
from tests.support.samples import references


def test_auto_takes_a_gpu_and_an_absent_one_is_refused(monkeypatch):
    monkeypatch.setattr(hardware, "_gpus", lambda: {"cuda": hardware.Hardware("cuda", "cuda (Some card)", gigabytes=8)})
    assert NetworkSettings().hardware().name == "cuda (Some card)"
    assert [SinGanSettings.build({}, preset).batch() for preset in ("quick", "paper")] == [13, 6]
    assert NetworkSettings(device="cpu", threads=1).hardware() == hardware.Hardware()
    assert NetworkSettings(device="cpu").key() == NetworkSettings().key() != NetworkSettings(seed=1).key()
    with pytest.raises(InputError, match="Apple silicon"):
        NetworkSettings(device="mps").hardware()


def test_running_out_of_memory_gives_a_message_and_other_errors_pass():
    with (
        pytest.raises(InputError, match=r"out of memory.*Ask less"),
        running_on(hardware.Hardware(), to_save_memory="Ask less."),
    ):
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), running_on(hardware.Hardware(), to_save_memory=""):
        torch.ones(2) + torch.ones(3)


def test_a_checkpoint_is_found_again_and_erased_with_its_owner(workspace):
    person = workspace.people.enrol("One", references("scan", 5, 2)).person
    context = RunContext(checkpoints=workspace.store.checkpoints)
    gone, kept = person.references
    for reference in (gone, kept):
        context.save_checkpoint(reference.digest, "net-1", {"weights": np.arange(3)})
    workspace.people.remove_reference(gone)
    assert context.checkpoint(gone.digest, "net-1") is None
    assert context.checkpoint(kept.digest, "net-1")["weights"].tolist() == [0, 1, 2]
    next(workspace.store.checkpoints.iterdir()).write_bytes(b"damaged")
    assert context.checkpoint(kept.digest, "net-1") is None


def test_commands_and_forms_do_not_import_torch():
    code = """import sys, siglib.cli, siglib.ui.lab
from siglib.methods import METHODS, method_named
for name in METHODS: method_named(name).settings().model_dump()
print("torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
