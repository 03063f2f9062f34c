"""Taking back pip's and conda's packages without breaking or losing what stays."""

import shutil

import pytest

from rigs import conda, pip, wheels
from rigs.package_requests import environment, in_venv
from rigs.tree import snapshot

pytestmark = pytest.mark.tier("python")


@pytest.fixture
def index(machine):
    (machine.folder / "pypi").mkdir()
    machine.flags += ["--mirror", f"{pip.PYPI}={(machine.folder / 'pypi').as_uri()}"]
    return machine.folder / "pypi"


def by_hand(machine, venv, index, *arguments):
    machine.execute(venv.python, "-m", "pip", "install", "-i", index.as_uri(), *arguments)


def backed_up(machine, text):
    return any(text in file.read_text() for file in machine.state.glob("*/backups/*"))


def test_a_former_build_comes_from_its_own_index_or_nothing_changes(machine, venv):
    def recipe(cuda, *more):
        wheels.publish(machine.folder / cuda, "frame", f"1.0+{cuda}")
        wanted = in_venv(f"frame==1.0+{cuda}", index=(machine.folder / cuda).as_uri())
        return machine.recipe(wanted, *more)

    machine.run("apply", recipe("cu12"))
    machine.run("apply", recipe("cu13", {"file": {"path": "~/note", "content": ""}}))
    before = snapshot(machine.home)
    away = shutil.move(machine.folder / "cu12", machine.folder / "away")
    assert "frame==1.0+cu12 cannot be brought back" in machine.refusal("undo")
    assert snapshot(machine.home) == before

    shutil.move(away, machine.folder / "cu12")
    machine.run("undo")
    assert pip.installed(venv.python)["frame"] == "1.0+cu12"
    machine.run("undo", 3)
    assert pip.installed(venv.python)["frame"] == "1.0+cu13"


def test_a_package_from_a_file_comes_back_from_that_file(machine, venv, index):
    own = wheels.publish(machine.folder / "own", "tool", "1.0", files={"tool/mine.py": ""})
    for version in ("1.0", "2.0"):
        wheels.publish(index, "tool", version)
    by_hand(machine, venv, index, own)
    machine.run("apply", machine.recipe(in_venv("tool==2.0")), "--allow-destructive")
    machine.run("undo", "--allow-destructive")
    assert pip.installed(venv.python)["tool"] == "1.0"
    assert (venv.site / "tool/mine.py").exists()


@pytest.mark.parametrize("how", ["undo", "prune", "absent"])
def test_shared_files_outlast_a_removal(machine, venv, index, how):
    for name in ("gui", "headless"):
        wheels.publish(index, name, "1.0", files={"vis/kind.py": name, "vis/same.py": "same"})
    own = wheels.publish(machine.folder / "own", "plugin", "1.0", files={"vis/same.py": "same"})
    by_hand(machine, venv, index, own)
    machine.run("apply", machine.recipe(in_venv("headless")))
    machine.run("apply", machine.recipe(in_venv("headless", "gui")))
    assert (venv.site / "vis/kind.py").read_text() == "gui"
    if how == "undo":
        machine.run("undo")
    else:
        more = [in_venv("gui", state="absent")] if how == "absent" else []
        machine.run(
            "apply", machine.recipe(in_venv("headless"), *more), *([] if more else ["--prune"])
        )
    assert "gui" not in pip.installed(venv.python)
    assert (venv.site / "vis/kind.py").read_text() == "headless"

    machine.run("remove", "test")
    assert [each.name for each in venv.site.glob("vis/*.py")] == ["same.py"]


def test_an_old_version_does_not_take_along_a_file_that_has_moved(machine, venv, index):
    for name, old, new in (("aaa", {}, {"lib.py": "new"}), ("zzz", {"lib.py": "old"}, {})):
        wheels.publish(index, name, "1.0", files=old)
        wheels.publish(index, name, "2.0", files=new)
    machine.run("apply", machine.recipe(in_venv("aaa==1.0", "zzz==1.0")))
    machine.run("apply", machine.recipe(in_venv("aaa==2.0", "zzz==2.0")))
    assert (venv.site / "lib.py").read_text() == "new"


