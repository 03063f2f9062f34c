"""A copy of a Debian 12 root that holds the peers, and ways to time a command."""

import json
import os
import shlex
import shutil
import sys
import time
from contextlib import contextmanager

from rigs import debian, systemd
from rigs.site import cached, call, network_settings

PEERS = ("ansible-core", "python3-apt", "puppet", "cfengine3", "python3-venv")
ENVIRONMENT = {"PATH": f"/usr/local/bin:{debian.SYSTEM_PATH}", "HOME": "/root", "LANG": "C.UTF-8"}
ENVIRONMENT |= {"DEBIAN_FRONTEND": "noninteractive", "ANSIBLE_PIPELINING": "1"}
# By its version, since one stack replaces python3.
ANSIBLE = ["python3.11", "/usr/bin/ansible-playbook", "-i", "localhost,", "-c", "local"]
ANSIBLE += ["-e", "ansible_python_interpreter=/usr/bin/python3.11"]


def _with_peers(root):
    debian.bootstrap(root, *PEERS, "hyperfine", "time", "xz-utils")
    wheels = root / "opt/wheels"
    call(debian.CHROOT, root, "python3", "-m", "venv", "/opt/pyinfra", env=ENVIRONMENT)
    (pip,) = root.glob("opt/pyinfra/lib/*/site-packages/pip")
    call(sys.executable, pip, "download", "--dest", wheels, "pyinfra", env=online())
    install = ["/opt/pyinfra/bin/pip", "install", "--no-index", "-f", "/opt/wheels", "pyinfra"]
    call(debian.CHROOT, root, *install, env=ENVIRONMENT)


def online():
    return {"PATH": "/usr/bin:/bin", **network_settings()}


def seconds(value):
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.1f} s"


def time_once(work, *, is_settled=False):
    if not is_settled:
        os.sync()
    began = time.monotonic()
    work()
    return time.monotonic() - began


class Arena:
    def __init__(self, binary, folder):
        self.binary, self.folder = folder / "provision", folder
        shutil.copy(binary, self.binary)
        self.root = folder / "root"

    def fresh_root(self, base=None):
        """In place of the last one."""
        shutil.rmtree(self.root, ignore_errors=True)
        call("cp", "-a", base or cached("bench-peers-1", _with_peers), self.root)
        systemd.install(self.binary, self.root, "/usr/local/bin/provision")
        # Not as a package: the stand-ins have one of that name.
        systemd.install(shutil.which("curl"), self.root, "/usr/local/bin/curl")
        (self.root / "etc/hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
        return self.root

    @contextmanager
    def running_root(self, base=None):
        with debian.mounted("proc", self.fresh_root(base) / "proc", "nosuid"):
            yield self.root

    def put(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return path

    def inside(self, *argv):
        return call(debian.CHROOT, self.root, *argv, env=ENVIRONMENT, input="")

    def median(self, *argv, runs):
        """With no shell and no chroot in the time."""
        flags = ["--shell=none", f"--runs={runs}", f"--warmup={runs // 10}"]
        self.inside("hyperfine", *flags, "--export-json=/tmp/times", shlex.join(map(str, argv)))
        return json.loads((self.root / "tmp/times").read_text())["results"][0]["median"]

    def peak_megabytes(self, *argv):
        self.inside("time", "--format=%M", "--output=/tmp/memory", *argv)
        return int((self.root / "tmp/memory").read_text()) * 1024 / 1e6

    def children_of(self, *argv):
        log = self.folder / "strace.log"
        strace = ["strace", "-f", "-qq", "-o", log, "-e", "trace=execve", "-e", "status=successful"]
        call(*strace, debian.CHROOT, self.root, *argv, env=ENVIRONMENT)
        return log.read_text().count("execve(") - 2
