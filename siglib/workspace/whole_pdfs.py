"""Formats 1 to 4 stored a PDF whole if its page showed one signature alone. Put each one's picture in its place."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from siglib.errors import InputError
from siglib.readers import decode
from siglib.readers.image import encode_png
from siglib.readers.pdf import is_pdf
from siglib.reading.stripping import bare_file
from siglib.signature import Scan
from siglib.workspace.database import Connection, query
from siglib.workspace.sweeping import THINNED
from siglib.writing import write_whole

AS_GIVEN = "SELECT file FROM enrolments WHERE origin IS NULL UNION SELECT file FROM check_inputs WHERE origin IS NULL"
ONE_IMAGES = "SELECT id, position FROM samples JOIN datasets ON id = dataset_id WHERE layout = 'one image'"


def replace_whole_pdfs(database: Connection) -> None:
    """In the migration's transaction. The PDFs go only with the sweep that follows it, so a kill loses nothing."""
    ((path,),) = query(database, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()")
    if not path or not ((home := Path(path).parent) / "files").is_dir():  # a copy, to be read
        return
    changes = []
    for (key,) in query(database, AS_GIVEN):
        if scan := _page_of(home / "files" / key, key):
            picture = bare_file(scan)
            changes.append((key, hashlib.sha256(picture).hexdigest()))
            write_whole(home / "files" / changes[-1][1], picture)
            (home / "erasing").touch()
    for table in ("enrolments", "check_inputs") if changes else ():
        sql = f"""UPDATE {table} SET file = change[2], origin = json_object('sha256', file)
                  FROM unnest(from_json($changes, '[["VARCHAR"]]')) AS given(change) WHERE file = change[1]"""
        query(database, sql, changes=json.dumps(changes))
    for key, position in query(database, ONE_IMAGES):
        folder = home / "datasets" / key
        if scan := _page_of(folder / str(position)):  # the whole picture, whose digest its GANs go by
            write_whole(folder / str(position + 1), encode_png(scan))
            query(database, "UPDATE samples SET position = position + 1 WHERE dataset_id = $id", id=key)
            (folder / THINNED).touch()
            (home / "erasing").touch()


def _page_of(path: Path, sha256: str | None = None) -> Scan | None:
    """None if it is no PDF. One that is missing or damaged is left for whoever opens it to report."""
    with suppress(OSError, InputError), path.open("rb") as file:
        if is_pdf(start := file.read(1024)):
            data = start + file.read()
            if sha256 in (None, hashlib.sha256(data).hexdigest()) and isinstance(scan := decode(data), Scan):
                return scan
    return None
