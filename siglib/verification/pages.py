"""A page is never scored as it is: its signature stands in for it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from siglib.documents.finding import Found, find_signatures
from siglib.errors import InputError, blaming
from siglib.scan.screening import PAGE, PHOTO, PRINT, one_signature
from siglib.signature import Scan, Signature
from siglib.verification.matchers import trace_of

NONE_FOUND = "no signature was found. If there is one, mark it with a box."
NOT_HANDWRITING = "no signature was found, only print, a pattern or a photo. If there is one, mark it with a box."

_found: WeakKeyDictionary[Scan, list[Found]] = WeakKeyDictionary()


def is_plain(page: Scan, found: Sequence[Found]) -> bool:
    """Whether the page is one signature and nothing else."""
    return len(found) == 1 and found[0].scan is page


def readable(found: Sequence[Found]) -> Iterator[Found]:
    for one in found:
        with suppress(InputError):
            trace_of(one.scan)
            yield one


def why_none(page: Scan) -> str:
    try:
        one_signature(page.pixels)
    except InputError as error:
        return NOT_HANDWRITING if str(error) in (PAGE, PHOTO, PRINT) else str(error)
    return NONE_FOUND


def signatures_on(page: Scan) -> list[Found]:
    """At least one, or InputError."""
    if page in _found:
        return _found[page]
    found = find_signatures(page)
    if is_plain(page, found):  # remembering it would keep the page alive
        return found
    if not (found := list(readable(found))):
        with blaming(page.name):
            raise InputError(why_none(page))
    _found[page] = found
    return found


def the_signature(given: Signature) -> Signature:
    if not (isinstance(given, Scan) and given.is_page):
        return given
    found = signatures_on(given)
    if len(found) > 1:
        with blaming(given.name):
            raise InputError(f"the page holds {len(found)} signatures. Take one from siglib.find_signatures.")
    return found[0].scan
