"""The command resource."""

import json

import pytest

from rigs.documents import changes, error_text
from rigs.shells import HOSTILE
from rigs.watch import started

RECORD = (
    "import json, os, sys\n"
    "seen = [sys.argv[2:], os.getcwd(), dict(os.environ), sys.stdin.read()]\n"
    "json.dump(seen, open(sys.argv[1], 'w'))"
)


def making(script, **keys):
    return {"command": {"run": ["sh", "-c", script, "-", "~/made"], "creates": "~/made", **keys}}


def test_arguments_and_environment_arrive_as_written(machine):
    words = list(HOSTILE.values())
    body = {"run": ["python3", "-c", RECORD, "~/made", *words], "creates": "~/made"}
    machine.converge(machine.recipe({"command": {**body, "environment": HOSTILE}}), input="typed")
    argv, folder, environment, typed = json.loads((machine.home / "made").read_text())
    assert (argv, folder, typed) == (words, "/", "")
    assert {name: environment[name] for name in HOSTILE} == HOSTILE


def test_the_plan_shows_a_command_that_a_shell_would_read_back(machine):
    run = ["printf", "%s|", HOSTILE["QUOTES"], HOSTILE["SUBSTITUTION"], ""]
    recipe = machine.recipe({"command": {"run": run, "creates": "~/made"}})
    (step,) = changes(machine.json("plan", recipe))
    assert (step["action"], step["commands"], step["reversible"]) == ("run", [run], False)
    text = machine.run("plan", recipe).stdout
    assert "no undo" in text
    shown = [line for line in text.splitlines() if "printf" in line][-1]
    read_back = machine.execute("sh", "-c", shown[shown.index("printf") :]).stdout
    assert read_back == "|".join(run[2:]) + "|"


def test_a_directory_that_the_recipe_makes(machine):
    recipe = machine.recipe(making('pwd > "$1"', directory="~/a"), {"directory": {"path": "~/a"}})
    machine.converge(recipe)
    assert (machine.home / "made").read_text() == f"{machine.home}/a\n"


def test_unless(machine):
    recipe = machine.recipe(
        {"command": {"run": ["touch", "~/made"], "unless": ["test", "-e", "~/made"]}}
    )
    assert "test -e" in machine.run("plan", recipe).stdout
    machine.run("check", recipe, exit=2)
    machine.converge(recipe)
    machine.run("check", recipe)


def test_a_guard_is_required(machine):
    said = machine.refusal("apply", machine.recipe({"command": {"run": ["touch", "~/made"]}}))
    assert "creates" in said
    assert "unless" in said


@pytest.mark.parametrize(
    ("resource", "said"),
    [
        (making("true"), "made"),
        (making("echo the-$((6 * 7))nd-reason >&2; exit 7"), "the-42nd-reason"),
        (making("exec sleep 600", timeout=1), "time limit"),
        ({"command": {"run": ["no-such-program"], "creates": "~/made"}}, "no-such-program"),
    ],
    ids=["guard unmet", "exit status", "time limit", "no program"],
)
def test_failures(machine, resource, said):
    failure = machine.json("apply", machine.recipe(resource), exit=1)
    assert failure["outcome"] == "failed"
    assert said in error_text(failure)


def test_output_is_shown_while_the_command_runs(machine):
    script = 'echo "step $((6 * 7))"; until [ -e "$1" ]; do sleep 0.05; done'
    with started(machine, "apply", machine.recipe(making(script, timeout=200))) as run:
        run.wait_for("step 42")
        (machine.home / "made").touch()
        run.finish()
