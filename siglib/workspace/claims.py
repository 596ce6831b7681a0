"""What a batch is to check: each file, and whose signature it is said to hold."""

import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from siglib.dataset import natural_order
from siglib.errors import InputError, blaming
from siglib.limits import MAX_BATCH
from siglib.readers import read_bytes
from siglib.readers.lists import LIST_EXTENSIONS, Line, NoListError, parse_list
from siglib.readers.sources import Entry, Source, is_hidden, open_source
from siglib.workspace.path_names import NamesInPaths
from siglib.workspace.people import Person

Reader = Callable[[], bytes]


@dataclass(frozen=True)
class Claim:
    file: str
    read: Reader
    person: Person | None = None  # None: whoever it is found to be
    page: int | None = None
    problem: str = ""  # why it cannot be checked
    name: str = ""  # the claimed one as it was given, if nobody has it


@contextmanager
def open_claims(source: Source, people: Sequence[Person], person: Person | None = None) -> Iterator[list[Claim]]:
    """From a list, a folder or a zip. `person` is claimed wherever no list says otherwise."""
    with ExitStack() as stack:
        with blaming(source.name if isinstance(source, Path) else ""):
            if isinstance(source, Path) and _has_extension(source.name, LIST_EXTENSIONS) and not source.is_dir():
                lines = parse_list(read_bytes(source), needs_person=person is None)
                claims = _listed(lines, lambda file: partial(read_bytes, _on_disk(source.parent, file)), people, person)
            else:
                claims = _among(stack.enter_context(open_source(source)), people, person, stack)
        yield claims


def _among(entries: Sequence[Entry], people: Sequence[Person], person: Person | None, stack: ExitStack) -> list[Claim]:
    """By the list among them, if there is one. Else by their names. No file goes unmentioned."""
    entries = sorted((one for one in entries if not is_hidden(one.path)), key=lambda one: natural_order(one.path))
    if len(entries) == 1 and _has_extension(entries[0].path, ["zip"]):  # uploaded as a file like any other
        return _among(stack.enter_context(open_source(io.BytesIO(entries[0].read()))), people, person, stack)
    tables = dict(_tables(entries, needs_person=person is None))
    files = [entry for entry in entries if entry not in tables]
    lists = {entry: lines for entry, lines in tables.items() if not any(line.is_result for line in lines)}
    if len(lists) > 1:
        raise InputError(f"there are several lists: {', '.join(one.path for one in lists)}. Give one.")
    if not (lists or files) or len(files) > MAX_BATCH:
        raise InputError(f"there are {len(files):,} files; a batch takes 1 to {MAX_BATCH:,}.")
    for listing, lines in lists.items():
        with blaming(listing.path):
            claims = _listed(lines, _finder(files, listing), people, person)
        listed = {claim.read for claim in claims}
        return claims + [
            Claim(one.path, one.read, problem="it is not in the list.") for one in files if one.read not in listed
        ]
    names = NamesInPaths(people)
    claims = [Claim(entry.path, entry.read, person or names.find(entry.path)) for entry in files]
    if any(claim.person for claim in claims):
        unnamed = "neither its name nor a folder's says whose it is. Put it in a folder named after an enrolled person."
        return [claim if claim.person else replace(claim, problem=unnamed) for claim in claims]
    return claims


def _tables(entries: Sequence[Entry], *, needs_person: bool) -> Iterator[tuple[Entry, list[Line]]]:
    """Lists, and earlier batches' results. Ink comes as CSV too."""
    for entry in entries:
        if _has_extension(entry.path, LIST_EXTENSIONS):
            with blaming(entry.path), suppress(NoListError):
                yield entry, parse_list(entry.read(), needs_person=needs_person)


def _listed(
    lines: Sequence[Line], find: Callable[[str], Reader], people: Sequence[Person], person: Person | None
) -> list[Claim]:
    by_name = {_key(one.name): one for one in people}
    if not lines:
        raise InputError("the list names no files.")
    if lines[0].person is None and person is None:
        raise InputError("the list has no column named person.")

    def claim(line: Line) -> Claim:
        claimed = by_name.get(_key(line.person)) if line.person else person
        page = re.fullmatch(r"([1-9][0-9]{0,5})([.,]0+)?|", line.page)
        problems = {
            "it has more cells than the header. Is a name with a comma not in quotes?": line.overflows,
            'it is not UTF-8 text. Save the list as "CSV UTF-8", or as .xlsx.': "\ufffd" in f"{line.file}{line.person}",
            "it names no file.": not line.file,
            f"nobody is enrolled as {line.person}." if line.person else "it names no person.": not claimed,
            f"{line.page!r} is no page number.": not page,
        }
        problem = next((f"line {line.number}: {said}" for said, holds in problems.items() if holds), "")
        number = int(page[1]) if page and page[1] else None
        return Claim(line.file, find(line.file), claimed, number, problem, line.person or "")

    return list(map(claim, lines))


def _on_disk(folder: Path, file: str) -> Path:
    return folder / os.path.expanduser(file.strip('"').replace("\\", "/"))  # noqa: PTH111  (pathlib's raises on ~nobody)


def _finder(entries: Sequence[Entry], listing: Entry) -> Callable[[str], Reader]:
    """A list that was handed in with its files reaches those alone. An upload loses folders, so the name may do."""
    by_name = defaultdict(list)
    for entry in entries:
        by_name[_parts(entry.path)[-1:]].append(entry)

    def find(file: str) -> Reader:
        wanted = _parts(file)
        named = by_name.get(wanted[-1:], []) if wanted else []
        beside = [one for one in named if _parts(one.path) == _parts(listing.path)[:-1] + wanted]
        ending = [
            one for one in named if all(a == b for a, b in zip(_parts(one.path)[::-1], wanted[::-1], strict=False))
        ]
        if len(found := beside or ending) != 1:
            return partial(_refuse, "several files have that name." if found else "it is not among the files given.")
        return found[0].read

    return find


def _refuse(cause: str) -> bytes:
    raise InputError(cause)


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(_key(path.strip('"').replace("\\", "/"))).parts


def _has_extension(name: str, extensions: Sequence[str]) -> bool:
    return name.rpartition(".")[2].lower() in extensions
