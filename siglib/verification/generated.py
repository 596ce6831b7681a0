"""Keep generated images from standing as someone's own signatures."""

from collections.abc import Iterable

from siglib.errors import InputError, blaming
from siglib.signature import Signature, source_of


def refuse_generated(signatures: Iterable[Signature], *, role: str = "a reference") -> None:
    for signature in filter(source_of, signatures):
        with blaming(signature.name):
            raise InputError(f"this image was generated, not signed, so it cannot be {role}. Use the original.")
