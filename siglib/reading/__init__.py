"""Open a file as a signature that is fit to be checked."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from siglib.errors import InputError, blaming
from siglib.readers import count_pages, decode_page
from siglib.reading.upload import Origin, Upload
from siglib.signature import Scan, Signature
from siglib.verification.matchers import trace_of
from siglib.verification.pages import is_plain, signatures_on

__all__ = ["Origin", "Upload", "read", "read_pages", "write"]

Source = str | os.PathLike[str] | bytes


def read(source: Source) -> Signature:
    """The signature in a file, given by path or content, or else its one page with signatures on it.

    Raises InputError, naming the cause, if there is none.
    """
    signature = _file(source).decoded()
    if isinstance(signature, Scan):
        page = replace(signature, is_page=True)
        if not is_plain(page, signatures_on(page)):
            return page
    trace_of(signature)
    return signature


def read_pages(source: Source) -> Iterator[Scan]:
    """The pages of a PDF or an image, given by path or content. Each is drawn when it is reached."""
    file = _file(source)
    if not (pages := count_pages(file.data, file.name)):
        file.decoded()
        with blaming(file.name):
            raise InputError("this is ink, which has no pages. Open it with siglib.read.")
    return (replace(decode_page(file.data, number, file.name), is_page=True) for number in range(1, pages + 1))


def write(signature: Signature, path: str | os.PathLike[str]) -> None:
    """Save ink as JSON or a scan as PNG, so that `read` gives it back."""
    Path(path).write_bytes(Upload.from_signature(signature, "").data)


def _file(source: Source) -> Upload:
    return Upload("", source) if isinstance(source, bytes) else Upload.from_path(source)
