"""Running torch on a run's hardware. Import it only where torch is needed."""

import gc
import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.nn.hardware import Hardware

EAGER_CALLS = 2  # in which libraries choose their kernels and optimisers make their state
SHORTAGES = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed")


@contextmanager
def running_on(hardware: Hardware, *, to_save_memory: str) -> Iterator[torch.device]:
    """Sets the threads meanwhile. Running out of memory becomes a message that ends in the advice `to_save_memory`."""
    threads = torch.get_num_threads()
    torch.set_num_threads(hardware.threads)
    try:
        yield torch.device(hardware.kind)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(words in str(error).lower() for words in SHORTAGES):
            raise
        raise InputError(
            f"The {hardware.name} ran out of memory. Its checkpoints are kept. {to_save_memory}"
        ) from error
    finally:
        torch.set_num_threads(threads)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has it; elsewhere it would be emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    """Autocast to `fast_dtype`, without the cache of converted weights, which would go stale inside a CUDA graph."""
    enabled = fast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def replayed(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On CUDA, `step` is soon recorded as a graph, which saves launching its kernels one by one.

    So it must read and write the same tensors every time, and never wait for a value.
    """
    if device.type != "cuda":
        return step
    graph, side, calls = torch.cuda.CUDAGraph(), torch.cuda.Stream(), itertools.count()  # type: ignore[no-untyped-call]

    def call() -> None:
        number = next(calls)
        if number < EAGER_CALLS:
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                step()
            torch.cuda.current_stream().wait_stream(side)
            return
        if number == EAGER_CALLS:
            gc.collect()  # frees earlier graphs, which must not happen during a recording
            with torch.cuda.graph(graph, stream=side):
                step()
        graph.replay()

    return call


def to_arrays(tensors: Mapping[str, torch.Tensor], prefix: str = "") -> Arrays:
    """Copies, for a checkpoint or a model."""
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def to_tensors(arrays: Mapping[str, Any], prefix: str = "") -> dict[str, torch.Tensor]:
    """Copies of those whose names start with `prefix`, under the rest of their names."""
    return {name.removeprefix(prefix): torch.tensor(one) for name, one in arrays.items() if name.startswith(prefix)}
