"""A batch on screen. It runs beside the page, so that neither a click, another page nor a reload stops it."""

import base64
import threading
from contextlib import AbstractContextManager, ExitStack

import cv2
import streamlit as st

from siglib.detection.upload import Upload
from siglib.errors import InputError, WorkspaceError
from siglib.reports.pictures import framed, thumbnail
from siglib.signature import Scan
from siglib.ui.session import browser_id
from siglib.workspace.batch import Batch, Checked, Outcome, document_of
from siglib.workspace.checks.claims import Claim
from siglib.workspace.checks.co_signers import ERROR

SMALL = (160, 80)

_by_browser: dict[str, "RunningBatch"] = {}  # those that are running, and the last one to start
_starting = threading.Lock()


class RunningBatch:
    def __init__(self, checker: Batch, source: AbstractContextManager[list[Claim]], *, keep: bool) -> None:
        self.checker, self._open = checker, ExitStack()  # a zip stays open, for the reports
        self.claims, self.keeping = self._open.enter_context(source), keep
        self.files: list[list[Outcome]] = []
        self.thumbnails: dict[int, str] = {}  # by the id of an outcome
        self.error = ""
        self.fixed: Outcome | None = None  # of the box that the user chose last
        self._chosen: dict[int, Upload | None] = {}  # by the id of an outcome, for the files with such a box
        self._kept: list[str] = []
        self._stopping, self._writing = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._stopping.set()

    def stop_keeping(self) -> None:
        """Nothing is written once this returns."""
        self.keeping = False
        with self._writing:
            pass

    def erase(self) -> None:
        """Its checks so far, and it keeps no more."""
        self.stop_keeping()
        if kept := self.kept_ids():
            self.checker.workspace.history.delete(kept)

    def kept_ids(self) -> list[str]:
        return list(self._kept)

    def not_reached(self) -> list[list[Outcome]]:
        reached = {id(file[0].claim) for file in self.files}
        cause = "The batch stopped before this file."
        return [[Outcome(claim, ERROR, cause, claim.person)] for claim in self.claims if id(claim) not in reached]

    def signature(self, outcome: Outcome) -> Upload:
        """Read again, since thousands cannot be held."""
        if chosen := self._chosen.get(id(outcome)):
            return chosen
        for upload in document_of(outcome.claim).signatures(outcome.claim.page):
            if upload.origin == outcome.origin and (upload.origin or upload).sha256 == outcome.sha256:
                return upload
        raise InputError(f"{outcome.claim.file} has changed since it was checked.")

    def file_of(self, outcome: Outcome) -> list[Outcome]:
        """Empty if the batch did not reach it."""
        return next((file for file in self.files if any(one is outcome for one in file)), [])

    def fix(self, outcome: Outcome, chosen: Upload) -> None:
        """Check `chosen` in place of that row, and of any other that it overlaps."""
        with self._writing:
            if not (file := self.file_of(outcome)):
                return  # another run of the page has done it
            others = [self.signature(one) for one in file if one is not outcome]
            uploads = [*(one for one in others if not one.overlaps(chosen)), chosen]
            checked = self.checker.check_again(file, uploads, keep=self.keeping)
            for old in file:
                self._chosen.pop(id(old), None)
                self.thumbnails.pop(id(old), None)
            self._chosen |= {id(one): upload for one, upload in checked}
            file[:] = self._note_down(checked)
            self.fixed = file[-1]

    def _note_down(self, checked: list[Checked]) -> list[Outcome]:
        self.thumbnails |= {id(outcome): _data_url(upload) for outcome, upload in checked if upload}
        self._kept += [outcome.kept_as for outcome, _ in checked if outcome.kept_as]
        return [outcome for outcome, _ in checked]

    def _run(self) -> None:
        try:
            for chunk in self.checker.in_chunks(self.claims, self._stopping.is_set):
                with self._writing:  # so that erasing knows of all that was kept
                    for checked in self.checker.keep(chunk) if self.keeping else chunk:
                        self.files.append(self._note_down(checked))
        except (InputError, WorkspaceError) as error:
            self.error = str(error)


def start_batch(checker: Batch, source: AbstractContextManager[list[Claim]], *, keep: bool) -> None:
    with _starting:
        if (last := current_batch()) and last.running:
            raise InputError("A batch is still running in another tab.")
        batch = RunningBatch(checker, source, keep=keep)
        for browser in [browser for browser, one in _by_browser.items() if not one.running]:
            del _by_browser[browser]
        st.session_state["batch"] = _by_browser[browser_id()] = batch


def current_batch() -> RunningBatch | None:
    """It belongs to the browser, as the switch that keeps it does, and so outlasts a reload."""
    batch: RunningBatch | None = _by_browser.get(browser_id(), st.session_state.get("batch"))
    st.session_state["batch"] = batch
    return batch


def _data_url(upload: Upload) -> str:
    signature = upload.signature  # already cropped
    small = framed(signature.pixels, SMALL) if isinstance(signature, Scan) else thumbnail(signature, SMALL)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
