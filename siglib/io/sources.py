"""A folder or a zip, as a list of files that can be read. Nothing is unpacked, so no path in it is ever written to."""

import lzma
import os
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from siglib.core.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES
from siglib.errors import InputError
from siglib.io.decoding import check_size, read_bytes
from siglib.io.text import WINDOWS_ZIP

DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError, EOFError, ValueError)  # of a zip
UTF8_FLAG, UNICODE_PATH_FIELD = 0x800, 0x7075  # in the zip specification


@dataclass(frozen=True)
class Entry:
    path: str  # with forward slashes
    size: int
    read: Callable[[], bytes]
    location: Path | None = None  # if it is a file on disk
    problem: str = ""  # why it cannot be read, if that is known beforehand


Source = Path | IO[bytes] | list[Entry]


def typed_path(text: str) -> Path:
    """Without the quotes that it was copied with. A ~ that stands for nobody's home is part of the name."""
    text = text.strip().strip('"')
    with suppress(RuntimeError, ValueError):
        return Path(text).expanduser()
    return Path(text)


def is_folder(source: Source) -> bool:
    return isinstance(source, Path) and os.path.isdir(source)  # noqa: PTH112  (pathlib's raises on too long a name)


def refuse(cause: str) -> bytes:
    """In place of reading a file."""
    raise InputError(cause)


def unreadable(path: PurePosixPath | str, cause: str) -> Entry:
    return Entry(_printable(path), 0, partial(refuse, cause), problem=cause)


def is_hidden(name: str) -> bool:
    """Or left by the system or by Office."""
    path = PurePosixPath(name)
    return (
        path.name.startswith((".", "~$"))
        or "__MACOSX" in path.parts
        or path.name.lower() in ("thumbs.db", "desktop.ini")
    )


@contextmanager
def open_source(source: Source) -> Iterator[list[Entry]]:
    if isinstance(source, list):
        yield within_limits(iter(source))
        return
    if isinstance(source, Path) and is_folder(source):
        yield within_limits(_folder_entries(source))
        return
    try:
        archive = zipfile.ZipFile(source)
    except DAMAGED as error:
        raise InputError("this is not a folder or a zip, or the zip is damaged or cut off.") from error
    except OSError as error:
        raise InputError(f"the folder or zip cannot be opened ({error.strerror}).") from error
    with archive:
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        yield within_limits(Entry(_zip_path(m), m.file_size, partial(_read_member, archive, m)) for m in members)


def within_limits(entries: Iterator[Entry]) -> list[Entry]:
    listed = list(islice(entries, MAX_ARCHIVE_FILES + 1))
    if len(listed) > MAX_ARCHIVE_FILES:
        raise InputError(f"there are too many files: the limit is {MAX_ARCHIVE_FILES:,}.")
    if (size := sum(entry.size for entry in listed)) > MAX_ARCHIVE_BYTES:
        raise InputError(f"the files come to {size / 1e9:,.0f} GB; the limit is {MAX_ARCHIVE_BYTES / 1e9:.0f} GB.")
    return listed


def _folder_entries(folder: Path) -> Iterator[Entry]:
    """Through links too, but each folder once. What cannot be read is an entry that says why."""
    root = folder.resolve()
    own_name = Path(os.path.abspath(folder)).name  # noqa: PTH100  (it may be the person's, even if it is a link's)
    waiting, seen = [(root, PurePosixPath(own_name))], {root}
    while waiting:
        real, shown = waiting.pop()
        try:
            names = sorted(child.name for child in real.iterdir())
        except OSError as error:
            yield unreadable(shown, f"the folder cannot be opened ({error.strerror}).")
            continue
        for name in names:
            path, inside = real / name, shown / name
            if not is_folder(path):
                yield _file_entry(path, inside)
            elif (target := path.resolve()) in seen or (target != path and target.is_relative_to(root)):
                yield unreadable(inside, "it is a link to a folder that is already read under another name.")
            elif target in root.parents:
                yield unreadable(inside, "it is a link to a folder that holds the one given, and is not followed.")
            else:
                seen.add(target)
                waiting.append((target, inside))


def _file_entry(path: Path, inside: PurePosixPath) -> Entry:
    try:
        if path.is_file():
            return Entry(_printable(inside), path.stat().st_size, partial(read_bytes, path), path)
    except OSError as error:
        return unreadable(inside, f"the file cannot be opened ({error.strerror}).")
    return unreadable(inside, "it is a link that leads nowhere, or no ordinary file.")


def _printable(path: PurePosixPath | str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _zip_path(member: zipfile.ZipInfo) -> str:
    name = member.orig_filename
    if not member.flag_bits & UTF8_FLAG:  # so zipfile took it for cp437. macOS and Linux write UTF-8 without saying so.
        name = _name_bytes(name.encode("cp437"), member.extra).decode(errors=WINDOWS_ZIP)
    return name.partition("\0")[0].replace("\\", "/")


def _name_bytes(stored: bytes, extra: bytes) -> bytes:
    """7-Zip and WinRAR repeat the name in UTF-8, in a field that zipfile reads only from Python 3.12 on."""
    start = struct.pack("<BI", 1, zlib.crc32(stored))
    while len(extra) >= 4:
        field, size = struct.unpack_from("<HH", extra)
        content, extra = extra[4 : 4 + size], extra[4 + size :]
        if field == UNICODE_PATH_FIELD and content.startswith(start):
            return content.removeprefix(start) or stored
    return stored


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    if member.flag_bits & 1:
        raise InputError("the file is locked with a password.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except (*DAMAGED, OSError) as error:
        raise InputError("the file is damaged in the zip, or packed in a way that is not supported.") from error
