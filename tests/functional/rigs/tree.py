"""Snapshots of a folder, to tell exactly what a run touched."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    type: str  # The first letter of `ls -l`.
    mode: int
    owner: tuple[int, int]
    content: str  # A file's hash, or a link's target.
    mtime_ns: int


Snapshot = dict[str, Entry]

# A Debian root is looked at many times. A write always moves ctime, once its clock has ticked.
_SETTLED_NS = 2_000_000_000
_hashes: dict[tuple[str, int, int, int], str] = {}


def sha256(data: bytes | Path) -> str:
    return hashlib.sha256(data.read_bytes() if isinstance(data, Path) else data).hexdigest()


def _entry(path: str, name: str) -> Entry:
    info = os.lstat(path)
    content = os.readlink(path) if stat.S_ISLNK(info.st_mode) else ""
    if stat.S_ISREG(info.st_mode):
        key = (name, info.st_ino, info.st_size, info.st_ctime_ns)
        content = _hashes.get(key) or sha256(Path(path))
        if time.time_ns() - info.st_ctime_ns > _SETTLED_NS:
            _hashes[key] = content
    kind, mode = stat.filemode(info.st_mode)[0], stat.S_IMODE(info.st_mode)
    return Entry(kind, mode, (info.st_uid, info.st_gid), content, info.st_mtime_ns)


def snapshot(top: Path) -> Snapshot:
    """Every entry by its path below `top`, which is itself ".". Empty if there is no `top`."""
    found = {".": _entry(str(top), ".")} if top.exists() else {}
    skip = len(str(top)) + 1
    for folder, folders, files in os.walk(top):
        for name in folders + files:
            path = os.path.join(folder, name)
            found[path[skip:]] = _entry(path, path[skip:])
    return found


def touched(before: Snapshot, after: Snapshot) -> set[str]:
    """Paths that differ in any way."""
    return {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}


def changed(before: Snapshot, after: Snapshot) -> set[str]:
    """As `touched`, less folders whose time alone moved, as it does with their entries."""

    def only_time(old: Entry | None, new: Entry | None) -> bool:
        return bool(old and new and old.type == "d" and old._replace(mtime_ns=new.mtime_ns) == new)

    return {p for p in touched(before, after) if not only_time(before.get(p), after.get(p))}


def timeless(entries: Snapshot) -> Snapshot:
    """To compare trees that different runs made."""
    return {path: entry._replace(mtime_ns=0) for path, entry in entries.items()}


def shape(top: Path) -> Snapshot:
    return timeless(snapshot(top))


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def owner_of(path: Path) -> tuple[int, int]:
    info = path.lstat()
    return info.st_uid, info.st_gid
