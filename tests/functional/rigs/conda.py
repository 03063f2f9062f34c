"""Real conda tools, and a stand-in for conda-forge that holds tiny packages and a real Python."""

from __future__ import annotations

import hashlib
import io
import json
import shutil
import tarfile
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rigs import pip
from rigs.archives import File, tar
from rigs.site import cached, call, network_settings
from rigs.tree import sha256

ANACONDA = "https://conda.anaconda.org"
MICROMAMBA = "conda-forge/linux-64/micromamba-2.9.0-0.tar.bz2"
SITE_PACKAGES = "lib/python3.11/site-packages"


def _download_micromamba(folder: Path) -> None:
    with urllib.request.urlopen(f"{ANACONDA}/{MICROMAMBA}", timeout=300) as answer:
        data = answer.read()
    folder.mkdir()
    (folder / "package.tar.bz2").write_bytes(data)
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extract("bin/micromamba", folder)


def micromamba() -> Path:
    return cached("micromamba-2.9.0", _download_micromamba) / "bin/micromamba"


def _micromamba(root: Path, *args: object) -> str:
    env = {"PATH": "/usr/bin:/bin", "HOME": str(root), **network_settings()}
    return call(micromamba(), "--no-rc", "--yes", "--root-prefix", root, *args, env=env)


def from_conda_forge(name: str, *specs: str) -> Path:
    """A cached environment. The archives that made it lie in ../pkgs."""

    def make(root: Path) -> None:
        root.mkdir()
        _micromamba(root, "create", "--prefix", root / "env", "--channel", "conda-forge", *specs)

    return cached(name, make) / "env"


def real_python() -> Path:
    return from_conda_forge("python-3.11", "python=3.11", "pip")


def clone(environment: Path, to: Path) -> Path:
    """Installs a cached environment's packages anew, with no network."""
    urls = "\n".join(record["url"] for record in records(environment).values())
    explicit = to.with_suffix(".txt")
    explicit.write_text(f"@EXPLICIT\n{urls}\n")
    _micromamba(environment.parent, "create", "--offline", "--no-pyc", "-p", to, "-f", explicit)
    return to


def records(prefix: Path) -> dict[str, dict[str, Any]]:
    found = [json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json"))]
    return {record["name"]: record for record in found}


def installed(prefix: Path) -> dict[str, str]:
    return {name: record["version"] for name, record in records(prefix).items()}


class Channel:
    def __init__(self, folder: Path, platform: str = "linux-64") -> None:
        self._folder, self._platform = folder, platform
        self._records: dict[str, dict[str, dict[str, Any]]] = {platform: {}, "noarch": {}}
        for subdir in self._records:
            (folder / subdir).mkdir(parents=True)

    def add(
        self,
        name: str,
        version: str,
        depends: Sequence[str] = (),
        *,
        build: str = "0",
        files: Mapping[str, str] | None = None,
    ) -> None:
        """By default it holds bin/NAME, which prints its name, version and build."""
        files = files or {f"bin/{name}": f"#!/bin/sh\necho {name} {version} {build}\n"}
        index = {"name": name, "version": version, "build": build, "depends": list(depends)}
        index |= {"build_number": int(build.rpartition("_")[2]), "subdir": self._platform}
        paths = [
            {"_path": path, "path_type": "hardlink"}
            | {"sha256": sha256(text.encode()), "size_in_bytes": len(text)}
            for path, text in files.items()
        ]
        members = {
            "info/index.json": File(json.dumps(index)),
            "info/paths.json": File(json.dumps({"paths": paths, "paths_version": 1})),
            "info/files": File("".join(f"{path}\n" for path in files)),
            **{path: File(text, 0o755) for path, text in files.items()},
        }
        data, file = tar(members, "bz2"), f"{name}-{version}-{build}.tar.bz2"
        (self._folder / self._platform / file).write_bytes(data)
        hashes = {"sha256": sha256(data), "md5": hashlib.md5(data).hexdigest(), "size": len(data)}
        self._records[self._platform][file] = index | hashes

    def add_packages_of(self, environment: Path) -> None:
        kept = ("name", "version", "build", "build_number", "depends", "constrains", "noarch")
        kept += ("subdir", "sha256", "md5", "size")
        for record in records(environment).values():
            archive = next((environment.parent / "pkgs").rglob(record["fn"]))
            (self._folder / record["subdir"] / record["fn"]).symlink_to(archive)
            entry = {key: record[key] for key in kept if record.get(key) is not None}
            self._records[record["subdir"]][record["fn"]] = entry

    def write_index(self) -> None:
        for subdir, all_records in self._records.items():
            index = {
                "info": {"subdir": subdir},
                "packages": {f: r for f, r in all_records.items() if f.endswith(".bz2")},
                "packages.conda": {f: r for f, r in all_records.items() if f.endswith(".conda")},
            }
            (self._folder / subdir / "repodata.json").write_text(json.dumps(index))


def publish_stand_ins(site: Path) -> None:
    """Lays out `site` as conda.anaconda.org, with the channels conda-forge and other."""
    forge = Channel(site / "conda-forge")
    for version in ("1.0", "1.1", "2.0"):
        forge.add("alpha", version)
    forge.add("beta", "1.0", ["gamma"])
    forge.add("gamma", "1.0")
    forge.add("framework", "1.0", build="cpu_0")
    forge.add("framework", "1.0", ["__cuda >=11"], build="cuda_1")
    hook = {"etc/conda/activate.d/hooked.sh": "export FROM_PACKAGE=hooked\n"}
    forge.add("hooked", "1.0", files=hook)
    for name, version in (("tinylib", "1.0"), ("ipykernel", "6.0")):
        files = {
            **pip.distribution(name, version),
            f"{name}-{version}.dist-info/INSTALLER": "conda",
        }
        files = {f"{SITE_PACKAGES}/{path}": text for path, text in files.items()}
        forge.add(name, version, ["python 3.11.*"], files=files)
    forge.add_packages_of(real_python())
    forge.write_index()
    shutil.copy(micromamba().parents[1] / "package.tar.bz2", site / MICROMAMBA)

    other = Channel(site / "other")
    other.add("alpha", "9.0")
    other.add("delta", "1.0")
    other.write_index()
