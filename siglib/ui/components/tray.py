"""Where signatures wait between being handed in and being used. It outlives reruns and page changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st

from siglib.detection.document import Document, NothingFoundError
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.signature import Pixels
from siglib.verification.hands import largest_cluster
from siglib.verification.references import check_reference_count, refuse_generated


@dataclass(eq=False)
class OpenDocument:
    """A file that holds more than a signature, with those that were found or marked in it."""

    document: Document
    signatures: list[Upload]
    page: int = 1  # the one to show first
    likeness: dict[Upload, float] = field(default_factory=dict)  # to the references, if there are any
    suggested: Upload | None = None  # what was picked for its likeness, and not by the user
    view: tuple[int, Pixels, float] | None = None  # the page last shown: its number, picture and zoom

    @property
    def confident(self) -> list[Upload]:
        return [one for one in self.signatures if not one.doubtful]

    @property
    def likeliest(self) -> Upload | None:
        """Of several confident ones."""
        ranked = [one for one in self.confident if one in self.likeness]
        return max(ranked, key=self.likeness.__getitem__) if len(ranked) > 1 else None


@dataclass
class Tray:
    several: bool
    uploads: list[Upload] = field(default_factory=list)
    documents: list[OpenDocument] = field(default_factory=list)
    found: list[Upload] = field(default_factory=list)  # the last document's signatures, also once it is closed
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
        self.uploads = [*self.uploads, *uploads] if self.several else list(uploads)

    def on_same_file(self, upload: Upload) -> list[Upload]:
        """It and the other signatures of its document. A box marked by hand replaces those that it overlaps."""
        if not any(one is upload for one in self.found):
            return [upload]
        others = [one for one in self.found if not (one.doubtful or one.overlaps(upload))]
        latest = [one for at, one in enumerate(others) if not any(one.overlaps(later) for later in others[at + 1 :])]
        return [one for one in self.found if any(one is kept for kept in (upload, *latest))]

    def remove(self, upload: Upload) -> None:
        self.uploads = [other for other in self.uploads if other is not upload]
        self.errors.clear()

    def close(self, opened: OpenDocument) -> None:
        self.documents = [other for other in self.documents if other is not opened]
        self.errors.clear()

    def empty(self) -> None:
        self.uploads, self.documents, self.found, self.errors = [], [], [], []

    def _open(self, document: Document) -> None:
        try:
            found = document.candidates()
        except NothingFoundError:  # the user may still see one, and mark it
            self.found = []
            self.documents.append(OpenDocument(document, self.found))
            raise
        if found[0] is not document.file:
            self.found = found  # the very list, to which marked boxes are added
            self.documents.append(opened := OpenDocument(document, found, _first_page(found)))
            found = opened.confident
        if self.several and found:
            check_reference_count(len(found))
            self.take(*(found[position] for position in largest_cluster([upload.signature for upload in found])))
        elif len(found) == 1:
            self.take(*found)


def _first_page(found: list[Upload]) -> int:
    return found[0].origin.page if found[0].origin else 1


def get_tray(key: str, *, several: bool = False) -> Tray:
    trays: dict[str, Tray] = st.session_state.setdefault("trays", {})
    return trays.setdefault(key, Tray(several))
