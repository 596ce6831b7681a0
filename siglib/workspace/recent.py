"""Hold on to what was last loaded, for as long as the store's rows for it are unchanged."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Loaded = TypeVar("Loaded")


class Recent(Generic[Loaded]):
    def __init__(self, most: int = 1) -> None:
        self._most, self._held, self._lock = most, dict[Hashable, Loaded](), threading.RLock()

    def get(self, state: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Sessions that ask at the same time share one load."""
        with self._lock:
            self._held[state] = self._held.pop(state) if state in self._held else _without_collecting(load)
            if len(self._held) > self._most:
                del self._held[next(iter(self._held))]
            return self._held[state]


def _without_collecting(load: Callable[[], Loaded]) -> Loaded:
    """Python would look for cycles again and again among 100,000 new objects, which doubles the time."""
    gc.disable()
    try:
        return load()
    finally:
        gc.enable()
