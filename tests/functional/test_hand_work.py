"""What a user has done by hand in a Python environment outlasts apply, undo and remove."""

import pytest

from rigs import pip
from rigs.package_requests import in_venv
from rigs.tree import shape

pytestmark = pytest.mark.tier("python")


@pytest.fixture
def lab(machine, venv):
    class Lab:
        index = machine.folder / "index"

        def publish(self, *arguments, **more):
            pip.publish(self.index, *arguments, **more)

        def recipe(self, *packages, name="test", **keys):
            step = in_venv(*packages, index=self.index.as_uri(), **keys)
            return machine.recipe(step, name=name, file=f"{name}.yaml")

        def install(self, *arguments):
            machine.execute(
                venv.python, "-m", "pip", "install", "-i", self.index.as_uri(), *arguments
            )

    return Lab()


@pytest.mark.parametrize("kind", ["module", "script"])
def test_pip_overwrites_no_file_of_the_users(machine, venv, lab, kind):
    scripts = {"app-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = app:main\n"}
    lab.publish("app", "1.0", more={"util/local.py": "theirs = 1", **scripts})
    path = venv.site / "util/local.py" if kind == "module" else venv.folder / "bin/tool"
    machine.write(path, "mine = 1")
    before = shape(venv.folder)
    assert path.name in machine.refusal("apply", lab.recipe("app"))
    assert shape(venv.folder) == before
    path.rename(path.with_name("mine"))
    machine.converge(lab.recipe("app"))
    assert path.with_name("mine").read_text() == "mine = 1"


def test_the_users_build_of_the_same_version_goes_only_with_a_backup(machine, venv, lab):
    lab.publish("base", "1.0")
    pip.publish(machine.folder / "own", "base", "1.0", more={"base.py": "mine = 1"})
    machine.run("apply", lab.recipe("base"))
    lab.install("--force-reinstall", "--no-index", "-f", machine.folder / "own/base", "base")
    assert "destructive" in machine.refusal("remove", "test")
    machine.run("remove", "test", "--allow-destructive")
    assert "base" not in pip.installed(venv.python)
    assert any(b"mine = 1" in f.read_bytes() for f in machine.state.rglob("*") if f.is_file())


def test_undo_brings_back_no_version_that_cannot_work_any_more(machine, venv, lab):
    for version, needs in (("1.0", ["base<2"]), ("2.0", [])):
        lab.publish("base", version)
        lab.publish("app", version, *needs)
        machine.run("apply", lab.recipe(f"app=={version}"))
    lab.install("base==2.0")
    assert "breaks app, which will need base<2" in machine.run("undo", exit=3).output
    assert pip.installed(venv.python)["app"] == "2.0"


@pytest.mark.parametrize("asker", ["user", "recipe", "app"])
def test_what_an_extra_needs_stays(machine, venv, lab, asker):
    lab.publish("base", "1.0")
    lab.publish("lib", "1.0", 'base; extra == "x"')
    lab.publish("app", "1.0", "lib[x]")
    machine.run("apply", lab.recipe("base"))
    if asker == "user":
        lab.install("lib[x]")
        machine.run("remove", "test")
    else:
        recipe = lab.recipe("app" if asker == "app" else "lib[x]")
        machine.run("apply", recipe)
        machine.run("apply", recipe, "--prune")
    assert "base" in pip.installed(venv.python)


def test_two_names_of_one_python_share_a_package(machine, venv, lab):
    lab.publish("app", "1.0")
    machine.run("apply", lab.recipe("app"))
    machine.run("apply", lab.recipe("app", name="other", python="~/venv/bin/python3"))
    machine.run("remove", "test")
    assert "app" in pip.installed(venv.python)
    machine.run("remove", "other")
    assert "app" not in pip.installed(venv.python)


def test_a_package_without_its_list_of_files_is_drift(machine, venv, lab):
    lab.publish("base", "1.0")
    recipe = lab.recipe("base")
    machine.run("apply", recipe)
    (venv.site / "base-1.0.dist-info/RECORD").write_text("")
    (venv.site / "base.py").unlink()
    machine.run("check", recipe, exit=2)
    machine.converge(recipe)
    machine.execute(venv.python, "-c", "import base")
