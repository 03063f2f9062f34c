"""Files, folders and links."""

import os

import pytest

from rigs.documents import changes
from rigs.tree import mode_of, snapshot, touched


def test_a_source_lies_beside_the_recipe(machine):
    content = bytes(range(256))
    machine.write("site/data/blob", content)
    recipe = machine.recipe({"file": {"path": "~/blob", "source": "data/blob"}}, file="site/r.yaml")
    machine.converge(recipe, cwd="/")
    assert (machine.home / "blob").read_bytes() == content


def test_a_missing_source_is_refused(machine):
    recipe = machine.recipe({"file": {"path": "~/a", "source": "nowhere"}})
    assert "nowhere" in machine.refusal("apply", recipe)


def test_modes_do_not_depend_on_the_umask(machine):
    machine.converge(machine.recipe({"file": {"path": "~/a/b", "content": ""}}), umask=0o077)
    assert (mode_of(machine.home / "a"), mode_of(machine.home / "a/b")) == (0o755, 0o644)


def test_a_mode_is_kept_unless_the_recipe_gives_one(machine):
    file = machine.write("home/a", "old", 0o751)
    machine.converge(machine.recipe({"file": {"path": "~/a", "content": "new"}}))
    assert (file.read_text(), mode_of(file)) == ("new", 0o751)
    machine.converge(machine.recipe({"file": {"path": "~/a", "content": "new", "mode": 600}}))
    assert (file.read_text(), mode_of(file)) == ("new", 0o600)


def test_a_write_goes_through_a_link_even_if_it_dangles(machine):
    (machine.home / "a").symlink_to("target")
    machine.converge(machine.recipe({"file": {"path": "~/a", "content": "text"}}))
    assert (machine.home / "a").is_symlink()
    assert (machine.home / "target").read_text() == "text"


def test_a_file_and_its_block_are_not_both_claimed(machine):
    recipe = machine.recipe(
        {"file": {"path": "~/a", "content": "whole\n"}},
        {"block": {"path": "~/a", "name": "part", "content": "part"}},
    )
    assert "/a" in machine.refusal("apply", recipe)


@pytest.mark.parametrize(
    "resource",
    [
        {"file": {"path": "~/folder", "content": ""}},
        {"file": {"path": "~/file/below", "content": ""}},
        {"file": {"path": "~/folder", "state": "absent"}},
        {"directory": {"path": "~/file"}},
        {"link": {"path": "~/file", "to": "elsewhere"}},
        {"link": {"path": "~/folder", "to": "elsewhere", "force": True}},
        {"link": {"path": "~/file", "state": "absent"}},
        {"block": {"path": "~/folder", "name": "a", "content": ""}},
        {"file": {"path": "~/loop", "content": ""}},
    ],
    ids=str,
)
def test_something_else_in_the_way_is_left_alone(machine, resource):
    machine.write("home/file", "precious")
    machine.write("home/folder/inner", "precious")
    (machine.home / "loop").symlink_to("loop")
    before = snapshot(machine.home)
    (body,) = resource.values()
    assert f"/{body['path'].split('/')[1]}" in machine.refusal("apply", machine.recipe(resource))
    assert touched(before, snapshot(machine.home)) == set()


def test_force_replaces_a_file_with_a_link(machine):
    path = machine.write("home/a", "old")
    machine.converge(machine.recipe({"link": {"path": "~/a", "to": "~/b", "force": True}}))
    assert path.readlink() == machine.home / "b"


def test_a_file_lands_behind_a_link_that_is_only_planned(machine):
    machine.converge(
        machine.recipe(
            {"file": {"path": "~/cuda/version", "content": "11.8"}},
            {"link": {"path": "~/cuda", "to": "cuda-11.8"}},
            {"directory": {"path": "~/cuda-11.8"}},
        )
    )
    assert (machine.home / "cuda").is_symlink()
    assert (machine.home / "cuda-11.8/version").read_text() == "11.8"


