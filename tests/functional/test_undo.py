"""`history`, `undo` and `cache`, on files."""

import json
import os

import pytest

from rigs import archives
from rigs.documents import changes
from rigs.machine import file
from rigs.tree import changed, mode_of, sha256, shape, snapshot, touched
from rigs.watch import started


def block(content, name="data"):
    return {"block": {"path": "~/rc", "name": name, "content": content}}


def outcomes(machine):
    return [(run["command"], run["outcome"]) for run in machine.json("history")["runs"]]


def test_a_file_comes_back_with_its_mode_and_time(machine):
    old = machine.write("home/a", b"\xff\x00 not text", 0o640)
    os.utime(old, (1_500_000_000, 1_500_000_000))
    before = snapshot(machine.home)
    machine.converge(machine.recipe(file("a", mode="0600"), file("deep/er/b")))
    assert "Without --dry-run" in machine.run("undo", "--dry-run").stdout
    assert all(step["takes_back"] for step in changes(machine.json("undo")))
    assert changed(before, snapshot(machine.home)) == set()


def test_undo_walks_back_and_an_undo_can_be_undone(machine):
    for text in "123":
        machine.converge(machine.recipe(file("a", text)))
    a = machine.home / "a"
    for text in "21":
        machine.run("undo")
        assert a.read_text() == text
    assert "has been undone, by run 4" in machine.refusal("undo", 3)
    machine.run("undo", 5)
    assert a.read_text() == "2"
    runs = machine.json("history")["runs"]
    assert [run["undone_by"] for run in runs] == [None, None, 4, None, 6, None]
    machine.run("undo")
    machine.run("undo")
    assert not a.exists()
    assert "every run has been undone" in machine.refusal("undo")


def test_later_edits_outside_a_block_are_kept(machine):
    rc = machine.write("home/rc", "mine\n")
    machine.converge(machine.recipe(block("one")))
    machine.converge(machine.recipe(block("two")))
    rc.write_text("above\n" + rc.read_text() + "below\n")
    machine.run("undo")
    assert "\none\n" in rc.read_text()
    machine.run("undo")
    assert rc.read_text() == "above\nmine\nbelow\n"


@pytest.mark.parametrize("existed", [False, True])
@pytest.mark.parametrize("resource", [file("rc", "ours\n"), block("ours")], ids=["file", "block"])
def test_a_later_edit_is_overwritten_only_on_request(machine, resource, existed):
    if existed:
        machine.write("home/rc", "first\n")
    before = shape(machine.home)
    machine.converge(machine.recipe(resource, file("other")))
    rc = machine.home / "rc"
    rc.write_text(rc.read_text().replace("ours", "theirs"))
    edited = snapshot(machine.home)

    assert "has been changed since" in machine.run("undo", "--dry-run").stdout
    assert "--allow-destructive" in machine.refusal("undo", "--yes")
    assert touched(edited, snapshot(machine.home)) == set()
    number = machine.json("undo", "--allow-destructive")["run"]
    assert shape(machine.home) == before
    machine.run("undo", number)
    assert "theirs" in rc.read_text()


def test_an_edit_between_a_failure_and_its_second_try_is_kept(machine):
    rc = machine.write("home/rc", "mine\n")
    gate = {"command": {"run": ["touch", "gate/open"], "directory": "~", "creates": "~/gate/open"}}
    machine.run("apply", machine.recipe(block("one"), gate), exit=1)
    rc.write_text(rc.read_text() + "later\n")
    machine.converge(machine.recipe(block("two")))
    assert "undo runs 1, 2" in machine.run("undo").stdout
    assert rc.read_text() == "mine\nlater\n"


