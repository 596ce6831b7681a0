"""What can be trained. A method knows nothing of DuckDB or Streamlit."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from siglib.errors import InputError

if TYPE_CHECKING:  # no check waits for the methods' classes
    from siglib.methods.base import Method

METHODS = {  # each with its entry in the menu
    "scan-matcher": "Scan matcher",
    "ink-matcher": "Ink matcher",
    "hierarchy": "Hierarchy",
    "ga-svm": "GA-SVM",
    "singan": "SinGAN",
    "signet": "SigNet",
}
_IN_MATCHERS = {"scan-matcher": "SCAN_MATCHER", "ink-matcher": "INK_MATCHER"}  # these two share a folder


def module_of(method: str) -> str:
    """The name of its module here, which has a METHOD, of its page, and of any charts in ui/results."""
    return method.replace("-", "_")


def method_named(name: str) -> Method:
    """Import a method.

    Parameters
    ----------
    name : str
        A key of `METHODS`. Any other raises InputError.

    Examples
    --------
    >>> method_named("ga-svm").kind
    'ink'
    """
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    module = "matchers" if name in _IN_MATCHERS else module_of(name)
    method: Method = getattr(import_module(f"{__name__}.{module}"), _IN_MATCHERS.get(name, "METHOD"))
    return method
