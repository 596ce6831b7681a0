"""What was trained, with everything needed to compare it, use it and do it again."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from siglib.core.arrays import packed, unpacked
from siglib.core.files import bytes_if_any, write_atomically
from siglib.core.tables import Row
from siglib.errors import InputError
from siglib.methods import method_named
from siglib.verification.trained import CalibrationResult, Model, Task
from siglib.workspace.datasets import ENROLLED, delete_unused_images
from siglib.workspace.store import Store
from siglib.workspace.store.database import GIVEN_IDS, MemoryCache, insert, query

if TYPE_CHECKING:  # no check waits for the methods' classes
    from siglib.methods.base import Prediction, Result

Status = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE = ("queued", "running")
TASK = "(matcher->>'task')"
RESULT_TABLES = ("metrics", "run_tables", "predictions")
PREDICTION_COLUMNS = ("writer", "label", "signature", "digest", "fold", "predicted", "correct", "score")


@dataclass(frozen=True)
class Run:
    id: str
    job_id: str  # the runs of a sweep share one
    method: str
    dataset: str
    fingerprint: str
    synthetic: bool
    status: Status
    error: str | None
    seconds: float | None
    device: str | None
    created_at: datetime
    settings: dict[str, Any]
    versions: dict[str, str]
    notes: list[str]
    task: Task | None  # what its model can be chosen for
    metrics: dict[str, float]

    @property
    def protocol(self) -> str:
        """Runs under different protocols answer different questions, so their scores do not compare."""
        return str(self.settings.get("protocol", ""))

    @property
    def headline(self) -> str:
        """The metric that stands for the run: `accuracy`, or else its method's first."""
        return "accuracy" if "accuracy" in self.metrics else next(iter(method_named(self.method).metric_help))

    def metric_text(self, name: str) -> str:
        return method_named(self.method).metric_text(name, self.metrics[name])

    def as_row(self) -> Row:
        facts = ("id", "job_id", "method", "dataset", "synthetic", "status", "seconds")
        return {name: getattr(self, name) for name in facts} | self.metrics | self.settings


def ranked(runs: Sequence[Run]) -> list[Run]:
    """Within each protocol, best first by validation score. Ranking by test metrics would flatter the winner."""
    protocols = {protocol: place for place, protocol in enumerate(dict.fromkeys(run.protocol for run in runs))}
    return sorted(runs, key=lambda run: (protocols[run.protocol], -run.metrics.get("validation_score", -np.inf)))


