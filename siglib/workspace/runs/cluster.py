"""Connect to a Dask cluster. Dask is an extra, and this file, unlike `remote.py`, can be imported without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from siglib.errors import InputError

SCHEDULER_VARIABLE = "SIGLIB_SCHEDULER"  # set while the dashboard is that of `siglib app --scheduler`
CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A Dask client."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In Siglib\'s folder, run: pip install ".[cluster]"') from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:  # the last: TLS without certificates
        raise InputError(
            f"No Dask scheduler can be reached at {scheduler}. An address looks like tcp://10.0.0.5:8786. ({error})"
        ) from error
    with client:
        yield client


def check_reachable(scheduler: str) -> None:
    if not scheduler.strip():
        raise InputError("--scheduler is empty. An address looks like tcp://10.0.0.5:8786.")
    with connected(scheduler):
        pass
