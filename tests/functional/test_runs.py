"""What surrounds the steps: the lock, the journal, backups, the log, and failure half-way."""

import json
import os
import signal
from pathlib import Path

import pytest

from rigs.documents import changes
from rigs.machine import Machine, file
from rigs.tree import mode_of, snapshot, touched
from rigs.watch import started


def shell(script, creates, **keys):
    return {"command": {"run": ["sh", "-c", script], "directory": "~", "creates": creates, **keys}}


# It makes its file at once, and ends only when ~/go exists or the home is gone.
SLOW = shell(
    'echo run >> made; echo "pid $$."; while [ -e made ] && [ ! -e go ]; do sleep 0.05; done',
    "~/made",
    id="slow",
)


def journals(machine):
    files = sorted(machine.state.glob("*/runs/*/journal.jsonl"))
    return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]


def test_a_second_run_is_refused_and_told_who_holds_the_lock(machine):
    other = machine.recipe(file("other"), file="other.yaml", name="other")
    with started(machine, "apply", machine.recipe(SLOW)) as first:
        first.wait_for(r"pid \d+\.")
        assert str(first.process.pid) in machine.refusal("apply", other)
        assert not (machine.home / "other").exists()
        assert changes(machine.json("plan", other))

        neighbour = Machine(machine.binary, machine.folder / "neighbour")
        tree = neighbour.write("tree/etc/os-release", "ID=debian\n").parents[1]
        elsewhere = neighbour.recipe({"file": {"path": "/a", "content": ""}})
        neighbour.flags = [*machine.flags, "--root", tree]
        neighbour.converge(elsewhere)

        (machine.home / "go").touch()
        first.finish()
    machine.converge(other)


@pytest.mark.parametrize(
    "how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name
)
def test_an_interrupted_command_runs_again_whatever_creates_says(machine, how):
    recipe = machine.recipe(file("first"), SLOW, file("last"))
    slow = next(step for step in changes(machine.json("plan", recipe)) if step["kind"] == "command")
    with started(machine, "apply", recipe) as run:
        run.wait_for(r"pid \d+\.")
        (journal,) = journals(machine)
        assert slow["id"] in journal[-2].values(), "the intent is written before the step acts"
        run.process.send_signal(how)
        assert run.process.wait(machine.timeout) != 0
    assert not (machine.home / "last").exists()
    (machine.home / "go").touch()

    machine.run("check", recipe, exit=2)
    assert [step["kind"] for step in changes(machine.converge(recipe))] == ["command", "file"]
    assert (machine.home / "made").read_text() == "run\nrun\n"


def test_a_failure_says_what_was_done_and_the_next_run_finishes(machine):
    recipe = machine.recipe(file("first"), shell("touch made; test -e go", "~/made"), file("last"))
    failure = machine.json("apply", recipe, exit=1)
    assert (failure["outcome"], failure["verified"]) == ("failed", False)
    assert [step["status"] for step in failure["steps"]] == ["done", "failed", "not_run"]
    assert not (machine.home / "last").exists()

    said = machine.run("apply", recipe, exit=1).output
    assert str(max(machine.state.glob("*/runs/*/log"), key=os.path.getmtime)) in said
    assert "again" in said
    (machine.home / "go").touch()
    assert [step["status"] for step in machine.converge(recipe)["steps"]] == [
        "unchanged",
        "done",
        "done",
    ]


def test_the_journal_has_each_steps_intent_and_end(machine):
    run = machine.converge(machine.recipe(file("a"), file("b")))
    a, b = (step["id"] for step in run["steps"])
    (journal,) = journals(machine)
    mentions = [step for entry in journal for step in (a, b) if step in entry.values()]
    assert mentions == sorted(mentions, key=[a, b].index)
    assert min(mentions.count(a), mentions.count(b)) >= 2


def test_replaced_and_removed_files_are_backed_up_in_private(machine):
    machine.write("home/secret", "replaced\n", 0o600)
    machine.write("home/gone", "removed\n")
    machine.converge(
        machine.recipe(file("secret"), {"file": {"path": "~/gone", "state": "absent"}})
    )
    found = {f.read_text(): f for f in machine.state.glob("*/backups/*") if f.is_file()}
    assert found.keys() == {"replaced\n", "removed\n"}
    for private in (found["replaced\n"], *machine.state.glob("*/runs/*/log")):
        assert any(mode_of(path) & 0o005 == 0 for path in (private, *private.parents))


def test_the_log_holds_the_plan_and_all_output(machine):
    script = "echo out-$((1 + 1)); echo err-$((2 + 2)) >&2; touch made"
    run = machine.converge(machine.recipe(file("a", "planned text\n"), shell(script, "~/made")))
    log = Path(run["log"]).read_text()
    assert all(text in log for text in ("+planned text", "out-2", "err-4"))


def test_a_run_that_changes_nothing_writes_no_state(machine):
    machine.write("home/a", "new\n")
    before = snapshot(machine.state)
    machine.settled(machine.recipe(file("a")))
    assert touched(before, snapshot(machine.state)) == set()


def test_a_file_that_changed_after_the_plan_is_not_overwritten(machine):
    path = machine.write("home/a", "planned against\n")
    with started(machine, "apply", machine.recipe(file("a")), terminal=True) as run:
        run.wait_for(r"\[y/N\]")
        path.write_text("edited meanwhile\n")
        run.type("y\n")
        assert "/a " in run.finish(exit=3).partition("[y/N]")[2]
    assert path.read_text() == "edited meanwhile\n"


def test_default_folders_of_an_ordinary_user(ordinary):
    ordinary.flags = []
    recipe = ordinary.recipe(file("a"))
    ordinary.run("plan", recipe)
    assert not (ordinary.home / ".local").exists()
    assert Path(ordinary.converge(recipe)["log"]).is_relative_to(
        ordinary.home / ".local/state/provision"
    )
    run = ordinary.converge(ordinary.recipe(file("b")), env={"PROVISION_STATE_DIR": ordinary.state})
    assert Path(run["log"]).is_relative_to(ordinary.state)
