"""Debian 12 roots with systemd, and a way to pass one off as a running machine."""

from __future__ import annotations

from pathlib import Path

from rigs import debian
from rigs.site import cached


def root_with(*packages: str) -> Path:
    name = "-".join(["bookworm-1", *packages])
    return cached(name, lambda root: debian.bootstrap(root, *packages))
