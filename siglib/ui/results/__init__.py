"""A finished run's charts. Each method has a module here, named like its own, with `show(run: RunView)`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from siglib.methods.base import Row
from siglib.signature import Signature


@dataclass(frozen=True)
class RunView:
    key: str  # goes into every widget's key, since two runs can stand side by side
    settings: dict[str, Any]
    metrics: dict[str, float]
    tables: dict[str, list[Row]]
    writer_name: Callable[[str], str]  # enrolled people are known to a run by their ids; the result is users' text
    signatures_of: Callable[[str, int], list[Signature]]  # a writer's first genuine ones; none if since erased
