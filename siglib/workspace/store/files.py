"""Uploads in the store, and their cached templates."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from siglib.core.arrays import Arrays, flattened, nested, packed, unpacked
from siglib.core.files import bytes_if_any, write_atomically
from siglib.detection.upload import Origin, Upload
from siglib.errors import InputError
from siglib.io.decoding import decode_to_show
from siglib.signature import Floats, Kind, Signature
from siglib.verification.matchers import built_in_matcher, template_of
from siglib.verification.trained import FeatureModel
from siglib.workspace.store import Store


@dataclass(frozen=True, slots=True)
class StoredFile:
    store: Store = field(compare=False)
    key: str
    name: str
    origin: str | None = None  # as `origin_cell` writes it

    def open(self) -> Upload:
        place = json.loads(self.origin or "{}")
        origin = Origin(**place | {"box": tuple(place["box"])}) if "box" in place else None
        given = "" if origin else place.get("sha256", self.key)
        try:
            upload = Upload(self.name, (self.store.files / self.key).read_bytes(), origin, stripped_from=given)
        except FileNotFoundError as error:
            raise InputError(f"{self.name}: the file is no longer in the workspace.") from error
        except OSError as error:
            raise InputError(f"{self.name}: its copy in the workspace cannot be read ({error.strerror}).") from error
        if upload.sha256 != self.key:
            raise InputError(f"{self.name}: its copy in the workspace is damaged. Restore a backup, or remove it.")
        return upload

    def signature(self) -> Signature:
        return self.open().decoded()

    def refusal(self, kind: Kind) -> str:
        """Why a file that an earlier release stored can no longer be checked. Empty if it can, or is damaged."""
        if not self.has_template(kind):
            with suppress(InputError):  # damage is for whoever opens it to report
                return self.open().refusal
        return ""

    def has_template(self, kind: Kind) -> bool:
        return (self.store.cache / f"{self.key}.{built_in_matcher(kind).version}").exists()

    def template(self, kind: Kind) -> Any:
        matcher = built_in_matcher(kind)
        arrays = self.cached(matcher.version, lambda: flattened(template_of(self.signature(), matcher)))
        return nested(matcher.template_type, arrays)

    def features(self, model: FeatureModel) -> Floats:
        return self.cached(model.version, lambda: {"features": model.prepare(self.signature())})["features"]

    def cached(self, version: str, compute: Callable[[], Arrays]) -> Arrays:
        if arrays := unpacked(bytes_if_any(self.store.cache / f"{self.key}.{version}")):
            return arrays
        arrays = compute()
        if self.store.read_only:
            return arrays
        with self.store.locked(), suppress(OSError):  # a full disk stops no check
            if (self.store.files / self.key).exists():  # not erased in the meantime
                self.cache(version, arrays)
        return arrays

    def cache(self, version: str, arrays: Arrays) -> None:
        write_atomically(self.store.cache / f"{self.key}.{version}", packed(arrays))


def origin_cell(upload: Upload) -> str | None:
    if upload.origin:
        return json.dumps(asdict(upload.origin))
    return None if upload.given_sha256 == upload.sha256 else json.dumps({"sha256": upload.given_sha256})


def is_decodable(data: bytes) -> bool:
    """Whether a stored signature is undamaged. Its digest cannot tell: that depends on the release that reads it."""
    try:
        decode_to_show(data)
    except InputError:
        return False
    return True
