"""Ways to watch a run while it lasts: its system calls, its output, its terminal."""

from __future__ import annotations

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from collections.abc import Iterator
from contextlib import contextmanager

from rigs.machine import PATIENCE_SECONDS, Machine


def traced(machine: Machine, *args: object, exit: int = 0) -> tuple[list[str], list[str]]:
    """The programs that a run of provision starts, and the addresses that it connects to."""
    log = machine.tmp / "strace.log"
    strace = ["strace", "-f", "-qq", "-o", log, "-e", "trace=execve,execveat,connect"]
    machine.execute(*strace, *machine.command(*args), exit=exit)
    text = log.read_text()
    log.unlink()
    itself, *programs = re.findall(r'execve(?:at)?\([^"]*"([^"]*)"', text)
    assert itself == str(machine.binary)
    return programs, re.findall(r"connect\(.*AF_INET.*", text)


class Running:
    """provision at work. `seen` is its standard output and error so far."""

    def __init__(self, process: subprocess.Popen[bytes], stream: int) -> None:
        self.process, self._stream = process, stream
        self._bytes = b""

    @property
    def seen(self) -> str:
        return self._bytes.decode(errors="replace")

    def wait_for(self, pattern: str) -> None:
        while not re.search(pattern, self.seen):
            assert self._read(), f"it ended without saying {pattern!r}:\n{self.seen}"

    def type(self, text: str) -> None:
        os.write(self._stream, text.encode())

    def finish(self, exit: int = 0) -> str:
        while self._read():
            pass
        assert self.process.wait(PATIENCE_SECONDS) == exit, self.seen
        return self.seen

    def _read(self) -> bool:
        assert select.select([self._stream], [], [], PATIENCE_SECONDS)[0], f"silent:\n{self.seen}"
        try:
            data = os.read(self._stream, 1 << 16)
        except OSError:  # How a terminal says that its other side has closed.
            return False
        self._bytes += data
        return bool(data)


@contextmanager
def started(
    machine: Machine, *args: object, terminal: bool = False, columns: int = 250
) -> Iterator[Running]:
    ours, theirs = pty.openpty() if terminal else os.pipe()
    command, streams = machine.command(*args), {"stdout": theirs, "stderr": theirs}
    if terminal:
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams |= {"stdin": theirs, "start_new_session": False}
        command = ["setsid", "--ctty", *command]
    with machine.start(*command, env={"TERM": "xterm"}, **streams) as process:
        os.close(theirs)
        try:
            yield Running(process, ours)
        finally:
            process.kill()
            os.close(ours)
