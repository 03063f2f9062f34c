"""Stops or fails a run at a chosen system call, from outside, with strace."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from rigs.machine import Machine, Result

WRITING = (
    *("openat", "write", "fsync", "fdatasync", "syncfs", "ftruncate", "mkdirat", "symlinkat"),
    *("linkat", "renameat", "renameat2", "unlinkat", "fchmod", "fchmodat", "chmod", "fchown"),
    *("fchownat", "utimensat", "fsetxattr", "fremovexattr"),
)


class Point(NamedTuple):
    call: str
    number: int  # Among the calls of that name, from 1.
    text: str


def _strace(log: Path, *flags: str) -> list[object]:
    return ["strace", "-qq", "-y", "-o", log, *flags]


def points_of_change(machine: Machine, *args: object) -> list[Point]:
    """Runs provision, and lists the calls with which it changes a disk, but for its log's."""
    log = machine.folder / "strace.log"
    strace = _strace(log, "-e", "trace=" + ",".join(WRITING))
    machine.execute(*strace, *machine.command(*args))
    seen: Counter[str] = Counter()
    points = []
    for line in log.read_text(errors="replace").splitlines():
        if call := re.match(r"(\w+)\(", line):
            seen[call[1]] += 1
            only_opens = call[1] == "openat" and "O_CREAT" not in line
            only_talks = re.match(r"write\(\d+<(pipe:|socket:|anon_inode:|[^>]*/log>)", line)
            if not (only_opens or only_talks or " = -1 E" in line):
                points.append(Point(call[1], seen[call[1]], line))
    return points


def _inject(machine: Machine, point: Point, fault: str, *args: object) -> Result:
    flags = ["-e", f"trace={point.call}", "-e", f"inject={point.call}:{fault}:when={point.number}"]
    log = machine.folder / "strace.log"
    result = machine.execute(*_strace(log, *flags), *machine.command(*args), exit=None)
    assert re.search("killed by SIGKILL|INJECTED", log.read_text(errors="replace")), point
    return result


def kill_at(machine: Machine, point: Point, *args: object) -> Result:
    return _inject(machine, point, "signal=KILL", *args)


def fail_at(machine: Machine, point: Point, error: str, *args: object) -> Result:
    return _inject(machine, point, f"error={error}", *args)
