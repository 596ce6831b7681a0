"""The server stays on this computer, lets only its owner in, and runs from the wheel."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from siglib.core.files import BUNDLE
from siglib.ui.server import NOT_THE_OWNER, is_ours, sockets_show_owner
from tests.support.browser import check_on_page, dashboard, give_references, open_page
from tests.support.driving import answer, go_to
from tests.support.samples import genuine, references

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

on_linux = pytest.mark.skipif(not sockets_show_owner(), reason="sockets tell their owner on Linux alone")

ROUTES = [
    ("GET", "/", {}),
    ("GET", "/history", {}),
    ("GET", "/favicon.png", {}),
    ("GET", "/_stcore/health", {}),
    ("GET", "/_stcore/stream", WEBSOCKET),
    ("PUT", "/_stcore/upload_file/session/file", {}),
]
AS_NOBODY = """import http.client, json, os, sys, encodings.idna
os.setuid(65534)
for method, path, headers in json.loads(sys.argv[2]):
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=20)
    connection.request(method, path, headers=headers)
    print(connection.getresponse().read().decode() or "closed")"""
STARTED_BY_ANOTHER = """import os; from siglib.ui import server; from siglib.cli import main
server.required_token(); os.geteuid = lambda: os.getuid() + 1; main()"""
WHERE_NOTHING_TELLS = """import sys; from siglib.ui import server; from siglib.cli import main
server.SOCKET_TABLES = {}; sys.stdout = open("printed", "w"); main()"""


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
    assert run(python, "-c", "from siglib.core.files import DATA; print(DATA)").startswith(
        str((tmp_path / "env").resolve())
    )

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


def reply(server, method, path, headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def check_and_list_routes(page):
    """Upload and download as a user does. Returns the routes, with those of a picture and a script."""
    give_references(page, references("scan", count=3))
    check_on_page(page, genuine("scan"))
    expect(answer(page)).to_have_text("Match")
    with page.expect_download() as download:
        page.get_by_role("button", name="report").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
    links = [download.value.url, page.locator("script[src]").first.evaluate("script => script.src")]
    return [*ROUTES, *(("GET", "/" + link.split("/", 3)[3], {}) for link in links)]


@on_linux
@pytest.mark.parametrize(
    ("listening", "connecting"),
    [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::ffff:127.0.0.1", "127.0.0.1"), ("::1", "::1")],
)
def test_a_socket_tells_its_owner_until_it_is_closed(listening, connecting, monkeypatch):
    with socket.socket(socket.AF_INET6 if ":" in listening else socket.AF_INET) as server:
        try:
            server.bind((listening, 0))
        except OSError:
            pytest.skip("IPv6 is off")
        server.listen()
        with socket.create_connection((connecting, server.getsockname()[1])) as client, server.accept()[0] as served:
            ends = served.getpeername()[:2], served.getsockname()[:2]
            assert is_ours(*ends)
            assert not is_ours(ends[0], (ends[1][0], ends[1][1] - 1))
            monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
            assert not is_ours(*ends)
            client.close()
            monkeypatch.setattr(os, "geteuid", lambda: 0)
            assert not is_ours(*ends)


@on_linux
def test_the_owner_opens_the_plain_address_and_no_other_account_does(home, browser):
    with dashboard(home) as server, browser.new_page() as page:
        open_page(page, server.url)
        routes = check_and_list_routes(page)
        assert status(server, "/", Host="localhost:9000") == 200  # as through ssh -L
        with socket.create_connection(("127.0.0.1", server.port)) as ours:
            routes.append(("GET", "/", {"X-Forwarded-For": f"127.0.0.1:{ours.getsockname()[1]}"}))
            assert reply(server, *routes[-1]) == (403, NOT_THE_OWNER)
            if os.geteuid() == 0:
                command = [sys.executable, "-c", AS_NOBODY, str(server.port), json.dumps(routes)]
                said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            else:  # only root can be two accounts
                with dashboard(home, [sys.executable, "-c", STARTED_BY_ANOTHER]) as other:
                    said = [reply(other, *route)[1] or "closed" for route in routes]
        assert said == ["closed" if headers == WEBSOCKET else NOT_THE_OWNER for _, _, headers in routes]


def test_where_nothing_tells_the_printed_link_lets_the_owner_in(home, browser):
    command = [sys.executable, "-c", WHERE_NOTHING_TELLS]
    with dashboard(home, command, SIGLIB_TOKEN="") as server, browser.new_page() as page:
        assert page.goto(f"{server.url}/?token=guess").status == 403
        (link,) = re.findall(r"http\S+", (home / "printed").read_text())
        open_page(page, link)
        assert (page.url, link.split("=")[1] in page.evaluate("document.cookie")) == (f"{server.url}/", False)
        routes = check_and_list_routes(page)
        open_page(page, f"{server.url}/history")
        page.reload()
        expect(page.locator("h1")).to_have_text("History")
        page.context.clear_cookies()
        open_page(page, link.replace("/?", "/people?kept=1&"))
        assert page.url == f"{server.url}/people?kept=1"
        for method, path, headers in routes:
            for cookie in ({}, {"Cookie": f"siglib-{server.port}=é; siglib="}):
                assert reply(server, method, path, headers | cookie)[0] == 403


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C goes to a whole console there")
def test_ctrl_c_ends_the_dashboard_without_an_error(home, capfd):
    with dashboard(home) as server:
        assert status(server, "/") == 200
        process = psutil.Process(server.pid)
        process.send_signal(signal.SIGINT)
        code = process.wait(60)
    assert (code, "did not start" in capfd.readouterr().err) == (0, False)
