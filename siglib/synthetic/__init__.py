"""Signatures of invented writers, for demonstrations and examples. They say nothing about accuracy on real ones."""

from siglib.synthetic.signing import on_paper, sign

__all__ = ["on_paper", "sign"]
