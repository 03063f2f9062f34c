"""The module, over sshd, on a host with no Python."""

import base64
import fcntl
import json

import pytest

from rigs import ssh_host
from rigs.debian import USER, USER_IDS
from rigs.tree import mode_of, owner_of, sha256
from rigs.web import Authority, WebServer

CHECK = {"check_mode": True, "diff": True}
WORKSPACE = "/var/lib/provision-fleet"
MOTD = {"file": {"id": "motd", "path": "/etc/motd", "content": "GPU node\n"}}
REBOOT = {"reboot": {"id": "boot", "after_changes": "motd"}}


@pytest.fixture
def host(fleet):
    return fleet.add("a")


def copied(name, source):
    return {"file": {"path": f"/srv/{name}", "source": source}}


def shell(command):
    return {"raw": command}


def diff_of(result):
    return "".join(each["prepared"] for each in result["diff"])


def test_a_recipe_travels_with_what_it_names_and_only_what_the_host_lacks_is_sent(fleet, host):
    write, recipe = fleet.controller.write, fleet.controller.recipe
    odd_name = "it's a $file"
    for name in ("common/base.txt", f"site/{odd_name}", "site/b.conf", "site/unrelated"):
        write(name, f"from {name}\n")
    write("site/blob", bytes(range(256)))
    recipe(copied("base", "base.txt"), file="common/base.yaml")
    recipe(
        {"file": {"path": "~/odd", "source": odd_name}},
        copied("conf", "${{ flavour }}.conf"),
        file="site/lab.yaml",
        include=["../common/base.yaml"],
        vars={"flavour": "a"},
        extras={"on": {"resources": [copied("blob", "blob")]}},
    )
    lab = {"recipe": "site/lab.yaml", "variables": {"flavour": "b"}}
    planned, applied, damaged, again = fleet.tasks(
        fleet.task(CHECK, **lab),
        fleet.task(**lab, extras=["on"]),
        shell(f"echo rot >> {WORKSPACE}/current/recipe/common/base.txt"),
        fleet.task(**lab, extras=["on"]),
    )
    assert planned["changed"] and "+from site/b.conf" in diff_of(planned)
    named = ["common/base.txt", "common/base.yaml", "site/b.conf", f"site/{odd_name}"]
    assert planned["shipped"] == [f"recipe/{name}" for name in [*named, "site/lab.yaml"]] + [
        "provision"
    ]
    assert (applied["changed"], applied["shipped"]) == (True, ["recipe/site/blob"])
    assert damaged["rc"] == 0
    assert (again["changed"], again["shipped"]) == (False, ["recipe/common/base.txt"])
    assert (host / "/srv/blob").read_bytes() == bytes(range(256))
    assert mode_of(host / "/srv/base") == 0o644
    assert owner_of(host / f"/home/{USER}/odd") == USER_IDS
    assert mode_of(host / WORKSPACE) == 0o700


@pytest.mark.parametrize("pipelining", [True, False])
def test_secrets_reach_the_recipe_and_no_output_command_line_or_file_of_ansible(
    fleet, host, pipelining
):
    token, undeclared = "tok'en $HOME\nsecond-line\n", "not-declared-secret"
    host.ask_for_sudo_password()
    fleet.variables["a"] |= {
        "ansible_become_password": ssh_host.PASSWORD,
        "ansible_pipelining": pipelining,
        "given": {"token": token, "other": undeclared},
    }
    watch = ["sh", "-c", "cat /proc/[0-9]*/cmdline > /srv/commands; true"]
    fleet.controller.recipe(
        {"file": {"path": "/srv/token", "content": "${{ token }}|${{ other }}", "mode": "600"}},
        {"command": {"run": watch, "creates": "/srv/commands"}},
        vars={"token": {"secret": True}, "other": None},
    )
    (result,) = fleet.tasks(fleet.task(secrets="{{ given }}"), flags=("--diff", "-vvvv"))
    assert (host / "/srv/token").read_text() == f"{token}|{undeclared}"
    commands = (host / "/srv/commands").read_text()
    assert "--set-file=token=/dev/shm/" in commands and "***" in diff_of(result)
    for part in ("en $HOME", "second-line", undeclared):
        assert part not in fleet.output + commands + json.dumps(result)
    (left,) = fleet.tasks(shell(f"find /dev/shm /tmp /home/{USER}/.ansible -type f"))
    assert "run.sh" not in left["stdout"] and "secret" not in left["stdout"]


def test_a_source_is_as_private_on_the_host_as_on_the_controller(fleet, host):
    fleet.controller.write("key", "private\n", 0o600)
    fleet.controller.write("notes", "public\n")
    fleet.controller.recipe(copied("key", "key"), copied("notes", "notes"))
    fleet.tasks(fleet.task())
    assert [mode_of(host / f"/srv/{name}") for name in ("key", "notes")] == [0o600, 0o644]


