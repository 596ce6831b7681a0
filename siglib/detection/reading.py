"""Open a file as a signature that is fit to be checked. A page is never scored: its signature stands in for it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from siglib.detection.finding import Found, find_signatures
from siglib.detection.screening import cropped
from siglib.detection.upload import Upload
from siglib.errors import InputError, blaming
from siglib.io.decoding import count_pages, decode_page
from siglib.scan.screening import PAGE, PHOTO, PRINT, one_signature
from siglib.scan.trace import scan_trace
from siglib.signature import Scan, Signature

Source = str | os.PathLike[str] | bytes


def read(source: Source) -> Signature:
    """Read a signature from a picture, a PDF of one page or an ink file.

    Parameters
    ----------
    source : path or bytes
        The content decides the format, whatever the name.

    Returns
    -------
    Scan or Ink
        A page that holds more than a signature comes whole, with `is_page` set. When it is checked, its one signature
        stands in for it.

    Raises
    ------
    InputError
        If the file cannot be read, has several pages, or holds no signature for sure.

    Examples
    --------
    >>> siglib.read("questioned.png").kind
    'scan'
    """
    signature = _file(source).decoded()
    if isinstance(signature, Scan) and not is_plain(signature, found := signatures_on(signature)):
        page = replace(signature, is_page=True)
        page.memoised("signatures", lambda: found)
        return page
    cropped(signature)
    return signature


def read_pages(source: Source) -> Iterator[Scan]:
    """Read the pages of a PDF or a picture.

    Parameters
    ----------
    source : path or bytes

    Returns
    -------
    iterator of Scan
        Each page is drawn when it is reached.

    Examples
    --------
    >>> next(siglib.read_pages("contract.pdf")).is_page
    True
    """
    file = _file(source)
    if not (pages := count_pages(file.data, file.name)):
        file.decoded()
        with blaming(file.name):
            raise InputError("this is ink, which has no pages. Open it with siglib.read.")
    return (replace(decode_page(file.data, number, file.name), is_page=True) for number in range(1, pages + 1))


def write(signature: Signature, path: str | os.PathLike[str]) -> None:
    """Save a signature so that `read` gives it back.

    Parameters
    ----------
    signature : Scan or Ink
        A scan is saved as PNG and ink as JSON, whatever the path's ending.
    path : path
        A file that is there is replaced.

    Examples
    --------
    >>> siglib.write(siglib.read("questioned.png"), "again.png")
    """
    Path(path).write_bytes(Upload.from_signature(signature, "").data)


def _file(source: Source) -> Upload:
    return Upload("", source) if isinstance(source, bytes) else Upload.from_path(source)


NONE_FOUND = "no signature was found. If there is one, mark it with a box."
NONE_SURE = "no signature was found for sure."
SEE_DOUBTFUL = "For what may be one, see siglib.read_pages, and find_signatures with doubtful=True."
NOT_HANDWRITING = "no signature was found, only print, a pattern or a photo. If there is one, mark it with a box."


def is_plain(page: Scan, found: Sequence[Found]) -> bool:
    """Whether the page is one signature and nothing else."""
    return len(found) == 1 and found[0].scan.pixels is page.pixels


def readable(found: Sequence[Found]) -> Iterator[Found]:
    for one in found:
        with suppress(InputError):
            scan_trace(one.scan)
            yield one


def why_none(page: Scan) -> str:
    try:
        one_signature(page.pixels)
    except InputError as error:
        return NOT_HANDWRITING if str(error) in (PAGE, PHOTO, PRINT) else str(error)
    return NONE_FOUND


def signatures_on(page: Scan) -> list[Found]:
    """At least one, or InputError."""
    found = page.memoised("signatures", lambda: _readable_on(page))
    if not found:
        with blaming(page.name):
            doubtful = any(readable(find_signatures(page, doubtful=True)))
            raise InputError(f"{why_none(page)} {SEE_DOUBTFUL}" if doubtful else why_none(page))
    return found


def _readable_on(page: Scan) -> list[Found]:
    found = find_signatures(page)
    if is_plain(page, found):  # the page must not refer to itself, or its pixels would outlive it
        return [replace(found[0], scan=replace(page, is_page=False))]
    return list(readable(found))


def the_signature(given: Signature) -> Signature:
    if not (isinstance(given, Scan) and given.is_page):
        return given
    found = signatures_on(given)
    if len(found) > 1:
        with blaming(given.name):
            raise InputError(f"the page holds {len(found)} signatures. Take one from siglib.find_signatures.")
    return found[0].scan
