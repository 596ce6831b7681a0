"""The workspaces that earlier releases made, and all that a workspace holds."""

from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "workspaces"


def contents(workspace):
    tables = [name for (name,) in workspace.store.query("SHOW TABLES") if name != "jobs"]
    files = (
        path
        for name in ("files", "datasets", "models", "checkpoints")
        for path in (workspace.store.home / name).rglob("*")
    )
    return {table: workspace.store.query(f"FROM {table} ORDER BY ALL") for table in tables} | {
        path.relative_to(workspace.store.home): path.read_bytes() for path in files if path.is_file()
    }
