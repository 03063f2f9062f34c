"""Vendors' installers: checked, run once, and judged by their exit codes."""

import pytest

from rigs.debian import USER, USER_IDS
from rigs.documents import error_text
from rigs.tree import owner_of, sha256
from rigs.web import WebServer


def installer(machine, script, creates="~/made", **keys):
    source = machine.write("setup.run", f"#!/bin/sh\n{script}\n")
    return machine.recipe({"installer": {"source": source, "creates": creates, **keys}})


def test_a_download_is_checked_and_run_once_with_its_arguments(machine):
    file = machine.write("site/Kit-1.sh", '#!/bin/sh\nprintf "%s|" "${0##*/}" "$@" > ~/made\n')
    with WebServer(file.parent) as server:
        keys = {"url": f"{server.url}/Kit-1.sh", "args": ["$(x) y", "~/kit"], "creates": "~/made"}
        wrong = machine.recipe({"installer": {**keys, "sha256": "0" * 64}})
        assert sha256(file) in machine.refusal("apply", wrong)
        assert list(machine.home.iterdir()) == []

        recipe = machine.recipe({"installer": {**keys, "sha256": sha256(file)}})
        machine.run("apply", recipe)
        server.requests.clear()
        machine.settled(recipe)
        assert server.requests == []
    assert (machine.home / "made").read_text() == f"Kit-1.sh|$(x) y|{machine.home}/kit|"


def test_an_address_needs_a_hash(machine):
    recipe = machine.recipe({"installer": {"url": "https://x.invalid/a", "creates": "/a"}})
    assert "sha256" in machine.refusal("validate", recipe)


@pytest.mark.parametrize(
    ("script", "keys", "said"),
    [
        ("touch ~/made; echo no space left; exit 7", {}, "no space left"),
        ("touch ~/made", {"success_codes": [7]}, "exit code 0"),
        ("touch ~/made; exit 7", {"failure_codes": {7: "no licence"}}, "code 7\nno licence"),
        ("true", {}, "~/made is missing"),
        ("sleep 600", {"timeout": 1}, "time limit"),
    ],
)
def test_a_failure_is_reported_and_not_taken_for_done(machine, script, keys, said):
    recipe = installer(machine, script, **keys)
    assert said in error_text(machine.json("apply", recipe, exit=1))
    machine.run("check", recipe, exit=2)


def test_another_code_can_mean_success(machine):
    machine.converge(installer(machine, "touch ~/made; exit 7", success_codes=[0, 7]))


def test_in_a_tree_it_runs_inside_as_the_user_and_needs_no_reboot(image):
    recipe = installer(image, "touch ~/made; exit 9", reboot_codes=9)
    assert not image.converge(recipe, "--user", USER)["summary"]["needs_reboot"]
    assert owner_of(image.user_home / "made") == USER_IDS
