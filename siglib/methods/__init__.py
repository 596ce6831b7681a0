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


def module_of(method: str) -> str:
    """The name of its module here, which has a METHOD, of its page, and of any charts in ui/results."""
    return method.replace("-", "_")


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    method: Method = import_module(f"{__name__}.{module_of(name)}").METHOD
    return method
