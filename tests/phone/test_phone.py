import http.client
import json
import os
import ssl
import subprocess
import sys
import time
from ipaddress import IPv4Address
from socket import AF_INET, AF_INET6
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from siglib import InputError, read
from siglib.phone import hosting, server
from siglib.phone.addresses import addresses
from siglib.phone.certificates import CERTIFICATE_VARIABLE, KEY_VARIABLE, generated_certificate, given_certificate
from siglib.phone.hosting import GuestServer
from siglib.workspace.runs.jobs import living_process
from tests.support.lab import until
from tests.support.samples import genuine

LOOPBACK = IPv4Address("127.0.0.1")
FILES = {"": "<p>pad", "pad.js": "1"}


@pytest.fixture
def guest():
    guest = GuestServer(LOOPBACK, FILES, 120)
    yield guest
    guest.stop()


def ask(guest, name, body=None, path=None):
    """The client trusts the server's own certificate alone, and checks it against the address."""
    link, trust = urlsplit(guest.url), ssl.create_default_context(cadata=guest.certificate.chain.decode())
    connection = http.client.HTTPSConnection("127.0.0.1", link.port, context=trust, timeout=20)
    connection.request("GET" if body is None else "POST", path or link.path + name, body)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_serves_the_pad_to_the_token_and_passes_on_drawings_alone(guest):
    process = psutil.Process(guest.process.pid)
    assert [one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"] == ["127.0.0.1"]
    assert "SIGLIB_HOME" not in process.environ()
    assert ask(guest, "") == (200, "<p>pad")
    ink = genuine("ink")
    for path in ("/", "/pad.js", "/wrong/", "/%C3%A9/", urlsplit(guest.url).path + "people"):
        assert ask(guest, "", path=path)[0] == 404
    assert ask(guest, "", ink.data, path="/wrong/sign")[0] == 404
    assert ask(guest, "sign", genuine("scan").data)[0] == 400
    assert ask(guest, "sign", json.dumps(json.loads(ink.data) | {"strokes": [{"x": ["%PDF-"]}]}))[0] == 400
    assert ask(guest, "sign", b" " * (server.MAX_BYTES + 1))[0] == 413
    assert ask(guest, "sign", ink.data)[0] == 200
    (drawing,) = until(lambda: guest.drawings)
    assert read(drawing).points == pytest.approx(ink.signature.points)

    assert {ask(guest, "sign", b"{}")[0] for _ in range(server.MAX_DRAWINGS - 4)} == {400}
    assert ask(guest, "sign", ink.data)[0] == 429
    assert len(guest.drawings) == 1


def test_its_process_loads_nothing_of_siglib():
    code = f"import runpy, sys; runpy.run_path({str(hosting.SCRIPT)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "uvicorn" in loaded
    assert not {"siglib", "duckdb"} & {*loaded}


def test_it_ends_when_the_token_expires():
    guest = GuestServer(LOOPBACK, FILES, 4)
    until(lambda: not guest.running)
    assert time.time() >= guest.expires
    with pytest.raises(ConnectionRefusedError):
        ask(guest, "")


def test_it_ends_with_a_dashboard_that_is_killed():
    code = """from ipaddress import IPv4Address
from siglib.phone.hosting import GuestServer
print(GuestServer(IPv4Address("127.0.0.1"), {}, 600).process.pid, flush=True)
input()"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as dashboard:
        process = psutil.Process(int(dashboard.stdout.readline()))
        assert process.status() != psutil.STATUS_ZOMBIE
        dashboard.kill()
    until(lambda: not living_process(process.pid, process.create_time()))


def test_a_given_certificate_is_used_or_refused_with_the_cause(tmp_path, monkeypatch):
    ours, other = (generated_certificate.__wrapped__(LOOPBACK) for _ in range(2))
    for name, data in {"cert": ours.chain, "key": ours.key, "other": other.key}.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setenv(CERTIFICATE_VARIABLE, os.fspath(tmp_path / "cert"))
    for key, cause in (("other", "does not belong"), ("cert", "as PEM"), ("absent", "cannot be read")):
        monkeypatch.setenv(KEY_VARIABLE, os.fspath(tmp_path / key))
        with pytest.raises(InputError, match=cause):
            given_certificate()
    monkeypatch.setenv(KEY_VARIABLE, os.fspath(tmp_path / "key"))
    guest = GuestServer(LOOPBACK, FILES, 120)
    try:
        assert guest.certificate.chain == ours.chain
        assert ask(guest, "pad.js") == (200, "1")
    finally:
        guest.stop()


def test_the_wifi_comes_first_and_a_public_address_last(monkeypatch):
    own = {"wan": "1.2.3.4", "lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.168.1.5"}
    own |= {"down": "10.0.0.2", "unconfigured": "169.254.3.4"}
    both = {name: [(AF_INET, ip), (AF_INET6, "fe80::1")] for name, ip in own.items()}
    listed = {name: [SimpleNamespace(family=one, address=ip) for one, ip in pair] for name, pair in both.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "down") for name in own})
    assert [one.interface for one in addresses()] == ["wifi", "docker", "lo", "wan"]
    assert "internet" in addresses()[-1].label
