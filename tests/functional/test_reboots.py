"""Reboots and busy GPUs, in a tree that passes for a running machine. Nothing really reboots."""

import os
from contextlib import ExitStack

import pytest

from rigs.apt import Deb
from rigs.debian import USER, USER_IDS
from rigs.documents import changes, error_text
from rigs.machine import recipe_text
from rigs.systemd import RESUME_LINK, RESUME_UNIT
from rigs.tree import mode_of, owner_of, sha256
from rigs.watch import started
from rigs.web import Authority, Proxy, WebServer

KEPT = "var/lib/provision/resume"


def file(name, **keys):
    return {"file": {"id": name, "path": f"/srv/{name}", "content": name, **keys}}


def reboot(id="boot", **keys):
    return {"reboot": {"id": id, **keys}}


STAGES = [file("early"), reboot(after_changes="early"), file("late", after="boot")]


def statuses(document):
    return [(step["id"], step["status"]) for step in document["steps"]]


def nothing_is_kept(live):
    paths = [live.root / path for path in (RESUME_UNIT, RESUME_LINK, KEPT)]
    return not any(path.exists() or path.is_symlink() for path in paths)


def set_module(live, loaded, on_disk):
    if loaded:
        live.put("/sys/module/demo/version", f"{loaded}\n")
    answer = f"echo {on_disk}" if on_disk else "exit 1"
    live.put("/usr/sbin/modinfo", f"#!/bin/sh\n{answer}\n", 0o755)


def test_exit_4_until_the_next_boot_and_then_the_same_command_goes_on(live):
    failing = [{"id": "mine", "run": ["test", "-e", "/srv/fine"]}]
    recipe = live.recipe(*STAGES, file("other"), verify=failing)
    first = live.json("apply", recipe, exit=4)
    assert statuses(first) == [
        ("early", "done"),
        ("other", "done"),
        ("boot", "not_run"),
        ("late", "not_run"),
    ]
    assert (first["outcome"], first["reboot"]["started"]) == ("reboot_needed", False)
    assert [check["status"] for check in first["checks"]] == ["deferred"]
    assert "run the same command again" in live.run("apply", recipe, exit=4).output
    live.run("check", recipe, exit=2)
    assert not (live.root / "srv/late").exists()

    live.boot()
    assert [step["id"] for step in changes(live.json("apply", recipe, exit=5))] == ["late"]
    live.put("/srv/fine", "")
    live.settled(recipe, "--reboot")
    assert live.told() == []
    assert nothing_is_kept(live)


def test_a_failure_comes_before_the_reboot_which_is_not_forgotten(live):
    broken = {"command": {"run": ["cp", "/srv/fix", "/srv/made"], "creates": "/srv/made"}}
    recipe = live.recipe(*STAGES, broken)
    assert live.json("apply", recipe, "--reboot", exit=1)["outcome"] == "failed"
    assert live.told() == []
    live.put("/srv/fix", "")
    live.run("apply", recipe, exit=4)


def test_all_reboots_are_one_step_and_services_start_after_it(live):
    live.put("/usr/lib/systemd/system/own.service", "")
    recipe = live.recipe(
        {"service": {"id": "own", "name": "own", "running": True}},
        reboot("one", after_changes="a"),
        file("a"),
        reboot("two", after_changes="b"),
        file("b"),
    )
    steps = live.json("apply", recipe, exit=4)["steps"]
    assert [step["resources"] for step in steps] == [["a"], ["b"], ["one", "two"], ["own"]]
    assert live.told() == []
    live.boot()
    live.converge(recipe)
    assert live.told() == ["start own.service"]


def test_only_the_watched_block_of_a_file_calls_for_a_reboot(live):
    def blocks(text):
        watched = {"id": "it", "path": "/srv/conf", "name": "watched", "content": "same"}
        other = {"path": "/srv/conf", "name": "other", "content": text}
        return live.recipe({"block": watched}, {"block": other}, reboot(after_changes="it"))

    live.run("apply", blocks("one"), exit=4)
    live.boot()
    live.converge(blocks("two"))


@pytest.mark.parametrize(
    ("resources", "said"),
    [
        ([*STAGES, reboot("again", after_changes="late")], "between two reboots"),
        ([reboot(after_changes="nosuch")], "no resource has the id"),
        ([reboot()], "after_changes"),
    ],
)
def test_bad_input(machine, resources, said):
    assert said in machine.refusal("validate", machine.recipe(*resources))


def test_a_tree_and_a_container_never_need_one(image, live):
    image.converge(image.recipe(*STAGES), "--reboot")
    (live.root / "srv/early").unlink()
    live.put("/.dockerenv", "")
    assert not live.converge(live.recipe(*STAGES), "--reboot")["summary"]["needs_reboot"]
    assert live.told() == []