def test_a_saved_plan_finds_its_sources_and_is_refused_when_stale(fleet, host):
    fleet.controller.write("text", "new\n")
    fleet.controller.recipe(copied("text", "text"))
    saved, _, stale, _, applied, again = fleet.tasks(
        fleet.task(CHECK, save_plan="plans/a.plan"),
        shell("echo meanwhile > /srv/text"),
        fleet.task(plan="plans/a.plan"),
        shell("rm /srv/text"),
        fleet.task(plan="plans/a.plan"),
        fleet.task(plan="plans/a.plan"),
    )
    file = fleet.controller.folder / "plans/a.plan"
    assert saved["plan_sha256"] == json.loads(file.read_text())["sha256"]
    assert mode_of(file) == 0o600
    assert (stale["failed"], stale["changed"], stale["rc"]) == (True, False, 3)
    assert "/srv/text" in stale["msg"]
    assert (applied["changed"], again["changed"], again["failed"]) == (True, False, False)
    assert (host / "/srv/text").read_text() == "new\n"


def test_failures_say_why_and_whether_anything_changed(fleet, host):
    recipe = fleet.controller.recipe
    recipe({"fiel": {"path": "/srv/a"}}, file="typo.yaml")
    broken = {"command": {"run": ["sh", "-c", "echo no luck; exit 7"], "creates": "/srv/made"}}
    recipe(MOTD, broken)
    # It stands for any file that only provision can read.
    opaque = fleet.controller.write("opaque.bin", bytes(range(255, -1, -1)))
    typo, failed, unknown, binary, number, no_program = fleet.tasks(
        fleet.task(recipe="typo.yaml"),
        fleet.task(),
        fleet.task(recipe="debian12-cuda11.9"),
        fleet.task(recipe=opaque),
        fleet.task(variables={"python": 3.10}),
        fleet.task(binary=None),
    )
    assert typo["msg"].startswith("typo.yaml:4:3: ") and not typo["changed"]
    assert (failed["failed"], failed["changed"], failed["rc"]) == (True, True, 1)
    assert "no luck" in failed["msg"]
    assert "debian12-cuda11.8" in unknown["msg"]
    assert (binary["rc"], binary["shipped"]) == (3, ["recipe/opaque.bin"])
    assert (host / f"{WORKSPACE}/objects/{sha256(opaque)}").read_bytes() == opaque.read_bytes()
    assert "quote the value of python" in number["msg"]
    assert no_program["failed"] and "not found" in no_program["msg"]


def test_no_reboot_when_it_is_off_or_the_gpus_fill_and_one_that_fails_is_a_failure(fleet, host):
    host.put("/dev/nvidia0", "")
    job = "sleep 600 < /dev/nvidia0 > /dev/null 2>&1 & echo $! > /srv/job"
    starts_work = {"command": {"run": ["setsid", "sh", "-c", job], "creates": "/srv/job"}}
    fleet.controller.recipe(MOTD, starts_work, REBOOT)
    busy, _, off, refused, idle, taken = fleet.tasks(
        fleet.task(),
        shell("kill $(cat /srv/job)"),
        fleet.task(reboot=False),
        fleet.task(reboot_command="echo denied; exit 1"),
        fleet.task(reboot_command="true", reboot_timeout=0),
        fleet.task(),
    )
    assert busy["changed"] and "the GPUs are in use: sleep" in busy["msg"]
    assert (off["failed"], off["reboot_needed"], off["rebooted"]) == (False, True, False)
    assert refused["msg"] == "the reboot command exited 1: denied"
    assert idle["msg"].endswith("the host has not rebooted")
    assert [taken[key] for key in ("failed", "changed", "rebooted", "rc")] == [False, True, True, 0]
    assert host.events() == ["reboot"]


@pytest.mark.real
def test_a_host_that_stays_down_fails_with_its_changes_reported(fleet, host):
    host.stays_down = True
    fleet.controller.recipe(MOTD, REBOOT)
    (result,) = fleet.tasks(fleet.task(reboot_timeout=1), flags=("--timeout=2",))
    assert result["failed"] and "the host cannot be reached" in result["msg"]
    assert [step["status"] for step in result["steps"]] == ["done", "not_run"]


@pytest.mark.real
def test_the_second_run_waits_for_systemd(fleet, host):
    systemctl = """#!/bin/sh
    [ "$1" = is-system-running ] || exit
    if [ -e /run/asked ]; then echo running; else echo starting; fi | tee -a /var/log/events
    touch /run/asked
    """
    host.put("/usr/bin/systemctl", systemctl, 0o755)
    fleet.controller.recipe(MOTD, REBOOT)
    (result,) = fleet.tasks(fleet.task({"vars": {"ansible_user": "root"}}))
    assert (result["rc"], host.events()) == (0, ["reboot", "starting", "running"])