_every_run: MemoryCache[list[Run]] = MemoryCache()


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self, job_id: str | None = None) -> list[Run]:
        """Newest first. Without `job_id`, the very same list for as long as nothing changes."""
        if job_id:
            return self._select("job_id = $job", job=job_id)
        state = self._store.query("SELECT bit_xor(hash(id, status)) FROM runs")
        return _every_run.get((self._store.home, *state), lambda: self._select("true"))

    def with_id(self, run_id: str) -> Run | None:
        return next(iter(self._select("id = $id", id=run_id)), None)

    def latest_job(self, method: str) -> list[Run]:
        latest = "SELECT job_id FROM runs WHERE method = $method ORDER BY created_at DESC LIMIT 1"
        return self._select(f"job_id = ({latest})", method=method)

    def finished(self, method: str, most: int) -> list[Run]:
        """Those on real data first, then the newest."""
        sql = """SELECT id FROM runs WHERE method = $method AND status = 'done'
                 ORDER BY synthetic, created_at DESC LIMIT $most"""
        return self._select(f"id IN ({sql})", method=method, most=most)

    def able_to(self, task: Task) -> list[tuple[str, str, str]]:
        """The id, method and dataset of each run whose model can stand in for the built-in one, newest first."""
        sql = f"SELECT id, method, dataset FROM runs WHERE {TASK} = $task ORDER BY created_at DESC, position"
        return self._store.query(sql, task=task)

    def tables(self, run: Run) -> dict[str, list[Row]]:
        rows = self._store.query("SELECT name, content FROM run_tables WHERE run_id = $id", id=run.id)
        return {name: json.loads(content) for name, content in rows}

    def predictions(self, run: Run) -> list[Row]:
        sql = f"SELECT {', '.join(PREDICTION_COLUMNS)} FROM predictions WHERE run_id = $id"
        return [dict(zip(PREDICTION_COLUMNS, row, strict=True)) for row in self._store.query(sql, id=run.id)]

    def model(self, run_id: str, task: Task) -> Model:
        rows = self._store.query("SELECT method, status, notes, matcher FROM runs WHERE id = $id", id=run_id)
        if not rows:
            raise InputError(f"There is no run {run_id}.")
        ((method, status, notes, matcher),) = rows
        if status != "done":
            raise InputError(f"Run {run_id} has no model: it is {status}.")
        if matcher is None:
            raise InputError(" ".join([f"Run {run_id} is for the lab alone.", *json.loads(notes)]))
        trained = CalibrationResult.from_json(json.loads(matcher))
        if trained.task != task:
            raise InputError(f"Run {run_id} can {trained.task}, but not {task}.")
        if not (arrays := unpacked(bytes_if_any(self._model_path(run_id)))):
            raise InputError(f"The model file of run {run_id} is missing or damaged. Train it again.")
        return method_named(method).model(f"{method}+{run_id}", arrays, trained)

    def start(self, run: Run, fingerprint: str, device: str, versions: Mapping[str, str]) -> None:
        sql = f"""UPDATE runs SET status = 'running', fingerprint = $fingerprint, device = $device, versions = $versions
                  WHERE id = $id AND status IN {ACTIVE}"""
        self._store.query(sql, id=run.id, fingerprint=fingerprint, device=device, versions=json.dumps(versions))

    def finish(self, run: Run, result: Result, seconds: float) -> None:
        predictions = [(run.id, *_prediction_row(one)) for one in result.predictions]
        tables = [(run.id, name, json.dumps(rows)) for name, rows in result.tables.items()]
        with self._store.connect() as database:
            write_atomically(self._model_path(run.id), packed(result.model))
            insert(database, "metrics", [(run.id, name, float(value)) for name, value in result.metrics.items()])
            insert(database, "run_tables", tables)
            insert(database, "predictions", predictions)
            if run.dataset == ENROLLED:  # someone may have been forgotten meanwhile
                sql = "DELETE FROM predictions WHERE run_id = $id AND writer NOT IN (SELECT id FROM people)"
                query(database, sql, id=run.id)
            matcher = result.trained and json.dumps(asdict(result.trained))
            sql = "UPDATE runs SET status = 'done', seconds = $took, notes = $notes, matcher = $matcher WHERE id = $id"
            query(database, sql, id=run.id, took=seconds, notes=json.dumps(result.notes), matcher=matcher)

    def fail(self, runs: Sequence[Run], cause: str) -> None:
        """Those of them that have not ended."""
        sql = f"UPDATE runs SET status = 'failed', error = $cause WHERE id IN {GIVEN_IDS} AND status IN {ACTIVE}"
        self._store.query(sql, ids=[run.id for run in runs], cause=cause)

    def delete(self, run_ids: Sequence[str]) -> None:
        with self._store.connect(erasing=True) as database:
            if query(database, f"SELECT 1 FROM runs WHERE id IN {GIVEN_IDS} AND status IN {ACTIVE}", ids=run_ids):
                raise InputError("A run that has not ended cannot be deleted. Cancel it first.")
            for table in RESULT_TABLES:
                query(database, f"DELETE FROM {table} WHERE run_id IN {GIVEN_IDS}", ids=run_ids)
            query(database, f"DELETE FROM runs WHERE id IN {GIVEN_IDS}", ids=run_ids)
            query(database, "DELETE FROM jobs WHERE id NOT IN (SELECT job_id FROM runs)")
            delete_unused_images(database)

    def copy_job(self, job_id: str, other: Runs) -> None:
        """Add a finished job's runs, with their models, to another workspace."""
        of_job = "run_id IN (SELECT id FROM runs WHERE job_id = $job)"
        chosen = {"jobs": "id = $job", "runs": "job_id = $job"} | dict.fromkeys(RESULT_TABLES, of_job)
        with self._store.connect() as database:
            rows = {
                table: query(database, f"FROM {table} WHERE {where}", job=job_id) for table, where in chosen.items()
            }
            models = {run: self._model_path(run).read_bytes() for run, *_ in rows["runs"]}
        with other._store.connect() as database:
            for run, model in models.items():
                write_atomically(other._model_path(run), model)
            for table, own in rows.items():
                insert(database, table, own)

    def _select(self, condition: str, **values: object) -> list[Run]:
        sql = f"""
            WITH chosen AS (FROM runs WHERE {condition}),
            measured AS (
                SELECT run_id, map(list(name), list(value)) AS metrics FROM metrics
                WHERE run_id IN (SELECT id FROM chosen) GROUP BY run_id
            )
            SELECT id, job_id, method, dataset, fingerprint, synthetic, status, error, seconds, device, created_at,
                   settings, versions, notes, {TASK}, coalesce(metrics, MAP {{}})
            FROM chosen LEFT JOIN measured ON run_id = id ORDER BY created_at DESC, position"""
        return [_run(row) for row in self._store.query(sql, **values)]

    def _model_path(self, run_id: str) -> Path:
        return self._store.models / f"{run_id}.safetensors"


def _prediction_row(one: Prediction) -> tuple[object, ...]:
    sample = (one.sample.writer, one.sample.label, one.sample.name, one.sample.digest)
    return *sample, int(one.fold), one.predicted, bool(one.correct), float(one.score)


def _run(row: tuple[Any, ...]) -> Run:
    created_at, settings, versions, notes, task, metrics = row[10:]
    parsed = (created_at.replace(tzinfo=UTC), *map(json.loads, (settings, versions, notes)), task, metrics)
    return Run(*row[:10], *parsed)
