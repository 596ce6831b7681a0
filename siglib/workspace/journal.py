"""What an unfinished import has found out, so that it can resume. It holds hashes, and no names or signatures."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple

from siglib.io.datasets.importing import FileFacts, Found
from siglib.io.decoding import READING_VERSION
from siglib.io.sources import Entry
from siglib.workspace.store import Store


class Journal:
    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        listing = hashlib.sha256(
            json.dumps([READING_VERSION, *sorted(one.path for one in entries)]).encode()
        ).hexdigest()
        self.path = store.datasets / f"unfinished-{listing[:16]}"
        self.known: dict[str, FileFacts] = {}  # by a file's SHA-256
        with suppress(FileNotFoundError):
            for line in self.path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # the line that was being written
                    facts = FileFacts(*json.loads(line))
                    self.known[facts.sha256] = facts

    def note(self, found: Found) -> None:
        if found.facts.sha256 not in self.known:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps(astuple(found.facts))}")
