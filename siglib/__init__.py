"""Verify and identify handwritten signatures, scanned or drawn."""

from siglib.detection.finding import Found, find_signatures
from siglib.detection.reading import read, read_pages, write
from siglib.errors import InputError
from siglib.signature import Ink, Scan
from siglib.verification.identification import Identification, identify
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier

__all__ = [
    "Found",
    "Identification",
    "Ink",
    "InputError",
    "Scan",
    "Verdict",
    "Verifier",
    "find_signatures",
    "identify",
    "read",
    "read_pages",
    "write",
]
