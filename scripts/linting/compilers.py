"""The jobs of clang-tidy."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jobs import Inputs, Job, output_of
from layers import PORTABLE_LIBRARIES

CLANG_TIDY = "clang-tidy-22"
MINGW = "x86_64-w64-mingw32-g++-posix"

_INCLUDE_FOLDERS = (Path("src"), Path("tests/unit"))
_JOINED_FOLDERS = (Path("src"), Path("tests/unit"), Path("tests/fuzz/targets"))
_WINDOWS_FLAGS = (
    *("--target=x86_64-w64-mingw32", "-std=c++20", "-Isrc", "-Itests/unit"),
    *("-D_WIN32_WINNT=0x0A00", "-DNOMINMAX", "-DWIN32_LEAN_AND_MEAN", "-DUNICODE"),
)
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
    """The sources, and the headers that none of them includes."""
    sources = [file for file in files if file.suffix == ".cpp"]
    reached = {header for source in sources for header in _with_includes(source)}
    headers = [file for file in files if file.suffix == ".hpp" and file not in reached]
    return sources + headers


@cache
def _compile_flags(scratch: Path) -> dict[Path, list[str]]:
    """Asks CMake, in a folder of its own: build/ may be stale, or lack the tests."""
    root, build = Path.cwd(), scratch / "build"
    output_of("cmake", "-S", root, "-B", build, "-DPROVISION_TESTS=ON", "-DPROVISION_UNITY=OFF")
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


def _is_for_windows(file: Path) -> bool:
    """Whether it needs Windows's headers. Others may have "windows" in their path too."""
    texts = (each.read_text(errors="replace") for each in _with_includes(file))
    return any("#include <windows.h>" in text for text in texts)


@cache
def _windows_includes(scratch: Path) -> list[str]:
    """/usr/include itself would put glibc's headers within reach."""
    links = scratch / "portable"
    links.mkdir()
    for name in (*PORTABLE_LIBRARIES, "gmock", "gtest"):
        (links / name).symlink_to(Path("/usr/include", name))
    library = Path(output_of(MINGW, "-print-libgcc-file-name").strip()).parent / "include/c++"
    folders = (library, library / "x86_64-w64-mingw32", links)
    return ["-nostdinc++", *(f"-isystem{folder}" for folder in folders)]


def _arguments_for(file: Path, scratch: Path) -> tuple[str, ...]:
    language = "c++-header" if file.suffix == ".hpp" else "c++"
    flags = _WINDOWS_FLAGS if _is_for_windows(file) else _flags_for(file, scratch)
    # dtl 1.20 has an ill-formed member, never used, that clang otherwise refuses.
    has_dtl = "#include <dtl/" in file.read_text(errors="replace")
    return ("-x", language, *flags, *(["-fdelayed-template-parsing"] if has_dtl else []))


def _groups(files: list[Path], scratch: Path) -> list[list[Path]]:
    """Like the build, it takes a folder as one unit. The largest start first."""
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = {}
    for file in _units(files):
        is_joined = file.suffix == ".cpp" and any(map(file.is_relative_to, _JOINED_FOLDERS))
        key = (file.parent if is_joined else file, _arguments_for(file, scratch))
        groups.setdefault(key, []).append(file)
    return sorted(groups.values(), key=lambda group: -sum(file.stat().st_size for file in group))


def clang_tidy(files: list[Path], scratch: Path) -> Iterator[Job]:
    version = output_of(CLANG_TIDY, "--version").splitlines()[0]
    config = Path(".clang-tidy")
    for *others, last in _groups(files, scratch):
        command = [CLANG_TIDY, "--quiet", f"--config-file={config}", str(last), "--"]
        command += _arguments_for(last, scratch)
        command += [word for file in others for word in ("-include", str(file))]
        read = {each for file in (*others, last) for each in _with_includes(file)}
        inputs = Inputs([version, *command], [config, *sorted(read)])
        command += _windows_includes(scratch) if _is_for_windows(last) else []
        yield Job("clang-tidy", command, last.parent if others else last, inputs)
