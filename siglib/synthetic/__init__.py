"""Signatures of invented writers, for demonstrations and examples. They say nothing about accuracy on real ones."""

from siglib.synthetic.paper import on_paper
from siglib.synthetic.signing import sign

__all__ = ["on_paper", "sign"]