@pytest.mark.real
def test_prune_and_removal(fleet, host):
    kept, dropped = ({"file": {"path": f"/srv/{n}", "content": n}} for n in ("kept", "dropped"))
    fleet.controller.recipe(kept, dropped, file="old.yaml")
    fleet.controller.recipe(kept)
    _, left, pruned, listed, planned, removed, again = fleet.tasks(
        fleet.task(recipe="old.yaml"),
        fleet.task(),
        fleet.task(prune=True),
        shell("ls /srv"),
        fleet.task(CHECK, state="absent"),
        fleet.task(state="absent"),
        fleet.task(state="absent"),
    )
    assert (left["changed"], len(left["leftovers"])) == (False, 1)
    assert pruned["changed"] and listed["stdout"].split() == ["kept"]
    assert planned["changed"] and removed["changed"] and not (host / "/srv/kept").exists()
    assert (again["changed"], again["failed"]) == (False, False)


@pytest.mark.real
def test_a_mirror_with_its_own_authority_and_a_password(fleet, host, scratch):
    data = fleet.controller.write("site/data", "mirrored\n")
    authority = Authority(scratch / "ca")
    url = "https://files.invalid"
    fleet.controller.recipe(
        {"file": {"path": "/srv/data", "url": f"{url}/data", "sha256": sha256(data)}}
    )
    login = ("fleet", "mirror-password")
    with host.network.inside(lambda: WebServer(data.parent, tls=authority, login=login)) as server:
        site = {"mirrors": {url: server.url}, "ca_file": authority.file}
        netrc = "machine 127.0.0.1 login {} password {}".format(*login)
        offline, refused, applied = fleet.tasks(
            fleet.task(**site, netrc=netrc, offline=True),
            fleet.task(**site),
            fleet.task(**site, netrc=netrc),
        )
    assert offline["failed"] and "401" in refused["msg"] and applied["changed"]
    assert (host / "/srv/data").read_text() == "mirrored\n"
    sent = server.requests[-1].headers["authorization"].split()[1]
    assert base64.b64decode(sent) == b"fleet:mirror-password"


@pytest.mark.real
def test_without_root_and_as_another_user_with_the_environment_and_a_vault_file(fleet, host):
    # Ansible hands files to another ordinary user by their group, where there is no setfacl.
    host.call("useradd", "--create-home", "--groups", USER, "bob")
    write = fleet.controller.write
    password, text = write("password", "vault"), write("text", "was encrypted\n")
    fleet.controller.execute("ansible-vault", "encrypt", "--vault-password-file", password, text)
    fleet.controller.recipe(
        {"file": {"path": "~/text", "source": "text"}},
        {"file": {"path": "~/site", "content": "${{ site }}"}},
        vars={"site": {"env": "SITE"}},
    )
    as_bob = {"become_user": "bob", "vars": {"ansible_common_remote_group": USER}}
    results = fleet.tasks(
        fleet.task({"become": False, "environment": {"SITE": USER}}),
        fleet.task({**as_bob, "environment": {"SITE": "bob"}}),
        flags=(f"--vault-password-file={password}",),
    )
    for user, result in zip((USER, "bob"), results, strict=True):
        assert result.get("workspace") == f"/home/{user}/.local/state/provision-fleet", result
        assert (host / f"/home/{user}/site").read_text() == user
        assert (host / f"/home/{user}/text").read_text() == "was encrypted\n"


@pytest.mark.real
def test_a_program_and_a_recipe_that_are_on_the_host_already(fleet, host, binary):
    (host / "/usr/bin/provision").write_bytes(binary.read_bytes())
    (host / "/usr/bin/provision").chmod(0o755)
    host.put("/srv/own.yaml", fleet.controller.recipe(MOTD).read_text())
    (result,) = fleet.tasks(fleet.task(binary=None, recipe="/srv/own.yaml", remote_src=True))
    assert (result["changed"], result["shipped"]) == (True, [])


def test_a_workspace_that_is_in_use_or_not_its_own_is_left_alone(fleet, host):
    fleet.controller.recipe(MOTD)
    precious = host.put("/srv/data/current/results", "precious")
    (host / "/srv/open").mkdir()
    (host / "/srv/open").chmod(0o777)
    with host.put(f"{WORKSPACE}/provision-fleet.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        used, foreign, writable = fleet.tasks(
            fleet.task(), fleet.task(workspace="/srv/data"), fleet.task(workspace="/srv/open")
        )
    assert "another run is using" in used["msg"]
    assert "holds other files" in foreign["msg"] and precious.exists()
    assert "another user can write" in writable["msg"]
