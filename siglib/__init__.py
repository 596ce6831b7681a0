"""Verify and identify handwritten signatures, scanned or drawn."""

from siglib.errors import InputError
from siglib.reading import read, write
from siglib.signature import Ink, Scan
from siglib.verification.identification import Identification, identify
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier

__all__ = ["Identification", "Ink", "InputError", "Scan", "Verdict", "Verifier", "identify", "read", "write"]
