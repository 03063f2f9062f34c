"""Environment variables, as real shells come to see them."""

import pytest

from rigs import shells
from rigs.debian import USER
from rigs.shells import HOSTILE, HOSTILE_FOLDER, REPORT

SHELLS = ["bash", "zsh", "fish"]
HOSTILE_KEYS = {
    "set": HOSTILE,
    "prepend": {"FRONT": [HOSTILE_FOLDER]},
    "append": {"BACK": [HOSTILE_FOLDER]},
}
HOSTILE_VALUES = {**HOSTILE, "FRONT": HOSTILE_FOLDER, "BACK": HOSTILE_FOLDER}


def site(**keys):
    return {"environment": {"name": "site", **keys}}


def picked(environment, names):
    return {name: environment.get(name) for name in names}


@pytest.mark.parametrize("shell", SHELLS)
def test_text_stays_text_in_a_users_shell(machine, shell):
    machine.converge(machine.recipe(site(shells=[shell], **HOSTILE_KEYS)))
    assert picked(shells.new_shell(machine, shell), HOSTILE_VALUES) == HOSTILE_VALUES
    assert not list(machine.folder.rglob("pwned"))


def test_text_stays_text_in_every_shell_of_the_system(image):
    image.converge(image.recipe(site(scope="system", **HOSTILE_KEYS)))
    for shell, flag in (("bash", "-lc"), ("dash", "-lc"), ("zsh", "-c"), ("fish", "-c")):
        (found,) = shells.environments(image.inside(shell, flag, REPORT).stdout)
        assert picked(found, HOSTILE_VALUES) == HOSTILE_VALUES, shell
    assert not (image.root / "pwned").exists()
    assert image.inside("zsh", "-c", "echo $UNICODE", user=USER).stdout == f"{HOSTILE['UNICODE']}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_value_cannot_forge_a_marker_or_take_the_files_line_ends(machine, line_end):
    machine.write("home/.bashrc", f"# mine{line_end}")
    values = {"FORGED": "a\n# <<< provision: env-site <<<\nb", "RETURN": "a\r\nb"}
    machine.converge(machine.recipe(site(shells=["bash"], set=values)))
    assert picked(shells.new_shell(machine, "bash"), values) == values


@pytest.mark.parametrize("shell", SHELLS)
def test_lists_get_no_empty_or_repeated_entry(machine, shell):
    name = "LD_LIBRARY_PATH"
    lists = {"prepend": {name: ["/a", "~/b"]}, "append": {name: ["/z"], "PATH": ["/last"]}}
    machine.converge(machine.recipe(site(shells=[shell], **lists)))
    front = f"/a:{machine.home}/b"
    for before, after in (
        (None, f"{front}:/z"),
        ("", f"{front}:/z"),
        ("/old:/a/sub", f"{front}:/old:/a/sub:/z"),
        (f"{front}:/old:/z", f"{front}:/old:/z"),
    ):
        found = shells.new_shell(machine, shell, env={name: before})
        assert found[name] == after
        assert found["PATH"] == "/usr/bin:/bin:/last"


def test_the_default_shells_are_bash_and_those_with_a_start_up_file(ordinary):
    recipe = ordinary.recipe(site(set={"SITE": "here"}))
    ordinary.converge(recipe)
    assert shells.new_shell(ordinary, "bash")["SITE"] == "here"
    ordinary.write("home/.zshrc", "export MINE=kept\n")
    ordinary.write("home/.config/fish/config.fish", "")
    ordinary.run("apply", recipe)
    assert picked(shells.new_shell(ordinary, "zsh"), ["SITE", "MINE"]) == {
        "SITE": "here",
        "MINE": "kept",
    }
    assert shells.new_shell(ordinary, "fish")["SITE"] == "here"


def test_the_login_shell_is_a_default_too(image):
    image.inside("usermod", "--shell", "/usr/bin/zsh", USER)
    image.converge(image.recipe(site(set={"SITE": "here"})), "--user", USER)
    assert image.inside("zsh", "-ic", "echo $SITE", user=USER).stdout == "here\n"
    assert not (image.user_home / ".config/fish").exists()


