"""Compile with numba. Its cache only saves time, so a folder that is missing, full or damaged stops nothing."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return super().load_overload(*arguments)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)  # type: ignore[no-untyped-call]


def compiled(**options: Any) -> Callable[[Function], Function]:
    """In place of `numba.njit(cache=True, nogil=True, **options)`."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no folder can be written
            dispatcher._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
        return cast(Function, dispatcher)

    return compile_lazily
