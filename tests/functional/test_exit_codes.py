"""Exit codes and records after a failed verification, an incomplete undo and a needed reboot."""

import json
import os
import shutil

import pytest

from rigs import cuda
from rigs.debian import USER
from rigs.documents import changes, error_text
from rigs.machine import file
from rigs.tree import sha256

GPU = {"gpu": "A100", "driver": {"from": "host"}}
MODULE = {"kernel_module": {"name": "demo", "options": {"level": 1}}}


def outcomes(machine):
    return [run["outcome"] for run in machine.json("history")["runs"]]


def state_file(machine, pattern):
    (found,) = machine.state.glob(f"*/{pattern}")
    return found


@pytest.fixture
def gpu_recipe(machine):
    """Its own check fails until ~/fixed exists."""
    cuda.install_driver(machine)
    check = {"id": "own", "run": ["test", "-e", "~/fixed"]}
    return machine.recipe(file("a"), stack=GPU, verify=[check])


def test_a_failed_verification_is_repeated_at_its_depth_until_it_passes(machine, gpu_recipe):
    assert machine.json("apply", gpu_recipe, exit=5)["depth"] == "standard"
    machine.run("apply", gpu_recipe, "--skip-verify")
    for command in ("apply", "verify"):
        assert machine.json(command, gpu_recipe, "--verify", "quick", exit=5)["depth"] == "standard"
    assert "No drift" not in machine.run("check", gpu_recipe).output

    machine.write("home/fixed", "")
    assert not machine.json("apply", gpu_recipe, env=cuda.settings(free=5), exit=5)["verified"]
    assert [machine.json("apply", gpu_recipe)["depth"] for _ in range(2)] == ["standard", "quick"]
    assert "No drift" in machine.run("check", gpu_recipe).output


def test_checks_that_were_skipped_or_that_verify_failed_are_still_owed(machine, gpu_recipe):
    fixed = machine.write("home/fixed", "")
    machine.run("apply", gpu_recipe, "--skip-verify")
    assert [machine.json("apply", gpu_recipe)["depth"] for _ in range(2)] == ["standard", "quick"]
    fixed.unlink()
    machine.run("verify", gpu_recipe, exit=5)
    assert machine.json("apply", gpu_recipe, exit=5)["depth"] == "standard"


def test_every_record_of_the_run_says_that_verification_failed(machine):
    recipe = machine.recipe(file("a"), verify=[{"id": "own", "run": ["false"]}])
    assert machine.json("apply", recipe, exit=5)["outcome"] == "verification_failed"
    assert outcomes(machine) == ["verification_failed"]
    assert "verification failed" in machine.run("history").stdout
    lines = map(json.loads, state_file(machine, "runs/1/journal.jsonl").read_text().splitlines())
    assert [line["outcome"] for line in lines if "outcome" in line] == ["verification_failed"]
    assert "verification_failed" in state_file(machine, "runs/1/log").read_text()

    # Its steps were all taken, so the next run is not the rest of it.
    machine.run("apply", machine.recipe(file("a"), file("b")))
    machine.run("undo")
    assert os.listdir(machine.home) == ["a"]


@pytest.fixture
def two_runs(machine):
    machine.run("apply", machine.recipe(file("first"), name="earlier"))
    for name in "ab":
        machine.write(f"home/{name}", f"my {name}")
    machine.run("apply", machine.recipe(file("a"), file("b")))
    return lambda: [(machine.home / name).read_text() for name in ("first", "a", "b")]


@pytest.mark.parametrize("command", [["undo"], ["remove", "test"]])
def test_with_a_lost_backup_nothing_changes_or_the_run_fails(machine, two_runs, command):
    state_file(machine, f"backups/{sha256(b'my b')}").unlink()
    assert "backup of ~/b" in machine.refusal(*command)
    assert two_runs() == ["new\n"] * 3
    assert "backup of ~/b" in error_text(machine.json(*command, "--allow-destructive", exit=1))
    assert two_runs() == ["new\n", "my a", "new\n"]
    assert [run["undone_by"] for run in machine.json("history")["runs"]] == [None] * 3
    assert outcomes(machine)[-1] == "failed"
    machine.refusal("undo", 2)
    machine.run("undo", 1)


