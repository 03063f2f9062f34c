"""Packages of conda and pip that lose a dependency or a file behind their manager's back."""

import pytest

from rigs import conda, pip
from rigs.documents import package_changes
from rigs.package_requests import environment, in_venv
from rigs.power_cut import kill_all_at
from rigs.tree import sha256

pytestmark = pytest.mark.tier("python")


def test_dependencies_count_where_their_markers_hold(machine, venv):
    index = machine.folder / "simple"
    markers = {
        "here": 'platform_system == "Linux" and platform_machine == "x86_64"',
        "recent": 'python_version >= "3"',
        "asked": 'sys_platform == "linux" and extra == "with_cuda"',
        "elsewhere": 'sys_platform == "win32"',
        "unasked": 'extra == "docs"',
    }
    pip.publish(index, "top", "1.0", *(f"{name}; {marker}" for name, marker in markers.items()))
    for name in markers:
        pip.publish(index, name, "1.0")
    recipe = machine.recipe(in_venv("top[with_cuda]", index=index.as_uri()))
    machine.converge(recipe)
    needed = {"here", "recent", "asked"}
    assert pip.installed(venv.python).keys() & markers.keys() == needed

    machine.execute(venv.python, "-m", "pip", "uninstall", "--yes", *needed)
    assert package_changes(machine.json("plan", recipe)).keys() == needed
    machine.converge(recipe)
    assert pip.installed(venv.python).keys() & markers.keys() == needed


@pytest.mark.parametrize("held_by", ["nothing", "lock", "hashes"])
def test_what_pip_installed_is_installed_again(pip_user, venv, pypi_site, held_by):
    pins = {"tinyapp": "1.0", "tinylib": "2.0"}
    hashes = {n: sha256(next(pypi_site.rglob(f"{n}-{v}-*.whl"))) for n, v in pins.items()}
    keys = {"hashes": hashes} if held_by == "hashes" else {}
    recipe = pip_user.recipe(in_venv(*(f"{n}=={v}" for n, v in pins.items()), **keys))
    flags = ["--locked"] if held_by == "lock" else []
    if flags:
        pip_user.run("lock", recipe)
    pip_user.converge(recipe, *flags)
    whole = (venv.site / "tinyapp.py").stat().st_ctime_ns

    (venv.site / "tinylib.py").unlink()
    assert "tinylib.py" in pip_user.run("check", recipe, *flags, exit=2).stdout
    run = pip_user.converge(recipe, *flags)
    assert package_changes(run) == {"tinylib": ("2.0", "2.0")}
    pip_user.execute(venv.python, "-c", "import tinylib")
    assert (venv.site / "tinyapp.py").stat().st_ctime_ns == whole


def test_one_run_fixes_and_changes_and_undo_keeps_the_fix(pip_user, venv):
    pip_user.converge(pip_user.recipe(in_venv("tinyapp==1.0")))
    for name in ("tinyapp", "tinylib"):
        (venv.site / f"{name}.py").unlink()
    run = pip_user.converge(pip_user.recipe(in_venv("tinyapp==2.0")), "--deep")
    assert package_changes(run) == {"tinylib": ("2.0", "2.0"), "tinyapp": ("1.0", "2.0")}
    assert "is 2.0, and was 1.0" in pip_user.run("undo", "--allow-destructive").stdout
    pip_user.execute(venv.python, "-c", "import tinyapp, tinylib; assert tinyapp.version == '1.0'")


@pytest.mark.parametrize("conda_tool", ["conda", "micromamba"], indirect=True)
@pytest.mark.parametrize("flags", [[], ["--locked"]])
def test_deep_installs_again_what_conda_installed(machine, conda_tool, conda_server, flags):
    machine.flags += ["--mirror", f"{conda.ANACONDA}={conda_server.url}"]
    recipe = machine.recipe(environment("beta"))
    if flags:
        machine.run("lock", recipe)
    machine.run("apply", recipe, *flags)
    lost = conda_tool / "work/bin/gamma"
    lost.unlink()
    assert package_changes(machine.converge(recipe, *flags, "--deep")) == {"gamma": ("1.0", "1.0")}
    assert machine.execute(lost).stdout == "gamma 1.0 0\n"


