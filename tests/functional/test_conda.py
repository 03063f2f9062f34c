"""conda environments, with real conda, mamba and micromamba."""

import shutil

import pytest

from rigs import conda, shells
from rigs.debian import USER, USER_IDS, mounted
from rigs.documents import changes, package_changes
from rigs.shells import REPORT
from rigs.tree import owner_of, sha256, snapshot, touched
from rigs.watch import traced
from rigs.web import WebServer

pytestmark = pytest.mark.tier("python")

BOOTSTRAPPED = ".local/share/provision/bin/micromamba"


def work(*packages, **keys):
    return {"conda_env": {"name": "work", "packages": list(packages), **keys}}


@pytest.fixture
def mirror(conda_server):
    return ["--mirror", f"{conda.ANACONDA}={conda_server.url}"]


@pytest.fixture
def prefix(machine):
    return machine.home / "micromamba/envs/work"


@pytest.mark.parametrize("conda_tool", ["conda", "mamba", "micromamba", "none"], indirect=True)
def test_each_tool_builds_an_environment_that_activates(request, machine, conda_tool, mirror):
    tool, prefix = request.node.callspec.params["conda_tool"], conda_tool / "work"
    machine.flags += mirror
    variables = {"name": "site", "scope": "conda", "env": "work", "set": {"SITE": "here"}}
    recipe = machine.recipe(
        work("alpha=1.0", "beta", "framework", cuda="11.8"), {"environment": variables}
    )

    run = machine.json("apply", recipe)
    assert conda.installed(prefix) == dict.fromkeys(("alpha", "beta", "gamma", "framework"), "1.0")
    assert conda.records(prefix)["framework"]["build"] == "cuda_1"
    assert (machine.home / BOOTSTRAPPED).exists() == (tool == "none")

    # In a shell that has never heard of conda.
    (command,) = run["activate"]
    unaware = dict.fromkeys(("CONDA_EXE", "MAMBA_EXE", "MAMBA_ROOT_PREFIX"))
    for shell in ("bash", "zsh"):
        script = f"{command}\nalpha && {REPORT}"
        (active,) = shells.environments(machine.execute(shell, "-c", script, env=unaware).stdout)
        assert (active["CONDA_PREFIX"], active["SITE"]) == (str(prefix), "here")

    before = snapshot(machine.home), snapshot(prefix)
    assert traced(machine, "apply", recipe) == ([], [])
    assert command in machine.run("apply", recipe).output
    assert (snapshot(machine.home), snapshot(prefix)) == before

    upgrade = machine.converge(machine.recipe(work("alpha>=2")))
    assert package_changes(upgrade).keys() == {"alpha"}
    assert machine.execute(prefix / "bin/alpha").stdout == "alpha 2.0 0\n"
    assert conda.records(prefix)["framework"]["build"] == "cuda_1"


@pytest.mark.parametrize("conda_tool", ["conda", "mamba", "micromamba"], indirect=True)
def test_shell_init_lets_new_shells_activate_by_name(request, machine, conda_tool, mirror):
    tool = request.node.callspec.params["conda_tool"]
    machine.converge(machine.recipe(work("alpha", shell_init=["bash", "zsh", "fish"])), *mirror)
    unaware = dict.fromkeys(("CONDA_EXE", "MAMBA_EXE", "MAMBA_ROOT_PREFIX"))
    for shell in ("bash", "zsh", "fish"):
        (active,) = shells.interactive(
            machine, shell, f"{tool} activate work; {REPORT}", env=unaware
        )
        assert active["CONDA_PREFIX"] == str(conda_tool / "work")


def test_shell_init_defers_to_condas_own_block(conda_user, micromamba):
    conda_user.execute(micromamba, "shell", "init", "--shell", "bash")
    own = (conda_user.home / ".bashrc").read_text()
    conda_user.converge(conda_user.recipe(work("alpha", shell_init=["bash", "zsh"])))
    assert (conda_user.home / ".bashrc").read_text() == own
    assert "micromamba" in (conda_user.home / ".zshrc").read_text()


def test_a_tool_on_the_path_is_used(machine, micromamba, mirror):
    own = machine.write("tools/micromamba", micromamba.read_bytes(), 0o755)
    machine.env["PATH"] = f"{own.parent}:/usr/bin:/bin"
    programs, _ = traced(machine, "apply", machine.recipe(work("alpha")), *mirror)
    assert str(own) in programs
    assert not (machine.home / BOOTSTRAPPED).exists()


def test_with_no_tool_the_plan_is_exact_and_the_home_stays_empty(ordinary, mirror, micromamba):
    recipe = ordinary.recipe(work("beta"))
    plan = ordinary.json("plan", recipe, *mirror)
    assert list(ordinary.home.iterdir()) == []
    assert package_changes(plan).keys() == {"beta", "gamma"}
    assert all(step["exact"] and not step["needs_root"] for step in changes(plan))
    assert changes(plan)[-1]["download_bytes"] > 0
    ordinary.converge(recipe, *mirror)
    assert sha256(ordinary.home / BOOTSTRAPPED) == sha256(micromamba)
    assert {entry.owner for entry in snapshot(ordinary.home).values()} == {owner_of(ordinary.home)}