@pytest.mark.parametrize("kept_lines", [1, 4, -1])
def test_a_journal_that_is_cut_short_is_no_killed_run(machine, two_runs, kept_lines):
    journal = state_file(machine, "runs/2/journal.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:kept_lines]))
    assert "damaged" in machine.refusal("undo")
    assert outcomes(machine) == ["changed", "damaged"]
    machine.run("remove", "test")
    assert two_runs() == ["new\n", "my a", "my b"]


def test_a_lost_journal_does_not_make_an_earlier_run_the_last(machine, two_runs):
    shutil.rmtree(state_file(machine, "runs/2"))
    assert "run 2 is gone" in machine.refusal("undo")
    assert two_runs() == ["new\n"] * 3


def test_a_secret_that_is_a_word_of_the_path_does_not_stop_undo(machine):
    original = machine.write("home/ubuntu/db.conf", "original")
    recipe = machine.recipe(
        file("ubuntu/db.conf", "${{ password }}", mode="0600"),
        {"block": {"path": "~/ubuntu/rc", "name": "ubuntu", "content": "text"}},
        {"link": {"path": "~/link", "to": "ubuntu/db.conf"}},
        vars={"password": {"secret": True}},
    )
    for command in (["undo"], ["remove", "test"]):
        assert "ubuntu" not in machine.run("apply", recipe, "--set", "password=ubuntu").output
        machine.run(*command)
        assert sorted(machine.home.rglob("*")) == [original.parent, original]
        assert original.read_text() == "original"


def test_remove_without_the_sudo_that_apply_had_is_refused(guest):
    recipe = guest.recipe(file("a"))
    guest.flags = []
    guest.run("remove", recipe)
    guest.run("apply", recipe, env={"SUDO_USER": USER})
    assert "is on record in" in guest.refusal("remove", recipe)
    guest.wrapper.insert(1, f"--userspec={USER}:{USER}")
    assert "sudo" in guest.refusal("remove", recipe, env={"HOME": f"/home/{USER}"})
    del guest.wrapper[1]
    for _ in range(2):
        guest.run("remove", recipe, env={"SUDO_USER": USER})
    assert not (guest.root / "home" / USER / "a").exists()


@pytest.mark.parametrize("sudo_user", [None, "root"])
def test_root_with_a_users_home_acts_as_that_user(as_root, machine, ordinary_uid, sudo_user):
    os.chown(machine.home, ordinary_uid, ordinary_uid)
    machine.env["SUDO_USER"] = sudo_user
    machine.run("plan", machine.recipe(file("sub/a")), "--out", "plan.json")
    machine.run("apply", "plan.json")
    assert [each.stat().st_uid for each in machine.home.rglob("*")] == [ordinary_uid] * 2


@pytest.fixture
def loaded(live):
    live.put("/sys/module/demo/refcnt", "1\n")
    return live


def test_a_step_that_needs_a_reboot_gives_4_with_no_reboot_resource(loaded):
    recipe = loaded.recipe(MODULE)
    for _ in range(2):
        assert loaded.json("apply", recipe, exit=4)["outcome"] == "reboot_needed"
        loaded.run("apply", loaded.recipe(file("a"), name="unrelated", file="other.yaml"))
    loaded.run("check", recipe, exit=2)
    loaded.boot()
    loaded.settled(recipe)


def test_reboot_takes_that_one_too(loaded):
    loaded.run("apply", loaded.recipe(MODULE), "--reboot", exit=4)
    assert loaded.told() == ["reboot"]
    loaded.resume()


@pytest.mark.parametrize(
    "command", [["undo"], ["remove", "test"], ["apply", "/srv/recipe.yaml", "--prune"]]
)
def test_the_way_back_gives_4_and_after_the_reboot_only_finishes(loaded, command):
    loaded.run("apply", loaded.recipe(file("earlier"), name="earlier"))
    loaded.run("apply", loaded.recipe(MODULE), exit=4)
    loaded.boot()
    loaded.settled(loaded.recipe(MODULE))
    loaded.recipe()
    for _ in range(2):
        assert loaded.json(*command, exit=4)["reboot"]["why"]
    assert not (loaded.root / "etc/modprobe.d/provision-demo.conf").exists()
    loaded.boot()
    assert changes(loaded.json(*command)) == []
    assert (loaded.root / "root/earlier").exists()
    assert loaded.json("history")["recipes"] == ["earlier"]
    if command == ["undo"]:
        loaded.run("undo")
        assert not (loaded.root / "root/earlier").exists()
