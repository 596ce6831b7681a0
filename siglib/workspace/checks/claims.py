"""What a batch is to check: each file, and whose signature a list or its path says that it holds."""

import io
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath

from siglib.core.limits import MAX_BATCH
from siglib.dataset import natural_order
from siglib.errors import InputError, blaming
from siglib.io.decoding import DOCUMENT_EXTENSIONS, read_bytes
from siglib.io.lists import LIST_EXTENSIONS, Line, NoListError, is_results, parse_list
from siglib.io.sources import (
    Entry,
    Source,
    is_folder,
    is_hidden,
    open_source,
    refuse,
    typed_path,
    unreadable,
    within_limits,
)
from siglib.workspace.people import Person
from siglib.workspace.people.names import ACCENTS, NameIndex, folded, only_one

TABLE_EXTENSIONS = (*LIST_EXTENSIONS, "json")  # of lists, and of results
MAX_ZIPS = 100  # they all stay open
UNNAMED = "neither its name nor a folder's says whose it is. Put it in a folder named after an enrolled person."
NOT_LISTED = "it is not in the list."
GARBLED_ZIP = (
    " If that name is garbled, Windows wrote the zip in a code page that the zip does not state: "
    "give the folder itself, or zip it with 7-Zip."
)
GARBLED_LIST = ' If that is garbled, save the list as "CSV UTF-8", or as .xlsx.'

MAX_WORDS = 8  # of a name that is looked for among other words
MIN_SIMILARITY = 0.8  # of a misspelt name to the right one: one letter in five may be wrong
WORD = re.compile(r"[^-_.,()\s]+")


@dataclass(frozen=True)
class Claim:
    file: str
    read: Callable[[], bytes]
    person: Person | None = None  # None: whoever it is found to be
    page: int | None = None
    problem: str = ""  # why it cannot be checked
    name: str = ""  # the claimed one as it was given, if nobody has it


@contextmanager
def open_claims(
    source: Source,
    people: Sequence[Person],
    person: Person | None = None,
    *,
    identify: bool = False,
    out: Path | None = None,
) -> Iterator[list[Claim]]:
    """From a list, a folder or a zip. No file goes unmentioned.

    Where no list says otherwise, `person` is claimed, or with `identify` nobody. `out` is where the results are to go,
    and is refused if it is a part of the input.
    """
    claiming = _ClaimReader(people, person, identify, out)
    with ExitStack() as stack:
        with blaming(source.name if isinstance(source, Path) else ""):
            if isinstance(source, Path):
                _refuse_overwriting([source], out)
            if isinstance(source, Path) and _has_extension(source.name, LIST_EXTENSIONS) and not is_folder(source):
                claims = claiming.by_list_at(source)
            else:
                claims = claiming.among(*_open_entries(source, out, stack))
        yield claims


class NamesInPaths:
    def __init__(self, people: Sequence[Person]) -> None:
        self._people, self._index = people, NameIndex(people)

    def find(self, path: str) -> Person | None:
        """Raises InputError, with their names, if the first place that names anyone could mean several."""
        file = PurePosixPath(path)
        places = list(_places(file))
        for place in places:
            if named := self._index.exactly(place) if place.isdecimal() else self._index.candidates(place):
                return only_one(named, place)
        if named := self._among(file.stem):
            return only_one(named, file.name)
        # Last of all, since 1.png or 01/ is more often a count or a month than the person 001.
        return next(filter(None, map(self._index.find, filter(str.isdecimal, places))), None)

    def nearly(self, folder: str) -> Person | None:
        """Whom a folder's name that is nobody's may have been meant for. It is never enough to check against them."""
        words = _name_words(folder)
        similarity = {person.id: _similarity(words, _name_words(person.name)) for person in self._people}
        alike = (person for person in self._people if similarity[person.id] >= MIN_SIMILARITY)
        return max(alike, key=lambda person: similarity[person.id], default=None)

    def _among(self, text: str) -> list[Person]:
        """A name of one word is not looked for among others, or Will would have signed every will."""
        words, named, reached = list(WORD.finditer(text)), [], 0
        for at, first in enumerate(words):
            for last in reversed(words[at : at + MAX_WORDS]):  # the longest name that starts here
                if last.end() <= reached:  # it lies inside the one before
                    break
                found = self._index.candidates(text[first.start() : last.end()])
                if found := [person for person in found if len(WORD.findall(person.name)) > 1]:
                    named += found
                    reached = last.end()
        return named


