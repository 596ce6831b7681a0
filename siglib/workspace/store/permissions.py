"""Keep the workspace's files from other accounts. Its folder may be anyone's, and hold other things."""

import os
import re
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

OTHERS = 0o077
OUR_NAMES = re.compile(r"[0-9a-f]{8}|sketches\.|unfinished-|tmp\w{8}$")  # how those in the workspace's folders start

_umasks: list[int] = []  # one for each `privately` under way; the first is the user's own
_lock = threading.Lock()


@contextmanager
def privately() -> Iterator[None]:
    """What this process creates meanwhile is the owner's alone. Only the umask reaches the files that DuckDB makes."""
    with _lock:
        _umasks.append(os.umask(OTHERS))
    try:
        yield
    finally:
        with _lock:
            os.umask(_umasks.pop())


def close_to_others(files: Sequence[Path], folders: Sequence[Path]) -> None:
    """For what was copied, unpacked or made by an earlier release. If these are closed, so is all that they hold."""
    if not (exposed := [path for path in (*folders, *files) if _is_exposed(path)]):
        return
    probe, *rest = exposed
    _close(probe)
    if _is_exposed(probe):  # Windows, a disk without permissions, or another account's workspace
        return
    for folder in folders:
        _close_within(folder, OUR_NAMES)
    for path in rest:
        _close(path)


def _close_within(folder: Path, names: re.Pattern[str] | None = None) -> None:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_symlink() and (names is None or names.match(entry.name)):
                _close(path := Path(entry))
                if entry.is_dir():
                    _close_within(path)


def _is_exposed(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return bool(path.stat().st_mode & OTHERS)
    return False


def _close(path: Path) -> None:
    with suppress(OSError):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~OTHERS)
