"""Services: enabled by the real systemctl in a tree, and started by a stand-in."""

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


def test_without_a_running_systemd_it_warns(live):
    (live.root / "run/systemd/system").rmdir()
    (warning,) = live.json("apply", live.recipe(service("own", running=True)))["warnings"]
    assert "systemd is not running" in warning