def test_what_cannot_be_taken_back_is_said_beforehand(machine):
    machine.write("home/tree/precious", "gone for good")
    machine.write("home/lost", "its backup will be lost")
    recipe = machine.recipe(
        {"command": {"run": ["touch", "ran"], "directory": "~", "creates": "~/ran"}},
        {"directory": {"path": "~/tree", "state": "absent"}},
        file("lost"),
        file("made/a"),
    )
    machine.converge(recipe, "--allow-destructive")
    next(machine.state.glob("*/backups/*")).write_text("damaged")
    machine.write("home/made/theirs", "")
    warnings = "\n".join(machine.json("undo", "--dry-run")["warnings"])
    for words in ("run command", "~/tree", "backup of ~/lost is gone", "~/made"):
        assert words in warnings
    assert "~/tree" in machine.refusal("undo")
    machine.run("undo", "--allow-destructive", exit=1)
    assert set(shape(machine.home)) == {".", "ran", "lost", "made", "made/theirs"}


def test_a_link_that_has_replaced_a_folder_is_not_followed(machine):
    machine.converge(machine.recipe(file("folder/a", "same\n")))
    theirs = machine.write("elsewhere/a", "same\n")
    (machine.home / "folder").rename(machine.home / "moved")
    (machine.home / "folder").symlink_to(theirs.parent)
    assert changes(machine.json("undo", "--allow-destructive")) == []
    assert theirs.exists()


def test_names_that_are_not_utf8_come_back(machine):
    (machine.home / "link").symlink_to(os.fsdecode(b"caf\xe9 100%25"))
    before = shape(machine.home)
    machine.converge(machine.recipe({"link": {"path": "~/link", "to": "x"}}, file("50%41 é")))
    machine.run("undo")
    assert shape(machine.home) == before


def test_a_secret_is_not_shown_on_the_way_back(machine):
    machine.converge(machine.recipe(file("a", "url = https://me:hunter2@example.invalid/\n")))
    said = machine.run("remove", "test").output + machine.run("undo").output
    said += machine.run("undo", "--json").output + machine.run("history", 1).output
    assert "hunter2" not in said
    records = [*machine.state.glob("*/runs/*/*"), *machine.state.glob("*/*.json")]
    assert not any("hunter2" in record.read_text() for record in records)


def test_undo_asks_on_a_terminal_and_can_be_reviewed(machine):
    machine.converge(machine.recipe(file("a")))
    assert "-new" in machine.run("undo", "--dry-run", "--format", "markdown").stdout
    with started(machine, "undo", terminal=True) as run:
        run.wait_for(r"Apply 1 change\?")
        run.type("n\n")
        run.finish(3)
    assert (machine.home / "a").exists()
    assert outcomes(machine) == [("apply", "changed")]


def test_history_tells_runs_and_steps(machine):
    assert "No runs" in machine.run("history").stdout
    assert "no run to undo" in machine.refusal("undo")
    assert snapshot(machine.state).keys() == {"."}
    failing = {"command": {"run": ["false"], "creates": "~/never"}}
    machine.run("apply", machine.recipe(file("a"), failing), exit=1)
    assert outcomes(machine) == [("apply", "failed")]
    (run,) = machine.json("history", 1)["runs"]
    assert [step["status"] for step in run["steps"]] == ["done", "failed"]
    assert "create file ~/a" in machine.run("history", 1).stdout
    assert "no record of run 7" in machine.refusal("history", 7)
    assert "whole number" in machine.refusal("undo", "recipe.yaml")


def test_pruned_runs_take_their_backups_but_remove_still_works(machine):
    a = machine.write("home/a", "original")
    for text in "1234":
        machine.converge(machine.recipe(file("a", text)))
    state = snapshot(machine.state)
    pruned = machine.json("history", "--prune", "--keep", 1, "--dry-run")["pruned"]
    assert pruned["runs"] == [1, 2, 3]
    assert machine.json("history", "--prune", "--older-than", 1)["pruned"]["runs"] == []
    assert touched(state, snapshot(machine.state)) == set()

    machine.run("history", "--prune", "--keep", 1)
    assert {each.read_text() for each in machine.state.glob("*/backups/*")} == {"original", "3"}
    machine.run("undo")
    assert a.read_text() == "3"
    machine.run("history", "--prune", "--keep", 0)
    assert machine.json("remove", "test")["run"] == 6
    assert a.read_text() == "original"


