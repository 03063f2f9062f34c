"""Small real libraries, built by gcc, and environments of them that Python can really import."""

from __future__ import annotations

import json
import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rigs.site import call

SUFFIX = ".cpython-311-x86_64-linux-gnu.so"
_SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}


def _entry(name: str) -> bytes:
    """`name` is like "sm_90a", or "compute_80:8.4" for PTX of that version."""
    kind, number, suffix, major, minor = re.fullmatch(
        r"(sm|compute|lto)_(\d+)([af]?)(?::(\d+)\.(\d))?", name
    ).groups()
    # Real headers come in several lengths, and real payloads are padded.
    length, payload = (80, b"ptx".ljust(24)) if kind == "compute" else (64, b"code".ljust(40))
    header = struct.pack(
        "<HHIQIIHHIQQ",
        *({"compute": 1, "sm": 2, "lto": 8}[kind], 0x101, length, len(payload), 0, 0),
        *(int(minor or 7), int(major or 1), int(number), 0, 0x11 | _SUFFIX_FLAGS[suffix]),
    )
    return header.ljust(length, b"\0") + payload


def fatbin(*containers: str) -> bytes:
    """Each container is given as its entries, with blanks between them."""
    bodies = [b"".join(map(_entry, each.split())) for each in containers]
    return bytes(8).join(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(b)) + b for b in bodies)


def library(
    path: Path,
    *,
    defines: Sequence[str] = (),
    calls: Sequence[str] = (),
    needs: Sequence[Path] = (),
    rpath: str = "",
    runpath: str = "",
    version: str = "",
    code: Sequence[str] | bytes = (),
    source: str = "",
    flags: Sequence[str] = (),
) -> Path:
    """A name with a tag like SUFFIX gives a Python module. `version` is that of its symbols."""
    text = source + "".join(f"void {each}(void) {{}}\n" for each in defines)
    text += "".join(f"void {each}(void);\n" for each in calls)
    text += (
        f"__attribute__((used)) static void use(void) {{ {''.join(f'{e}();' for e in calls)} }}\n"
    )
    if ".cpython-" in path.name:
        text += f"""
        void* PyModuleDef_Init(void*);
        static struct {{ long head[5]; const char* name; long rest[7]; }} module = {{{{1}}, "m"}};
        void* PyInit_{path.name.partition(".")[0]}(void) {{ return PyModuleDef_Init(&module); }}
        """
    options = [*flags, "-Wl,--no-as-needed", *needs]
    options += [] if ".cpython-" in path.name else [f"-Wl,-soname,{path.name}"]
    options += [f"-Wl,--disable-new-dtags,-rpath,{rpath}"] if rpath else []
    options += [f"-Wl,--enable-new-dtags,-rpath,{runpath}"] if runpath else []
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if code:
            (folder / "code").write_bytes(code if isinstance(code, bytes) else fatbin(*code))
            lines = f'.pushsection .nv_fatbin,"a"; .incbin "{folder}/code"; .popsection'
            text += f"__asm__({json.dumps(lines)});"
        if version:
            (folder / "versions").write_text(f"{version} {{ global: *; }};")
            options.append(f"-Wl,--version-script={folder}/versions")
        (folder / "source.c").write_text(text)
        call("gcc", "-shared", "-fPIC", "-w", "-o", path, folder / "source.c", *options)
    return path


def record(site: Path, name: str, version: str, *files: Path, requires: Sequence[str] = ()) -> None:
    """Makes `files` a package, as pip would have."""
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    (info / "METADATA").write_text(metadata + "".join(f"Requires-Dist: {e}\n" for e in requires))
    (info / "INSTALLER").write_text("pip\n")
    (info / "RECORD").write_text("".join(f"{each.relative_to(site)},,\n" for each in files))


class Environment:
    """A virtual environment of Debian's Python."""

    def __init__(self, prefix: Path) -> None:
        self.prefix, self.site = prefix, prefix / "lib/python3.11/site-packages"
        self.python = prefix / "bin/python"
        self.site.mkdir(parents=True)
        self.python.parent.mkdir()
        self.python.symlink_to("/usr/bin/python3.11")
        (prefix / "pyvenv.cfg").write_text("home = /usr/bin\n")

    def add(self, name: str, version: str, *files: Path, requires: Sequence[str] = ()) -> None:
        record(self.site, name, version, *files, requires=requires)

    def module(self, name: str, version: str = "1.0", **options: object) -> Path:
        """A package of one extension module."""
        requires = options.pop("requires", ())
        file = library(self.site / name.replace("-", "_") / f"_C{SUFFIX}", **options)
        self.add(name, version, file, requires=requires)
        return file

    def torch(self, cuda: str | None = "12.8", code: Sequence[str] = ("sm_80 sm_90",)) -> Path:
        """Has the real one's layout, and gives the library that extensions are linked to."""
        folder, files = self.site / "torch", []
        if cuda:
            runtime = library(self.site / f"nvidia/cuda_runtime/lib/libcudart.so.{cuda[:2]}")
            self.add(f"nvidia-cuda-runtime-cu{cuda[:2]}", cuda, runtime)
            rpath = "$ORIGIN/../../nvidia/cuda_runtime/lib"
            files = [
                library(folder / "lib/libtorch_cuda.so", needs=[runtime], rpath=rpath, code=code)
            ]
        core = library(folder / "lib/libtorch_cpu.so", defines=["_ZN2at3addEv"])
        module = library(folder / f"_C{SUFFIX}", needs=[core, *files], rpath="$ORIGIN/lib")
        (folder / "version.py").write_text(f"__all__ = ['cuda']\ncuda: Optional[str] = {cuda!r}\n")
        self.add("torch", "2.8.0", core, module, *files)
        return core

    def error_of(self, statement: str, **variables: str) -> str:
        """What the real loader says, or empty text if the statement works."""
        command = [self.python, "-Bc", statement]
        return subprocess.run(command, env=variables, capture_output=True, text=True).stderr