def test_what_pip_removes_of_condas_is_drift_and_what_it_replaces_is_left(conda_user, pypi_server):
    prefix = conda_user.home / "micromamba/envs/work"
    run_pip = [prefix / "bin/python", "-m", "pip"]
    recipe = conda_user.recipe(environment("python=3.11", "pip", "tinylib"))
    conda_user.converge(recipe, "--deep")

    conda_user.execute(*run_pip, "uninstall", "--yes", "tinylib")
    assert "tinylib has lost files" in conda_user.run("check", recipe, exit=2).stdout
    conda_user.converge(recipe)
    conda_user.execute(prefix / "bin/python", "-c", "import tinylib")

    conda_user.execute(*run_pip, "install", "-i", f"{pypi_server.url}/simple", "tinylib==2.0")
    conda_user.settled(recipe, "--deep")


def test_what_pip_puts_in_place_of_a_version_that_the_recipe_asks_for_is_drift(
    conda_user, pypi_server
):
    python = conda_user.home / "micromamba/envs/work/bin/python"
    recipe = conda_user.recipe(environment("python=3.11", "pip", "tinylib=1"))
    conda_user.converge(recipe)
    conda_user.execute(
        python, "-m", "pip", "install", "-i", f"{pypi_server.url}/simple", "tinylib==2.0"
    )
    assert "in place of conda's" in conda_user.run("check", recipe, exit=2).stdout
    assert "destructive" in conda_user.refusal("apply", recipe)
    conda_user.converge(recipe, "--allow-destructive")
    assert pip.installed(python)["tinylib"] == "1.0"


def test_a_new_version_of_an_edited_conda_package_is_destructive(conda_user):
    conda_user.converge(conda_user.recipe(environment("alpha=1.0")))
    program = conda_user.home / "micromamba/envs/work/bin/alpha"
    program.unlink()
    conda_user.write(program, "my patch")
    assert (
        "was edited by hand"
        in conda_user.run("apply", conda_user.recipe(environment("alpha=2.0")), exit=3).output
    )


@pytest.mark.parametrize("tool", ["pip", "conda"])
def test_a_reinstall_that_is_killed_is_finished_by_the_next(request, tool):
    machine = request.getfixturevalue(f"{tool}_user")
    if tool == "pip":
        lost = request.getfixturevalue("venv").site / "tinylib.py"
        recipe, places = machine.recipe(in_venv("tinyapp==1.0")), "site-packages"
    else:
        lost = machine.home / "micromamba/envs/work/bin/gamma"
        # Not its lock file, which stays for good after a kill, so that later runs change less.
        recipe, places = machine.recipe(environment("beta")), r"envs/work/(?!\S*\.lock)"
    machine.run("apply", recipe)
    whole = lost.read_bytes()
    lost.unlink()
    total = kill_all_at(machine, None, places, "apply", recipe, "--deep")
    assert total > 1
    for moment in range(1, total, 3 if tool == "pip" else 1):
        lost.unlink()
        kill_all_at(machine, moment, places, "apply", recipe, "--deep")
        machine.run("apply", recipe, "--deep")
        machine.run("check", recipe, "--deep")
        assert lost.read_bytes() == whole
        assert not list(machine.home.rglob("~*"))


def test_undo_of_a_reinstall_leaves_a_later_upgrade(pip_user, venv, pypi_server):
    recipe = pip_user.recipe(in_venv("tinylib==1.0"))
    pip_user.run("apply", recipe)
    (venv.site / "tinylib.py").unlink()
    pip_user.run("apply", recipe, "--deep")
    upgrade = ["install", "-i", f"{pypi_server.url}/simple", "tinylib==2.0"]
    pip_user.execute(venv.python, "-m", "pip", *upgrade)
    pip_user.run("undo", "2", "--allow-destructive")
    assert pip.installed(venv.python)["tinylib"] == "2.0"