@pytest.mark.parametrize(
    ("loaded", "on_disk", "rival", "why"),
    [
        ("1.0", "2.0", False, "demo 1.0 is loaded, and 2.0 is on disk"),
        (None, "2.0", True, "rival is loaded, which keeps demo from loading"),
        ("2.0", "2.0", False, None),
        (None, "2.0", False, None),
        (None, None, True, None),
    ],
)
def test_a_module_needs_one_only_if_it_cannot_be_loaded_now(live, loaded, on_disk, rival, why):
    set_module(live, loaded, on_disk)
    if rival:
        live.put("/sys/module/rival/refcnt", "1\n")
    recipe = live.recipe(reboot(module="demo", conflicts="rival"))
    document = live.json("apply", recipe, exit=4 if why else 0)
    assert [step["why"] for step in changes(document)] == ([why] if why else [])


def driver_package(live, version, kernel="1.0"):
    """A stand-in that leaves the library and the module by which a driver is known."""
    script = f"""
        mkdir -p /usr/lib64 /lib/modules/{kernel}/updates/dkms /boot
        cd /usr/lib64
        touch libnvidia-ml.so.{version} && ln -sf libnvidia-ml.so.{version} libnvidia-ml.so.1
        echo module > /lib/modules/{kernel}/updates/dkms/nvidia.ko
    """
    deb = Deb("gpu-driver", version, postinst=script).build(live.root / "srv")
    return {"package": {"file": deb.name, "driver": True}}


def test_a_new_driver_waits_for_idle_gpus_and_needs_a_reboot_until_it_is_loaded(live):
    live.put("/sys/module/nvidia/version", "535.1\n")
    recipe = live.recipe(driver_package(live, "570.1"), reboot(module="nvidia"))
    with live.on_gpu("train"):
        assert [step["disturbs_gpus"] for step in live.json("plan", recipe)["steps"]] == [True] * 2
        assert "(train)" in live.refusal("apply", recipe)
    why = live.json("apply", recipe, exit=4)["reboot"]["why"]
    assert why == ["nvidia 535.1 is loaded, and 570.1 is on disk"]
    live.boot()
    live.put("/sys/module/nvidia/version", "570.1\n")
    live.settled(recipe)


@pytest.mark.parametrize(
    ("taint", "licences", "loaded"),
    [
        ("POE", ["Dual MIT/GPL"], "proprietary"),
        ("OE", ["NVIDIA"], "open"),
        ("POE", ["NVIDIA"], None),
        ("OE", ["Dual MIT/GPL"], None),
        ("OE", ["NVIDIA", "Dual MIT/GPL"], None),
    ],
)
def test_the_other_kind_of_module_needs_one_at_the_same_version(live, taint, licences, loaded):
    live.put("/sys/module/nvidia/version", "570.1\n")
    live.put("/sys/module/nvidia/taint", f"{taint}\n")
    live.put("/usr/src/nvidia-570.1/dkms.conf", "")
    live.put("/usr/sbin/modinfo", '#!/bin/sh\n[ "$2" = license ] && cat "$3"\n', 0o755)
    for name, licence in zip(("nvidia", "nvidia-current-open"), licences, strict=False):
        live.put(f"/usr/lib/modules/{os.uname().release}/updates/{name}.ko", licence)
    document = live.json("apply", live.recipe(reboot(module="nvidia")), exit=4 if loaded else 0)
    why = f"the {loaded} nvidia module is loaded, and the other kind is on disk"
    assert [step["why"] for step in changes(document)] == ([why] if loaded else [])


@pytest.mark.parametrize(("next_kernel", "exit"), [(os.uname().release, 0), ("99.0", 4)])
def test_a_first_driver_needs_one_only_if_it_is_for_another_kernel(live, next_kernel, exit):
    live.put(f"/boot/vmlinuz-{next_kernel}", "kernel")
    live.put(f"/usr/lib/modules/{next_kernel}/modules.dep", "")
    recipe = live.recipe(driver_package(live, "570.1", next_kernel), reboot(module="nvidia"))
    assert live.json("apply", recipe, exit=exit)["summary"]["needs_reboot"] == (exit == 4)


@pytest.mark.parametrize(("code", "exit"), [(9, 4), (0, 0)])
def test_an_installers_code_decides(live, code, exit):
    live.put("/srv/setup", f"#!/bin/sh\ntouch /srv/made\nexit {code}\n")
    recipe = live.recipe({"installer": {"source": "setup", "creates": "made", "reboot_codes": 9}})
    steps = live.json("apply", recipe, exit=exit)["steps"]
    assert [(step["kind"], step["exact"]) for step in steps] == [
        ("installer", True),
        ("reboot", False),
    ]
    live.run("apply", recipe, exit=exit)
    live.boot()
    live.settled(recipe)


def test_a_reboot_that_the_plan_did_not_show_is_not_taken(live):
    set_module(live, "1.0", "1.0")
    swap = ["sh", "-c", "sed -i s/1.0/2.0/ /usr/sbin/modinfo; touch /srv/made"]
    recipe = live.recipe({"command": {"run": swap, "creates": "/srv/made"}}, reboot(module="demo"))
    assert "did not show" in live.run("apply", recipe, "--reboot", exit=4).output
    assert live.told() == []


