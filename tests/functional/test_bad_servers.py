"""With a bad server, nothing is half-written; a healthy one lets the run finish and be undone."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rigs import archives
from rigs.documents import error_text
from rigs.machine import Machine
from rigs.tree import sha256, shape
from rigs.web import PATIENCE_SECONDS, WebServer

FILLER = random.Random(6).randbytes(2000).hex()
PART = 100
PAGE = "<!DOCTYPE html>\n<html><title>Sign in</title></html>\n"
KINDS = ["file", "archive", "installer", "key"]


class Scene:
    """A machine with older files, and a recipe whose second step needs /data from a server."""

    def __init__(self, binary, folder, kind, repository):
        self.machine = machine = Machine(binary, folder)
        self.kind, self.fingerprint = kind, repository.fingerprint
        self.data = {
            "file": FILLER.encode(),
            "archive": archives.tar({"old": FILLER, "lib/new": "new"}),
            "installer": f"#!/bin/sh\necho made > ~/made\n#{FILLER}\n".encode(),
            "key": (repository.folder / "key.asc").read_bytes(),
        }[kind]
        self.served = machine.write("site/data", self.data)
        self.top = machine.home
        for name in ("first", "old", "kit/old", "etc/apt/keyrings/site.gpg"):
            machine.write(self.top / name, "older")
        if kind == "key":
            machine.write(self.top / "etc/os-release", 'ID=debian\nVERSION_ID="12"\n')
            for name in ("var/lib/dpkg/status", "usr/bin/apt-get"):
                machine.write(self.top / name, "")
            machine.flags += ["--root", self.top]

    def recipe(self, server):
        url = "https://vendor.invalid/data"
        self.machine.flags += ["--mirror", f"https://vendor.invalid={server.url}"]
        download = {"url": url, "sha256": sha256(self.data)}
        key = {"url": url, "fingerprint": self.fingerprint}
        resource = {
            "file": {"file": {"path": "~/old", **download}},
            "archive": {"archive": {"to": "~/kit", **download}},
            "installer": {"installer": {"creates": "~/made", **download}},
            "key": {"repository": {"name": "site", "url": "https://vendor.invalid", "key": key}},
        }[self.kind]
        first = {"path": "/first" if self.kind == "key" else "~/first", "content": "newer"}
        return self.machine.recipe({"file": first}, resource)

    def tree(self):
        return shape(self.top)

    def refused(self, recipe):
        return error_text(self.machine.json("apply", recipe, exit=3))


def cuts_off(scene, server, recipe):
    server.cut("/data", after=PART)
    server.cut("/data", after=0, times=99)
    assert "bytes remaining" in (said := scene.refused(recipe)) or "missing" in said
    return said


def ignores_ranges(scene, server, recipe):
    server.ignore_ranges("/data")
    server.cut("/data", after=PART, times=99)
    assert "tried 5 times" in (said := scene.refused(recipe))
    return said


def answers(status):
    def fault(scene, server, recipe):
        server.fail("/data", status, times=99)
        assert f"answered {status} (tried 5 times)" in (said := scene.refused(recipe))
        return said

    return fault


def shows_a_login_page(scene, _, recipe):
    scene.served.write_text(PAGE)
    assert "login form" in (said := scene.refused(recipe))
    return said


def stalls_until_stopped(scene, server, recipe):
    server.stall("/data", after=PART)
    with scene.machine.start(*scene.machine.command("apply", recipe)) as process:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not server.gets("/data") and time.monotonic() < deadline:
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        said = process.communicate(timeout=PATIENCE_SECONDS)[1].decode()
    assert (process.returncode, "interrupted" in said) == (3, True)


def stalls_for_good(scene, server, recipe):
    for _ in range(9):
        server.stall("/data", after=0)
    scene.machine.timeout = 600
    assert "too slow" in (said := scene.refused(recipe))
    return said


FAULTS = {
    "cuts off": cuts_off,
    "ignores ranges": ignores_ranges,
    "429": answers(429),
    "500": answers(500),
    "login page": shows_a_login_page,
    "stalls": stalls_until_stopped,
}


def undisturbed(scene):
    with WebServer(scene.served.parent) as server:
        scene.machine.run("apply", scene.recipe(server))
    return scene.tree()


def suffer(scene, fault):
    """Returns the tree after the next run, which finds the server healthy."""
    before = scene.tree()
    with WebServer(scene.served.parent) as server:
        recipe = scene.recipe(server)
        said = fault(scene, server, recipe)
        assert said is None or "/data" in said, "the error names the address"
        assert scene.tree() == before

        server.faults("/data").cuts.clear()
        server.faults("/data").failures.clear()
        scene.served.write_bytes(scene.data)
        scene.machine.converge(recipe)
    assert not list(scene.machine.cache.rglob("*.part"))
    after = scene.tree()
    warnings = scene.machine.json("undo")["warnings"]
    left = {path for path, _ in scene.tree().items() ^ before.items()}
    assert left == ({"made"} if scene.kind == "installer" else set())
    assert ("cannot take back" in str(warnings)) == (scene.kind == "installer")
    return after


def try_all(binary, scratch, repository, faults):
    """Side by side, since each spends its time in the pauses between tries."""

    def scene(kind, name):
        return Scene(binary, scratch / f"{kind} {name}", kind, repository)

    wanted = {kind: undisturbed(scene(kind, "undisturbed")) for kind in KINDS}
    with ThreadPoolExecutor(len(KINDS) * len(faults)) as pool:
        runs = {
            (kind, name): pool.submit(suffer, scene(kind, name), fault)
            for kind in KINDS
            for name, fault in faults.items()
        }
    assert {case: run.exception() for case, run in runs.items() if run.exception()} == {}
    assert [case for case, run in runs.items() if run.result() != wanted[case[0]]] == []


def test_each_fault_with_each_kind_of_download(binary, scratch, apt_repository, as_root):
    try_all(binary, scratch, apt_repository, FAULTS)


@pytest.mark.real
def test_a_server_that_stays_silent_is_given_up(binary, scratch, apt_repository, as_root):
    try_all(binary, scratch, apt_repository, {"stalls": stalls_for_good})
