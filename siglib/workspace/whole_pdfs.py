"""Formats 1 to 4 stored a PDF whole if its page showed one signature alone. Put each one's picture in its place."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from siglib.core.files import write_whole
from siglib.core.parallel import in_processes, processes_for
from siglib.detection.upload import bare_file
from siglib.errors import InputError
from siglib.io.decoding import decode
from siglib.io.images.pdf import is_pdf
from siglib.io.images.raster import encode_png
from siglib.signature import Scan
from siglib.workspace.database import Connection, query
from siglib.workspace.sweeping import THINNED

WORTH_PROCESSES, AT_A_TIME = 40, 64  # PDFs
AS_GIVEN = "SELECT file FROM enrolments WHERE origin IS NULL UNION SELECT file FROM check_inputs WHERE origin IS NULL"
ONE_IMAGES = "SELECT id, position FROM samples JOIN datasets ON id = dataset_id WHERE layout = 'one image'"


def replace_whole_pdfs(database: Connection) -> None:
    """In the migration's transaction. The PDFs go only with the sweep that follows it, so a kill loses nothing."""
    ((path,),) = query(database, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()")
    if not path or not ((home := Path(path).parent) / "files").is_dir():  # a copy, to be read
        return
    files, changes = home / "files", []
    pdfs = [key for (key,) in query(database, AS_GIVEN) if _holds_pdf(files / key)]
    processes = processes_for(len(pdfs), worth_it=WORTH_PROCESSES)
    for start in range(0, len(pdfs), AT_A_TIME):
        keys = pdfs[start : start + AT_A_TIME]
        for key, picture in zip(
            keys, in_processes(_picture_of, ((files / key,) for key in keys), processes), strict=True
        ):
            if picture:
                changes.append((key, hashlib.sha256(picture).hexdigest()))
                write_whole(files / changes[-1][1], picture)
                (home / "erasing").touch()
    for table in ("enrolments", "check_inputs") if changes else ():
        sql = f"""UPDATE {table} SET file = change[2], origin = json_object('sha256', file)
                  FROM unnest(from_json($changes, '[["VARCHAR"]]')) AS given(change) WHERE file = change[1]"""
        query(database, sql, changes=json.dumps(changes))
    for key, position in query(database, ONE_IMAGES):
        folder = home / "datasets" / key
        if scan := _page_of(folder / str(position)):  # the whole picture, whose digest its GANs go by
            write_whole(folder / str(position + 1), picture := encode_png(scan))
            sql = "UPDATE samples SET position = position + 1, sha256 = $sha256 WHERE dataset_id = $id"
            query(database, sql, sha256=hashlib.sha256(picture).hexdigest(), id=key)
            (folder / THINNED).touch()
            (home / "erasing").touch()


def _holds_pdf(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return is_pdf(file.read(1024))
    return False


def _picture_of(path: Path) -> bytes | None:
    scan = _page_of(path, path.name)
    return bare_file(scan) if scan else None


def _page_of(path: Path, sha256: str | None = None) -> Scan | None:
    """None if it is no PDF. One that is missing or damaged is left for whoever opens it to report."""
    with suppress(OSError, InputError):
        data = path.read_bytes()
        if (
            is_pdf(data)
            and sha256 in (None, hashlib.sha256(data).hexdigest())
            and isinstance(scan := decode(data), Scan)
        ):
            return scan
    return None