@pytest.mark.parametrize("source", ["-", "tmp/recipe.yaml"])
def test_the_resumed_run_has_the_same_recipe_choices_and_network(live, scratch, source):
    authority = Authority(scratch / "authority")
    kit = live.write("site/kit", "kit")
    login, secret = ("reader", "s3cret"), ("porter", "pr0xy")
    options = {"tls": authority, "login": login, "host": "mirror.invalid"}
    with WebServer(kit.parent, **options) as server, Proxy(server, login=secret) as proxy:
        download = {"url": "https://vendor.invalid/kit", "sha256": sha256(kit), "after": "boot"}
        text = recipe_text(
            vars={"name": "default"},
            include=[str(live.recipe(*STAGES, file="/tmp/base.yaml"))],
            extras={"kit": {"resources": [{"file": {"path": "~/${{ name }}", **download}}]}},
        )
        live.put("/tmp/recipe.yaml", text)
        live.put("/tmp/ca.pem", authority.file.read_text())
        live.put("/tmp/netrc", "machine mirror.invalid login {} password {}\n".format(*login))
        env = {"SUDO_USER": USER, "NETRC": "/tmp/netrc", "SSL_CERT_FILE": "/tmp/ca.pem"}
        env["https_proxy"] = proxy.url.replace("//", "//{}:{}@".format(*secret))
        flags = ["--set", "name=it's 100%", "--with", "kit", "--cache-dir", "tmp/cache"]
        flags += ["--junit", "srv/checks.xml"]
        flags += ["--mirror", f"https://vendor.invalid={server.url}", "--reboot"]
        assert live.json("apply", source, *flags, input=text, env=env, exit=4)["reboot"]["started"]

        assert live.told() == ["reboot"]
        assert mode_of(live.root / KEPT) == 0o700
        assert "pr0xy" not in (live.root / RESUME_UNIT).read_text()
        (live.root / "usr/local/bin/provision").unlink()
        (live.root / "srv/checks.xml").unlink()
        live.resume()
    assert (live.root / "srv/checks.xml").exists()
    result = live.root / "home" / USER / "it's 100%"
    assert (result.read_text(), owner_of(result)) == ("kit", USER_IDS)
    assert (live.root / "srv/late").exists()
    assert live.told() == ["reboot"]
    assert nothing_is_kept(live)


def test_it_cannot_loop(live):
    set_module(live, "1.0", "2.0")
    recipe = live.recipe(reboot(module="demo"), file("late", after="boot"))
    live.run("apply", recipe, "--reboot", exit=4)
    said = live.resume(exit=1).output
    assert "still needed" in said
    assert "demo 1.0 is loaded" in said
    assert nothing_is_kept(live)

    # Nor when something else runs the command at each boot.
    assert "still needed" in error_text(live.json("apply", recipe, "--reboot", exit=1))
    assert live.told() == ["reboot"]
    set_module(live, "2.0", "2.0")
    live.converge(recipe)
    set_module(live, "1.0", "2.0")
    live.run("apply", recipe, exit=4)


def test_a_refused_reboot_leaves_no_unit(live):
    live.put("/run/refuse-reboot", "")
    failed = live.json("apply", live.recipe(*STAGES), "--reboot", exit=1)
    assert "Access denied" in error_text(failed)
    assert nothing_is_kept(live)


def test_without_systemd_the_flag_is_refused_before_any_change(live):
    (live.root / "run/systemd/system").rmdir()
    assert "needs systemd" in live.refusal("apply", live.recipe(*STAGES), "--reboot")
    assert not (live.root / "srv/early").exists()


def test_work_on_the_gpus_is_listed_and_stops_apply(live):
    recipe = live.recipe(*STAGES)
    with live.on_gpu("nvidia-persistenced"), live.on_gpu("train", USER):
        (process,) = live.json("plan", recipe)["gpu_processes"]
        assert (process["program"], process["user"]) == ("train", USER)
        listed = f"process {process['pid']} (train) of {USER}"
        assert listed in live.run("plan", recipe).stdout
        assert listed in live.refusal("apply", recipe)
        assert listed in live.refusal("apply", recipe, "--wait-idle", 1)
        assert not (live.root / "srv/early").exists()

        live.converge(live.recipe(file("harmless"), file="other.yaml"))
        live.run("apply", recipe, "--allow-busy", "--reboot", exit=4)
    assert live.told() == ["reboot"]


def test_apply_waits_for_the_work_to_end(live):
    with ExitStack() as work:
        work.enter_context(live.on_gpu("train"))
        with started(live, "apply", live.recipe(*STAGES), "--wait-idle", 600) as run:
            run.wait_for(r"waiting for the GPUs.*\(train\)")
            assert not (live.root / "srv/early").exists()
            work.close()
            run.finish(exit=4)


def test_work_that_starts_during_the_run_stops_the_reboot(live):
    wait = "echo working; until [ -e /srv/made ]; do sleep 0.05; done"
    recipe = live.recipe(*STAGES, {"command": {"run": ["sh", "-c", wait], "creates": "/srv/made"}})
    with started(live, "apply", recipe, "--reboot") as run:
        run.wait_for(r"working\n")
        with live.on_gpu("train"):
            live.put("/srv/made", "")
            assert "(train)" in run.finish(exit=4)
    assert live.told() == []
