"""A folder or a zip, as a list of files that can be read. Nothing is unpacked, so no path in it is ever written to."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from siglib.errors import InputError
from siglib.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES
from siglib.readers import check_size, read_bytes

DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError, EOFError, ValueError)  # of a zip


@dataclass(frozen=True)
class Entry:
    path: str  # with forward slashes
    size: int
    read: Callable[[], bytes]


Source = Path | IO[bytes] | list[Entry]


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
    if isinstance(source, Path) and source.is_dir():
        yield within_limits(_folder_entries(source))
        return
    try:
        archive = zipfile.ZipFile(source)
    except DAMAGED as error:
        raise InputError("this is not a folder or a zip, or the zip is damaged or cut off.") from error
    except OSError as error:
        raise InputError(f"the folder or zip cannot be opened ({error.strerror}).") from error
    with archive:
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        yield within_limits(Entry(_zip_path(m), m.file_size, partial(_read_member, archive, m)) for m in members)


def within_limits(entries: Iterator[Entry]) -> list[Entry]:
    listed = list(islice(entries, MAX_ARCHIVE_FILES + 1))
    if len(listed) > MAX_ARCHIVE_FILES:
        raise InputError(f"there are too many files: the limit is {MAX_ARCHIVE_FILES:,}.")
    if (size := sum(entry.size for entry in listed)) > MAX_ARCHIVE_BYTES:
        raise InputError(f"the files come to {size / 1e9:,.0f} GB; the limit is {MAX_ARCHIVE_BYTES / 1e9:.0f} GB.")
    return listed


def _folder_entries(folder: Path) -> Iterator[Entry]:
    folder = folder.resolve()
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_file():
                # The folder's own name stays, since it may be the person's.
                inside = os.fsencode(path.relative_to(folder.parent).as_posix()).decode(errors="replace")
                yield Entry(inside, path.stat().st_size, partial(read_bytes, path))


def _zip_path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS and Linux write UTF-8 names without saying so
        recoded = name.encode("cp437", errors="replace").decode(errors="replace")
        name = name if "\ufffd" in recoded or "?" in recoded else recoded
    return name.replace("\\", "/")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size)
    if member.flag_bits & 1:
        raise InputError("the file is locked with a password.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except (*DAMAGED, OSError) as error:
        raise InputError("the file is damaged in the zip, or packed in a way that is not supported.") from error
