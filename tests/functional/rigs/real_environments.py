"""Builds the environments of real_environments.yaml from PyPI and conda-forge.

They take about 37 GiB. If $PROVISION_REAL_ENVIRONMENTS names a folder, they are kept there, and a
case is built again only when its packages change.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from rigs import conda, uv
from rigs.site import call, network_settings

DRIVER_STUB = Path("/usr/local/cuda/lib64/stubs/libcuda.so")

# Goes before a command, so that a toolkit on this machine cannot supply what a case lacks.
WITHOUT_SYSTEM_CUDA = [
    *("unshare", "--map-root-user", "--mount", "sh", "-ec"),
    """
    mount --bind /dev/null /etc/ld.so.cache
    for folder in /usr/local/cuda* /usr/local/lib; do
        if [ -d "$folder" ]; then mount -t tmpfs tmpfs "$folder"; fi
    done
    exec "$@"
    """,
    "sh",
]


@dataclass(frozen=True)
class Case:
    """An entry of real_environments.yaml, which explains the fields."""

    name: str
    gpu: str
    driver: str
    statement: str
    conda: Sequence[str] = ()
    conda_no_deps: Sequence[str] = ()
    pip: Sequence[str] = ()
    no_deps: Sequence[str] = ()
    uninstall: Sequence[str] = ()
    delete: Sequence[str] = ()
    outside: Sequence[str] = ()
    library_path: Sequence[str] = ()
    preload: Sequence[str] = ()
    blamed: Sequence[str] = ()
    report: str = ""
    error: str = ""


_CASES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
WORKING = [Case(name, **fields) for name, fields in _CASES["working"].items()]
BROKEN = [Case(name, **fields) for name, fields in _CASES["broken"].items()]


class Store:
    """A folder with a subfolder for each case. Their files are hard links into one cache."""

    def __init__(self, scratch: Path) -> None:
        self.folder = Path(os.environ.get("PROVISION_REAL_ENVIRONMENTS") or scratch).resolve()
        self.cache = self.folder / "cache"
        self.cache.mkdir(parents=True, exist_ok=True)

    def kept(self, name: str, inputs: object, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills, unless it has already done so from the same inputs."""
        folder = self.folder / name
        finished, text = folder / "inputs.json", json.dumps(inputs)

        def is_current() -> bool:
            return finished.exists() and finished.read_text() == text

        if not is_current():
            with (self.cache / "build.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not is_current():
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir(parents=True)
                    make(folder)
                    finished.write_text(text)
        return folder

    def environment(self, case: Case) -> Path:
        installed = [case.conda, case.conda_no_deps, case.pip, case.no_deps, case.outside]
        inputs = [*installed, case.uninstall, case.delete]
        return self.kept(case.name, inputs, lambda folder: self._build(case, folder)) / "env"

    def loader_variables(self, case: Case, *more_folders: Path) -> dict[str, str]:
        folder = self.folder / case.name
        lists = {
            "LD_LIBRARY_PATH": [*(folder / each for each in case.library_path), *more_folders],
            "LD_PRELOAD": [folder / each for each in case.preload],
        }
        return {name: ":".join(map(str, paths)) for name, paths in lists.items() if paths}

    def driver_stub(self) -> Path:
        """A folder with a libcuda.so.1 that has the driver's symbols and finds no card."""
        return self.kept("driver", [], lambda to: shutil.copy(DRIVER_STUB, to / "libcuda.so.1"))

    def install_from_pypi(self, folder: Path, *pins: str) -> None:
        """Unpacks wheels, without their dependencies."""
        self._install("/usr/bin/python3.11", "--no-deps", "--target", folder, *pins)

    def install_from_conda_forge(self, prefix: Path, *specs: str) -> None:
        """Makes a conda environment of these packages, without their dependencies."""
        self._micromamba("create", prefix, "--no-deps", *specs)

    def _build(self, case: Case, folder: Path) -> None:
        prefix = folder / "env"
        python = prefix / "bin/python"
        if case.conda:
            self._micromamba("create", prefix, *case.conda)
        else:
            self._uv("venv", "--python", "/usr/bin/python3.11", prefix)
        if case.conda_no_deps:
            self._micromamba("install", prefix, "--no-deps", *case.conda_no_deps)
        if case.pip:
            # Each torch has its own Triton of up to 1 GB, so one release stands for them all.
            excluded = folder / "excluded.txt"
            excluded.write_text("" if "triton" in case.pip else "triton\n")
            self._install(python, "--excludes", excluded, *case.pip)
        for pin in case.no_deps:
            self._install(python, "--no-deps", pin)
        if case.uninstall:
            self._uv("pip", "uninstall", "--python", python, *case.uninstall)
        for file in case.delete:
            (prefix / file).unlink()
        if case.outside:
            self.install_from_pypi(folder / "outside", *case.outside)

    def _micromamba(self, command: str, prefix: Path, *args: str) -> None:
        root = self.cache / "micromamba"
        self._call(
            *(conda.micromamba(), "--no-rc", "--yes", "--root-prefix", root, command, "--no-pyc"),
            *("--prefix", prefix, "--override-channels", "--channel", "conda-forge", *args),
        )
        # Only the unpacked packages are needed again.
        for archive in (*root.glob("pkgs/**/*.conda"), *root.glob("pkgs/**/*.tar.bz2")):
            if archive.with_name(archive.stem.removesuffix(".tar")).is_dir():
                archive.unlink()

    def _install(self, python: object, *args: object) -> None:
        self._uv("pip", "install", "--python", python, "--only-binary", ":all:", *args)

    def _uv(self, *args: object) -> None:
        self._call(uv.program(), "--no-config", "--cache-dir", self.cache, *args)

    def _call(self, *argv: object) -> None:
        env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.cache),
            "CONDA_OVERRIDE_CUDA": "13.0",
            "UV_LINK_MODE": "hardlink",
            "UV_HTTP_TIMEOUT": "600",
            **network_settings(),
        }
        if "PIP_INDEX_URL" in env:
            env["UV_DEFAULT_INDEX"] = env["PIP_INDEX_URL"]
        call("nice", *argv, env=env)
