"""Services: enabled by the real systemctl in a tree, and started by a stand-in."""

import pytest

from rigs.documents import changes, error_text
from rigs.watch import traced

UNIT = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"


def service(name, **keys):
    return {"service": {"name": name, **keys}}


def unit_file(name, content=UNIT):
    return {"file": {"path": f"/etc/systemd/system/{name}", "content": content}}


def state(image, name):
    return image.inside("systemctl", "--root=/", "is-enabled", name, exit=None).stdout.strip()


def test_units_are_enabled_and_disabled_in_a_tree_and_none_is_started(systemd_image):
    image, names = systemd_image, ["own", "getty@tty5", "systemd-networkd.socket"]
    wanted = [service(name, enabled=True, running=True) for name in names]
    recipe = image.recipe(*wanted, unit_file("own.service"))
    commands = [each for step in changes(image.converge(recipe)) for each in step["commands"]]
    assert [command[1] for command in commands] == ["enable"] * 3
    assert [state(image, name) for name in names] == ["enabled"] * 3
    assert traced(image, "apply", recipe) == ([], [])

    image.converge(image.recipe(*[service(name, enabled=False) for name in names]))
    assert [state(image, name) for name in names] == ["disabled"] * 3
    assert state(image, "getty@tty1") == "enabled"


def test_a_unit_that_an_earlier_step_may_bring_is_judged_afterwards(systemd_image):
    path = "/usr/lib/systemd/system/late.service"
    bring = {"command": {"run": ["sh", "-c", f'echo "$0" > {path}', UNIT], "creates": path}}
    recipe = systemd_image.recipe(
        bring, service("late", enabled=True), service("never", enabled=False)
    )
    steps = systemd_image.converge(recipe)["steps"]
    assert [(step["exact"], step["status"]) for step in steps[1:]] == [
        (False, "done"),
        (False, "unchanged"),
    ]
    assert state(systemd_image, "late") == "enabled"


def test_missing_masked_and_static_units(systemd_image):
    image = systemd_image
    assert "no unit" in image.refusal("apply", image.recipe(service("nosuch", enabled=True)))
    image.inside("systemctl", "--root=/", "mask", "systemd-networkd")
    masked = image.recipe(service("systemd-networkd", enabled=True))
    assert "systemctl unmask" in image.refusal("apply", masked)
    static = image.json("apply", image.recipe(service("systemd-journald", enabled=False)))
    assert "[Install]" in static["warnings"][0]
    assert "unit's name" in image.refusal("validate", image.recipe(service("--all", enabled=True)))


def test_a_service_is_started_and_stopped(live):
    live.put("/usr/lib/systemd/system/own.service", UNIT)
    live.converge(live.recipe(service("own", running=True)))
    live.converge(live.recipe(service("own", running=False)))
    assert live.told() == ["start own.service", "stop own.service"]

    live.put("/run/refuse-start", "")
    failed = live.json("apply", live.recipe(service("own", running=True)), exit=1)
    assert "Access denied" in error_text(failed)


def test_without_a_running_systemd_nothing_passes_for_running(live):
    (live.root / "run/systemd/system").rmdir()
    recipe = live.recipe(unit_file("own.service"), service("own", running=True))
    assert "systemd is not running" in live.refusal("apply", recipe)
    live.converge(live.recipe(unit_file("own.service"), service("own", running=False)))
    recipe = live.recipe(unit_file("own.service"), service("own", running=True))
    assert "cannot run" in live.run("check", recipe, exit=2).stdout
    assert live.told() == []


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "changed", ["own@.service", "own@one.service.d/more.conf", "own@.service.d/more.conf"]
)
def test_a_changed_unit_is_reloaded_and_restarted_and_so_is_its_undo(live, changed, is_first):
    def recipe(text):
        both = [unit_file(changed, UNIT + text), service("own@one", running=True)]
        return live.recipe(*(both if is_first else both[::-1]), service("other", running=True))

    for name in ("own@", "other"):
        live.put(f"/usr/lib/systemd/system/{name}.service", UNIT)
    live.converge(recipe("# one\n"))
    before = len(live.told())
    restart = ["daemon-reload", "restart own@one.service"]
    steps = live.json("plan", recipe("# two\n"))["steps"]
    assert [" ".join(each[1:]) for step in steps for each in step["commands"]] == restart
    live.converge(recipe("# two\n"))
    assert live.told()[before:] == restart

    steps = changes(live.json("undo"))
    assert [step["kind"] for step in steps] == ["file", "service"]
    assert live.told()[before:] == restart * 2
    live.settled(recipe("# one\n"))


def test_a_restart_that_failed_is_owed_until_it_works_or_the_next_boot(live):
    def recipe(text):
        return live.recipe(unit_file("own.service", UNIT + text), service("own", running=True))

    live.converge(recipe(""))
    refusal = live.put("/run/refuse-restart", "")
    live.run("apply", recipe("# new\n"), exit=1)
    assert "started before the change" in live.run("check", recipe("# new\n"), exit=2).stdout
    refusal.unlink()
    live.converge(recipe("# new\n"))
    assert live.told()[-1] == "restart own.service"

    live.put("/run/refuse-restart", "")
    live.run("apply", recipe("# newer\n"), exit=1)
    live.boot()
    live.put("/run/active/own.service", "")
    live.settled(recipe("# newer\n"))


def test_a_unit_with_no_running_service_is_only_reloaded(live):
    live.put("/run/active/own.service", "")
    elsewhere = {"file": {"path": "/srv/own.service", "content": UNIT}}
    live.converge(live.recipe(elsewhere))
    live.converge(live.recipe(elsewhere, unit_file("own.service")))
    live.run("undo")
    assert live.told() == ["daemon-reload"] * 2
