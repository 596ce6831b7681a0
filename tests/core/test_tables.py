import csv
import io

import pyarrow.parquet

from siglib.core.tables import as_csv, as_parquet

ROWS = [{"dataset": '=HYPERLINK("x")', "score": -1.5}, {"dataset": "Zoë, 007", "seed": 3}, {"dataset": " @x"}]


def test_csv_keeps_names_as_text_and_numbers_as_numbers():
    text = io.StringIO(as_csv(ROWS).decode("utf-8-sig"))
    assert list(csv.reader(text, quoting=csv.QUOTE_NONNUMERIC)) == [
        ["dataset", "score", "seed"],
        ['\'=HYPERLINK("x")', -1.5, ""],
        ["Zoë, 007", "", 3],
        ["' @x", "", ""],
    ]


def test_parquet_keeps_values_exactly():
    table = pyarrow.parquet.read_table(io.BytesIO(as_parquet(ROWS)))
    assert table.to_pylist() == [{"score": None, "seed": None} | row for row in ROWS]
