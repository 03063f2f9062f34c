"""Edited recipes: leftovers, --prune, `remove` and --replace, on files."""

from rigs import archives
from rigs.documents import changes
from rigs.machine import file
from rigs.tree import sha256, shape, snapshot, touched


def block(name):
    return {"block": {"path": "~/rc", "name": name, "content": name}}


def names(machine):
    return set(shape(machine.home)) - {"."}


def test_what_is_no_longer_named_is_shown_and_pruned_on_request(machine):
    rc = machine.write("home/rc", "mine\n")
    machine.converge(machine.recipe(block("old"), block("kept"), file("sub/old"), file("kept")))
    recipe = machine.recipe(block("kept"), file("kept"), file="other.yaml")
    before = snapshot(machine.home)
    shown = machine.run("plan", recipe).stdout
    assert all(word in shown for word in ("--prune", "block 'old'", "~/sub/old"))
    assert len(machine.settled(recipe)["leftovers"]) == 2
    machine.run("check", recipe)
    machine.run("check", recipe, "--prune", exit=2)
    assert touched(before, snapshot(machine.home)) == set()

    machine.converge(recipe, "--prune")
    assert names(machine) == {"rc", "kept"}
    assert rc.read_text() == "mine\n# >>> provision: kept >>>\nkept\n# <<< provision: kept <<<\n"
    assert machine.settled(recipe)["leftovers"] == []
    machine.run("undo")
    assert len(machine.settled(recipe)["leftovers"]) == 2


def test_only_what_a_recipe_made_is_its_own(machine):
    machine.write("home/found", "new\n")
    machine.write("home/tightened", "new\n")
    machine.write("home/deleted", "old\n")
    replaced = machine.write("home/replaced", "original\n")
    absent = {"file": {"path": "~/deleted", "state": "absent"}}
    machine.converge(
        machine.recipe(file("found"), file("tightened", mode="0600"), absent, file("replaced"))
    )
    machine.converge(machine.recipe(file("replaced", "newer\n")))
    machine.run("remove", "test")
    assert names(machine) == {"found", "tightened", "replaced"}
    assert replaced.read_text() == "original\n"


def test_a_file_that_an_undo_gave_back_is_not_the_recipes(machine):
    machine.write("home/a", "theirs\n")
    recipe = machine.recipe({"file": {"path": "~/a", "state": "absent"}})
    machine.converge(recipe)
    machine.run("undo")
    assert changes(machine.json("remove", recipe)) == []


def test_a_newer_archive_leaves_the_older_ones_files_behind(machine):
    def kit(name, members):
        tar = machine.write(name, archives.tar(members))
        keys = {"url": tar.as_uri(), "sha256": sha256(tar), "to": "~/kit"}
        return machine.recipe({"archive": keys})

    machine.converge(kit("1.tgz", {"both": "1", "old/only": "1"}))
    machine.write("home/kit/theirs", "")
    machine.converge(kit("2.tgz", {"both": "2", "new": "2"}), "--prune")
    assert names(machine) == {"kit", "kit/both", "kit/new", "kit/theirs"}
    machine.run("remove", "test")
    assert names(machine) == {"kit", "kit/theirs"}


def test_what_two_recipes_name_goes_with_the_last(machine):
    machine.converge(machine.recipe(file("sub/both"), file("a"), name="a"))
    machine.settled(machine.recipe(file("sub/both"), name="b"))
    assert machine.json("history")["recipes"] == ["a", "b"]
    machine.run("remove", "a")
    assert names(machine) == {"sub", "sub/both"}
    machine.run("remove", "b")
    assert names(machine) == set()


def test_replace_keeps_what_both_want_in_one_plan(machine):
    old = machine.recipe(file("both"), file("old"), block("old"), name="old", file="old.yaml")
    machine.converge(old)
    with_old, kept = shape(machine.home), snapshot(machine.home)["both"]
    new = machine.recipe(file("both"), file("new"), name="new")

    run = machine.converge(new, "--replace", old)
    assert [step["action"] for step in changes(run)] == ["create", "remove", "remove"]
    assert names(machine) == {"both", "new"}
    assert snapshot(machine.home)["both"] == kept
    assert machine.json("history")["recipes"] == ["new"]

    machine.run("undo")
    assert shape(machine.home) == with_old
    assert machine.json("history")["recipes"] == ["old"]
    machine.run("remove", old)
    assert names(machine) == set()


def test_a_saved_plan_holds_its_pruning(machine):
    machine.converge(machine.recipe(file("old"), name="old"))
    machine.converge(machine.recipe(file("dropped")))
    recipe = machine.recipe(file("new"))
    machine.run("plan", recipe, "--out", "plain.json")
    assert "would change a saved plan" in machine.refusal("apply", "plain.json", "--prune")
    machine.run("plan", recipe, "--prune", "--replace", "old", "--out", "plan.json")
    machine.write("home/old", "edited\n")
    assert "stale" in machine.refusal("apply", "plan.json")
    machine.write("home/old", "new\n")
    machine.converge(machine.folder / "plan.json")
    assert names(machine) == {"new"}


def test_remove_spares_edits_and_takes_a_recipe_that_is_no_longer_valid(machine):
    recipe = machine.recipe(file("a"))
    machine.converge(recipe)
    machine.write("home/a", "edited\n")
    recipe.write_text(recipe.read_text().replace("content", "contnet"))
    assert "destructive" in machine.refusal("remove", recipe)
    machine.run("remove", recipe, "--allow-destructive")
    assert names(machine) == set()


def test_wrong_names_are_refused(machine):
    recipe = machine.recipe(file("a"), name="workstation")
    machine.converge(recipe)
    assert "did you mean 'workstation'" in machine.refusal("remove", "workstaton")
    assert "--prune" in machine.refusal("apply", recipe, "--replace", "workstation")
    assert "belongs to" in machine.refusal("remove", recipe, "--prune")
    assert names(machine) == {"a"}


def test_another_owner_is_named_by_remove_and_undo(machine):
    for name in ("first", "second"):
        machine.run("apply", machine.recipe(file("both"), name=name))
    assert "what second also owns stays" in machine.run("remove", "first", "--dry-run").output
    assert "second also owns some of this" in machine.run("undo").output
