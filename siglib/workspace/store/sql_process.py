"""Answers one query of `sql.py`. It is run as a script, since importing siglib would take longer than the query."""

import json
import sys
from typing import Any

import duckdb

MAX_CELL_LENGTH = 2000


def answer(snapshot: str, sql: str, config: dict[str, Any], max_rows: int) -> dict[str, object]:
    def plain(column: tuple[Any, ...]) -> list[Any]:
        """Numbers if all are ordinary ones, else text."""
        numbers = all(
            cell is None or isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 2**63) for cell in column
        )
        return [cell if numbers or cell is None else str(cell)[:MAX_CELL_LENGTH] for cell in column]

    try:
        with duckdb.connect(snapshot, read_only=True, config=config) as database:
            database.execute("SET enable_external_access = false; SET lock_configuration = true")
            if not database.extract_statements(sql):
                return {"error": "Type a query first."}
            rows = database.execute(sql).fetchmany(max_rows)
            return {
                "columns": [column[0] for column in database.description],
                "rows": list(zip(*map(plain, zip(*rows, strict=True)), strict=True)),
            }
    except duckdb.Error as error:
        return {"error": str(error)[:MAX_CELL_LENGTH]}


if __name__ == "__main__":
    print(json.dumps(answer(*json.load(sys.stdin))))
