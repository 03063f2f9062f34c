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


class Context:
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


def cuts_off(context, server, recipe):
    server.cut("/data", after=PART)
    server.cut("/data", after=0, times=99)
    assert "bytes remaining" in (said := context.refused(recipe)) or "missing" in said
    return said


def ignores_ranges(context, server, recipe):
    server.ignore_ranges("/data")
    server.cut("/data", after=PART, times=99)
    assert "tried 5 times" in (said := context.refused(recipe))
    return said


def answers(status):
    def fault(context, server, recipe):
        server.fail("/data", status, times=99)
        assert f"answered {status} (tried 5 times)" in (said := context.refused(recipe))
        return said

    return fault


def shows_a_login_page(context, _, recipe):
    context.served.write_text(PAGE)
    assert "login form" in (said := context.refused(recipe))
    return said


def stalls_until_stopped(context, server, recipe):
    server.stall("/data", after=PART)
    with context.machine.start(*context.machine.command("apply", recipe)) as process:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not server.gets("/data") and time.monotonic() < deadline:
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        said = process.communicate(timeout=PATIENCE_SECONDS)[1].decode()
    assert (process.returncode, "interrupted" in said) == (3, True)


def stalls_for_good(context, server, recipe):
    for _ in range(9):
        server.stall("/data", after=0)
    context.machine.timeout = 600
    assert "too slow" in (said := context.refused(recipe))
    return said


FAULTS = {
    "cuts off": cuts_off,
    "ignores ranges": ignores_ranges,
    "429": answers(429),
    "500": answers(500),
    "login page": shows_a_login_page,
    "stalls": stalls_until_stopped,
}


def undisturbed(context):
    with WebServer(context.served.parent) as server:
        context.machine.run("apply", context.recipe(server))
    return context.tree()


def suffer(context, fault):
    """Returns the tree after the next run, which finds the server healthy."""
    before = context.tree()
    with WebServer(context.served.parent) as server:
        recipe = context.recipe(server)
        said = fault(context, server, recipe)
        assert said is None or "/data" in said, "the error names the address"
        assert context.tree() == before

        server.faults("/data").cuts.clear()
        server.faults("/data").failures.clear()
        context.served.write_bytes(context.data)
        context.machine.converge(recipe)
    assert not list(context.machine.cache.rglob("*.part"))
    after = context.tree()
    warnings = context.machine.json("undo")["warnings"]
    left = {path for path, _ in context.tree().items() ^ before.items()}
    assert left == ({"made"} if context.kind == "installer" else set())
    assert ("cannot take back" in str(warnings)) == (context.kind == "installer")
    return after


def try_all(binary, scratch, repository, faults):
    """Side by side, since each spends its time in the pauses between tries."""

    def context(kind, name):
        return Context(binary, scratch / f"{kind} {name}", kind, repository)

    wanted = {kind: undisturbed(context(kind, "undisturbed")) for kind in KINDS}
    with ThreadPoolExecutor(len(KINDS) * len(faults)) as pool:
        runs = {
            (kind, name): pool.submit(suffer, context(kind, name), fault)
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
