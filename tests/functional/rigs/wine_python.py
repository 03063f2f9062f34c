"""conda-forge's Python and micromamba for Windows, and what Wine needs to run them."""

from __future__ import annotations

import json
import shutil
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from rigs import conda, pip
from rigs.site import REPOSITORY, cached, call
from rigs.wine import Windows


def _packages() -> Path:
    specs = ("--platform", "win-64", "--no-pyc", "python=3.11", "pip")
    return conda.from_conda_forge("python-3.11-win-64", *specs)


def _lay_out(folder: Path) -> None:
    """The Linux micromamba puts pure Python packages where Linux has them."""
    unused = ("lib", "bin", "share", "include", "Tools", "*.pdb", "api-ms-*", "idlelib", "tkinter")
    shutil.copytree(_packages(), folder, ignore=shutil.ignore_patterns(*unused))
    shutil.copytree(_packages() / "Library/bin", folder / "Library/bin")
    shutil.copytree(
        _packages() / conda.SITE_PACKAGES, folder / "Lib/site-packages", dirs_exist_ok=True
    )
    compile_all = ("-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", folder / "Lib")
    call(conda.real_python() / "bin/python", *compile_all, "-x", "/Lib/(test|lib2to3)/")


class Environment:
    """A conda environment with a real python.exe and pip, whose files are links into the cache."""

    def __init__(self, windows: Windows, prefix: Path) -> None:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        template = cached("python-3.11-wine-compiled", _lay_out)
        call("cp", "--recursive", "--symbolic-link", template, prefix)
        # pip refuses these files as links that lead out of their folder.
        launchers = "Lib/site-packages/pip/_vendor/distlib"
        shutil.rmtree(prefix / launchers)
        shutil.copytree(template / launchers, prefix / launchers)
        self._windows, self.prefix, self.python = windows, prefix, prefix / "python.exe"

    def add(self, name: str, version: str) -> None:
        files, info = pip.distribution(name, version), f"{name}-{version}.dist-info"
        files[f"{info}/INSTALLER"] = "pip"
        files[f"{info}/RECORD"] += f"{info}/INSTALLER,,\n"
        for path, text in files.items():
            self._windows.write(self.prefix / "Lib/site-packages" / path, text)

    def imported(self, module: str) -> str | None:
        """The version of a stand-in project, if Python can import it."""
        script = f"import {module}; print({module}.version)"
        return self._windows.execute(self.python, "-Bc", script, exit=None).stdout.strip() or None


def start_kernel(windows: Windows, spec: Path) -> dict[str, object]:
    """What the stand-in for ipykernel reports, when it is started as Jupyter would."""
    argv = json.loads(spec.read_text()).get("argv") if spec.exists() else None
    if not argv:
        return {}
    said = windows.execute(*argv, env={"PYTHONDONTWRITEBYTECODE": 1}).stdout
    report: dict[str, object] = json.loads(said)
    return report


def _download_bootstrap(folder: Path) -> None:
    folder.mkdir()
    for row in yaml.safe_load((REPOSITORY / "catalog/tools.yaml").read_text())[
        "windows_micromamba"
    ]:
        with urllib.request.urlopen(row["url"], timeout=300) as answer:
            (folder / row["url"].rpartition("/")[2]).write_bytes(answer.read())


def publish_stand_ins(site: Path) -> None:
    """Lays out `site` as conda.anaconda.org, with tiny packages and the catalog's micromamba."""
    forge = conda.Channel(site / "conda-forge", "win-64")
    for version in ("1.0", "1.1", "2.0"):
        forge.add("alpha", version)
    forge.add("beta", "1.0", ["gamma"])
    forge.add("gamma", "1.0")
    forge.write_index()
    bootstrap = cached("micromamba-2.9.0-win-64", _download_bootstrap)
    shutil.copytree(bootstrap, site / "conda-forge/win-64", dirs_exist_ok=True)


@contextmanager
def microsoft_runtime(windows: Windows) -> Iterator[None]:
    """micromamba.exe needs Microsoft's C runtime, which Windows has and Wine only imitates."""
    own = windows.drive / "windows/system32/ucrtbase.dll"
    imitation = own.readlink()
    native = dict.fromkeys(("ucrtbase", "msvcp140", "vcruntime140", "vcruntime140_1"), "native")
    overrides = r"HKEY_CURRENT_USER\Software\Wine\AppDefaults\micromamba.exe\DllOverrides"
    windows.set_registry({overrides: native})
    own.unlink()
    own.symlink_to(_packages() / "ucrtbase.dll")
    try:
        yield
    finally:
        own.unlink()
        own.symlink_to(imitation)
