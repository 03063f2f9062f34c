"""The layer check of scripts/lint, on small trees that break one rule each."""

import subprocess
import sys

import pytest

from rigs.site import REPOSITORY


def check(tree, name, text):
    file = tree / name
    file.parent.mkdir(parents=True)
    file.write_text(f"// The first line.\n{text}\n")
    command = [sys.executable, REPOSITORY / "scripts/linting/layers.py", name]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/engine/a.cpp", '#include "engine/a.hpp"\n#include "util/text.hpp"'),
        ("src/doctor/a.cpp", '#include "engine/run/journal.hpp"'),
        ("src/fetch/a.cpp", "#include <vector>\n#include <curl/curl.h>\n#include <archive.h>"),
        ("src/host/posix/a.cpp", '#include <unistd.h>\n#include "host/posix/handle.hpp"'),
        ("src/host/windows/a.cpp", "#include <windows.h>"),
        ("src/cli/a.cpp", 'fmt::print("done");'),
        ("src/util/a.cpp", '/*\n#include "cli/a.hpp"\n*/ // std::cout'),
        ("src/util/a.cpp", 'auto a = "printf(";\nauto b = R"sh(\nputs("x")\n)sh";'),
        ("src/util/a.cpp", "std::snprintf(buffer, size, format); inputs(1);"),
    ],
)
def test_allowed(tmp_path, name, text):
    done = check(tmp_path, name, text)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("src/util/a.hpp", '#include "engine/step.hpp"', "engine is not above it"),
        ("src/packages/apt/a.cpp", '#  include "kinds/kinds.hpp"', "kinds is not above it"),
        ("src/lock/a.cpp", '#include "doctor/a.hpp"', "doctor is not above it"),
        ("src/doctor/a.cpp", '#include "verify/a.hpp"', "verify is not above it"),
        ("src/util/a.cpp", '#include "../cli/a.hpp"', "must be a path from src/"),
        ("src/util/a.cpp", '#include "util/../cli/a.hpp"', "must be a path from src/"),
        ("src/util/a.cpp", '#include "unistd.h"', "must be a path from src/"),
        ("src/util/a.cpp", "#include <cli/a.hpp>", "not standard C++"),
        ("src/host/a.cpp", "#include <unistd.h>", "only src/host/posix and src/host/windows"),
        ("src/cli/a.cpp", "#include <sys/stat.h>", "only src/host/posix and src/host/windows"),
        ("src/fetch/a.cpp", '#include "host/posix/handle.hpp"', "private to src/host/posix"),
        ("src/host/posix/a.cpp", '#include "host/windows/a.hpp"', "private to src/host/windows"),
        ("src/engine/a.cpp", "std::cerr << message;", "this uses std::cerr"),
        ("src/engine/a.cpp", 'fmt::print("done");', "this uses fmt::print"),
        ("src/engine/a.cpp", 'spdlog::info("done");', "this uses spdlog::info"),
        ("src/engine/a.cpp", "fwrite(data, 1, size, stdout);", "this uses stdout"),
        ("src/host/posix/a.cpp", """if (c == '"') { perror("open"); }""", "this uses perror"),
    ],
)
def test_refused(tmp_path, name, text, complaint):
    done = check(tmp_path, name, text)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{name}:2: ")
    assert complaint in done.stdout


def test_a_new_folder_needs_a_row(tmp_path):
    done = check(tmp_path, "src/extras/a.cpp", "")
    assert done.returncode == 1
    assert "src/extras has no row" in done.stdout
