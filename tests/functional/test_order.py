"""The order of steps, and claims."""

import pytest

from rigs.documents import changes


def file(name, **keys):
    return {"file": {"id": name, "path": f"~/{name}", "content": "", **keys}}


def order(machine, *resources):
    plan = machine.json("plan", machine.recipe(*resources))
    return [resource for step in changes(plan) for resource in step["resources"]]


def test_the_files_order_counts_last(machine):
    assert order(machine, file("c"), file("a"), file("b")) == ["c", "a", "b"]
    assert order(machine, file("c", after=["b"]), file("b", after=["a"]), file("a")) == [
        "a",
        "b",
        "c",
    ]


def test_a_folder_comes_before_what_lies_in_it(machine):
    recipe = machine.recipe(
        file("inner", path="~/top/middle/inner"),
        {"directory": {"id": "middle", "path": "~/top/middle", "mode": "0700"}},
        {"directory": {"id": "top", "path": "~/top", "mode": "0750"}},
    )
    top, middle, inner = changes(machine.converge(recipe))
    assert [step["resources"] for step in (top, middle, inner)] == [["top"], ["middle"], ["inner"]]
    assert top["id"] in middle["waits_for"]
    assert middle["id"] in inner["waits_for"]


def test_steps_run_in_the_order_shown(machine):
    def note(name, **keys):
        run = ["sh", "-c", f"echo {name} >> trail; touch {name}"]
        return {
            "command": {"id": name, "run": run, "directory": "~", "creates": f"~/{name}", **keys}
        }

    run = machine.converge(machine.recipe(note("c", after=["a"]), note("b"), note("a")))
    trail = (machine.home / "trail").read_text().split()
    assert trail == [step["resources"][0] for step in run["steps"]]
    assert trail.index("a") < trail.index("c")


def test_an_edit_of_a_file_that_a_command_makes_keeps_its_content(machine):
    make = {
        "id": "make",
        "run": ["sh", "-c", "echo theirs > rc"],
        "directory": "~",
        "creates": "~/rc",
    }
    block = {"path": "~/rc", "name": "a", "content": "ours", "create": False, "after": ["make"]}
    run = machine.converge(machine.recipe({"block": block}, {"command": make}))
    assert not run["steps"][1]["exact"]
    assert (machine.home / "rc").read_text().split("\n")[0:3:2] == ["theirs", "ours"]


def test_a_cycle_is_printed_whole(machine):
    recipe = machine.recipe(
        file("first", after=["third"]),
        file("second", after=["first"]),
        file("third", after=["second"]),
        file("innocent", after=["first"]),
    )
    said = machine.refusal("apply", recipe)
    assert all(name in said for name in ("first", "second", "third"))
    assert "innocent" not in said
    assert list(machine.home.iterdir()) == []


def test_after_an_unknown_id_suggests_the_nearest(machine):
    said = machine.refusal("validate", machine.recipe(file("toolkit"), file("b", after=["toolkt"])))
    assert "toolkt" in said
    assert "toolkit" in said


def test_after_a_resource_that_when_leaves_out(machine):
    assert order(machine, file("a", when={"os": "windows"}), file("b", after=["a"])) == ["b"]


BLOCK = {"block": {"path": "~/rc", "name": "a", "content": ""}}
CLAIMS = {
    "id": (file("a"), file("a", path="~/b")),
    "file": (file("a"), file("b", path="~/x/../a")),
    "file and link": (file("a"), {"link": {"path": "~/a", "to": "b"}}),
    "file and directory": (file("a"), {"directory": {"path": "~/a/"}}),
    "block": (BLOCK, BLOCK),
    "package": (
        {"package": {"name": ["a1", "b1"]}},
        {"package": {"name": "b1", "state": "absent"}},
    ),
    "pip package": tuple({"pip": {"env": "e", "packages": [name]}} for name in ("a_b", "A-B>1")),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_two_claims_on_one_thing_are_refused(machine, claim):
    recipe = machine.recipe(*CLAIMS[claim], target={"os": "debian", "release": "12"})
    starts = [n for n, line in enumerate(recipe.read_text().splitlines(), 1) if line[0] == "-"]
    errors = machine.json("plan", "--fresh", recipe, exit=3)["errors"]
    assert errors[0]["line"] >= starts[1]
