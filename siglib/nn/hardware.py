"""Which processor a run gets, and its name. Asking costs no import of torch where torch is built for the CPU alone."""

import os
import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Literal

from siglib.errors import InputError

DeviceKind = Literal["cpu", "cuda", "mps"]
DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]

MAX_THREADS = 8  # our networks are too small to keep more busy
CPU_NAME = f"cpu ({platform.machine()})"
GPU_SPEEDS = {"cuda": (100, 3e-6), "mps": (4, 3e-5)}  # guesses: in cores, and seconds a kernel
HOW_TO_GET = {
    "cuda": "It takes an NVIDIA card and a CUDA build of torch: see pytorch.org/get-started.",
    "mps": "It takes a Mac with Apple silicon.",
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


def find_hardware(choice: DeviceChoice, threads: int = 0, spare: int = 0) -> Hardware:
    """'auto' is a GPU if there is one, and 0 threads is one a core but `spare`. Raises InputError if it is absent."""
    gpus = {} if choice == "cpu" else _gpus()
    kind = next(iter(gpus), "cpu") if choice == "auto" else choice
    if kind == "cpu":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return Hardware(threads=min(threads, cores) or max(1, min(MAX_THREADS, cores - spare)))
    if kind not in gpus:
        raise InputError(f"device cannot be {kind!r}: torch finds none here. {HOW_TO_GET[kind]}")
    return gpus[kind]


@cache
def _gpus() -> dict[DeviceKind, Hardware]:
    if version("torch").endswith("+cpu"):
        return {}
    import torch

    if torch.cuda.is_available():
        card = torch.cuda.get_device_properties(0)
        return {"cuda": Hardware("cuda", f"cuda ({card.name})", gigabytes=card.total_memory / 1e9)}
    return {"mps": Hardware("mps", "mps (Apple GPU)")} if torch.backends.mps.is_available() else {}
