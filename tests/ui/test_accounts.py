"""Only its owner gets into the dashboard."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from siglib.ui import accounts
from tests.support.browser import check_on_page, dashboard, give_references, open_page
from tests.support.driving import answer
from tests.support.samples import genuine, references
from tests.ui.test_server import WEBSOCKET, status

on_linux = pytest.mark.skipif(not accounts.sockets_tell(), reason="sockets tell their owner on Linux alone")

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
STARTED_BY_ANOTHER = """import os; from siglib.ui import accounts; from siglib.cli import main
accounts.required_token(); os.geteuid = lambda: os.getuid() + 1; main()"""
WHERE_NOTHING_TELLS = """import sys; from siglib.ui import accounts; from siglib.cli import main
accounts.SOCKET_TABLES = {}; sys.stdout = open("printed", "w"); main()"""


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
            assert accounts.is_ours(*ends)
            assert not accounts.is_ours(ends[0], (ends[1][0], ends[1][1] - 1))
            monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
            assert not accounts.is_ours(*ends)
            client.close()
            monkeypatch.setattr(os, "geteuid", lambda: 0)
            assert not accounts.is_ours(*ends)


@on_linux
def test_the_owner_opens_the_plain_address_and_no_other_account_does(home, browser):
    with dashboard(home) as server, browser.new_page() as page:
        open_page(page, server.url)
        routes = check_and_list_routes(page)
        assert status(server, "/", Host="localhost:9000") == 200  # as through ssh -L
        with socket.create_connection(("127.0.0.1", server.port)) as ours:
            routes.append(("GET", "/", {"X-Forwarded-For": f"127.0.0.1:{ours.getsockname()[1]}"}))
            assert reply(server, *routes[-1]) == (403, accounts.NOT_THE_OWNER)
            if os.geteuid() == 0:
                command = [sys.executable, "-c", AS_NOBODY, str(server.port), json.dumps(routes)]
                said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            else:  # only root can be two accounts
                with dashboard(home, [sys.executable, "-c", STARTED_BY_ANOTHER]) as other:
                    said = [reply(other, *route)[1] or "closed" for route in routes]
        assert said == ["closed" if headers == WEBSOCKET else accounts.NOT_THE_OWNER for _, _, headers in routes]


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