@dataclass(frozen=True)
class _ClaimReader:
    people: Sequence[Person]
    person: Person | None
    identify: bool
    out: Path | None

    @property
    def needs_person(self) -> bool:
        return not (self.person or self.identify)

    def by_list_at(self, listing: Path) -> list[Claim]:
        lines = parse_list(read_bytes(listing), needs_person=self.needs_person)
        paths = {line.file: listing.parent / typed_path(line.file.replace("\\", "/")) for line in lines}
        _refuse_overwriting(paths.values(), self.out)
        return self._listed(lines, lambda file: partial(read_bytes, paths[file]))

    def among(self, entries: Sequence[Entry], zip_name: str) -> list[Claim]:
        """By the list among them, if there is one. Else by their names."""
        files, lists = [], {}
        for entry in sorted(entries, key=lambda one: natural_order(one.path)):
            table = _table(entry)
            if table and is_results(table):
                continue
            _refuse_overwriting([entry.location], self.out)
            if table and _has_extension(entry.path, LIST_EXTENSIONS):
                with blaming(entry.path), suppress(NoListError):  # ink comes as CSV too
                    lists[entry] = parse_list(table, needs_person=self.needs_person)
            if entry not in lists:
                files.append(entry)
        if len(lists) > 1:
            raise InputError(f"there are several lists: {', '.join(one.path for one in lists)}. Give one.")
        if not (lists or files) or len(files) > MAX_BATCH:
            raise InputError(f"there are {len(files):,} files; a batch takes 1 to {MAX_BATCH:,}.")
        for listing, lines in lists.items():
            with blaming(listing.path):
                claims = self._listed(lines, _file_lookup(files, listing))
            listed = {claim.read for claim in claims}
            unlisted = (one for one in files if one.read not in listed)
            return claims + [Claim(one.path, one.read, problem=one.problem or NOT_LISTED) for one in unlisted]
        if not self.needs_person:
            return [Claim(entry.path, entry.read, self.person) for entry in files]
        return _by_paths(files, NamesInPaths(self.people), zip_name)

    def _listed(self, lines: Sequence[Line], find: Callable[[str], Callable[[], bytes]]) -> list[Claim]:
        if not lines:
            raise InputError("the list names no files.")
        if self.needs_person and all(line.person is None for line in lines):
            raise InputError("the list has no column named person.")
        names = NameIndex(self.people)

        def claim(line: Line) -> Claim:
            bare = Claim(line.file, find(line.file), name=line.person or "")
            try:
                if line.problem or not line.file:
                    raise InputError(line.problem or "it names no file.")
                if self.needs_person and not line.person:
                    raise InputError("it names no person.")
                bare = replace(bare, person=_named(line.person, names) if line.person else self.person)
                return replace(bare, page=_page_number(line.page))
            except InputError as error:
                return replace(bare, problem=f"{line.place}: {error}")

        return list(map(claim, lines))


def _refuse_overwriting(inputs: Iterable[Path | None], out: Path | None) -> None:
    if out and any(_same_file(out, path) for path in inputs if path):
        raise InputError(f"--out would replace {out.name}, which this batch reads. Choose another name.")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):  # it is not there
        return False


