"""A least-recently-used cache of what is slow to load, keyed by the state of the store's rows for it."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Loaded = TypeVar("Loaded")


class MemoryCache(Generic[Loaded]):
    def __init__(self, size: int = 1) -> None:
        self._size, self._entries, self._lock = size, dict[Hashable, Loaded](), threading.RLock()

    def get(self, state: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Sessions that ask at the same time share one load."""
        with self._lock:
            self._entries[state] = self._entries.pop(state) if state in self._entries else _without_collecting(load)
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
            return self._entries[state]


def _without_collecting(load: Callable[[], Loaded]) -> Loaded:
    """Python would look for cycles again and again among 100,000 new objects, which doubles the time."""
    gc.disable()
    try:
        return load()
    finally:
        gc.enable()
