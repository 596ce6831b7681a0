"""Where the files that ship beside the code are, and reading and writing files safely."""

import os
import uuid
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the top-level app.py, pages/, data/ and .streamlit/ inside the package.
BUNDLE = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
DATA = BUNDLE / "data"


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """`durable` also waits for the disk, so that the file outlasts a power cut and not only a kill."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def bytes_if_any(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