def test_undo_leaves_the_versions_that_a_later_package_needs(machine, venv, index):
    for version in ("1.0", "2.0"):
        wheels.publish(index, "frame", version)
        wheels.publish(index, "vision", version, f"frame=={version}")
    wheels.publish(index, "other", "1.0")
    wheels.publish(index, "addon", "1.0", "frame>=2")
    machine.run("apply", machine.recipe(in_venv("vision==1.0")))
    machine.run("apply", machine.recipe(in_venv("vision==2.0", "other")))
    by_hand(machine, venv, index, "addon")
    assert "frame stays as it is, since addon needs that" in machine.run("undo").output
    now = pip.installed(venv.python)
    assert (now["frame"], now["vision"], "other" in now) == ("2.0", "2.0", False)
    machine.execute(venv.python, "-m", "pip", "check")


@pytest.mark.parametrize("command", [["undo"], ["remove", "test"]], ids=lambda each: each[0])
@pytest.mark.parametrize("change", ["edited", "rebuilt"])
def test_a_changed_pip_package_goes_only_on_request(machine, venv, index, command, change):
    wheels.publish(index, "tool", "1.0")
    machine.run("apply", machine.recipe(in_venv("tool")))
    if change == "edited":
        machine.write(venv.site / "tool/__init__.py", "my_work = 1")
    else:
        own = wheels.publish(machine.folder / "own", "tool", "1.0", files={"more.py": "my_work"})
        by_hand(machine, venv, index, "--force-reinstall", own)
    assert "destructive" in machine.refusal(*command)
    machine.run(*command, "--allow-destructive")
    assert "tool" not in pip.installed(venv.python)
    assert backed_up(machine, "my_work")


@pytest.mark.parametrize("place", ["bin/alpha", "conda-meta/state", "conda-meta/pinned", "notes"])
def test_work_in_an_environment_is_backed_up_and_can_be_had_again(conda_user, place):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha")))
    (prefix / place).unlink(missing_ok=True)
    machine.write(prefix / place, "my_work")
    assert place in machine.run("undo", exit=3).output
    machine.run("undo", "--allow-destructive")
    assert not prefix.exists()
    assert backed_up(machine, "my_work")


def test_byte_code_is_no_change(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha")))
    machine.write(prefix / "bin/__pycache__/alpha.cpython-311.pyc", "")
    machine.run("undo")
    assert not prefix.exists()


def test_an_edited_conda_package_goes_only_on_request(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha")))
    machine.run("apply", machine.recipe(environment("alpha", "gamma")))
    (prefix / "bin/gamma").unlink()
    machine.write(prefix / "bin/gamma", "my_work")
    assert "destructive" in machine.refusal("undo")
    machine.run("undo", "--allow-destructive")
    assert conda.installed(prefix).keys() == {"alpha"}
    assert backed_up(machine, "my_work")


def test_undo_leaves_a_conda_package_that_a_later_one_needs(conda_user, micromamba, conda_server):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha")))
    machine.run("apply", machine.recipe(environment("alpha", "gamma", "hooked")))
    channel = f"{conda_server.url}/conda-forge"
    machine.execute(micromamba, "install", "-y", "-p", prefix, "-c", channel, "beta")
    machine.run("undo")
    assert conda.installed(prefix).keys() == {"alpha", "beta", "gamma"}


def test_a_conda_package_comes_back_from_its_own_channel(conda_user):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    machine.run("apply", machine.recipe(environment("alpha=1.0")))
    other = {"conda_env": {"name": "work", "packages": ["alpha=9.0"], "channels": ["other"]}}
    machine.run("apply", machine.recipe(other))
    machine.run("undo")
    assert conda.installed(prefix) == {"alpha": "1.0"}


def test_undo_of_a_pip_pin_brings_back_condas_own_copy(
    conda_user, pip_user, micromamba, conda_server
):
    machine, prefix = conda_user, conda_user.home / "micromamba/envs/work"
    base = environment("python=3.11", "pip")
    machine.run("apply", machine.recipe(base))
    channel = f"{conda_server.url}/conda-forge"
    machine.execute(micromamba, "install", "-y", "-p", prefix, "-c", channel, "tinylib")
    pinned = machine.recipe(base, {"pip": {"env": "work", "packages": ["tinylib==2.0"]}})
    machine.run("apply", pinned, "--allow-destructive")
    machine.run("undo")
    (metadata,) = (prefix / conda.SITE_PACKAGES).glob("tinylib-*")
    assert (metadata.name, (metadata / "INSTALLER").read_text()) == (
        "tinylib-1.0.dist-info",
        "conda",
    )
