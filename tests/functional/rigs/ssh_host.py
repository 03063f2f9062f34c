"""A Debian root with no Python, whose first process is its own sshd."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import threading
import uuid
from pathlib import Path

from rigs import debian, systemd
from rigs.machine import PATIENCE_SECONDS
from rigs.namespaces import Network
from rigs.site import call

PASSWORD = "alice's sudo"

# PID 1 is the host's sshd, whose end takes all of the host's processes with it, and no others.
_SHUTDOWN = """#!/bin/sh
echo reboot >> /var/log/events
kill 1
"""

_BOOT = """
mount --bind "$0/run/boot_id" "$0/proc/sys/kernel/random/boot_id" &&
mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts" &&
mount -t tmpfs tmpfs "$0/dev/shm" &&
hostname localhost &&
exec chroot "$0" /usr/sbin/sshd -D -e
"""

_SSHD_CONFIG = """
HostKey /etc/ssh/test_key
UsePAM no
PasswordAuthentication no
KexAlgorithms curve25519-sha256
Subsystem sftp internal-sftp
"""


def base_root() -> Path:
    """sshd is installed only here: on the machine itself, the package would start it."""
    return systemd.root_with("openssh-server", "sudo")


class SshHost:
    """root and debian.USER log in with `key`. It boots again whenever it is shut down."""

    def __init__(self, name: str, root: Path, binary: Path, key: Path) -> None:
        assert not any((root / "usr/bin" / each).exists() for each in ("systemctl", "python3"))
        self.name, self.root = name, root
        self.network = Network()
        self.stays_down = False
        self._up = threading.Event()
        self._sshd_output: list[bytes] = []

        systemd.add_libraries(binary, root)  # Ansible must bring the program.
        self.put("/usr/sbin/shutdown", _SHUTDOWN, 0o755)
        self.put("/etc/hosts", "127.0.0.1 localhost\n")
        self.put("/etc/ssh/sshd_config", _SSHD_CONFIG)
        self.put("/etc/sudoers.d/user", f"{debian.USER} ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
        shutil.copy(key, root / "etc/ssh/test_key")
        for home in ("/root", f"/home/{debian.USER}"):
            self.put(f"{home}/.ssh/authorized_keys", key.with_suffix(".pub").read_text())
        self.call("usermod", "--password", "*", debian.USER)

        self._power = threading.Thread(target=self._keep_booting, daemon=True)
        self._power.start()
        assert self._up.wait(PATIENCE_SECONDS) and self._power.is_alive(), self._sshd_output

    def close(self) -> None:
        self.stays_down = True
        while self._power.is_alive():
            self._init.send_signal(signal.SIGKILL)
            self._power.join(0.1)
        self.network.close()

    def put(self, path: str, content: str, mode: int = 0o644) -> Path:
        file = self / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        file.chmod(mode)
        return file

    def call(self, *argv: object, input: str = "") -> str:
        """Runs one of the tree's programs, for those that only edit its files."""
        return call(debian.CHROOT, self.root, *argv, input=input, env={"PATH": debian.SYSTEM_PATH})

    def ask_for_sudo_password(self) -> None:
        self.put("/etc/sudoers.d/user", f"{debian.USER} ALL=(ALL:ALL) ALL\n", 0o440)
        self.call("chpasswd", input=f"{debian.USER}:{PASSWORD}\n")

    def events(self) -> list[str]:
        """Reboots, and what the test's hooks and recipes add."""
        log = self / "/var/log/events"
        return log.read_text().splitlines() if log.exists() else []

    def __truediv__(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def _keep_booting(self) -> None:
        unshare = ["unshare", "--mount", "--pid", "--uts", "--cgroup", "--fork", "--kill-child"]
        argv = [*self.network.enter, "setpriv", "--pdeathsig", "KILL", *unshare]
        argv += [f"--mount-proc={self.root}/proc", "sh", "-c", _BOOT, os.fspath(self.root)]
        while not self.stays_down:
            for folder in ("run", "tmp"):
                call("find", self / folder, "-mindepth", "1", "-delete")
            for folder in ("run/sshd", "run/systemd/system"):
                (self / folder).mkdir(parents=True)
            self.put("/run/boot_id", f"{uuid.uuid4()}\n")
            with subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env={"PATH": debian.SYSTEM_PATH},
                start_new_session=True,
            ) as self._init:
                assert self._init.stderr
                for line in self._init.stderr:
                    self._sshd_output.append(line)
                    if b"Server listening" in line:
                        self._up.set()
            if not self._up.is_set():
                break
        self._up.set()