@pytest.mark.parametrize(
    "keys",
    [
        {"set": {"A B": "x"}},
        {"set": {"A;touch pwned": "x"}},
        {"set": {"1A": "x"}},
        {"set": {"A": "nul\0byte"}},
        {"prepend": {"PATH": [""]}},
        {"prepend": {"PATH": ["/a:/b"]}},
        {"name": "../up", "set": {"A": "x"}},
        {"scope": "conda", "set": {"A": "x"}},
    ],
    ids=repr,
)
def test_what_no_script_could_hold_is_refused(machine, keys):
    assert machine.refusal("apply", machine.recipe(site(**keys)))
    assert list(machine.home.iterdir()) == []


@pytest.fixture
def in_work(conda_user):
    def apply(**keys):
        work = {"conda_env": {"name": "work", "packages": ["alpha"], "shell_init": SHELLS}}
        conda_user.converge(conda_user.recipe(work, site(scope="conda", env="work", **keys)))
        return conda_user

    return apply


def round_trip(machine, shell, env, activations=1):
    """The environment before, while and after `work` is active. dash sources the scripts itself."""
    on, off = "micromamba activate work", "micromamba deactivate"
    if shell == "dash":
        scripts = machine.home / "micromamba/envs/work/etc/conda"
        on, off = (f"set -eu; . {scripts}/{d}activate.d/provision-site.sh" for d in ("", "de"))
    script = "\n".join([REPORT, *[on] * activations, REPORT, off, REPORT])
    return shells.interactive(machine, shell, script, env=env)


def test_text_stays_text_on_activation(in_work):
    machine = in_work(**HOSTILE_KEYS)
    for shell in (*SHELLS, "dash"):
        _, active, after = round_trip(machine, shell, {})
        assert picked(active, HOSTILE_VALUES) == HOSTILE_VALUES, shell
        assert not after.keys() & HOSTILE_VALUES.keys(), shell
    assert not list(machine.folder.rglob("pwned"))


@pytest.mark.parametrize("shell", [*SHELLS, "dash"])
def test_deactivating_restores_unset_empty_and_set(in_work, shell):
    machine = in_work(set={"PLAIN": "new"}, prepend={"LD_LIBRARY_PATH": ["/env/lib"]})
    names = ["PLAIN", "LD_LIBRARY_PATH"]
    for old in (None, "", "/old:/older", "/env/lib", HOSTILE_FOLDER):
        for activations in (1, 2):
            before, active, after = round_trip(
                machine, shell, dict.fromkeys(names, old), activations
            )
            expected = f"/env/lib:{old}" if old not in (None, "", "/env/lib") else "/env/lib"
            assert picked(active, names) == {"PLAIN": "new", "LD_LIBRARY_PATH": expected}
            assert picked(after, names) == picked(before, names) == dict.fromkeys(names, old)
            assert [name for name in after if "PROVISION" in name.upper()] == ["PROVISION_CONFIG"]


def test_the_start_up_block_holds_an_awkward_home(machine, micromamba, conda_server):
    home = machine.folder / "a home (mine)"
    tool = machine.write(home / "tools/micromamba", micromamba.read_bytes(), 0o755)
    machine.env |= {"HOME": home}
    recipe = machine.recipe(
        {
            "conda_env": {
                "name": "work",
                "packages": ["alpha"],
                "channels": [f"{conda_server.url}/conda-forge"],
                "shell_init": ["bash"],
            }
        }
    )
    run = machine.converge(recipe, env={"MAMBA_EXE": tool, "MAMBA_ROOT_PREFIX": home / "root"})
    for script in ("micromamba activate work", *run["activate"]):
        (active,) = shells.interactive(machine, "bash", f"{script}\n{REPORT}")
        assert active["CONDA_PREFIX"] == f"{home}/root/envs/work"