def _open_entries(source: Source, out: Path | None, stack: ExitStack) -> tuple[list[Entry], str]:
    """Its files, with those in the zips that it hands over. And the name of their zip, if they come in one."""

    def entries_of(source: Source) -> list[Entry]:
        return [entry for entry in stack.enter_context(open_source(source)) if not _is_system_file(entry.path)]

    def members(archive: Entry, folder: str) -> list[Entry]:
        try:
            inside = entries_of(archive.location or io.BytesIO(archive.read()))
        except InputError as error:
            return [unreadable(archive.path, str(error))]
        placed = [replace(one, path=posixpath.join(folder, one.path.lstrip("/"))) for one in inside]
        return placed or [unreadable(archive.path, "the zip is empty.")]

    entries = entries_of(source)
    zips = [entry for entry in entries if _has_extension(entry.path, ["zip"])]
    others = [entry for entry in entries if not _has_extension(entry.path, ["zip"])]
    _refuse_overwriting((one.location for one in zips), out)
    only_zips = all(_has_extension(entry.path, TABLE_EXTENSIONS) for entry in others)
    if only_zips and len(zips) == 1:
        return within_limits(iter(others + members(zips[0], ""))), PurePosixPath(zips[0].path).stem
    if not (isinstance(source, list) or is_folder(source)):  # a zip's own zips would all have to be held in memory
        return entries, Path(getattr(source, "name", "files.zip")).stem
    if len(zips) > MAX_ZIPS or not (only_zips or isinstance(source, list)):  # among a folder's files it is an old copy
        return entries, ""
    inside = (one for archive in zips for one in members(archive, archive.path[: -len(".zip")]))
    return within_limits(chain(others, inside)), ""


def _is_system_file(path: str) -> bool:
    """Left by the system or by Office. A signature is none for having a dot before its name."""
    name = PurePosixPath(path).name
    dotted = name.startswith(".") and not name.startswith("._") and _has_extension(name, DOCUMENT_EXTENSIONS)
    return is_hidden(path) and not dotted


def _table(entry: Entry) -> bytes | None:
    """Its content, if it may be a list or earlier results. One that cannot be read gets its row as a file."""
    with suppress(InputError):
        if _has_extension(entry.path, TABLE_EXTENSIONS):
            return entry.read()
    return None


def _by_paths(files: Sequence[Entry], names: NamesInPaths, zip_name: str) -> list[Claim]:
    """Only a single folder of files is left to be identified. Folders may be meant as claims, and have to hold."""

    def claim(entry: Entry) -> Claim:
        try:
            person = names.find(entry.path) or names.find(f"{zip_name}/{entry.path}")
        except InputError as error:
            return Claim(entry.path, entry.read, problem=str(error))
        return Claim(entry.path, entry.read, person, problem=entry.problem)

    def unnamed(entry: Entry) -> str:
        if not (folders := _folders(entry.path, zip_name)):
            return UNNAMED
        cause = f'nobody is enrolled as "{folders[-1]}", its folder. Name it after an enrolled person, or give a list.'
        return cause if entry.location or folders[-1].isascii() else cause + GARBLED_ZIP

    claims = list(map(claim, files))
    readable = [one for one, entry in zip(claims, files, strict=True) if not entry.problem]
    in_one_folder = len({posixpath.dirname(one.file) for one in readable}) == 1
    if in_one_folder and not any(one.person or one.problem or _folders(one.file, zip_name) for one in readable):
        problem = _near_miss(PurePosixPath(readable[0].file).parent.name, zip_name, names)
        return [replace(one, problem=one.problem or problem) for one in claims]
    return [
        one if one.person or one.problem else replace(one, problem=unnamed(entry))
        for one, entry in zip(claims, files, strict=True)
    ]


def _near_miss(folder: str, zip_name: str, names: NamesInPaths) -> str:
    """Empty unless the folder's or the zip's own name seems to be meant as a claim."""
    for name, what in ((folder, "folder"), (zip_name, "zip")):
        if person := names.nearly(name):
            return (
                f'nobody is enrolled as "{name}", its {what}, which is close to "{person.name}". '
                "Correct the name, say whose the files are, or ask to have them identified."
            )
    return ""


