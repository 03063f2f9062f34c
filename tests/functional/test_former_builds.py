"""A version does not tell which build it is, whose it is, or how to reach its index."""

import shutil
import time

import pytest

from rigs import pip
from rigs.package_requests import in_venv
from rigs.web import WebServer

pytestmark = pytest.mark.tier("python")

TOKEN = "invented7Qx93kLm"


@pytest.fixture
def pypi(machine):
    folder = machine.folder / "pypi"
    folder.mkdir()
    machine.flags += ["--mirror", f"{pip.PYPI}={folder.as_uri()}"]
    return folder


def by_hand(machine, venv, index, *arguments):
    machine.execute(venv.python, "-m", "pip", "install", "-i", index.as_uri(), *arguments)


@pytest.mark.parametrize("then", ["user installs", "apply", "venv runs again"])
def test_packages_of_a_venv_that_was_made_anew_are_the_users(
    machine, venv, venv_template, pypi, then
):
    pip.publish(pypi, "tool", "1.0")
    recipe = machine.recipe(in_venv("tool"))
    machine.run("apply", recipe)
    time.sleep(1)  # Records and files are compared by whole seconds.
    if then != "venv runs again":
        shutil.rmtree(venv.folder)
    machine.execute("/usr/bin/python3", "-m", "venv", "--without-pip", venv.folder)
    for part in [] if then == "venv runs again" else venv_template.site.glob("pip*"):
        shutil.copytree(part, venv.site / part.name).touch()
    if then == "user installs":
        by_hand(machine, venv, pypi, "tool")
        assert "made anew" in machine.run("undo").output
    elif then == "apply":
        machine.run("apply", recipe)
    machine.run("remove", "test")
    assert ("tool" in pip.installed(venv.python)) == (then == "user installs")


@pytest.mark.parametrize("source", ["pypi", "elsewhere"])
def test_undo_brings_back_the_users_build_or_changes_nothing(machine, venv, pypi, source):
    steps, users = machine.folder / "steps", machine.folder / source
    pip.publish(users, "frame", "1.0", more={"build.txt": "gpu"})
    for version in ("1.0", "2.0"):
        pip.publish(steps, "frame", version, more={"build.txt": "cpu"})
    by_hand(machine, venv, users, "frame")
    machine.run("apply", machine.recipe(in_venv("frame==2.0", index=steps.as_uri())))
    if source == "elsewhere":
        assert "another build" in machine.run("undo", exit=3).output
        assert pip.installed(venv.python)["frame"] == "2.0"
        by_hand(machine, venv, users, "frame==1.0")
    machine.run("undo")
    assert pip.installed(venv.python)["frame"] == "1.0"
    assert (venv.site / "build.txt").read_text() == "gpu"


def test_undo_takes_the_secret_of_an_index_as_apply_does(machine, venv, pypi):
    secret = ["--set-file", f"token={machine.write('token', TOKEN)}"]
    for version in ("1.0", "2.0"):
        pip.publish(machine.folder / "site" / TOKEN / "simple", "tool", version)
    with WebServer(machine.folder / "site") as server:
        for version in ("1.0", "2.0"):
            step = in_venv(f"tool=={version}", index=server.url + "/${{ token }}/simple")
            machine.run("apply", machine.recipe(step, vars={"token": {"secret": True}}), *secret)
        assert "has a secret" in machine.run("undo", exit=3).output
        assert TOKEN not in machine.run("undo", *secret).output
    assert pip.installed(venv.python)["tool"] == "1.0"
    stored = [each for each in machine.state.rglob("*") if each.is_file()]
    assert [each for each in stored if TOKEN.encode() in each.read_bytes()] == []


def test_the_index_of_another_build_is_drift(machine, venv):
    def recipe(tag):
        return machine.recipe(in_venv("frame==1.0", index=(machine.folder / tag).as_uri()))

    for tag, label in (("cpu", "cpu"), ("cu126", "cu126"), ("cu128", "cu127")):
        pip.publish(machine.folder / tag, "frame", f"1.0+{label}")
        machine.run("check", recipe(tag), exit=2)
        machine.converge(recipe(tag))
        assert pip.installed(venv.python)["frame"] == f"1.0+{label}"
    machine.run("check", recipe("mirror"))
