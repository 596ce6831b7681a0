"""Make sure that what was read is a signature, before it is kept or checked."""

from siglib.ink.trace import ink_trace
from siglib.scan.screening import one_signature
from siglib.scan.trace import TracedScan, scan_trace
from siglib.signature import Ink, Signature


def screen(signature: Signature) -> None:
    """Raise InputError where `cropped` would, at less cost."""
    if isinstance(signature, Ink):
        ink_trace(signature)
    else:
        one_signature(signature.pixels)


def cropped(signature: Signature) -> Signature:
    """It checks exactly like `signature`, and holds a small picture of the writing, not megapixels."""
    if isinstance(signature, Ink):
        screen(signature)
        return signature
    return signature if isinstance(signature, TracedScan) else TracedScan.of(signature, scan_trace(signature))