def _folders(path: str, zip_name: str) -> tuple[str, ...]:
    """Those inside the folder or zip that was given. A zip of a folder has the folder's name, perhaps with a number."""
    folders = PurePosixPath(zip_name, path.lstrip("/")).parts[:-1]
    if zip_name and len(folders) > 1 and _key(zip_name).startswith(_key(folders[1])):
        return folders[2:]
    return folders[1:]


def _named(name: str, names: NameIndex[Person]) -> Person:
    lost = bool(re.search("[?\ufffd]", name))  # Excel's mark for a letter that its code page lacks
    if (not lost or names.exactly(name)) and (person := names.find(name)):
        return person
    raise InputError(f"nobody is enrolled as {name}.{GARBLED_LIST if lost or not name.isascii() else ''}")


def _page_number(cell: str) -> int | None:
    if not (page := re.fullmatch(r"([1-9][0-9]{0,5})([.,]0+)?|", cell)):
        raise InputError(f"{cell!r} is no page number.")
    return int(page[1]) if page[1] else None


def _file_lookup(entries: Sequence[Entry], listing: Entry) -> Callable[[str], Callable[[], bytes]]:
    """A list that was handed in with its files reaches those alone. An upload loses folders, so the name may do."""
    at, ending_in = defaultdict(list), defaultdict(list)
    for entry in entries:
        at[parts := _parts(entry.path)].append(entry)
        for start in range(len(parts)):
            ending_in[parts[start:]].append(entry)

    def find(file: str) -> Callable[[], bytes]:
        wanted = _parts(file)
        beside = at.get(_parts(posixpath.join(posixpath.dirname(listing.path), *wanted)))
        shorter = (at.get(wanted[start:]) for start in range(1, len(wanted)))
        found = beside or ending_in.get(wanted) or next(filter(None, shorter), [])
        if len(found) != 1:
            return partial(refuse, "several files have that name." if found else "it is not among the files given.")
        return found[0].read

    return find


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(posixpath.normpath(_key(path.strip('"').replace("\\", "/")))).parts


def _has_extension(name: str, extensions: Sequence[str]) -> bool:
    return name.rpartition(".")[2].lower() in extensions


def _name_words(text: str) -> list[str]:
    return re.sub(f"[{ACCENTS}']", "", folded(text)).split()


def _similarity(words: list[str], name: list[str]) -> float:
    """From 0 to 1, for the name misspelt, cut short or among other words."""
    lettered = [word for word in words if not word.isdecimal()]
    initials = [word[0] for word in name]
    if any(len(word) > 1 for word in lettered) and all(word in name or word in initials for word in lettered):
        return MIN_SIMILARITY  # Ada, or A. Lovelace
    if len(name) > 1:
        runs = [words[at : at + count] for at in range(len(words)) for count in (len(name), len(name) + 1)]
    else:  # a lone word is easily like another, as files is like Miles
        runs = [run for run in (words, lettered) if run and [run[0][0]] == initials]
    spellings = {"".join(name[first:] + name[:first]) for first in range(len(name))}
    pairs = (SequenceMatcher(None, "".join(run), spelling) for run in runs for spelling in spellings)
    return max((pair.ratio() for pair in pairs if pair.quick_ratio() >= MIN_SIMILARITY), default=0.0)


def _places(file: PurePosixPath) -> Iterator[str]:
    """What may be a name and nothing else, the surest first."""
    yield file.parent.name
    lead = re.split(" - |__", file.stem)[0]
    for word in reversed(list(WORD.finditer(lead))):  # less the numbers after it
        yield lead[: word.end()]
        if not word[0].isdecimal():
            break
    yield from (folder.name for folder in file.parent.parents)
