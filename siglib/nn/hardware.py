"""Whether torch is there, and which processor a run gets. Asking does not import torch into this process."""

import json
import os
import platform
import re
import subprocess
import sys
import warnings
from dataclasses import asdict, dataclass
from functools import cache
from importlib import invalidate_caches, metadata
from typing import Literal

from siglib.errors import InputError

DeviceKind = Literal["cpu", "cuda", "mps"]
DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]

MAX_THREADS = 8  # our networks are too small to keep more busy
CPU_NAME = f"cpu ({platform.machine()})"
GPU_SPEEDS = {"cuda": (100, 3e-6), "mps": (4, 3e-5)}  # guesses: in cores, and seconds a kernel
PROBE_SECONDS = 120
OTHER_BUILD = "'run.py torch' installs the build that suits this computer: see docs/installing.md."
GPU_NEEDS = {
    "cuda": f"It takes an NVIDIA card and a CUDA build of torch, and this build has no CUDA. {OTHER_BUILD}",
    "mps": "It takes a Mac with Apple silicon, and macOS 14 or newer.",
}


@dataclass(frozen=True)
class Hardware:
    kind: DeviceKind = "cpu"
    name: str = CPU_NAME  # stored with the run
    threads: int = 1
    gigabytes: float = 0.0  # of a CUDA card's own memory

    def seconds(self, on_one_core: float, launches: float) -> float:
        """A rough time for work that takes a recent core `on_one_core` seconds, and a GPU `launches` kernels."""
        if self.kind == "cpu":
            return float(on_one_core / self.threads**0.6)
        speed, launch = GPU_SPEEDS[self.kind]
        return on_one_core / speed + launches * launch


def torch_version() -> str | None:
    """None while torch is not installed. It is not cached, since run.py adds torch while the dashboard runs."""
    try:
        return metadata.version("torch")
    except metadata.PackageNotFoundError:
        return None


def require_torch(purpose: str) -> None:
    """Call it before importing what imports torch. Raises InputError, starting with `purpose`, if there is none."""
    if torch_version():
        invalidate_caches()  # it may be newer than this process
        return
    if _torch_has_a_wheel():
        cause = (
            "is not installed yet. 'run.py app' adds it while the dashboard runs, and says in its terminal when that "
            "is done. With pip, install '.[torch]' in Siglib's folder"
        )
    else:
        cause = "has no build for this computer. It has one for Linux, x86-64 Windows, and Apple silicon"
    raise InputError(f"{purpose} needs torch, which {cause}. Checking signatures works without it.")


def find_hardware(choice: DeviceChoice, threads: int = 0, spare: int = 0) -> Hardware:
    """For a network. 'auto' is a GPU that torch can run on, or else the CPU; 0 threads is one a core but `spare`.

    Raises InputError, with the cause, if torch is missing or cannot use the chosen GPU.
    """
    require_torch("Training a network")
    if choice == "auto":
        for gpu in _gpus().values():
            if isinstance(gpu, Hardware):
                return gpu
    elif choice != "cpu":
        gpu = _gpus().get(choice, GPU_NEEDS[choice])
        if isinstance(gpu, str):
            raise InputError(f"device cannot be {choice!r}. {gpu}")
        return gpu
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Hardware(threads=min(threads, cores) or max(1, min(MAX_THREADS, cores - spare)))


def _torch_has_a_wheel() -> bool:
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return "(ARM64)" not in sys.version  # as Python for Windows on ARM calls itself


@cache
def _gpus() -> dict[str, Hardware | str]:
    """For each kind of GPU that this build of torch is made for: the GPU, or why it cannot be used."""
    if (torch_version() or "").endswith("+cpu"):
        return {}
    if "torch" in sys.modules:
        return _probe()
    # Whichever process runs a kernel keeps part of the card's memory until it ends, and the dashboard should not.
    command = [sys.executable, "-P", "-m", "siglib.nn.hardware"]
    try:
        output = subprocess.run(command, capture_output=True, check=True, timeout=PROBE_SECONDS).stdout
    except subprocess.SubprocessError:
        return dict.fromkeys(GPU_NEEDS, f"torch failed while it looked for one. {OTHER_BUILD}")
    found = json.loads(output.splitlines()[-1])
    return {kind: gpu if isinstance(gpu, str) else Hardware(**gpu) for kind, gpu in found.items()}


def _probe() -> dict[str, Hardware | str]:
    import torch

    if torch.backends.mps.is_available():
        return {"mps": _kernel_failure("mps") or Hardware("mps", "mps (Apple GPU)")}
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return {}
    with warnings.catch_warnings(record=True) as warned:  # torch tells of a driver that is too old in a warning
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            cause = str(warned[0].message).split(". ")[0] if warned else "there is no NVIDIA card, or no driver for it"
            return {"cuda": f"torch {torch.__version__} cannot start CUDA: {cause}. {OTHER_BUILD}"}
        try:
            card, architectures = torch.cuda.get_device_properties(0), torch.cuda.get_arch_list()
        except RuntimeError as error:
            return {"cuda": f"torch {torch.__version__} cannot start CUDA: {_first_line(error)}. {OTHER_BUILD}"}
    if not torch.version.hip and not any(_runs_on(one, card.major, card.minor) for one in architectures):
        return {
            "cuda": f"The {card.name} is sm_{card.major}{card.minor}, and torch {torch.__version__} is built for "
            f"{', '.join(architectures)}. {OTHER_BUILD}"
        }
    return {"cuda": _kernel_failure("cuda") or Hardware("cuda", f"cuda ({card.name})", 1, card.total_memory / 1e9)}


def _runs_on(architecture: str, major: int, minor: int) -> bool:
    """Machine code (sm_86) runs on the later cards of its major version, and PTX (compute_86) on all later cards."""
    parts = re.fullmatch(r"(sm|compute)_(\d+)(\d)[a-z]?", architecture)
    if not parts or (int(parts[2]), int(parts[3])) > (major, minor):
        return False
    return parts[1] == "compute" or int(parts[2]) == major


def _kernel_failure(device: str) -> str | None:
    import torch

    try:
        torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        if "out of memory" not in str(error):  # a full card is a usable one, once the run that fills it has ended
            return f"torch {torch.__version__} cannot run on it: {_first_line(error)}. {OTHER_BUILD}"
    return None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


if __name__ == "__main__":
    print(json.dumps(_probe(), default=asdict))
