"""The check that scripts/release ends with, on programs that must not pass it."""

import subprocess

import pytest

from rigs import wine
from rigs.machine import Machine
from rigs.site import REPOSITORY, call, need_tier

CHECK = REPOSITORY / "scripts/releasing/check-portable"


@pytest.fixture
def check(scratch):
    """Links a library that needs nothing and holds `text`. Returns what the check says of it."""
    machine = Machine(CHECK, scratch)

    def run(*flags, text="", code="", exit):
        source = machine.write("a.c", f'const char text[] = "\\n{text}";\n{code}\n')
        call("gcc", "-shared", "-fPIC", "-nostdlib", source, *flags, "-o", scratch / "a.so")
        return machine.execute(CHECK, scratch / "a.so", "/home/builder", exit=exit).stderr

    return run


@pytest.mark.parametrize("text", ["/nonexistent/ssl", "/etc/pki/tls/certs/ca-bundle.crt"])
def test_harmless_paths_pass(check, text):
    assert check(text=text, exit=0) == ""


@pytest.mark.parametrize(
    "text", ["/opt/conda/ssl", "/opt/conda/lib/ossl-modules", "/etc/ssl/certs", "/home/builder"]
)
def test_a_path_of_the_builder_fails(check, text):
    assert text in check(text=text, exit=1)


def test_a_run_path_fails(check):
    assert "loads code from /opt/lib" in check("-Wl,-rpath,/opt/lib", exit=1)


def test_another_library_fails(check):
    assert "library libstdc++.so.6" in check("-Wl,--no-as-needed", "-lstdc++", exit=1)


def test_only_a_newer_symbol_fails(check):
    calling = "int {0}(); int use() {{ return {0}(); }}".format
    check("-lc", code=calling("secure_getenv"), exit=0)  # New in 2.17.
    assert "version GLIBC_2.25" in check("-lc", code=calling("getrandom"), exit=1)


def test_the_windows_folder_must_hold_each_dll_that_windows_lacks(tmp_path):
    need_tier("windows")
    for file in (wine.BUILD / "provision.exe", *wine.BUILD.glob("*.dll")):
        (tmp_path / file.name).symlink_to(file)
    command = [REPOSITORY / "scripts/releasing/check-imports", tmp_path]
    assert "needs only Windows" in call(*command)
    (tmp_path / "vcruntime140.dll").unlink()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "zlib.dll needs vcruntime140.dll" in done.stderr
