"""Network namespaces that last no longer than the tests."""

from __future__ import annotations

import ctypes
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rigs.debian import SYSTEM_PATH
from rigs.site import call

T = TypeVar("T")

_CLONE_NEWNET = 0x40000000


class Network:
    """It has only loopback until it is joined to another. `enter` goes before a command."""

    def __init__(self) -> None:
        holder = ["unshare", "--net", "sh", "-c", "echo up; exec cat"]
        self._holder = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout
        assert self._holder.stdout.readline() == b"up\n"
        self._file = f"/proc/{self._holder.pid}/ns/net"
        self.enter = ["nsenter", f"--net={self._file}"]
        self._ip("link set lo up")

    def close(self) -> None:
        self._holder.communicate()

    def join(self, other: Network, number: int) -> str:
        """Lays a cable of its own to `other`, and gives the address at that end."""
        near, far = (f"192.0.2.{4 * number + end}" for end in (1, 2))
        cable = f"link add to{number} type veth peer name eth0 netns {other._holder.pid}"
        self._ip(cable, f"address add {near}/30 dev to{number}", f"link set to{number} up")
        other._ip(f"address add {far}/30 dev eth0", "link set eth0 up")
        return far

    def inside(self, make: Callable[[], T]) -> T:
        """Sockets that `make` opens stay in this network, whichever thread uses them later."""

        def entered() -> T:
            with open(self._file) as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
                    raise OSError(ctypes.get_errno(), "cannot enter a network namespace")
            return make()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(entered).result()

    def _ip(self, *commands: str) -> None:
        call(*self.enter, "ip", "-batch", "-", input="\n".join(commands), env={"PATH": SYSTEM_PATH})
