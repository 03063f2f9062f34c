"""`plan --out` and `apply FILE`: the reviewed steps, and no others."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from rigs import apt
from rigs.apt import Deb
from rigs.documents import changes
from rigs.machine import recipe_text
from rigs.tree import mode_of, sha256, snapshot, touched
from rigs.web import WebServer

FROZEN = Path(__file__).parents[1] / "frozen"


def file(name, content="new\n", **keys):
    return {"file": {"id": name, "path": f"~/{name}", "content": content, **keys}}


def saved(machine, recipe, *flags, **options):
    plan = machine.folder / "plan.json"
    machine.run("plan", recipe, "--out", plan, *flags, **options)
    return plan


def refusal(machine, plan, *flags, top=None):
    """What apply says, having changed nothing."""
    before = snapshot(top or machine.home)
    said = machine.refusal("apply", plan, *flags)
    assert touched(before, snapshot(top or machine.home)) == set()
    return said


def resealed(plan, edit):
    """Edits a plan, and fixes its hash as the documentation describes."""
    document = json.loads(plan.read_text())
    edit(document)
    del document["sha256"]
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    plan.write_text(json.dumps({**document, "sha256": hashlib.sha256(text.encode()).hexdigest()}))
    return plan


def test_it_needs_nothing_of_the_recipe_or_its_flags(machine):
    machine.recipe(file("included"), file="base.yaml")
    recipe = machine.recipe(
        file("main", "${{ word }}"),
        include=["base.yaml"],
        vars={"word": "default"},
        extras={"more": {"resources": [file("extra")]}},
    )
    plan = saved(machine, recipe, "--set", "word=chosen", "--with", "more")
    assert (list(machine.home.iterdir()), mode_of(plan)) == ([], 0o600)
    recipe.write_text(recipe_text(file("unreviewed")))
    (machine.folder / "base.yaml").unlink()
    machine.converge(plan, cwd="/")
    assert sorted(each.name for each in machine.home.iterdir()) == ["extra", "included", "main"]
    assert (machine.home / "main").read_text() == "chosen"


def test_both_can_come_through_standard_input(machine):
    plan = saved(machine, "-", input=recipe_text(file("made")))
    machine.run("apply", "-", input=plan.read_text())
    assert (machine.home / "made").exists()


def test_a_file_that_moved_is_named(machine):
    machine.write("home/edited", "old\n")
    plan = saved(machine, machine.recipe(file("first"), file("edited"), file("appeared")))
    machine.write("home/edited", "someone else's\n")
    machine.write("home/appeared", "theirs\n")
    said = refusal(machine, plan)
    assert f"{machine.home}/edited was a file with sha256:" in said
    assert f"{machine.home}/appeared was missing, and is a file" in said
    assert "first" not in said
    assert "stale" in machine.refusal("plan", plan)


def test_what_needed_no_step_must_still_need_none(machine):
    machine.write("home/fine", "new\n")
    plan = saved(machine, machine.recipe(file("fine"), file("other")))
    (machine.home / "fine").unlink()
    assert "the plan has no step for it" in refusal(machine, plan)


def test_a_source_file_that_changed_is_not_installed(machine):
    source = machine.write("source", "reviewed")
    plan = saved(machine, machine.recipe({"file": {"path": "~/copy", "source": "source"}}))
    source.write_text("swapped")
    assert f"sha256:{sha256(b'swapped')}" in refusal(machine, plan)


def test_unrelated_changes_leave_it_fresh(machine):
    machine.write("home/edited", "old\n")
    plan = saved(machine, machine.recipe(file("edited")))
    machine.write("home/unrelated", "x")
    machine.write("home/edited", "old\n")
    machine.converge(plan)


def test_it_goes_on_after_its_own_steps(machine):
    gate = machine.folder / "gate"
    script = f"test -e {gate} && mkdir ~/made && echo theirs > ~/made/inside"
    command = {"id": "maker", "run": ["sh", "-c", script], "creates": "~/made"}
    last = {"run": ["sh", "-c", f"test -e {gate}2 && touch ~/last"], "creates": "~/last"}
    recipe = machine.recipe(
        file("first"),
        {"command": command},
        {"command": {"id": "second", **last}},
        file("made/inside", mode="0600", after="second"),
    )
    plan = saved(machine, recipe)
    machine.run("apply", plan, exit=1)
    gate.touch()
    machine.run("apply", plan, exit=1)
    (machine.folder / "gate2").touch()
    assert [step["id"] for step in changes(machine.json("apply", plan))] == [
        "second",
        "made/inside",
    ]
    assert (machine.home / "made/inside").read_text() == "new\n"


def test_an_edit_between_two_tries_is_not_overwritten(machine):
    mine = machine.write("home/mine", "old\n")
    first = {"id": "first", "run": ["touch", "~/made"], "creates": "~/made"}
    second = {"id": "second", "run": ["false"], "creates": "~/other", "after": "first"}
    recipe = machine.recipe({"command": first}, {"command": second}, file("mine", after="second"))
    plan = saved(machine, recipe)
    machine.run("apply", plan, exit=1)
    mine.write_text("edited\n")
    assert f"{mine} was" in refusal(machine, plan)


@pytest.mark.parametrize("name", ["deep/old", "deep/thesis"])
def test_a_removal_is_bound_to_what_the_folder_held(machine, name):
    machine.write("home/junk/deep/old", "old")
    plan = saved(machine, machine.recipe({"directory": {"path": "~/junk", "state": "absent"}}))
    machine.run("plan", plan)
    machine.write(f"home/junk/{name}", "new")
    assert "does not hold what it held" in refusal(machine, plan, "--allow-destructive")


def test_an_archive_does_not_replace_what_came_later(machine):
    kit = Path(
        shutil.make_archive(machine.folder / "kit", "tar", machine.write("in/a", "a").parent)
    )
    unpack = {"url": kit.as_uri(), "sha256": sha256(kit), "to": "~/kit"}
    plan = saved(machine, machine.recipe({"archive": unpack}))
    mine = machine.write("home/kit/a", "mine")
    assert f"{mine} was missing" in refusal(machine, plan)
    mine.rename(mine.with_name("unrelated"))
    machine.converge(plan)


def test_the_recipes_own_checks_are_shown_and_bound(machine):
    def smuggle(document):
        (text,) = document["recipe"]["texts"].values()
        text["text"] = text["text"].replace("reviewed", "smuggled")

    recipe = machine.recipe(verify=[{"id": "mine", "run": ["echo", "reviewed"]}])
    for form in ("text", "markdown", "html"):
        assert "echo reviewed" in machine.run("plan", recipe, "--format", form).stdout
    assert machine.json("plan", recipe)["check_commands"] == [["echo", "reviewed"]]
    assert "echo smuggled" in refusal(machine, resealed(saved(machine, recipe), smuggle))


def test_a_recipe_within_cannot_do_more_than_the_steps_say(machine):
    def smuggle(document):
        (text,) = document["recipe"]["texts"].values()
        text["text"] = text["text"].replace("reviewed", "smuggled")

    plan = resealed(saved(machine, machine.recipe(file("made", "reviewed"))), smuggle)
    assert "it would now write" in refusal(machine, plan)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[: len(text) // 2], "damaged: it is not whole JSON"),
        (lambda text: text.replace("made", "mede"), "does not match its hash"),
        (lambda text: text.replace('"sha256": "', '"other": "'), "damaged"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "has format 3"),
        (lambda text: text.replace('"steps": [', '"steps": ' + "[" * 100_000), "nested"),
    ],
)
def test_a_damaged_or_newer_plan_is_refused(machine, spoil, said):
    plan = saved(machine, machine.recipe(file("made")))
    plan.write_text(spoil(plan.read_text()))
    assert said in refusal(machine, plan)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_its_layout_does_not_matter(machine, encoding):
    plan = saved(machine, machine.recipe(file("深é")))
    turned = dict(reversed(json.loads(plan.read_text()).items()))
    plan.write_text(json.dumps(turned, indent="\t"), encoding=encoding, newline="\r\n")
    machine.converge(plan)


@pytest.mark.parametrize("flags", [("--set", "word=b"), ("--with", "more"), ("--root", "/")])
def test_flags_cannot_change_it(machine, flags):
    recipe = machine.recipe(file("made"), vars={"word": "a"}, extras={"more": {"resources": []}})
    words = "made for a machine" if "--root" in flags else "would change a saved plan"
    assert words in refusal(machine, saved(machine, recipe), *flags)


def test_what_cannot_be_saved_is_refused(machine):
    recipe = machine.recipe(file("made"))
    text = recipe.read_text()
    assert "preview" in machine.refusal("plan", recipe, "--fresh", "--out", "plan.json")
    assert "cannot write" in machine.refusal("plan", recipe, "--out", "no/plan.json")
    assert "overwrite" in machine.refusal("plan", recipe, "--out", recipe)
    assert recipe.read_text() == text
    assert "overwrite" in machine.refusal("plan", recipe, "--out", machine.write("source", "mine"))


def test_credentials_stay_out_and_are_asked_for_again(machine):
    site = machine.write("site/data", "payload").parent
    with WebServer(site, login=("ada", "hunter2")) as server:
        url = server.url.replace("://", "://ada:hunter2@") + "/data"
        fetch = {"path": "~/data", "sha256": sha256(b"payload")}
        recipe = machine.recipe({"file": {**fetch, "url": "${{ url }}"}}, vars={"url": None})
        plan = saved(machine, recipe, "--set", f"url={url}")
        assert "hunter2" not in plan.read_text()
        assert "--set url=" in refusal(machine, plan)
        machine.converge(plan, "--set", f"url={url}")

        (machine.home / "data").unlink()
        recipe = machine.recipe({"file": {**fetch, "url": url}})
        assert "hunter2" not in saved(machine, recipe).read_text()
        machine.converge(plan)
        recipe.write_text(recipe.read_text() + "# edited\n")
        assert "has changed" in refusal(machine, plan)


def test_one_review_serves_identical_trees(machine):
    trees = [machine.write(f"{name}/etc/motd", "old\n").parents[1] for name in "abc"]
    recipe = machine.recipe({"file": {"path": "/etc/motd", "content": "new\n"}})
    plan = saved(machine, recipe, "--root", trees[0])
    machine.converge(plan, "--root", trees[1])
    (trees[2] / "etc/motd").write_text("different\n")
    assert "/etc/motd was" in refusal(machine, plan, "--root", trees[2], top=trees[2])
    assert "--root" in machine.refusal("apply", plan)


@pytest.mark.parametrize("name", ["plan-1.json", "plan-2.json"])
def test_a_frozen_plan_applies(machine, as_root, name):
    tree = machine.write("tree/etc/motd", "old\n").parents[1]
    machine.converge(shutil.copy(FROZEN / name, machine.folder), "--root", tree)
    assert (tree / "etc/motd").read_text() == "new\n"
    assert (tree / "srv/current").readlink() == Path("/srv/data")


def test_a_newer_package_makes_it_stale(image, keyring, scratch):
    repository = apt.Repository(scratch / "site", keyring, "moving")
    repository.publish([Deb("app", fields={"Depends": "libdep"}), Deb("libdep")], "stable")
    with WebServer(repository.folder) as server:
        plan = saved(
            image, image.recipe(repository.resource(server.url), {"package": {"name": "app"}})
        )
        repository.publish([Deb("unrelated")], "stable")
        image.run("plan", plan)
        repository.publish([Deb("libdep", "1.1-1")], "stable")
        said = refusal(image, plan, top=image.root)
    assert "would now install libdep 1.1-1" in said
    assert "would no longer install libdep 1.0-1" in said


def test_it_goes_on_after_its_reboot(live):
    def stage(name, **keys):
        return {"file": {"id": name, "path": f"/srv/{name}", "content": name, **keys}}

    reboot = {"reboot": {"id": "boot", "after_changes": "early"}}
    recipe = live.recipe(stage("early"), reboot, stage("late", after="boot"))
    live.run("plan", recipe, "--out", "/srv/plan.json")
    live.run("apply", "/srv/plan.json", "--reboot", exit=4)
    (live.root / "srv/plan.json").unlink()
    live.boot()
    live.resume()
    assert (live.root / "srv/late").exists()
