"""Jobs that compile C++: clang-tidy, and mingw-w64 for the code that must be portable."""

import json
import re
import shlex
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jobs import Inputs, Job, output_of
from layers import PORTABLE_LIBRARIES, POSIX_FOLDER

CLANG_TIDY = "clang-tidy-22"
MINGW = "x86_64-w64-mingw32-g++-posix"

_INCLUDE_FOLDERS = (Path("src"), Path("tests/unit"))
_PORTABLE_FLAGS = ("-D", "-W", "-std")
_PROJECT_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@cache
def _direct_includes(file: Path) -> list[Path]:
    names = _PROJECT_INCLUDE.findall(file.read_text(errors="replace"))
    candidates = (folder / name for name in names for folder in (file.parent, *_INCLUDE_FOLDERS))
    return [path.resolve().relative_to(Path.cwd()) for path in candidates if path.is_file()]


def _with_includes(file: Path) -> list[Path]:
    found = [file]
    for each in found:
        found += [header for header in _direct_includes(each) if header not in found]
    return found


def _units(files: list[Path]) -> list[Path]:
    """The sources, and the headers that none of them includes. The largest start first."""
    sources = [file for file in files if file.suffix == ".cpp"]
    reached = {header for source in sources for header in _with_includes(source)}
    headers = [file for file in files if file.suffix == ".hpp" and file not in reached]
    return sorted(sources + headers, key=lambda file: -file.stat().st_size)


@cache
def _compile_flags(scratch: Path) -> dict[Path, list[str]]:
    """Asks CMake, in a folder of its own: build/ may be stale, or lack the tests."""
    root, build = Path.cwd(), scratch / "build"
    output_of("cmake", "-S", root, "-B", build, "-DPROVISION_TESTS=ON")
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        if not file.is_relative_to(build):
            options = words[1 : words.index("-o")]
            flags[file.relative_to(root)] = [word.replace(f"{root}/", "") for word in options]
    return flags


def _flags_for(file: Path, scratch: Path) -> list[str]:
    """A file that CMake does not compile takes the flags of its nearest neighbour."""
    flags = _compile_flags(scratch)
    for place in (file, *file.parents):
        for other in sorted(flags):
            if other.is_relative_to(place):
                return flags[other]
    raise SystemExit("lint: CMake compiles nothing")


def _link_portable_headers(scratch: Path) -> list[str]:
    """/usr/include itself would put glibc's headers within mingw's reach."""
    system = Path("/usr/include")
    flags = []
    for folder in (system, system / sysconfig.get_config_var("MULTIARCH")):
        links = scratch / "portable" / folder.name
        links.mkdir(parents=True)
        for name in PORTABLE_LIBRARIES:
            if (folder / name).exists():
                (links / name).symlink_to(folder / name)
        flags += ["-isystem", str(links)]
    return flags


def clang_tidy(files: list[Path], scratch: Path) -> Iterator[Job]:
    version = output_of(CLANG_TIDY, "--version").splitlines()[0]
    config = Path(".clang-tidy")
    for file in _units(files):
        language = "c++-header" if file.suffix == ".hpp" else "c++"
        command = [CLANG_TIDY, "--quiet", f"--config-file={config}", str(file), "--"]
        command += ["-x", language, *_flags_for(file, scratch)]
        if "#include <dtl/" in file.read_text(errors="replace"):
            # dtl 1.20 has an ill-formed member, never used, that clang otherwise refuses.
            command.append("-fdelayed-template-parsing")
        inputs = Inputs([version, *command], [config, *_with_includes(file)])
        yield Job("clang-tidy", command, file, inputs)


def mingw(files: list[Path], scratch: Path) -> Iterator[Job]:
    version = output_of(MINGW, "--version").splitlines()[0]
    libraries = _link_portable_headers(scratch)
    product = [file for file in files if file.is_relative_to("src")]
    for file in _units([file for file in product if not file.is_relative_to(POSIX_FOLDER)]):
        flags = [flag for flag in _flags_for(file, scratch) if flag.startswith(_PORTABLE_FLAGS)]
        # GCC objects to `#pragma once` in the file that it is given.
        unit = ["-include", str(file), "/dev/null"] if file.suffix == ".hpp" else [str(file)]
        command = [MINGW, "-fsyntax-only", "-Werror", "-Isrc", *flags, "-x", "c++", *unit]
        inputs = Inputs([version, *PORTABLE_LIBRARIES, *command], _with_includes(file))
        yield Job("mingw", command + libraries, file, inputs)
