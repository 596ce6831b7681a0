"""The dashboard's end of a guest server: start its process, collect the drawings, stop it."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

from siglib.errors import InputError
from siglib.phone.certificates import generated_certificate, given_certificate

SCRIPT = Path(__file__).with_name("server.py")


class GuestServer:
    """Serves `files` at `url` for `seconds`. It also ends with this process, however that ends."""

    def __init__(self, address: IPv4Address, files: Mapping[str, str], seconds: float) -> None:
        self.address, self.expires = address, time.time() + seconds
        self.certificate = given_certificate() or generated_certificate(address)
        self.drawings: deque[bytes] = deque()  # Siglib's ink JSON, oldest first
        token = secrets.token_urlsafe(16)
        config = {"address": str(address), "token": token, "expires": self.expires, "files": dict(files)}
        with tempfile.TemporaryDirectory() as folder:  # ssl reads files alone, and has done so once the port is known
            for name, data in (("certificate", self.certificate.chain), ("key", self.certificate.key)):
                Path(folder, name).write_bytes(data)
                config[name] = str(Path(folder, name))
            port = self._start(json.dumps(config))
        self.url = f"https://{self.certificate.host(address)}:{port}/{token}/"
        threading.Thread(target=self._collect, daemon=True).start()

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _start(self, config: str) -> int:
        """The token goes by pipe, since other users can read a command line."""
        self.process = process = subprocess.Popen(
            [sys.executable, "-P", SCRIPT],
            env={name: value for name, value in os.environ.items() if not name.startswith("SIGLIB_")},
            cwd=tempfile.gettempdir(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert process.stdin
        assert process.stdout
        with suppress(OSError):  # if it has died, its output says why
            process.stdin.write(f"{config}\n".encode())
            process.stdin.flush()
        last_line = b""
        for line in process.stdout:
            if (last_line := line.strip()).isdigit():
                return int(last_line)
        process.communicate()
        raise InputError(f"The phone's server could not start on {self.address}: {last_line.decode(errors='replace')}")

    def _collect(self) -> None:
        with self.process as process:
            assert process.stdout
            for line in process.stdout:
                if line.startswith(b"{"):  # and not a library's warning
                    self.drawings.append(line)