def test_removing_a_full_folder_is_destructive_and_follows_no_link(machine):
    inner, outer = machine.write("home/a/b/c", "data"), machine.write("home/outer/d", "data")
    (machine.home / "a/link").symlink_to(outer.parent)
    recipe = machine.recipe({"directory": {"path": "~/a", "state": "absent"}})
    assert [step["destructive"] for step in changes(machine.json("plan", recipe))] == [True]
    assert "--allow-destructive" in machine.refusal("apply", recipe, "--yes")
    assert inner.exists()
    machine.converge(recipe, "--allow-destructive")
    assert list(machine.home.iterdir()) == [outer.parent]
    assert outer.exists()


@pytest.mark.parametrize("other", [{"file": {}}, {"block": {"name": "b"}}], ids=["file", "block"])
def test_a_link_does_not_hide_a_second_claim(machine, other):
    machine.write("home/real", "a")
    (machine.home / "alias").symlink_to("real")
    second = {kind: {**keys, "path": "~/alias", "content": "b"} for kind, keys in other.items()}
    recipe = machine.recipe({"file": {"path": "~/real", "content": "a"}}, second)
    assert "two resources claim" in machine.refusal("apply", recipe)


def test_a_plan_shows_what_a_removal_takes(machine):
    machine.write("home/file", "precious\n")
    machine.write("home/folder/thesis.tex", "")
    recipe = machine.recipe(
        {"link": {"path": "~/file", "to": "elsewhere", "force": True}},
        {"directory": {"path": "~/folder", "state": "absent"}},
    )
    shown = machine.run("plan", recipe).output
    assert "-precious" in shown
    assert "thesis.tex" in shown


def test_a_group_that_only_root_can_keep_is_found_while_planning(as_root, ordinary):
    os.chown(ordinary.write("home/theirs", "old"), -1, 0)
    files = [{"file": {"path": f"~/{name}", "content": "new"}} for name in ("first", "theirs")]
    assert "needs root" in ordinary.refusal("apply", ordinary.recipe(*files))
    assert not (ordinary.home / "first").exists()


def test_a_folder_planned_read_only_takes_no_file(ordinary):
    recipe = ordinary.recipe(
        {"directory": {"path": "~/sealed", "mode": "555"}},
        {"file": {"path": "~/sealed/a", "content": ""}},
    )
    assert "cannot write" in ordinary.refusal("apply", recipe)
    assert not (ordinary.home / "sealed").exists()


@pytest.mark.parametrize("mode", [0o700, 0o750, 0o755])
def test_two_requests_for_one_folder_under_two_names_are_refused(machine, mode):
    (machine.home / "a").mkdir(mode)
    (machine.home / "via").symlink_to("a")
    modes = {"~/a": "0700", "~/via": "0750"}
    requests = [{"directory": {"path": path, "mode": wanted}} for path, wanted in modes.items()]
    assert "wants ~/a otherwise" in machine.refusal("apply", machine.recipe(*requests))


@pytest.mark.parametrize(
    ("resource", "obstacle", "said"),
    [
        ({"file": {"path": "~/a", "content": ""}}, "a/inside", "~/a is a folder, not a file"),
        ({"file": {"path": "~/a/b", "content": ""}}, "a", "~/a is a file, not a folder"),
        ({"directory": {"path": "~/a"}}, "a", "~/a is a file, not a folder"),
        ({"link": {"path": "~/a", "to": "b"}}, "a", "~/a is a file, not a link"),
        ({"file": {"path": "~/a", "state": "absent"}}, "a/inside", "~/a is a folder, not a file"),
    ],
)
def test_something_in_the_way_is_drift_and_hides_no_other(machine, resource, obstacle, said):
    recipe = machine.recipe(resource, {"file": {"path": "~/other", "content": "right"}})
    machine.write("home/other", "wrong")
    file = machine.write(f"home/{obstacle}", "mine")

    shown = machine.run("check", recipe, exit=2).stdout
    assert said in shown
    assert "~/other has other content" in shown
    assert said in machine.refusal("apply", recipe)
    assert file.read_text() == "mine"
