import os
import zipfile
from functools import lru_cache

import cv2
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from siglib.detection.upload import Upload
from siglib.workspace import Workspace
from siglib.workspace.runs.jobs import ONE_THREAD
from tests.support.browser import chromium, dashboard, find_chromium
from tests.support.driving import settle
from tests.support.samples import forged, genuine, references
from training.material.public_sets import DATA_FOLDER

# Spare threads would spin against the browser, the jobs and the other tests.
os.environ |= ONE_THREAD | {"OPENCV_FOR_THREADS_NUM": "1"}
threadpool_limits(1)
cv2.setNumThreads(1)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def skip(reason):
    (pytest.fail if os.environ.get("SIGLIB_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach the user's own workspace."""
    monkeypatch.setenv("SIGLIB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))  # jobs and dashboards find no downloaded weights
    yield tmp_path / "home"
    if any((tmp_path / "home").glob("jobs/*")):  # jobs outlive whoever started them
        jobs = Workspace(tmp_path / "home").jobs
        for job in jobs.active():
            jobs.cancel(job)


@pytest.fixture
def workspace(home):
    return Workspace(home)


class PublicData:
    def __init__(self):
        self.folder = DATA_FOLDER
        self._zips = {}
        self.file = lru_cache(60)(self.file)  # an upload remembers its template

    def file(self, archive, name):
        if archive not in self._zips:
            self._zips[archive] = zipfile.ZipFile(self.folder / archive)
        return Upload(name.split("/")[-1], self._zips[archive].read(name))

    def svc(self, writer, number):
        return self.file("svc2004-task2.zip", f"Task2/U{writer}S{number}.TXT")

    def cedar(self, writer, number, forged=False):
        name = f"full_forg/forgeries_{writer}_{number}" if forged else f"full_org/original_{writer}_{number}"
        return self.file("cedar.zip", f"signatures/{name}.jpg")


@pytest.fixture(scope="session")
def public():
    if not DATA_FOLDER.is_dir():
        skip("the public signature data is absent: point SIGLIB_TEST_DATA at it")
    return PublicData()


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        skip("Chromium is not installed: put it on PATH or in SIGLIB_CHROMIUM")
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(home):
    with dashboard(home) as server:
        yield server


@pytest.fixture
def open_page(browser, server):
    """Opens a page of a fresh dashboard, and fails the test on a traceback or a request to any other host."""
    contexts, faults = [], []

    def open_page(path="", **options):
        options.setdefault("viewport", {"width": 1280, "height": 1100})
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        ours = (server.url, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        page.goto(f"{server.url}/{path}")
        page.locator("h1").wait_for()
        settle(page)
        return page

    yield open_page
    for context in contexts:
        faults += context.pages[0].get_by_test_id("stException").all_inner_texts()
        context.close()
    assert not faults


@pytest.fixture
def known(tmp_path, monkeypatch):
    """Files in the working folder: the references' names, beside good.png, forged.png and empty.png."""
    monkeypatch.chdir(tmp_path)
    files = {"good.png": genuine("scan").data, "forged.png": forged("scan").data, "empty.png": b""}
    for name, data in (files | {upload.name: upload.data for upload in references("scan")}).items():
        (tmp_path / name).write_bytes(data)
    return [upload.name for upload in references("scan")]
