"""Help, completion, loudness, narrow terminals, defaults from files, and slips of typing."""

import re
import shlex

import pytest

from rigs.site import REPOSITORY
from rigs.tree import sha256
from rigs.watch import started

FILE = {"file": {"path": "~/a", "content": "new\n"}}
ESCAPE = re.compile(r"\x1b\[[0-9;]*m")


def offers(machine, *words):
    return machine.execute(
        machine.binary, "__complete", *words[:-1], f":{words[-1]}"
    ).stdout.split()[1:]


def test_each_command_has_help_with_examples(machine):
    commands, flags = offers(machine, ""), set()
    assert {"init", "import", "versions", "apply"} <= set(commands)
    assert set(commands) <= set(machine.run("--help").stdout.split())
    for command in commands:
        page = machine.run(command, "--help").stdout
        assert page == machine.run("help", command).stdout
        assert f"\n  provision {command}" in page.partition("Examples:")[2]
        flags |= set(offers(machine, command, "--"))
    manual = (REPOSITORY / "docs/commands.md").read_text()
    assert [flag for flag in flags if flag not in manual] == []
    man = machine.run("help", "--format", "man").stdout.replace("\\-", "-")
    assert set(re.findall(r"\\fB(?:-\w, )?(--[\w-]+)", man)) == flags


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["aply"], "'apply'"),
        (["install"], "'apply'"),
        (["recipe.yaml"], "provision plan recipe.yaml"),
        (["plan", "recipe.yml"], "'recipe.yaml'"),
        (["plan", "ubuntu2404-cuda12-troch"], "'ubuntu2404-cuda12-torch'"),
        (["help", "udno"], "'undo'"),
    ],
)
def test_a_slip_gets_a_suggestion(machine, words, hint):
    machine.recipe(FILE)
    assert hint in machine.refusal(*words)


BASH = r"""eval "$(provision completion bash)"
COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_provision; printf "%%s\n" "${COMPREPLY[@]}"
"""
ZSH = """zmodload zsh/zpty; zpty z zsh -f
zpty -w z 'autoload compinit; compinit -u -D; eval "$(provision completion zsh)"'
zpty -w z 'say() { print -r "<$BUFFER>"; exit }; zle -N say; bindkey "^T" say; echo ready$?'
zpty -r z out '*ready0*'
zpty -n -w z %s$'\\t\\C-t'; zpty -r z out '*<prov*>*'; print -r -- ${out##*<}"""


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("provision vers", "versions"),
        ("provision apply --allow-d", "--allow-destructive"),
        ("provision --user x plan rocky", "rocky9-cuda12-jax"),
        ("provision verify --verify f", "full"),
        ("provision import reci", "recipe.yaml"),
    ],
)
def test_a_real_shell_completes(machine, shell, typed, word):
    machine.recipe(FILE)
    script = {
        "bash": BASH % typed,
        "zsh": ZSH % shlex.quote(typed),
        "fish": f"provision completion fish | source; complete -C {shlex.quote(typed)}",
    }[shell]
    env = {"PATH": f"{machine.binary.parent}:/usr/bin:/bin", "TERM": "xterm"}
    assert word in re.split(r"[\s>]", machine.execute(shell, "-c", script, env=env).stdout)


def test_a_flags_values_are_completed_for_its_command_and_after_an_equals_sign(machine):
    assert offers(machine, "plan", "--format", "m") == ["markdown"]
    assert offers(machine, "help", "--format", "m") == ["man"]
    assert offers(machine, "verify", "--verify=f") == ["--verify=full"]


def test_quiet_shows_the_plan_whose_steps_a_refusal_names(machine):
    machine.write(machine.home / "data/a", "a")
    recipe = machine.recipe({"directory": {"path": "~/data", "state": "absent"}})
    result = machine.run("apply", recipe, "-q", exit=3)
    assert "step 1" in result.stderr
    assert "1. remove" in result.stdout


@pytest.mark.parametrize("wrong", ["Small", "wrok"])
def test_a_mistyped_environment_gets_a_suggestion(machine, wrong):
    machine.write(machine.home / "micromamba/envs/work/conda-meta/history", "")
    recipe = machine.recipe(
        {"conda_env": {"name": "small", "packages": ["python"]}},
        {"pip": {"env": wrong, "packages": ["a"]}},
    )
    meant = {"Small": "small", "wrok": "work"}[wrong]
    assert f"did you mean '{meant}'" in machine.refusal("check", recipe)
    assert "did you mean 'work'" in machine.refusal("init", "--capture", "--env", "wrok")


def test_quiet_says_only_what_is_wrong_and_still_logs(machine):
    recipe = machine.recipe(FILE)
    assert "~/a" in machine.run("check", recipe, "-q", exit=2).stdout
    for command in ("validate", "apply", "check"):
        assert machine.run(command, recipe, "-q").output == ""
    (log,) = machine.state.rglob("log")
    assert "+new" in log.read_text()


def test_quiet_does_not_hide_the_plan_that_it_asks_about(machine):
    with started(machine, "apply", machine.recipe(FILE), "-q", terminal=True) as run:
        run.wait_for(r"\+new(?s:.*)\[y/N\]")
        run.type("n\n")
        run.finish(3)


def test_verbose_shows_what_checks_print(machine):
    recipe = machine.recipe(verify=[{"id": "x", "run": ["sh", "-c", "echo fir''st; echo last"]}])
    assert "first" not in machine.run("verify", recipe).output
    assert "first" in machine.run("verify", recipe, "-v").stderr


