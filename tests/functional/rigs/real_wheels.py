"""The wheels of real_wheels.yaml, and the architectures that NVIDIA's cuobjdump finds in them."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin

import yaml

from rigs import pip
from rigs.real_environments import Store

NEW_CUOBJDUMP = "nvidia-cuda-cuobjdump==13.5.76"
# The new one refuses code for Kepler, and calls some libraries of CUDA 12 invalid. PyPI has no
# release older than 13, so this one is from conda-forge.
OLD_CUOBJDUMP = "cuda-cuobjdump=12.1.111"

_BY_CUDA = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
WHEELS = [name for names in _BY_CUDA.values() for name in names]

_ENTRY = re.compile(r"^Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)$", re.MULTILINE)
_PREFIX = {"elf": "sm_", "ptx": "compute_"}


def wheel(store: Store, name: str) -> Path:
    def download(folder: Path) -> None:
        project = name.partition("-")[0].replace("_", "-")
        page = f"{os.environ.get('PIP_INDEX_URL', pip.PYPI).rstrip('/')}/{project}/"
        with urllib.request.urlopen(page, timeout=300) as answer:
            link = re.findall(rf'href="([^"#]*{re.escape(name)})', answer.read().decode())[0]
        urllib.request.urlretrieve(urljoin(page, link), folder / name)

    return store.kept(f"wheels/{Path(name).stem}", name, download) / name


def architectures(store: Store, name: str) -> set[str]:
    """Such as {"sm_75", "sm_100f", "compute_90"}, over all of the wheel's libraries."""
    file = wheel(store, name)
    tools, pins = cuobjdumps(store), [NEW_CUOBJDUMP, OLD_CUOBJDUMP]

    def ask(folder: Path) -> None:
        found = set()
        for library in _libraries(file):
            found |= _architectures_of(library, tools)
        (folder / "architectures").write_text(" ".join(sorted(found)))

    answer = store.kept(f"wheels/{file.stem}/cuobjdump", pins, ask) / "architectures"
    return set(answer.read_text().split())


def cuobjdumps(store: Store) -> list[Path]:
    def install(folder: Path) -> None:
        store.install_from_pypi(folder / "new", NEW_CUOBJDUMP)
        store.install_from_conda_forge(folder / "old", OLD_CUOBJDUMP)

    folder = store.kept("cuobjdump", [NEW_CUOBJDUMP, OLD_CUOBJDUMP], install)
    return [folder / "new/nvidia/cu13/bin/cuobjdump", folder / "old/bin/cuobjdump"]


def _libraries(file: Path) -> Iterator[bytes]:
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if re.search(r"\.so(\.\d+)*$", name):
                content = archive.read(name)
                if content.startswith(b"\x7fELF") and b".nv_fatbin\0" in content:
                    yield content


def _architectures_of(library: bytes, tools: list[Path]) -> set[str]:
    with tempfile.NamedTemporaryFile(suffix=".so") as copy:
        # Renames the section of the device link's inputs, so that only .nv_fatbin counts.
        copy.write(library.replace(b"__nv_relfatbin\0", b"__xx_relfatbin\0"))
        copy.flush()
        for tool in tools:
            # The plain listing, since --list-elf drops the suffix of sm_100f.
            done = subprocess.run(["nice", tool, copy.name], capture_output=True, check=False)
            if done.returncode == 0:
                break
    assert done.returncode == 0, done.stderr
    listing = done.stdout.decode(errors="replace")
    entries = _ENTRY.findall(listing)
    assert len(entries) == len(re.findall(r"^Fatbin (?:elf|ptx) code:", listing, re.MULTILINE))
    return {_PREFIX[kind] + number for kind, number in entries}
