"""What an edit of a recipe drops, and what a second file of the same name does."""

import pytest

from rigs import archives
from rigs.documents import changes
from rigs.machine import file, recipe_text
from rigs.tree import sha256, shape


def block(name, path="~/rc"):
    return {"block": {"path": path, "name": name, "content": f"{name} text"}}


def variables(name):
    return {"environment": {"name": name, "set": {"A": name}, "shells": ["bash", "fish"]}}


def everything(machine):
    return "".join(each.read_text() for each in machine.home.rglob("*") if each.is_file())


@pytest.mark.parametrize("resource", [block, variables])
def test_a_renamed_thing_is_drift_and_its_old_self_goes(machine, resource):
    machine.converge(machine.recipe(resource("former"), resource("latter"), file("plain")))
    before = shape(machine.home)
    recipe = machine.recipe(resource("latter"))
    machine.run("check", recipe, "--prometheus", "m.prom", exit=2)
    assert "provision_check_drift{" in (machine.folder / "m.prom").read_text()
    assert "former" in everything(machine)

    run = machine.converge(recipe)
    assert [each["title"] for each in run["leftovers"]] == ["file ~/plain"]
    assert "former" not in everything(machine)
    assert "latter" in everything(machine)
    machine.run("check", recipe)
    machine.run("undo")
    assert shape(machine.home) == before


def test_a_file_that_was_made_for_a_block_goes_with_it(machine):
    machine.converge(machine.recipe(block("only", "~/sub/rc")))
    machine.converge(machine.recipe())
    assert list(machine.home.iterdir()) == []


def test_a_block_that_the_user_changed_is_drift_but_stays(machine):
    machine.converge(machine.recipe(block("edited"), block("untouched")))
    rc = machine.home / "rc"
    rc.write_text(rc.read_text().replace("edited text", "my text"))
    recipe = machine.recipe()
    assert "'edited' of ~/rc" in machine.json("apply", recipe)["warnings"][0]
    assert "my text" in rc.read_text()
    assert "untouched" not in rc.read_text()
    machine.run("check", recipe, exit=2)
    machine.run("apply", recipe, "--prune", "--allow-destructive")
    machine.run("check", recipe)


def test_what_other_choices_made_waits_for_prune(machine):
    def edit(*resources):
        extras = {"more": {"resources": [block("extra")]}}
        return machine.recipe(block("${{ who }}"), *resources, vars={"who": "ann"}, extras=extras)

    recipe = edit(block("common"))
    for flags in ([], ["--set", "who=bob"], ["--with", "more"]):
        machine.run("apply", recipe, *flags)
    machine.run("check", recipe)
    machine.converge(edit())
    assert "common" not in everything(machine)
    assert all(name in everything(machine) for name in ("ann", "bob", "extra"))
    machine.converge(recipe, "--prune")
    assert not any(name in everything(machine) for name in ("bob", "extra"))


def test_a_new_secret_is_no_other_choice(machine):
    keys = {"vars": {"token": {"secret": True}}}
    machine.converge(machine.recipe(block("old"), **keys), "--set", "token=first-one")
    machine.converge(machine.recipe(**keys), "--set", "token=second-one")
    assert everything(machine) == ""


def test_what_a_failed_run_made_can_be_dropped(machine):
    broken = {"command": {"run": ["false"], "creates": "~/never"}}
    machine.run("apply", machine.recipe(block("old"), broken), exit=1)
    machine.converge(machine.recipe(block("new")))
    assert "old" not in everything(machine)


def test_a_saved_plan_holds_what_is_dropped(machine):
    machine.converge(machine.recipe(block("old")))
    machine.run("plan", machine.recipe(block("new")), "--out", "plan.json")
    machine.converge(machine.folder / "plan.json")
    assert "old" not in everything(machine)


def test_another_file_a_pipe_and_another_owner_drop_nothing(machine):
    machine.converge(machine.recipe(block("first"), block("shared")))
    machine.settled(machine.recipe(file="other.yaml"))
    assert changes(machine.json("apply", "-", input=recipe_text())) == []
    machine.settled(machine.recipe(block("shared"), name="friend", file="friend.yaml"))
    machine.converge(machine.recipe())
    assert "first" not in everything(machine)
    assert "shared" in everything(machine)


def test_only_an_archive_with_a_successor_loses_its_unchanged_files(machine):
    def kit(name, to, *members):
        tar = machine.write(name, archives.tar(dict.fromkeys(members, name)))
        return {"archive": {"url": tar.as_uri(), "sha256": sha256(tar), "to": to}}

    old = kit("8.tgz", "~/kit", "both", "lib/libcudnn.so.8", "patched", "docs/old")
    machine.converge(machine.recipe(old, kit("other.tgz", "~/other", "kept")))
    machine.write("home/kit/patched", "mine")
    machine.converge(machine.recipe(kit("9.tgz", "~/kit", "both", "lib/libcudnn.so.9")))
    assert set(shape(machine.home)) == {
        *(".", "other", "other/kept"),
        *("kit", "kit/both", "kit/patched", "kit/lib", "kit/lib/libcudnn.so.9"),
    }


def test_a_name_from_a_new_path_is_pointed_out_before_the_change(machine):
    first = machine.recipe(file("a", "one"), file="one/recipe.yaml")
    second = machine.recipe(file("a", "two"), file="two/recipe.yaml")
    assert machine.converge(first)["warnings"] == []
    (machine.folder / "link").symlink_to("one")
    assert machine.json("plan", "link/recipe.yaml")["warnings"] == []
    assert str(first) in machine.json("plan", second)["warnings"][0]
    assert str(first) in machine.run("apply", second, "--quiet").stderr
    assert str(second) in machine.json("plan", first)["warnings"][0]
    moved = second.rename(machine.folder / "moved.yaml")
    assert machine.json("plan", moved)["warnings"] == []
