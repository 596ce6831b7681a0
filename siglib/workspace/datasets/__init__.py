"""Datasets: the imported ones, the enrolled people, and the built-in demo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from siglib.core.wording import counted
from siglib.dataset import Dataset, Sample, content_digest, fingerprint_of
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.ink.rendering import render
from siglib.io.datasets.importing import Skipped, split_remarks
from siglib.io.decoding import blank, decode, read_bytes
from siglib.io.ink.points import AmbiguousInkError
from siglib.io.sources import Entry, Source
from siglib.signature import Ink, Kind, Signature
from siglib.synthetic import DEMO_NAMES, demo_dataset
from siglib.verification.references import refuse_generated
from siglib.workspace.datasets.importing import Progress, import_dataset, open_dataset, refused_samples
from siglib.workspace.people import People
from siglib.workspace.people.cached_gallery import CachedFeatures
from siglib.workspace.people.names import id_named, tidy
from siglib.workspace.store import Store
from siglib.workspace.store.database import Connection, MemoryCache, query, scalars
from siglib.workspace.store.files import StoredFile
from siglib.workspace.store.layout import THINNED

ENROLLED = "Enrolled people"
BUILT_IN = (*DEMO_NAMES.values(), ENROLLED)
ONE_IMAGE = "one image"  # the layout of a dataset that only holds a run's input: it is unlisted, and goes with its runs


@dataclass(frozen=True)
class StoredDataset:
    dataset: Dataset
    layout: str
    skipped: list[Skipped]

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {label}" for label, count in sorted(self.dataset.labels.items(), reverse=True))
        duplicates = sum(len(group) - 1 for group in self.dataset.duplicates)
        said = [
            f"{self.dataset.name} ({self.layout}): {counted(len(self.dataset.writers), 'writer')}, {counts}; "
            f"{counted(duplicates, 'duplicate')}, {counted(len(self.skipped), 'file')} skipped."
        ]
        if self.generated:
            said.append(f"{counted(self.generated, 'image')} generated, not signed.")
        return " ".join(said + self.split_remarks)

    @cached_property
    def split_remarks(self) -> list[str]:
        return split_remarks([(sample.writer, sample.split) for sample in self.dataset.samples])

    @cached_property
    def generated(self) -> int:
        return sum(sample.source is not None for sample in self.dataset.samples)

    @cached_property
    def signed(self) -> dict[Kind, Dataset]:
        """Without the generated images."""
        if len(self.dataset.kinds) == 1 and not self.generated:
            return dict.fromkeys(self.dataset.kinds, self.dataset)
        signed = [sample for sample in self.dataset.samples if sample.source is None]
        return {
            kind: replace(self.dataset, samples=tuple(sample for sample in signed if sample.kind == kind))
            for kind in self.dataset.kinds
        }


_opened: MemoryCache[StoredDataset] = MemoryCache(3)  # a page opens one at every click


class Datasets:
    def __init__(self, store: Store, people: People) -> None:
        self._store, self._people = store, people

    def names(self, kind: Kind | None = None) -> list[str]:
        """Of all datasets, or of those that hold signatures of `kind` to train on."""
        sql = """SELECT name FROM datasets WHERE layout != $unlisted
                 AND id IN (SELECT dataset_id FROM samples WHERE $kind IS NULL OR (kind = $kind AND source IS NULL))
                 ORDER BY lower(name)"""
        demos = (name for its_kind, name in DEMO_NAMES.items() if kind in (None, its_kind))
        return [*(name for (name,) in self._store.query(sql, kind=kind, unlisted=ONE_IMAGE)), *demos, ENROLLED]

    def for_training(self, name: str, kind: Kind) -> Dataset:
        """Its signatures of one kind. Enrolled people go by opaque ids, so that no run holds their names.

        Generated images are set apart, so that no method can test on one. They come from any dataset that has some.
        """
        stored = self._enrolled(opaque=True) if tidy(name).lower() == ENROLLED.lower() else self.open(name)
        signed = stored.signed.get(kind) or replace(stored.dataset, samples=())
        generated = self._generated_from(signed.samples)
        return replace(signed, generated=generated) if generated else signed

    def refused(self, name: str, progress: Progress | None = None) -> set[str]:
        """The digests of the signatures that an earlier release stored, and that can no longer be trained on."""
        if tidy(name).lower() != ENROLLED.lower():
            return refused_samples(self._store, name, progress)
        references = [one for person in self._people.all() for one in person.references]
        keys = CachedFeatures(self._store).refused(references)
        return {one.digest for one in references if one.file.key in keys}

    def keep_image(self, upload: Upload) -> Dataset:
        """Store what `image_dataset` gives, so that a job can open it."""
        dataset = image_dataset(upload)
        with self._store.connect() as database:
            kept = id_named(database, "datasets", dataset.name)
        if not kept:
            data = _as_scan(upload).data
            self.import_entries([Entry("unknown/image.png", len(data), lambda: data)], dataset.name, layout=ONE_IMAGE)
        return self.for_training(dataset.name, "scan")

    def open(self, name: str) -> StoredDataset:
        if tidy(name).lower() == ENROLLED.lower():
            return self._enrolled()
        for kind, demo_name in DEMO_NAMES.items():
            if tidy(name).lower() == demo_name.lower():
                return StoredDataset(demo_dataset(kind), "a seeded generator", [])
        with self._store.connect() as database:
            key = self._id(database, name)
            sql = "SELECT name, layout, synthetic, fingerprint FROM datasets WHERE id = $id"
            ((name, layout, synthetic, fingerprint),) = query(database, sql, id=key)
        return _opened.get(
            (self._store.home, key, fingerprint), lambda: self._load(key, name, layout, synthetic, fingerprint)
        )

    def import_from(self, source: Source, name: str, progress: Progress | None = None) -> StoredDataset:
        """Import a folder or a zip."""
        with open_dataset(source) as entries:
            return self.import_entries(entries, name, progress)

    def import_entries(
        self, entries: list[Entry], name: str, progress: Progress | None = None, layout: str = ""
    ) -> StoredDataset:
        """The dataset appears whole or not at all. After an interruption, the same import resumes."""
        import_dataset(self._store, entries, name, layout, BUILT_IN, progress)
        return self.open(name)

    def delete(self, name: str) -> None:
        with self._store.connect(erasing=True) as database:
            _delete(database, self._id(database, name))

    def _load(self, key: str, name: str, layout: str, synthetic: bool, fingerprint: str) -> StoredDataset:
        of_dataset, folder = "WHERE dataset_id = $id ORDER BY position", self._store.datasets / key
        with self._store.connect() as database:
            columns = "position, writer, label, path, kind, digest, source, split"
            rows = query(database, f"SELECT {columns} FROM samples {of_dataset}", id=key)
            skipped = query(database, f"SELECT path, reason FROM skipped_files {of_dataset}", id=key)
        samples = tuple(
            Sample(writer, label, path, kind, digest, partial(_load, folder, position, path), source, split)
            for position, writer, label, path, kind, digest, source, split in rows
        )
        dataset = Dataset(name, samples, synthetic)
        vars(dataset)["fingerprint"] = fingerprint
        return StoredDataset(dataset, layout, [Skipped(*row) for row in skipped])

    def _generated_from(self, signed: Sequence[Sample]) -> tuple[Sample, ...]:
        """Each takes the writer and the label of its source."""
        sql = """SELECT DISTINCT ON (digest) source, digest, dataset_id, position, path FROM samples
                 WHERE source IS NOT NULL ORDER BY digest"""
        rows = self._store.query(sql)
        sources = {sample.digest: sample for sample in signed} if rows else {}
        return tuple(
            replace(
                sources[source],
                name=path,
                digest=digest,
                load=partial(_load, self._store.datasets / key, position, path),
                source=source,
            )
            for source, digest, key, position, path in rows
            if source in sources
        )

    def _enrolled(self, *, opaque: bool = False) -> StoredDataset:
        def make() -> StoredDataset:
            samples, synthetic = [], False
            for person in self._people.all():
                for one in person.references:
                    file = StoredFile(self._store, one.file.key, one.id) if opaque else one.file
                    writer = person.id if opaque else person.name
                    samples.append(Sample(writer, "genuine", file.name, one.kind, one.digest, file.signature))
                    synthetic |= one.synthetic
            return StoredDataset(Dataset(ENROLLED, tuple(samples), synthetic), "the People page", [])

        return _opened.get((self._people.state(), opaque), make)

    @staticmethod
    def _id(database: Connection, name: str) -> str:
        if key := id_named(database, "datasets", name):
            return key
        raise InputError(f"No dataset was imported as {tidy(name)}.")


def image_dataset(upload: Upload) -> Dataset:
    """One signature as a dataset, with nothing stored. Ink is drawn as a picture."""
    refuse_generated([upload.signature], role="trained on by itself")
    scan = _as_scan(upload).decoded()
    digest = content_digest(scan)
    sample = Sample("unknown", "genuine", "unknown/image.png", "scan", digest, lambda: scan)
    return Dataset(f"Image {digest[:8]}", (sample,), scan.synthetic)


def load_for_display(sample: Sample) -> Signature:
    """What can be seen of it, even if it can no longer be trained on."""
    try:
        return sample.load()
    except InputError as error:
        unclear = error.__cause__
        if isinstance(unclear, AmbiguousInkError):
            return unclear.drawing or blank()
        raise


def delete_unused_images(database: Connection) -> None:
    sql = "SELECT id FROM datasets WHERE layout = $unlisted AND name NOT IN (SELECT dataset FROM runs)"
    for key in scalars(database, sql, unlisted=ONE_IMAGE):
        _delete(database, key)


def drop_samples(store: Store, database: Connection, condition: str, values: Mapping[str, object]) -> None:
    """In an erasing transaction. A dataset that is left empty goes too."""
    for key in set(scalars(database, f"DELETE FROM samples WHERE {condition} RETURNING dataset_id", **values)):
        (store.datasets / key / THINNED).touch()
        rows = query(database, "SELECT writer, label, digest, split FROM samples WHERE dataset_id = $id", id=key)
        query(database, "UPDATE datasets SET fingerprint = $new WHERE id = $id", new=fingerprint_of(rows), id=key)
        if not rows:
            _delete(database, key)


def _as_scan(upload: Upload) -> Upload:
    signature = upload.signature
    return Upload.from_signature(render(signature), "drawing") if isinstance(signature, Ink) else upload.stripped()


def _delete(database: Connection, key: str) -> None:
    for table, column in (("samples", "dataset_id"), ("skipped_files", "dataset_id"), ("datasets", "id")):
        query(database, f"DELETE FROM {table} WHERE {column} = $id", id=key)


def _load(folder: Path, position: int, name: str) -> Signature:
    return decode(read_bytes(folder / str(position)), name)
