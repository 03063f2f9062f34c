"""A command that an earlier step may make necessary is in the plan, and runs only if it is."""

import pytest

from rigs.documents import changes
from rigs.machine import file
from rigs.watch import started

COPY = {"run": ["sh", "-c", "cp ~/conf ~/live; echo >>~/runs"], "id": "copy"}
IS_COPIED = ["sh", "-c", "cmp -s ~/conf ~/live"]


def copied(machine, text, other="", **keys):
    command = {"command": {**COPY, "unless": IS_COPIED, **keys}}
    return machine.recipe(file("conf", text, id="conf"), file("other", other), command)


@pytest.mark.parametrize("keys", [{"after": "conf"}, {}], ids=["after", "in order"])
@pytest.mark.parametrize("is_saved", [False, True], ids=["recipe", "saved plan"])
def test_a_command_follows_the_file_that_its_guard_reads(machine, keys, is_saved):
    machine.converge(copied(machine, "one", **keys))
    recipe = copied(machine, "two", **keys)
    step = changes(machine.json("plan", recipe, "--out", "plan"))[-1]
    assert (step["kind"], step["exact"]) == ("command", False)
    assert len(changes(machine.json("check", recipe, exit=2))) == 1
    machine.run("apply", "plan" if is_saved else recipe)
    assert (machine.home / "live").read_text() == "two"
    machine.settled(recipe)


def test_it_does_not_run_if_its_guard_still_passes(machine):
    machine.converge(copied(machine, "one"))
    done = machine.json("apply", copied(machine, "one", other="changed"))
    assert changes(done)[-1]["status"] == "unchanged"
    assert (machine.home / "runs").read_text() == "\n"
    machine.run("undo")
    assert (machine.home / "other").read_text() == ""


def test_a_command_whose_file_is_there_stays_out_of_the_plan(machine):
    command = {"command": {**COPY, "creates": "~/live"}}
    machine.converge(machine.recipe(file("conf", "one"), command))
    assert len(changes(machine.json("plan", machine.recipe(file("conf", "two"), command)))) == 1


def test_what_python_prints_is_shown_at_once(machine):
    program = "import os, sys, time\nprint('wait' + 'ing')\n"
    program += "while not os.path.exists(sys.argv[1]): time.sleep(0.02)"
    command = {"run": ["python3", "-c", program, "~/go"], "creates": "~/go", "timeout": 20}
    with started(machine, "apply", machine.recipe({"command": command})) as run:
        run.wait_for(r"\| waiting")
        (machine.home / "go").touch()
        run.finish()