def test_a_micromamba_with_another_hash_is_not_run(machine, conda_site):
    forged = machine.write(
        f"forged/{conda.MICROMAMBA}", (conda_site / conda.MICROMAMBA).read_bytes()[::-1]
    )
    with WebServer(machine.folder / "forged") as server:
        mirror = f"{conda.ANACONDA}={server.url}"
        said = machine.refusal("apply", machine.recipe(work("alpha")), "--mirror", mirror)
    assert sha256(forged) in said
    assert sha256(conda_site / conda.MICROMAMBA) in said
    assert list(machine.home.iterdir()) == []


def test_in_an_image_conda_runs_inside_as_the_user(image, mirror):
    image.converge(image.recipe(work("alpha", shell_init=["bash"])), "--user", USER, *mirror)
    with mounted("proc", image.root / "proc", "nosuid"):
        shell = image.inside("bash", "-ic", "micromamba activate work && alpha", user=USER)
    assert shell.stdout == "alpha 2.0 0\n"
    assert {entry.owner for entry in snapshot(image.user_home).values()} == {USER_IDS}
    assert str(image.root) not in (image.user_home / ".bashrc").read_text()
    assert list(image.home.iterdir()) == []


def test_a_prefix(conda_user):
    prefix = conda_user.folder / "opt/shared"
    conda_user.converge(conda_user.recipe({"conda_env": {"prefix": prefix, "packages": ["alpha"]}}))
    assert conda.installed(prefix) == {"alpha": "2.0"}


def test_a_folder_that_is_no_environment_is_not_replaced(conda_user, prefix):
    precious = conda_user.write(prefix / "thesis.tex", "years of work")
    assert "envs/work" in conda_user.refusal("apply", conda_user.recipe(work("alpha")))
    assert precious.exists()


def test_what_fits_stays_and_unnamed_packages_are_kept(conda_user, prefix):
    conda_user.converge(conda_user.recipe(work("alpha=1.0", "gamma")))
    conda_user.settled(conda_user.recipe(work("alpha")))
    conda_user.converge(conda_user.recipe(work("alpha", "hooked")))
    assert conda.installed(prefix) == dict.fromkeys(("alpha", "gamma", "hooked"), "1.0")


def test_only_the_recipes_channels_count(conda_user, conda_server, prefix):
    conda_user.write("home/.condarc", f"channels: [{conda_server.url}/other]\n")
    conda_user.converge(conda_user.recipe(work("alpha")))
    assert conda.installed(prefix) == {"alpha": "2.0"}
    assert "delta" in conda_user.refusal("apply", conda_user.recipe(work("delta")))
    assert [r.path for r in conda_server.requests if r.path.startswith("/other")] == []
    conda_user.converge(conda_user.recipe(work("delta", channels=["conda-forge", "other"])))
    assert conda.installed(prefix)["delta"] == "1.0"


def test_what_cannot_be_solved_is_refused_before_any_change(conda_user):
    recipe = conda_user.recipe({"file": {"path": "~/first", "content": ""}}, work("alpha=7"))
    assert "alpha" in conda_user.refusal("apply", recipe)
    assert list(conda_user.home.iterdir()) == []


def test_check_starts_nothing_even_when_there_is_drift(conda_user):
    assert traced(conda_user, "check", conda_user.recipe(work("alpha")), exit=2) == ([], [])


def test_offline_rebuilds_from_the_cache_alone(conda_user, conda_server, prefix):
    recipe = conda_user.recipe(work("beta"))
    assert conda_user.refusal("apply", recipe, "--offline")
    assert conda_server.requests == []
    conda_user.converge(recipe)
    shutil.rmtree(prefix)
    conda_server.requests.clear()
    conda_user.converge(recipe, "--offline")
    assert conda.installed(prefix).keys() == {"beta", "gamma"}
    assert conda_server.requests == []


def test_deleting_an_environment_is_destructive(conda_user):
    conda_user.converge(conda_user.recipe(work("alpha")))
    before = snapshot(conda_user.home)
    recipe = conda_user.recipe({"conda_env": {"name": "work", "state": "absent"}})
    assert "--allow-destructive" in conda_user.refusal("apply", recipe, "--yes")
    assert touched(before, snapshot(conda_user.home)) == set()


def test_a_lost_interpreter_is_drift(conda_user):
    recipe = conda_user.recipe({"conda_env": {"name": "work", "packages": ["python=3.11"]}})
    conda_user.run("apply", recipe)
    python = conda_user.home / "micromamba/envs/work/bin/python"
    python.resolve().unlink()
    assert "bin/python is missing" in conda_user.run("check", recipe, exit=2).stdout
    assert "move the environment away" in conda_user.refusal("apply", recipe)
