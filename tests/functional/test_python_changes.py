"""Changing an environment's Python, with two real ones, and what becomes of pip's packages."""

import pytest

from rigs import conda, pip, wheels
from rigs.documents import changes
from rigs.package_requests import environment

pytestmark = pytest.mark.tier("python")


@pytest.fixture(scope="session")
def two_pythons(session_scratch):
    folder = session_scratch / "two-pythons/conda-forge"
    forge = conda.Channel(folder)
    newer = conda.from_conda_forge("python-3.12", "python=3.12", "pip")
    for python in (conda.real_python(), newer):
        for record in conda.records(python).values():  # The two share most of their packages.
            (folder / record["subdir"] / record["fn"]).unlink(missing_ok=True)
        forge.add_packages_of(python)
    forge.write_index()
    return session_scratch / "two-pythons"


class Lab:
    def __init__(self, machine):
        self.machine = machine
        self.prefix = machine.home / "micromamba/envs/work"
        self.python = self.prefix / "bin/python"
        self.pypi, self.own = machine.folder / "pypi", machine.folder / "own"
        self.pypi.mkdir()

    def recipe(self, python, *packages):
        step = {"pip": {"env": "work", "packages": list(packages), "index": self.own.as_uri()}}
        return self.machine.recipe(
            environment(f"python={python}", "pip"), *([step] if packages else [])
        )

    def pip(self, *arguments):
        self.machine.execute(self.python, "-m", "pip", *arguments)

    def says(self, code):
        return self.machine.execute(self.python, "-c", code).stdout.strip()

    def assert_is_sound(self, python):
        assert self.says("import sys; print(*sys.version_info[:2], sep='.')") == python
        folders = {each.resolve().name for each in self.prefix.glob("lib/python3*")}
        assert folders == {f"python{python}"}
        self.pip("check")


@pytest.fixture
def lab(machine, micromamba, two_pythons):
    lab = Lab(machine)
    machine.env |= {"MAMBA_EXE": micromamba, "MAMBA_ROOT_PREFIX": machine.home / "micromamba"}
    machine.env["MAMBA_COMPILE_PYC"] = "false"
    machine.flags += ["--mirror", f"{conda.ANACONDA}={two_pythons.as_uri()}"]
    machine.flags += ["--mirror", f"{pip.PYPI}={lab.pypi.as_uri()}"]
    return lab


def test_all_of_pips_packages_come_along_and_go_back(lab):
    machine = lab.machine
    wheels.publish(lab.own, "frame", "1.0+cu1", "kernels", pythons=["311", "312"])
    wheels.publish(lab.own, "kernels", "1.0")
    wheels.publish(lab.pypi, "fast", "1.0", pythons=["311", "312"])
    wheels.publish(lab.pypi, "fast", "2.0", pythons=["311", "312"])
    wheels.publish(lab.pypi, "backport", "1.0")
    wheels.publish(lab.own, "older", "1.0", pythons=["311"])
    wheels.publish(lab.own, "older", "2.0", pythons=["312"])
    machine.run("apply", lab.recipe("3.11", "frame", "older"))
    mine = wheels.publish(
        machine.folder / "nowhere", "mine", "1.0", 'backport; python_version > "3.11"', script=True
    )
    lab.pip("install", "--index-url", lab.pypi.as_uri(), "fast==1.0", mine)
    mine.unlink()
    site = lab.prefix / conda.SITE_PACKAGES
    machine.write(site / "loose.py", "note = 'by hand'")
    before = pip.installed(lab.python)
    tags = "import frame, fast, older; print(frame.tag, fast.tag, older.tag, fast.version)"

    run = machine.converge(lab.recipe("3.12", "frame", "older"))
    notes = "\n".join(changes(run)[0]["notes"])
    assert "mine 1.0" in notes
    assert "fast 1.0" in notes
    lab.assert_is_sound("3.12")
    assert lab.says(tags) == "cp312 cp312 cp312 1.0"
    assert lab.says("import backport, kernels, loose; print(loose.note)") == "by hand"
    assert machine.execute(lab.prefix / "bin/mine").stdout == "mine 1.0\n"

    machine.run("undo")
    lab.assert_is_sound("3.11")
    assert lab.says(tags) == "cp311 cp311 cp311 1.0"
    assert pip.installed(lab.python) == before
    assert machine.execute(lab.prefix / "bin/mine").stdout == "mine 1.0\n"
    assert (site / "loose.py").exists()


def test_losing_a_package_is_destructive_and_undo_brings_it_back(lab):
    machine = lab.machine
    machine.run("apply", lab.recipe("3.11"))
    built = wheels.publish(machine.folder / "nowhere", "built", "1.0", pythons=["311"])
    wheels.publish(lab.pypi, "stale", "1.0", pythons=["311"])
    lab.pip("install", "--index-url", lab.pypi.as_uri(), "stale", built)
    built.unlink()

    said = machine.run("apply", lab.recipe("3.12"), exit=3).output
    assert "loses built 1.0" in said
    assert "loses stale 1.0" in said
    machine.run("apply", lab.recipe("3.12"), "--allow-destructive")
    lab.assert_is_sound("3.12")
    machine.run("undo")
    lab.assert_is_sound("3.11")
    assert lab.says("import built, stale; print(built.tag, stale.tag)") == "cp311 cp311"


def test_a_change_that_was_killed_after_conda_is_finished(lab, micromamba, two_pythons):
    machine = lab.machine
    wheels.publish(lab.pypi, "fast", "1.0", pythons=["311", "312"])
    wheels.publish(lab.pypi, "plain", "1.0")
    machine.run("apply", lab.recipe("3.11"))
    lab.pip("install", "--index-url", lab.pypi.as_uri(), "fast", "plain")
    killer = f"""#!/bin/sh
{micromamba} "$@" || exit
case "$*" in *--dry-run*) ;; *) [ ! -e {machine.folder}/armed ] || kill -9 $PPID ;; esac
"""
    machine.env["MAMBA_EXE"] = machine.write("tools/micromamba", killer, 0o755)
    armed = machine.write("armed", "")
    machine.run("apply", lab.recipe("3.12"), exit=-9)
    armed.unlink()
    assert (lab.prefix / conda.SITE_PACKAGES / "plain").exists()

    machine.run("apply", lab.recipe("3.12"))
    lab.assert_is_sound("3.12")
    assert lab.says("import plain, fast; print(fast.tag)") == "cp312"


def test_a_locked_change_moves_condas_pure_packages(lab):
    machine = lab.machine
    machine.run("apply", lab.recipe("3.11"))
    recipe = lab.recipe("3.12")
    machine.run("lock", recipe)
    machine.run("apply", recipe, "--locked")
    lab.assert_is_sound("3.12")
    assert "pip" in pip.installed(lab.python)
