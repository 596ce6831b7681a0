"""What can be trained. A method knows nothing of DuckDB or Streamlit."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from siglib.errors import InputError

if TYPE_CHECKING:  # no check waits for pydantic
    from siglib.methods.base import Method

MODULES = {  # each has a METHOD
    "hierarchy": "siglib.methods.hierarchy",
    "ga-svm": "siglib.methods.ga_svm",
    "singan": "siglib.methods.singan",
    "signet": "siglib.methods.signet",
    "scan-matcher": "siglib.methods.scan_matcher",
    "ink-matcher": "siglib.methods.ink_matcher",
}


def method_named(name: str) -> Method:
    if name not in MODULES:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(MODULES)}.")
    method: Method = import_module(MODULES[name]).METHOD
    return method
