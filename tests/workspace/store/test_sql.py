import pytest

from siglib.errors import InputError
from siglib.workspace.store import sql
from tests.support.samples import references


def test_a_query_sees_the_tables_and_is_cut_at_the_limit(workspace):
    workspace.people.enrol("Zoë", references("ink", count=1))
    answer = sql.ask(workspace.store, "SELECT name, n FROM people, range(5000) AS numbers(n) ORDER BY n")
    assert (answer.columns, answer.rows[1], len(answer.rows), answer.cut_short) == (
        ["name", "n"],
        ["Zoë", 1],
        1000,
        True,
    )
    assert not list(workspace.store.snapshots.iterdir())


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM runs", "read-only"),
        ("SELECT * FROM read_text('{folder}/secret.txt')", "disabled"),
        ("COPY (SELECT 1) TO '{folder}/out.csv'", "disabled"),
        ("ATTACH '{folder}/other.duckdb'", "disabled|read-only"),
        ("SET enable_external_access = true", "locked"),
        ("SELEKT", "syntax"),
        ("-- nothing", "Type a query"),
    ],
)
def test_a_query_cannot_write_or_reach_files(workspace, tmp_path, query, cause):
    (tmp_path / "secret.txt").write_text("secret")
    with pytest.raises(InputError, match=cause):
        sql.ask(workspace.store, query.format(folder=tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "secret.txt"]


def test_what_is_no_ordinary_number_comes_as_text(workspace):
    answer = sql.ask(workspace.store, "SELECT 1::hugeint << 100, [1, 2], NULL, now()::date IS NULL, now()")
    assert answer.rows[0][:4] == [str(2**100), "[1, 2]", None, False]


def test_an_endless_query_is_stopped(workspace, monkeypatch):
    monkeypatch.setattr(sql, "SECONDS", 1)
    with pytest.raises(InputError, match="limit of 1 s"):
        sql.ask(workspace.store, "SELECT sum(hash(n)) FROM range(1000000000000000) AS numbers(n)")
