"""Every sort of source on one server: apt, a tarball, conda-forge and PyPI. Time can pass in it."""

from __future__ import annotations

import shutil
from pathlib import Path

from rigs import apt, archives, conda, pip
from rigs.apt import Deb
from rigs.debian import Image
from rigs.documents import Document
from rigs.tree import sha256

VENDOR = "https://vendor.example.invalid"
PREFIX = "/opt/envs/work"


class World:
    def __init__(self, folder: Path, keyring: apt.Keyring) -> None:
        self.folder = folder
        self.repository = apt.Repository(folder / "vendor", keyring, folder.parent.name)
        app = Deb("app", fields={"Depends": "libdep"})
        others = [Deb("libdep"), Deb("tool"), Deb("epoch", "1:0.9~rc1+x-1")]
        others += [Deb("provider", fields={"Provides": "virtual-thing"})]
        self.repository.publish([app, *others], "stable")
        self.tarball = self.repository.folder / "kit.tgz"
        hello = archives.File("#!/bin/sh\necho hi\n", 0o755)
        self.tarball.write_bytes(archives.tar({"kit/bin/hello": hello}))

        self.forge = conda.Channel(folder / "conda/conda-forge")
        self.forge.add("beta", "1.0", ["gamma"])
        self.forge.add("gamma", "1.0")
        self.forge.add_packages_of(conda.real_python())
        self.forge.write_index()
        package = conda.micromamba().parents[1] / "package.tar.bz2"
        shutil.copy(package, folder / "conda" / conda.MICROMAMBA)

        self.index = folder / "pypi/simple"
        pip.publish(self.index, "tinylib", "1.0")
        pip.publish(self.index, "tinyapp", "1.0", "tinylib")

    def publish_newer_versions(self) -> None:
        app = Deb("app", "2.0-1", {"Depends": "libdep, tool"})
        self.repository.publish([app, Deb("libdep", "2.0-1")], "stable")
        self.forge.add("gamma", "2.0")
        self.forge.write_index()
        pip.publish(self.index, "tinylib", "2.0")

    def mirrors(self, url: str) -> list[str]:
        places = {VENDOR: "vendor", conda.ANACONDA: "conda", pip.PYPI: "pypi/simple"}
        return [f"--mirror={address}={url}/{place}" for address, place in places.items()]

    def system(self, *names: str, **keys: object) -> list[Document]:
        return [self.repository.resource(VENDOR), {"package": {"name": list(names), **keys}}]

    def archive(self) -> Document:
        kit = {"url": f"{VENDOR}/kit.tgz", "sha256": sha256(self.tarball), "strip": 1}
        return {"archive": {**kit, "to": "/opt/kit"}}

    def everything(self) -> list[Document]:
        return [
            *self.system("app", "epoch"),
            self.archive(),
            {"conda_env": {"prefix": PREFIX, "packages": ["python=3.11", "pip", "beta"]}},
            {"pip": {"env": PREFIX, "packages": ["tinyapp"]}},
            {"file": {"path": "/etc/motd", "content": "golden\n"}},
        ]


def versions_in(image: Image) -> dict[str, str | None]:
    """Of what World.everything() brings in as dependencies, asked of the programs themselves."""
    script = "import tinyapp, tinylib; print(tinylib.version)"
    return {
        "libdep": image.version("libdep"),
        "gamma": image.inside(f"{PREFIX}/bin/gamma").stdout.split()[1],
        "tinylib": image.inside(f"{PREFIX}/bin/python", "-Bc", script).stdout.strip(),
    }


FIRST_VERSIONS = {"libdep": "1.0-1", "gamma": "1.0", "tinylib": "1.0"}


def written_in(image: Image) -> Path:
    """The overlay's upper layer: all that differs from the base."""
    return image.root.parent / "layer/upper"


def traces_in(image: Image, *texts: object) -> dict[str, list[str]]:
    """By each text, the new or changed files that hold it."""
    found: dict[str, list[str]] = {}
    top = written_in(image)
    for file in top.rglob("*"):
        data = str(file.readlink()).encode() if file.is_symlink() else b""
        data = file.read_bytes() if file.is_file() and not data else data
        for text in map(str, texts):
            if text.encode() in data:
                found.setdefault(text, []).append(str(file.relative_to(top)))
    return found
