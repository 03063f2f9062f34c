"""The table of tools. Each takes the files to check and a scratch folder, and gives its jobs."""

import fcntl
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import compilers
from jobs import CACHE, Job, digest, output_of

_HERE = Path(__file__).resolve().parent


def _cpp(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix in (".cpp", ".hpp", ".cu", ".c", ".h")]


def _scripts(files: list[Path], suffix: str, interpreter: str) -> list[Path]:
    def names_interpreter(file: Path) -> bool:
        with file.open(errors="replace") as text:
            return bool(re.match(rf"#!.*\b{interpreter}\b", text.readline()))

    return [file for file in files if file.suffix == suffix or names_interpreter(file)]


def _python(files: list[Path]) -> list[Path]:
    return _scripts(files, ".py", "python3")


def _from_pypi(program: str) -> Path:
    requirements = _HERE / "requirements.txt"
    venv = CACHE / f"venv-{digest(sys.version + requirements.read_text())[:16]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / "finished").exists():
            print("Installing", *requirements.read_text().split(), flush=True)
            output_of(sys.executable, "-m", "venv", "--clear", venv)
            output_of(venv / "bin/pip", "install", "--requirement", requirements)
            (venv / "finished").touch()
    return venv / "bin" / program


def _clang_format(files: list[Path], _scratch: Path) -> Iterator[Job]:
    if chosen := _cpp(files):
        yield Job("clang-format", ["clang-format-14", "--dry-run", "--Werror", *chosen])


def _layers(files: list[Path], _scratch: Path) -> Iterator[Job]:
    host_code = [file for file in _cpp(files) if file.suffix != ".cu"]
    if chosen := [file for file in host_code if file.is_relative_to("src")]:
        yield Job("layers", [sys.executable, _HERE / "layers.py", *chosen])


def _shellcheck(files: list[Path], _scratch: Path) -> Iterator[Job]:
    if chosen := _scripts(files, ".sh", "(ba|da)?sh"):
        yield Job("shellcheck", ["shellcheck", "--external-sources", *chosen])


def _ruff(files: list[Path], _scratch: Path) -> Iterator[Job]:
    if chosen := _python(files):
        yield Job("ruff", [_from_pypi("ruff"), "check", "--no-cache", *chosen])
        yield Job("ruff", [_from_pypi("ruff"), "format", "--check", "--no-cache", *chosen])


def _mypy(files: list[Path], scratch: Path) -> Iterator[Job]:
    if chosen := [file for file in _python(files) if not file.is_relative_to("tests")]:
        yield Job("mypy", [_from_pypi("mypy"), "--cache-dir", scratch / "mypy", *chosen])


def _ptx(files: list[Path], _scratch: Path) -> Iterator[Job]:
    script = Path("scripts/make-ptx")
    if any(file.suffix in (".cu", ".ptx") or file == script for file in files):
        yield Job("ptx", [script, "--check"])


# The quick ones come first, so that their findings show at once.
TOOLS: dict[str, Callable[[list[Path], Path], Iterator[Job]]] = {
    "clang-format": _clang_format,
    "layers": _layers,
    "shellcheck": _shellcheck,
    "ruff": _ruff,
    "mypy": _mypy,
    "ptx": _ptx,
    "clang-tidy": compilers.clang_tidy,
}
