"""Other people's programs that the examples are for. None is installed on the machine itself."""

from __future__ import annotations

import shutil
from pathlib import Path

from rigs import debian, systemd
from rigs.apt import Deb
from rigs.conda import SITE_PACKAGES
from rigs.machine import Machine, Result
from rigs.site import REPOSITORY, cached, call
from rigs.world import World

IMAGES = REPOSITORY / "examples/images"
MONITORING = REPOSITORY / "examples/monitoring"

# Not chroot, under which a tool cannot set up a root of its own.
_ENTER = """
cd "$0" && mount -t proc proc proc && mount -t sysfs -o ro sysfs sys &&
pivot_root . mnt && umount --lazy /mnt && cd /srv && exec "$@"
"""


def mkosi_root() -> Path:
    """Debian 13, because Debian 12's mkosi 14 has other settings and scripts."""

    def make(root: Path) -> None:
        sources = [f"deb {debian.mirror()} trixie main"] if debian.mirror() else []
        call("mmdebstrap", "--variant=apt", "--include=mkosi", "trixie", root, *sources)

    return cached("trixie-1-mkosi", make)


def node_exporter() -> Path:
    """Only unpacked, since the package would start its service."""

    def make(folder: Path) -> None:
        folder.mkdir()
        call("apt-get", "download", "prometheus-node-exporter", cwd=folder)
        call("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)

    return cached("node-exporter", make) / "usr/bin/prometheus-node-exporter"


def lay_out_images(binary: Path, folder: Path) -> None:
    """examples/images as it is, with the program beside it."""
    shutil.copytree(IMAGES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.output"))
    shutil.copy(binary, folder / "provision")


def stock(world: World) -> None:
    """Publishes stand-ins for what the examples' recipe names."""
    world.repository.publish([Deb("htop"), Deb("ca-certificates")], "stable")
    (world.repository.folder / "pool/backports").mkdir()
    world.repository.publish([], "backports")
    numpy = {f"{SITE_PACKAGES}/numpy.py": "print('stand-in')\n"}
    world.forge.add("numpy", "2.0.0", ["python"], files=numpy)
    world.forge.write_index()


def install_metrics_units(binary: Path, root: Path) -> None:
    systemd.install(binary, root, "/usr/local/bin/provision")
    for unit in MONITORING.glob("provision-metrics.*"):
        shutil.copy(unit, root / "etc/systemd/system")


class Builder(Machine):
    """A root that holds a tool, with examples/images in /srv. The tool sees no other files."""

    def __init__(self, binary: Path, folder: Path, root: Path) -> None:
        super().__init__(binary, folder)
        self.root, self.timeout = root, 1800
        self.env |= {"PATH": debian.SYSTEM_PATH, "HOME": "/root", "TMPDIR": None}
        lay_out_images(binary, root / "srv")

    def tool(self, *argv: object, exit: int = 0) -> Result:
        unshare = ["unshare", "--mount", "--pid", "--uts", "--fork", "--kill-child"]
        return self.execute(*unshare, "sh", "-c", _ENTER, self.root, *argv, exit=exit)
