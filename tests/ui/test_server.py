import http.client
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
from playwright.sync_api import expect

from siglib.core.files import BUNDLE
from tests.support.browser import dashboard
from tests.support.driving import answer, go_to
from tests.support.samples import genuine

# Stops, and notes, any attempt of the server to open a connection or look up a name.
WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo") and "127.0.0.1" not in repr(arguments):
        open(os.environ["ATTEMPTS"], "a").write(f"{event} {arguments}")
        raise OSError
sys.addaudithook(watch)
from siglib.cli import main
main()
"""
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def status(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_the_server_is_on_loopback_alone_and_sends_nothing_out(home, tmp_path, browser):
    attempts = tmp_path / "attempts"
    with dashboard(
        home, [sys.executable, "-c", WATCH], ATTEMPTS=str(attempts), STREAMLIT_SERVER_ADDRESS="127.0.0.2"
    ) as server:
        listening = [one.laddr.ip for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        assert status(server, "/") == 200
        assert status(server, "/", Host="elsewhere.invalid") == 400
        assert status(server, "/_stcore/stream", **WEBSOCKET, Origin=server.url) == 101
        assert status(server, "/_stcore/stream", **WEBSOCKET, Origin="http://elsewhere.invalid") == 403
        with browser.new_page() as page:
            page.goto(server.url)
            page.get_by_text("Genuine drawing").click()
            expect(answer(page)).to_have_text("Match")
    assert not attempts.exists(), attempts.read_text()


def test_the_wheel_works_from_an_unrelated_folder(home, tmp_path, browser):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, BUNDLE)
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    python, siglib = Path(paths["scripts"], "python"), Path(paths["scripts"], "siglib")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "env",
        "install",
        "--no-deps",
        "--no-compile",
        *tmp_path.glob("*.whl"),
    )
    # The libraries are borrowed from this environment, without its link to the source tree.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "from siglib.paths import DATA; print(DATA)").startswith(str((tmp_path / "env").resolve()))

    for name, attempt in (("a.png", 1), ("b.png", 2), ("c.png", 3), ("q.png", 6)):
        (tmp_path / name).write_bytes(genuine("scan", attempt).data)
    assert "q.png: match" in run(siglib, "verify", "q.png", "--ref=a.png", "--ref=b.png", "--ref=c.png")
    with dashboard(home, [str(siglib)]) as server, browser.new_page() as page:
        page.goto(server.url)
        page.get_by_text("Forged drawing").click()
        expect(answer(page)).to_have_text("No match")
        expect(page.get_by_text("Deploy")).to_have_count(0)  # so the shipped configuration was found
        go_to(page, "Datasets")
        expect(page.get_by_text("Fingerprint")).to_be_visible()
