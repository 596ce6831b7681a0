"""This computer's addresses, read from its interfaces. Nothing is connected to."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address

import psutil

# Routers hand out the first two. Containers and virtual machines mostly take 172.x.
LIKELIEST_FIRST = {192: 0, 10: 1}


@dataclass(frozen=True)
class Address:
    ip: IPv4Address
    interface: str

    @property
    def label(self) -> str:
        if self.ip.is_loopback:
            return f"{self.ip} (this computer only)"
        warning = ", may be open to the internet" if self.ip.is_global else ""
        return f"{self.ip} ({self.interface}{warning})"


def addresses() -> list[Address]:
    """The likeliest local network first. A public address comes after loopback, so it is never the default."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = (
        Address(IPv4Address(one.address), name)
        for name, own in psutil.net_if_addrs().items()
        for one in own
        if name in up and one.family == socket.AF_INET
    )
    return sorted(
        (one for one in found if not (one.ip.is_link_local or one.ip.is_unspecified)),
        key=lambda one: (one.ip.is_global, one.ip.is_loopback, LIKELIEST_FIRST.get(one.ip.packed[0], 2), one.ip),
    )
