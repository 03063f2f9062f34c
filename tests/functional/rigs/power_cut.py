"""Kills a run and all that it started, right after a chosen change to the disk.

strace keeps a process stopped while it reports on it, and here it reports into a pipe that holds
one write. So while the end of a call lies unread, no further traced call can begin.
"""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import re
import signal
import subprocess
from collections.abc import Iterator

from rigs.machine import Machine

CHANGING = (
    *("openat", "write", "writev", "pwrite64", "sendfile", "copy_file_range", "ftruncate"),
    *("rename", "renameat", "renameat2", "link", "linkat", "symlink", "symlinkat"),
    *("unlink", "unlinkat", "mkdir", "mkdirat", "rmdir", "chmod", "fchmod", "fchmodat"),
)
_libc = ctypes.CDLL(None, use_errno=True)


def _held_writes(pipe: int) -> Iterator[str]:
    """Each write, which stays in the pipe until the next one is asked for."""
    copy, into_copy = os.pipe()
    with open(copy, "rb", buffering=0) as copied, open(into_copy, "wb"):
        while size := _libc.tee(pipe, into_copy, mmap.PAGESIZE, 0):
            assert size > 0, os.strerror(ctypes.get_errno())
            yield copied.read(size).decode(errors="replace")
            os.read(pipe, size)


def _calls(writes: Iterator[str]) -> Iterator[str]:
    """Whole calls, as they end. strace splits one whenever another process comes between."""
    unfinished: dict[str | None, str] = {}
    rest = ""
    for each in writes:
        *lines, rest = (rest + each).split("\n")
        for line in lines:
            found = re.match(r"\[pid +(\d+)\]", line)
            pid = found[1] if found else None
            if line.endswith("<unfinished ...>"):
                unfinished[pid] = line
            else:
                yield unfinished.pop(pid, "") + line


def _has_changed(call: str, places: str) -> bool:
    only_opens = "openat(" in call and "O_CREAT" not in call
    return bool(re.search(places, call) and re.search(r"\) += \d", call) and not only_opens)


def kill_all_at(machine: Machine, moment: int | None, places: str, *args: object) -> int:
    """Kills after the `moment`th change to a path that matches `places`; None lets the run end.

    Returns how many such changes there were.
    """
    ours, theirs = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, mmap.PAGESIZE)
    namespace = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    strace = ["strace", "-qq", "-y", "-s", "0", "-f", "--seccomp-bpf", "--signal=none"]
    # strace reports on standard error, since -o opens the pipe anew and writes then merge.
    silenced = ["sh", "-c", 'exec "$@" >/dev/null 2>&1', "sh"]
    command = [*namespace, *strace, "--trace=" + ",".join(CHANGING), *silenced]
    streams = {"stdout": subprocess.DEVNULL, "stderr": theirs}
    seen = 0
    command += machine.command(*args)
    # The pipe closes first: unshare cannot end while its last words find no room.
    with machine.start(*command, **streams) as process, open(ours, "rb"):
        os.close(theirs)
        for call in _calls(_held_writes(ours)):
            seen += _has_changed(call, places)
            if seen == moment:
                _kill_namespace(process)
                break
    assert moment in (None, seen), f"the run ended after {seen} changes"
    return seen


def _kill_namespace(unshare: subprocess.Popen[bytes]) -> None:
    """Its first process ends only once all the others are dead, and unshare waits for that one."""
    with open(f"/proc/{unshare.pid}/task/{unshare.pid}/children") as children:
        os.kill(int(children.read()), signal.SIGKILL)