def test_the_cache_is_listed_and_pruned_and_nothing_else(machine):
    kit = machine.write("kit.tgz", archives.tar({"a": "a"}))
    archive = {"archive": {"url": kit.as_uri(), "sha256": sha256(kit), "to": "~/kit"}}
    machine.converge(machine.recipe(archive))
    theirs = [machine.write(f"cache/{name}", "") for name in ("notes", "downloads/a", "tools/b/c")]
    assert machine.json("cache")["bytes"] == kit.stat().st_size
    machine.run("cache", "--prune", "--dry-run")
    machine.run("cache", "--prune", "--older-than", 1)
    assert (machine.cache / "downloads" / sha256(kit)).exists()
    machine.run("cache", "--prune")
    assert machine.json("cache")["items"] == []
    assert all(each.exists() for each in theirs)
    machine.settled(machine.recipe(archive))


def test_a_lost_or_damaged_ledger_is_made_again(machine):
    recipe = machine.recipe(file("a"))
    machine.converge(recipe)
    (ledger,) = machine.state.glob("*/owned.json")
    whole = ledger.read_text()
    ledger.write_text(whole[:40])
    assert "damaged" in machine.run("apply", recipe).stdout
    assert ledger.read_text() == whole
    assert mode_of(ledger) == 0o600
    ledger.unlink()
    machine.run("remove", "test")
    assert not (machine.home / "a").exists()


def test_a_damaged_journal_stops_undo_alone(machine):
    machine.converge(machine.recipe(file("a")))
    (journal,) = machine.state.glob("*/runs/1/journal.jsonl")
    journal.write_text(journal.read_text().replace('"effect"', '"effect', 1))
    assert "damaged: line 3" in machine.refusal("undo")
    machine.converge(machine.recipe(file("a"), file("b")))
    assert outcomes(machine) == [("apply", "damaged"), ("apply", "changed")]


@pytest.mark.parametrize("name", ["owned.json", "runs/1/journal.jsonl"])
def test_a_newer_format_is_refused_by_name(machine, name):
    machine.converge(machine.recipe(file("a")))
    (record,) = machine.state.glob(f"*/{name}")
    record.write_text(json.dumps({"format_version": 2}) + "\n")
    assert f"{record} has format 2" in machine.refusal("undo")
    assert (machine.home / "a").exists()


def test_two_users_of_one_root_share_its_lock(image):
    image.inside("useradd", "--create-home", "ada")
    wait = {"run": ["sh", "-c", "echo waiting; until test -e /go; do sleep 0.05; done"]}
    with started(image, "apply", image.recipe({"command": {**wait, "creates": "/go"}})) as first:
        first.wait_for(r"(?m)^\W*waiting")
        assert str(first.process.pid) in image.refusal("undo", "--user", "ada")
        assert outcomes(image) == [("apply", "running")]
        (image.root / "go").touch()
        first.finish()


def test_the_original_outlives_both_its_journal_and_the_ledger(machine):
    path = machine.write("home/a", "original")
    for text in ("one", "two", "three"):
        machine.run("apply", machine.recipe(file("a", text)))
    machine.run("history", "--prune", "--keep", 1)
    next(machine.state.glob("*/owned.json")).write_text("junk")
    assert "damaged" in machine.run("history", "--prune").stderr
    machine.run("remove", "test")
    assert path.read_text() == "original"


def test_a_run_that_came_between_plan_and_consent_is_noticed(machine):
    count = {"command": {"run": ["sh", "-c", "echo ran >> ~/count"], "creates": "~/count"}}
    recipe = machine.recipe(count)
    with started(machine, "apply", recipe, terminal=True) as run:
        run.wait_for(r"\[y/N\]")
        machine.run("apply", recipe)
        run.type("y\n")
        assert "another run has taken place" in run.finish(3)
    assert (machine.home / "count").read_text() == "ran\n"
