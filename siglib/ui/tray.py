"""Where signatures wait between being handed in and being used. It outlives reruns and page changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st

from siglib.errors import InputError
from siglib.reading import Upload
from siglib.reading.document import Document, NothingFoundError
from siglib.signature import Pixels
from siglib.verification.generated import refuse_generated
from siglib.verification.kinship import one_persons
from siglib.verification.verifier import check_reference_count


@dataclass(eq=False)
class OpenDocument:
    """A file that holds more than a signature, with those that were found or marked in it."""

    document: Document
    signatures: list[Upload]
    view: tuple[int, Pixels, float] | None = None  # the page last shown: its number, picture and zoom


@dataclass
class Tray:
    several: bool
    uploads: list[Upload] = field(default_factory=list)
    documents: list[OpenDocument] = field(default_factory=list)
    arrived: list[Upload] = field(default_factory=list)  # not yet searched
    errors: list[str] = field(default_factory=list)
    way: str = "Upload"  # the open tab, so that an unfinished drawing shows after a visit to another page
    deliveries: int = 0  # part of the uploader's key, which is the only way to empty it
    _delivered: set[str] = field(default_factory=set)  # the ids that the browser gave them
    _searching: Lock = field(default_factory=Lock)  # a page's next run begins while its last one may still be searching

    def deliver(self, files: Mapping[str, Upload]) -> None:
        """By id, since the browser can send an uploader's old value again, long after its files were taken."""
        if new := [file for key, file in files.items() if key not in self._delivered]:
            self._delivered.update(files)
            self.arrived += new
            self.deliveries += 1

    def receive_arrived(self) -> None:
        with self._searching:
            if files := list(self.arrived):
                self.receive(files)
                del self.arrived[: len(files)]

    def receive(self, files: list[Upload]) -> None:
        self.errors.clear()
        if not self.several:  # even after a bad file, so that no earlier verdict stands beside its message
            self.empty()
            files = files[:1]
        try:
            check_reference_count(len(self.uploads) + len(files))
        except InputError as error:
            self.errors.append(str(error))
            return
        for file in files:
            try:
                self._open(Document(file))
            except InputError as error:
                self.errors.append(str(error))

    def take(self, *uploads: Upload) -> None:
        if self.several:  # only references come several at a time
            refuse_generated(upload.signature for upload in uploads)
            check_reference_count(len(self.uploads) + len(uploads))
        self.uploads = [*self.uploads * self.several, *uploads]

    def remove(self, upload: Upload) -> None:
        self.uploads = [other for other in self.uploads if other is not upload]
        self.errors.clear()

    def close(self, opened: OpenDocument) -> None:
        self.documents = [other for other in self.documents if other is not opened]
        self.errors.clear()

    def empty(self) -> None:
        self.uploads, self.documents, self.errors = [], [], []

    def _open(self, document: Document) -> None:
        try:
            found = document.signatures()
        except NothingFoundError:  # the user may still see one, and mark it
            self.documents.append(OpenDocument(document, []))
            raise
        if found[0] is not document.file:
            self.documents.append(OpenDocument(document, found))
        if self.several:
            check_reference_count(len(found))
            self.take(*(found[position] for position in one_persons([upload.signature for upload in found])))
        elif len(found) == 1:
            self.take(*found)


def tray(key: str, *, several: bool = False) -> Tray:
    trays: dict[str, Tray] = st.session_state.setdefault("trays", {})
    return trays.setdefault(key, Tray(several))
