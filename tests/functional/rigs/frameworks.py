"""Runs the scripts that check frameworks, and keeps real frameworks to run them under."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rigs import conda, cuda
from rigs.documents import Document
from rigs.machine import Machine
from rigs.site import REPOSITORY, cached, call, network_settings

SCRIPTS = REPOSITORY / "src/verify/scripts"
MARK = "[probe] "
# For PYTHONPATH. It holds a `torch` whose GPUs are numpy.
STAND_INS = Path(__file__).parent / "stand_ins"

# What comes from conda-forge, and then from PyPI. They are CPU builds, which saves gigabytes.
_RELEASES = {
    "tensorflow-1.4": (["python=3.5", "pip"], ["tensorflow==1.4.1", "protobuf<3.18"]),
    "tensorflow-1.15": (["python=3.7", "pip"], ["tensorflow-cpu==1.15.0", "protobuf<3.21"]),
    "tensorflow-2.1": (["python=3.7", "pip"], ["tensorflow-cpu==2.1.0", "protobuf<3.21"]),
    "tensorflow-2.14": (["python=3.11", "pip"], ["tensorflow-cpu==2.14.0", "numpy<2"]),
    "tensorflow-2.21": (["python=3.12", "pip"], ["tensorflow-cpu==2.21.0"]),
    "pytorch-1.8": (["python=3.8", "pytorch=1.8=cpu*", "numpy", "mkl<2024.1"], []),
    "pytorch-2.10": (["python=3.14", "pytorch=2.10=cpu_generic*", "numpy", "ipykernel"], []),
    "jax-0.4": (["python=3.11", "pip"], ["jax[cpu]==0.4.20", "numpy<2", "scipy<1.13"]),
    "jax-0.11": (["python=3.12", "pip"], ["jax==0.11.*"]),
}
RELEASES = list(_RELEASES)


def python_with(release: str) -> Path:
    packages, wheels = _RELEASES[release]
    python = conda.from_conda_forge(release, *packages) / "bin/python"

    def install(folder: Path) -> None:
        folder.mkdir()
        env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), **network_settings()}
        call(python, "-m", "pip", "install", "--no-cache-dir", "--no-compile", *wheels, env=env)

    if wheels:
        cached(f"{release}/wheels", install)
    return python


def python_with_kernel() -> Path:
    """It has numpy and ipykernel, and no framework."""
    return conda.from_conda_forge("ipykernel", "python=3.11", "numpy", "ipykernel") / "bin/python"


def joined(own_text: str) -> str:
    lines = ((SCRIPTS / "harness.py").read_text() + own_text).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("from harness import"))


def program(name: str) -> str:
    """What provision gives to `python -c`."""
    return joined((SCRIPTS / f"{name}_check.py").read_text())


def install_kernel(machine: Machine, python: Path | str, **variables: object) -> Path:
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "GPU", "language": "python"}
    spec["env"] = {name: str(value) for name, value in variables.items()}
    return machine.write("kernels/gpu/kernel.json", json.dumps(spec)).parent


def stand_in_for_earlier_stages(machine: Machine, python: Path, *site_folders: Path) -> None:
    """Lets verify reach `python`. The wheels hide any cuBLAS and cuDNN of this machine's."""
    cuda.install_driver(machine)
    cuda.install_libraries(machine, "site/nvidia/cublas/lib", "libcublas.so.12")
    cuda.install_libraries(machine, "site/nvidia/cudnn/lib", "libcudnn.so.9")
    machine.env["PATH"] = f"{python.parent}:/usr/bin:/bin"
    machine.env["PYTHONPATH"] = ":".join(map(str, [machine.folder / "site", *site_folders]))


@dataclass
class Report:
    checks: dict[str, Document]
    stderr: str

    @property
    def statuses(self) -> dict[str, str]:
        return {name: check["status"] for name, check in self.checks.items()}


def run(machine: Machine, python: Path, text: str, *args: object, **options: Any) -> Report:
    """Runs a script, which must keep to the protocol and leave no file behind."""
    before = set(machine.folder.rglob("*"))
    result = machine.execute(python, "-c", text, *args, **options)
    assert set(machine.folder.rglob("*")) == before

    def refuse(constant: str) -> None:
        raise AssertionError(f"{constant} is not JSON")

    *messages, last = (
        json.loads(line.removeprefix(MARK), parse_constant=refuse)
        for line in result.stdout.splitlines()
        if line.startswith(MARK)
    )
    assert last == {"end": True}
    checks = messages[1::2]
    assert messages[::2] == [{"begin": check["check"]} for check in checks]
    assert all(len(check["detail"].splitlines()) == 1 for check in checks)
    return Report({check["check"]: check for check in checks}, result.stderr)