@pytest.mark.parametrize(
    "words",
    [["init"], ["versions"], ["list"], ["facts"], ["history"]]
    + [[command, "recipe.yaml"] for command in ("validate", "show", "plan", "apply", "check")],
    ids=lambda words: words[0],
)
def test_a_run_ends_by_saying_what_to_do_next(machine, words):
    machine.run("apply", machine.recipe(FILE))
    assert re.match(r"Next: .*`provision ", machine.run(*words).stderr.splitlines()[-1])


def test_the_command_that_plan_suggests_does_what_was_planned(machine):
    recipe = machine.recipe({"file": {"path": "~/a", "content": "${{ v }}"}}, vars={"v": "1"})
    (command,) = re.findall(
        "`provision (.*)`", machine.run("plan", recipe, "--set", "v=2 3").stdout
    )
    machine.execute(machine.binary, *shlex.split(command))
    assert (machine.home / "a").read_text() == "2 3"


@pytest.mark.parametrize(
    "words", [["--help"], ["help", "init"], ["list"], ["validate", "recipe.yaml"]]
)
def test_a_narrow_terminal_gets_whole_words(machine, words):
    machine.recipe(stack={"tensorflow": "2.10"})
    with started(machine, *words, terminal=True, columns=50) as run:
        narrow = ESCAPE.sub("", run.finish())
    assert [line for line in narrow.splitlines() if len(line) > 50 and "`" not in line] == []
    assert narrow.split() == machine.run(*words).output.split()


def test_no_color(machine):
    for value, is_coloured in (("", True), ("1", False)):
        machine.env["NO_COLOR"] = value
        with started(machine, "plan", machine.recipe(FILE), terminal=True) as run:
            assert bool(ESCAPE.search(run.finish())) == is_coloured


def test_a_flag_beats_the_environment_and_that_the_file(machine):
    origin = "https://vendor.example.invalid"
    sites = {
        name: machine.write(f"{name}/f", "x").parent.as_uri() for name in ("file", "env", "flag")
    }
    recipe = machine.recipe({"file": {"path": "~/f", "url": f"{origin}/f", "sha256": sha256(b"x")}})
    text = f"mirrors:\n  {origin}: {sites['file']}\ncache_dir: ~/scratch\n"
    machine.write(machine.home / ".config/provision/config.yaml", text)
    machine.flags, machine.env["PROVISION_CONFIG"] = machine.flags[:2], None
    for name, flags, env in [
        ("file", [], {}),
        ("env", [], {"PROVISION_MIRROR": f"{origin}={sites['env']}"}),
        (
            "flag",
            [f"--mirror={origin}={sites['flag']}"],
            {"PROVISION_MIRROR": f"{origin}={sites['env']}"},
        ),
    ]:
        (machine.folder / name / "f").unlink()
        assert f"/{name}/f" in machine.refusal("apply", recipe, *flags, env=env)
    assert machine.json("cache")["folder"].endswith("/scratch")


def test_a_site_has_its_file_and_root_trusts_only_its_own(guest):
    guest.flags, guest.env["PROVISION_CONFIG"] = [], None
    file = guest.root / "etc/provision/config.yaml"
    file.parent.mkdir()
    file.write_text("cache_dir: /srv/cache/$USER\n")
    assert guest.json("cache")["folder"] == "/srv/cache/root"
    file.chmod(0o666)
    assert "another user can write" in guest.refusal("cache")


def test_a_slip_in_the_configuration_has_its_place(machine):
    file = machine.write("site.yaml", "miror: {}\n")
    said = machine.run("list", env={"PROVISION_CONFIG": file}, exit=3).stderr
    assert "site.yaml:1:1" in said and "'mirrors'" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stack: {pytorch: “2.5”}", "curly quotes"),
        ("stack: {driver: “>= 535, < 560”}", "curly quote"),
        ("resources:\n  – package: {name: x}", "typographic dash"),
        ("stack:\n\u00a0\u00a0pytorch: 2.5", "no-break"),
        ("stack: {pytorch\u200b: 2.5}", "invisible"),
        ("stack: {driver: ≥ 535}", "type <= or >="),
        ("stack:\n\tpytorch: 2.5", "tabs"),
    ],
)
def test_a_lookalike_is_named(machine, line, cause):
    recipe = machine.write("r.yaml", f"version: 1\nname: x\n{line}\n")
    assert cause in machine.run("validate", recipe, exit=3).stderr


@pytest.mark.parametrize("word", ["True", "TRUE", "yes", "Y", "on"])
def test_other_spellings_of_true(machine, word):
    recipe = machine.write(
        "r.yaml", f"version: 1\nname: x\nstack: {{python: 3.11, jupyter: {word}}}\n"
    )
    assert "jupyter_kernel" in machine.run("show", recipe).stdout


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--mirror=", "--dry-run"], "--mirror is given an empty value"),
        (["--ca-file", "--dry-run"], "--ca-file lacks its FILE"),
        (["--ca-file", "-q"], "--ca-file lacks its FILE"),
        (["--ca-file"], "--ca-file lacks its FILE"),
        (["--allow-destructive="], "--allow-destructive takes no value"),
        (["--dry-run=banana"], "--dry-run takes no value"),
    ],
)
def test_an_unset_shell_variable_changes_the_meaning_of_no_flag(machine, flags, said):
    recipe = machine.recipe({"file": {"path": "~/a", "content": ""}})
    assert said in machine.run("apply", recipe, "--yes", *flags, exit=3).stderr
    assert not (machine.home / "a").exists()
