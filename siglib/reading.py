"""Open a file as a signature that is fit to be checked."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from siglib.errors import InputError, blaming
from siglib.readers import count_pages, decode, decode_page, read_bytes
from siglib.readers.image import encode_png
from siglib.readers.ink_json import encode_json
from siglib.signature import Ink, Scan, Signature
from siglib.verification.matchers import cropped, trace_of


@dataclass(frozen=True)
class Upload:
    """A file as it was handed in. The workspace keeps these bytes, not what was made of them."""

    name: str
    data: bytes

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "Upload":
        return cls(os.fsencode(Path(path).name).decode(errors="replace"), read_bytes(path))

    @classmethod
    def from_signature(cls, signature: Signature, stem: str) -> "Upload":
        if isinstance(signature, Ink):
            return cls(f"{stem}.json", encode_json(signature))
        return cls(f"{stem}.png", encode_png(signature))

    @cached_property
    def signature(self) -> Signature:
        """Cropped to the writing. Raises InputError if the file is unreadable or holds no signature."""
        return cropped(self.decoded())

    def decoded(self) -> Signature:
        return decode(self.data, self.name)


def read_pages(source: str | os.PathLike[str] | bytes) -> Iterator[Scan]:
    """The pages of a PDF or an image, given by path or content. Each is drawn when it is reached."""
    file = Upload("", source) if isinstance(source, bytes) else Upload.from_path(source)
    if not (pages := count_pages(file.data, file.name)):
        file.decoded()
        with blaming(file.name):
            raise InputError("this is ink, which has no pages. Open it with siglib.read.")
    return (replace(decode_page(file.data, number, file.name), is_page=True) for number in range(1, pages + 1))


def read(source: str | os.PathLike[str] | bytes) -> Signature:
    """The signature in a file, given by path or content. Raises InputError, naming the cause, if there is none."""
    signature = (Upload("", source) if isinstance(source, bytes) else Upload.from_path(source)).decoded()
    trace_of(signature)
    return signature


def write(signature: Signature, path: str | os.PathLike[str]) -> None:
    """Save ink as JSON or a scan as PNG, so that `read` gives it back."""
    Path(path).write_bytes(Upload.from_signature(signature, "").data)
