"""What a release wrote must open in every later one, and its JSON fields must stay."""

import json
import shutil

import pytest

from rigs import documents
from rigs.site import REPOSITORY, call
from rigs.tree import sha256, shape

FROZEN = REPOSITORY / "tests/frozen"
BLOCK = "# >>> provision: data >>>\nexport DATA=/srv/data\n# <<< provision: data <<<\n"


@pytest.fixture
def tree(machine, as_root):
    """A tree as the frozen state's two runs left it. The second was killed in its write."""
    root = machine.write("tree/etc/motd", "new\n").parents[1]
    machine.write("tree/etc/profile", "umask 022\n" + BLOCK)
    machine.write("tree/srv/.provision-0123abcd", "half")
    (root / "srv/current").symlink_to("/srv/data")
    state = machine.state / f"tree-{sha256(str(root).encode())[:16]}-0"
    shutil.copytree(FROZEN / "state-1", state)
    state.chmod(0o700)
    machine.flags += ["--root", root]
    return root


@pytest.mark.parametrize("commands", [[["undo"], ["undo"]], [["remove", "frozen"]]], ids=str)
def test_state_of_format_1_takes_its_runs_back(machine, tree, commands):
    assert [run["outcome"] for run in machine.json("history")["runs"]] == ["changed", "killed"]
    for command in commands:
        machine.run(*command)
    assert shape(tree).keys() == {".", "etc", "etc/motd", "etc/profile"}
    assert (tree / "etc/motd").read_text() == "old\n"
    assert (tree / "etc/profile").read_text() == "umask 022\n"


def test_a_lock_of_format_1_decides_the_plan(image):
    plan = image.json("plan", FROZEN / "lock-1/recipe.yaml", "--locked")
    versions = {each["name"]: each["to"] for step in plan["steps"] for each in step["packages"]}
    assert {"libdep": "1.0-1", "gamma": "1.0", "tinylib": "1.0"}.items() <= versions.items()


def test_a_bundle_of_format_1_is_applied(image):
    bundle = image.folder / "stack.tar"
    members = sorted(each.name for each in (FROZEN / "bundle-1").iterdir())
    call("tar", "-C", FROZEN / "bundle-1", "-cf", bundle, *members)
    image.converge(bundle, "--offline", "--no-first-boot")
    assert (image.root / "etc/motd").read_text() == "golden\n"
    assert (image.root / "opt/kit/bin/hello").read_text() == "hi\n"


def test_a_checklist_of_format_1_is_verified(machine):
    checks = machine.json("verify", FROZEN / "checklist-1.json")["checks"]
    assert [(each["id"], each["status"]) for each in checks] == [("own", "pass")]


def fields(value, path=""):
    """Each field's path, with its type unless it is null."""
    if isinstance(value, dict):
        inside = [fields(each, f"{path}.{key}") for key, each in value.items()]
    else:
        inside = [fields(each, f"{path}[]") for each in value] if isinstance(value, list) else []
    return {(path, None), (path, None if value is None else type(value))}.union(*inside)


RECIPE = """
version: 1
name: frozen
resources:
  - file: {path: /etc/motd, content: "newer\\n"}
  - command: {run: [touch, /made], creates: /made, when: {os: centos}}
"""
DOCUMENTS = {
    "plan": ["plan", "recipe.yaml"],
    "apply": ["apply", "recipe.yaml"],
    "undo": ["undo", "1"],
    "lock": ["lock", "recipe.yaml"],
    "history": ["history", "--prune", "--keep", "1", "--dry-run"],
    "cache": ["cache"],
    "facts": ["facts"],
    "list": ["list"],
    "validate": ["validate", "wsl2-conda-cuda11.8-tf2.14"],
    "show": ["show", "recipe.yaml"],
    "verify": ["verify"],
    "doctor": ["doctor", "--log", "error.log"],
    "errors": ["validate", "error.log"],
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_json_of_format_1_keeps_its_fields(machine, tree, name):
    machine.write("recipe.yaml", RECIPE)
    machine.write("error.log", "Failed to initialize NVML: Driver/library version mismatch\n")
    machine.write("cache/downloads/" + sha256(b""), "")
    today = machine.json(*DOCUMENTS[name], exit=None)
    text = (FROZEN / f"json-1/{name}.json").read_text()
    documents.parse(DOCUMENTS[name][0], text)
    assert fields(json.loads(text)) - fields(today) == set()
