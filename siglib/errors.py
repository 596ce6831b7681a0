"""The errors that are meant for users to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user gave cannot be used.

    Parameters
    ----------
    message : str
        Names the file, if there is one, and the cause. It is meant to be shown as it is.

    Examples
    --------
    >>> try:
    ...     siglib.read(b"")
    ... except siglib.InputError as error:
    ...     print(error)
    the file is empty.
    """


class WorkspaceError(RuntimeError):
    """The workspace cannot be opened right now. The message names the cause."""


class DamageError(WorkspaceError):
    """Part of the workspace is missing, or is no longer as it was stored. The message says what can be done."""


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Start the message of any InputError raised inside with the name of the file at fault."""
    try:
        yield
    except InputError as error:
        if not name or str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from error
