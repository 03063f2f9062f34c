"""Taking back apt's, dnf's, conda's and pip's packages."""

import pytest

from rigs import apt, conda, pip, rpm
from rigs.documents import changes
from rigs.package_requests import environment, package, packages_of
from rigs.watch import started
from rigs.web import WebServer


def test_apt_versions_holds_and_marks_come_back(apt_image):
    image = apt_image
    image.apt("install", "tool=1.2-1", "kit-a", "kit-b", "kitchen")
    image.inside("apt-mark", "hold", "tool", "kit-b")
    image.inside("apt-mark", "auto", "kitchen", "kit-a")
    before = packages_of(image)
    image.converge(
        image.recipe(
            package("tool", version="2.0-1", hold=False),
            package("app", hold=True),
            package("kit-a", state="absent"),
            package("kit-b", hold=False),
            package("kitchen"),
        )
    )
    after = packages_of(image)
    number = image.json("undo")["run"]
    assert packages_of(image) == before
    image.run("undo", number)
    assert packages_of(image) == after


def test_a_package_that_was_installed_later_is_not_taken_along_unasked(apt_image):
    apt_image.converge(apt_image.recipe(package("tool")))
    apt_image.apt("install", "plugin")
    assert "needed by plugin" in apt_image.run("undo", "--dry-run").output
    assert "needed by plugin" in "".join(apt_image.json("remove", "test")["warnings"])
    assert apt_image.version("plugin")
    assert apt_image.version("tool")


def test_a_version_that_is_no_longer_offered_is_named_and_the_rest_goes_back(image, keyring):
    repository = apt.Repository(image.folder / "apt", keyring, "moving")
    repository.publish([apt.Deb("tool", "2.0-1"), apt.Deb("extra")], "stable")
    old = apt.Deb("tool", "1.0-1").build(image.root / "srv")
    image.inside("dpkg", "--install", f"/{old.relative_to(image.root)}")
    with WebServer(repository.folder) as server:
        repository.add_by_hand(image.root, server.url)
        image.converge(image.recipe(package("tool", version="2.0-1"), package("extra")))
        assert "no repository offers tool 1.0-1" in image.refusal("undo")
        assert image.version("extra")
        image.run("undo", "--allow-destructive", exit=1)
    assert (image.version("tool"), image.version("extra")) == ("2.0-1", None)


def test_prune_takes_a_hold_and_a_package_with_what_only_it_needed(apt_image):
    image = apt_image
    image.converge(image.recipe(package("tool", hold=True), package("app"), package("libdep")))
    recipe = image.recipe(package("tool"), package("app"))
    assert "tool is held" in image.run("plan", recipe).stdout
    image.converge(recipe, "--prune")
    assert (image.marked("hold"), bool(image.version("libdep"))) == ([], True)
    image.converge(image.recipe(package("tool")), "--prune")
    assert [name for name in ("tool", "app", "libdep", "extra") if image.version(name)] == ["tool"]


def test_replace_spares_what_the_new_recipe_turns_out_to_need(apt_image):
    image = apt_image
    image.converge(image.recipe(package("tool"), package("kit-a"), name="old"))
    image.converge(image.recipe(package("plugin"), name="new"), "--replace", "old")
    assert list(filter(image.version, ["tool", "plugin", "kit-a"])) == ["tool", "plugin"]
    image.run("remove", "new")
    assert not image.version("tool")


def test_dnf_versions_and_locks_come_back(rocky, keyring):
    repository = rpm.Repository(rocky.folder / "rpm", keyring, "stand-ins")
    builds = [rpm.Rpm("tool", "1.0-1"), rpm.Rpm("tool", "2.0-1"), rpm.Rpm("extra")]
    repository.publish([*builds, rpm.lock_plugin()])
    with WebServer(repository.folder) as server:
        repository.add_by_hand(rocky.root, server.url)
        rocky.converge(rocky.recipe(package("tool", version="1.0*", hold=True)))
        before, locks = rocky.packages(), rocky.dnf("versionlock", "list").stdout
        assert "tool-0:1.0" in locks
        recipe = rocky.recipe(package("tool", version="2.0*", hold=True), package("extra"))
        rocky.converge(recipe)
        rocky.run("undo")
        assert rocky.packages() == before
        assert "tool-0:1.0" in rocky.dnf("versionlock", "list").stdout
        rocky.run("remove", "test")
        assert not rocky.version("tool")


@pytest.mark.parametrize("conda_tool", ["conda", "micromamba"], indirect=True)
def test_conda_packages_come_back_and_then_the_environment_goes(machine, conda_tool, conda_server):
    machine.flags += ["--mirror", f"{conda.ANACONDA}={conda_server.url}"]
    prefix = conda_tool / "work"
    machine.converge(machine.recipe(environment("alpha=1.0")))
    machine.converge(machine.recipe(environment("alpha=2.0", "beta")))
    machine.run("undo")
    assert conda.installed(prefix) == {"alpha": "1.0"}
    machine.run("undo")
    assert not prefix.exists()


def test_an_environment_with_others_work_is_removed_only_on_request(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.converge(machine.recipe(environment("alpha")))
    machine.write(prefix / "notebook.ipynb", "months of work")
    assert "notebook.ipynb" in machine.run("remove", "test", "--dry-run").stdout
    assert "destructive" in machine.refusal("remove", "test")
    machine.run("remove", "test", "--allow-destructive")
    assert not prefix.exists()


def test_work_that_is_saved_while_remove_asks_is_not_deleted(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha")))
    with started(machine, "remove", "test", terminal=True) as run:
        run.wait_for(r"\[y/N\]")
        machine.write(prefix / "notes.txt", "new")
        run.type("y\n")
        assert "work has changed since the plan was made" in run.finish(3)
    assert (prefix / "notes.txt").exists()


def test_conda_prunes_a_package_unless_another_needs_it(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.converge(machine.recipe(environment("alpha", "beta", "gamma")))
    assert machine.settled(machine.recipe(environment("alpha", "beta")))["leftovers"] == []
    machine.converge(machine.recipe(environment("alpha")), "--prune")
    assert conda.installed(prefix).keys() == {"alpha"}


def test_an_environment_with_a_real_python_is_all_provisions_own(conda_user, pip_user):
    machine = conda_user
    recipe = machine.recipe(
        environment("python=3.11", "pip"), {"pip": {"env": "work", "packages": ["tinyapp"]}}
    )
    machine.converge(recipe)
    prefix = machine.home / "micromamba/envs/work"
    machine.execute(prefix / "bin/python", "-c", "import tinyapp, json")
    assert not any(step["destructive"] for step in machine.json("remove", recipe)["steps"])
    assert not prefix.exists()


def test_pip_packages_come_back_and_are_pruned(pip_user, venv):
    def recipe(*packages):
        return pip_user.recipe({"pip": {"python": venv.python, "packages": list(packages)}})

    venv.add("tinylib", "1.0")
    before = pip.installed(venv.python)
    pip_user.converge(recipe("tinyapp==2.0", "tiny_other"))
    assert len(changes(pip_user.json("undo"))) == 1
    assert pip.installed(venv.python) == before

    pip_user.converge(recipe("tinyapp==2.0", "tiny_other"))
    pip_user.converge(recipe("tiny_other"), "--prune")
    assert pip.installed(venv.python).keys() - before.keys() in ({"tiny_other"}, {"tiny-other"})
    assert pip.installed(venv.python)["tinylib"] == "2.0"
