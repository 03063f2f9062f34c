"""Downloads over HTTP: cuts, retries, redirects, logins, certificates and proxies."""

import gzip
import random
import signal
import time
from contextlib import contextmanager

import pytest

from rigs.tree import sha256
from rigs.watch import started
from rigs.web import PATIENCE_SECONDS, Authority, Proxy, WebServer, with_login

DATA = random.Random(1).randbytes(300_000)
PART = 100_000
LOGIN = ("someone", "hush-hush")


@pytest.fixture
def site(machine):
    return machine.write("site/data", DATA).parent


@pytest.fixture
def server(site):
    with WebServer(site) as started:
        yield started


@pytest.fixture(scope="module")
def authority(session_scratch):
    return Authority(session_scratch / "downloads-authority")


def wanted(url, data=DATA, path="~/data"):
    return {"file": {"path": path, "url": url, "sha256": sha256(data)}}


def install(machine, url, *flags, data=DATA, **options):
    result = machine.run("apply", machine.recipe(wanted(url, data)), *flags, **options)
    assert (machine.home / "data").read_bytes() == data
    return result


def refusal(machine, url, *flags, **options):
    text = machine.refusal("apply", machine.recipe(wanted(url)), *flags, **options)
    assert not (machine.home / "data").exists()
    return text


def ranges(server):
    return [request.headers.get("range") for request in server.gets("/data")]


def cached_bytes(machine):
    return sum(file.stat().st_size for file in machine.cache.rglob(f"{sha256(DATA)}*"))


@contextmanager
def stalled_run(machine, server):
    """An apply that has the first part of the file, and waits for the rest."""
    go_on = server.stall("/data", after=PART)
    recipe = machine.recipe(wanted(f"{server.url}/data"))
    with machine.start(*machine.command("apply", recipe)) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while cached_bytes(machine) < PART:
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process, go_on
        finally:
            process.kill()


def leave_a_part(machine, server):
    with stalled_run(machine, server):
        server.requests.clear()


def test_the_cache_serves_a_second_time_and_offline(machine, server):
    assert "offline" in refusal(machine, f"{server.url}/data", "--offline")
    assert server.requests == []
    install(machine, f"{server.url}/data")

    server.requests.clear()
    for flags in ([], ["--offline"]):
        (machine.home / "data").unlink()
        install(machine, f"{server.url}/data", *flags)
    assert server.requests == []


def test_downloads_run_side_by_side(machine, server):
    files = {f"{n}.bin": DATA[n:] for n in range(8)}
    for name, data in files.items():
        machine.write(f"site/{name}", data)
    server.barrier(6)
    resources = [wanted(f"{server.url}/{name}", data, f"~/{name}") for name, data in files.items()]
    machine.run("apply", machine.recipe(*resources))
    assert {name: (machine.home / name).read_bytes() for name in files} == files


@pytest.mark.parametrize("refused", [None, 403, 405, 501])
def test_a_plan_learns_the_size_without_keeping_the_file(machine, server, refused):
    if refused:
        server.fail("/data", refused, method="HEAD")
    plan = machine.json("plan", machine.recipe(wanted(f"{server.url}/data")))
    assert sum(step["download_bytes"] for step in plan["steps"]) == len(DATA)
    assert [r.method for r in server.requests] == (["HEAD", "GET"] if refused else ["HEAD"])
    assert cached_bytes(machine) == 0


def test_cuts_are_resumed_for_as_long_as_there_is_progress(machine, server):
    server.cut("/data", after=1000, times=6)
    result = install(machine, f"{server.url}/data")
    assert ranges(server) == [None] + [f"bytes={n}000-" for n in range(1, 7)]
    assert "trying again" in result.output


def test_a_server_that_ignores_ranges_sends_it_all_again(machine, server):
    server.cut("/data", after=PART)
    server.ignore_ranges("/data")
    install(machine, f"{server.url}/data")
    assert [request.status for request in server.gets("/data")] == [200, 200]


def test_the_same_bytes_again_are_no_progress(machine, server):
    server.cut("/data", after=PART, times=100)
    server.ignore_ranges("/data")
    assert "tried 5 times" in refusal(machine, f"{server.url}/data")
    assert len(server.gets("/data")) == 6


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_is_resumed_by_the_next(machine, server, how):
    with stalled_run(machine, server) as (process, _):
        process.send_signal(how)
        assert process.wait(PATIENCE_SECONDS / 2) != 0
    assert not (machine.home / "data").exists()
    install(machine, f"{server.url}/data")
    assert ranges(server) == [None, f"bytes={PART}-"]


@pytest.mark.parametrize(
    ("part", "statuses"),
    [(b"x" * PART, [206, 200]), (DATA + b"more", [416, 200]), (DATA, [416])],
    ids=["damaged", "too long", "whole"],
)
def test_a_part_from_an_earlier_run_is_not_trusted(machine, server, part, statuses):
    leave_a_part(machine, server)
    next(machine.cache.rglob("*.part")).write_bytes(part)
    install(machine, f"{server.url}/data")
    assert [request.status for request in server.gets("/data")] == statuses


def test_an_error_page_does_not_spoil_the_part(machine, server):
    leave_a_part(machine, server)
    server.fail("/data", 503)
    install(machine, f"{server.url}/data")
    assert ranges(server) == [f"bytes={PART}-"] * 2


def test_two_processes_share_one_download(machine, server):
    recipe = machine.recipe(wanted(f"{server.url}/data", path="~/other"), file="other.yaml")
    machine.flags = ["--cache-dir", machine.cache]
    machine.env["PROVISION_STATE_DIR"] = machine.state
    with stalled_run(machine, server) as (first, go_on):
        env = {"PROVISION_STATE_DIR": machine.folder / "other-state"}
        with machine.start(*machine.command("apply", recipe, "--json"), env=env) as second:
            waited = any(b"waiting for another process" in line for line in second.stderr)
            go_on.set()
            second.communicate(timeout=PATIENCE_SECONDS)
        assert (waited, first.wait(PATIENCE_SECONDS), second.returncode) == (True, 0, 0)
    assert (machine.home / "data").read_bytes() == (machine.home / "other").read_bytes() == DATA
    assert len(server.gets("/data")) == 1


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_fault_is_retried(machine, server, status):
    server.fail("/data", status)
    install(machine, f"{server.url}/data")
    assert [request.status for request in server.gets("/data")] == [status, 200]


def test_pauses_double_unless_the_server_names_a_longer_one(machine, server):
    server.fail("/data", 429, headers={"Retry-After": "2"})
    server.fail("/data", 503, headers={"Retry-After": "3600"})
    with started(machine, "apply", machine.recipe(wanted(f"{server.url}/data"))) as run:
        run.wait_for("429; trying again in 2 s")
        run.wait_for("503; trying again in 30 s")


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (403, 1), (404, 1), (502, 5)])
def test_a_lasting_fault_ends_the_run(machine, server, status, tries):
    server.fail("/data", status, times=100)
    assert f"answered {status}" in refusal(machine, f"{server.url}/data")
    assert len(server.gets("/data")) == tries
    assert cached_bytes(machine) == 0


def test_a_login_page_is_named_as_the_cause_of_a_wrong_hash(machine, server):
    page = machine.write("site/data", "<!DOCTYPE html>\n<title>Log in</title>" + " " * 100)
    server.cut("/data", after=50)
    text = refusal(machine, f"{server.url}/data")
    assert f"expected {sha256(DATA)}" in text
    assert f"received {sha256(page)}" in text
    assert "HTML" in text
    assert ranges(server) == [None, "bytes=50-", None]
    assert cached_bytes(machine) == 0


def test_a_content_encoding_is_not_undone(machine, server):
    packed = gzip.compress(DATA)
    machine.write("site/data.tgz", packed)
    server.add_header("/data.tgz", "Content-Encoding", "gzip")
    install(machine, f"{server.url}/data.tgz", data=packed)


def test_a_content_encoding_is_undone_if_the_hash_is_that_of_the_content(machine, server):
    machine.write("site/packed", gzip.compress(DATA))
    machine.write("site/other", gzip.compress(DATA + b"more"))
    assert "Content-Encoding" not in refusal(machine, f"{server.url}/packed")
    for path in ("/packed", "/other"):
        server.add_header(path, "Content-Encoding", "gzip")
    assert "Content-Encoding: gzip" in refusal(machine, f"{server.url}/other")
    install(machine, f"{server.url}/packed")


def test_an_empty_file(machine, server):
    machine.write("site/empty", b"")
    install(machine, f"{server.url}/empty", data=b"")


def test_a_mirror_takes_the_place_of_the_address(machine, site, server):
    with WebServer(site) as mirror:
        install(machine, f"{server.url}/far/data", "--mirror", f"{server.url}/far/={mirror.url}")
    assert server.requests == []


def test_a_download_resumes_through_redirects(machine, server):
    server.redirect("/old", "moved", 301)
    server.redirect("/moved", f"{server.url}/data", 307)
    server.cut("/data", after=PART)
    install(machine, f"{server.url}/old")
    assert ranges(server) == [None, f"bytes={PART}-"]


def test_a_redirect_leads_neither_to_the_disk_nor_in_circles(machine, site, server):
    server.redirect("/local", (site / "data").as_uri())
    server.redirect("/loop", "/loop")
    assert "not a web address" in refusal(machine, f"{server.url}/local")
    assert "redirects more than" in refusal(machine, f"{server.url}/loop")


def test_netrc_gives_the_login(machine, site):
    with WebServer(site, login=LOGIN) as server:
        assert ".netrc" in refusal(machine, f"{server.url}/data")
        entry = f"machine {server.host} login {LOGIN[0]} password {LOGIN[1]}\n"
        machine.write(machine.home / ".netrc", entry, 0o600)
        install(machine, f"{server.url}/data")


@pytest.mark.parametrize("source", ["address", "netrc"])
def test_a_login_follows_a_redirect_to_its_own_host_only(machine, site, source):
    with (
        WebServer(site, login=LOGIN, host="front.invalid") as front,
        WebServer(site, host="store.invalid") as store,
        Proxy(front, store) as proxy,
    ):
        front.redirect("/first", f"{front.url}/second")
        front.redirect("/second", f"{store.url}/data")
        url = f"{front.url}/first"
        if source == "netrc":
            entry = f"machine {front.host} login {LOGIN[0]} password {LOGIN[1]}\n"
            machine.write(machine.home / ".netrc", entry, 0o600)
        install(
            machine, with_login(url, LOGIN) if source == "address" else url, "--proxy", proxy.url
        )
    assert {request.headers.get("authorization") for request in store.requests} == {None}


def test_secrets_of_an_address_are_neither_shown_nor_logged(machine, site):
    with WebServer(site, login=LOGIN) as server:
        address = with_login(server.url, LOGIN) + "/{}?token=" + LOGIN[1]
        shown = refusal(machine, address.format("missing"))
        server.fail("/data", 503)
        shown += install(machine, address.format("data")).output
    logs = [file.read_text() for file in machine.state.rglob("*") if file.is_file()]
    assert "404" in shown
    assert logs
    assert LOGIN[1] not in shown + "".join(logs)


def test_a_sites_authority_is_trusted_once_it_is_named(machine, site, authority):
    with WebServer(site, tls=authority) as server:
        text = refusal(machine, f"{server.url}/data")
        assert "certificate" in text
        assert "tried" not in text
        install(machine, f"{server.url}/data", "--ca-file", authority.file)
    assert list(machine.tmp.iterdir()) == []


def test_a_certificate_for_another_host_is_refused(machine, site, authority):
    with WebServer(site, tls=authority, host="other.invalid") as server:
        url = f"https://127.0.0.1:{server.port}/data"
        assert "certificate" in refusal(machine, url, "--ca-file", authority.file)
    assert server.requests == []


def test_each_scheme_takes_its_own_proxy_across_a_redirect(machine, site, authority):
    with (
        WebServer(site, host="plain.invalid") as plain,
        WebServer(site, host="secure.invalid", tls=authority) as secure,
        Proxy(plain, login=LOGIN) as plain_proxy,
        Proxy(secure, login=LOGIN) as secure_proxy,
    ):
        plain.redirect("/data", f"{secure.url}/data")
        machine.env["http_proxy"] = with_login(plain_proxy.url, LOGIN)
        machine.env["https_proxy"] = with_login(secure_proxy.url, LOGIN)
        install(machine, f"{plain.url}/data", "--ca-file", authority.file)
    assert {request.method for request in secure_proxy.requests} == {"CONNECT"}


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_is_named(machine, scheme):
    with Proxy(login=LOGIN) as proxy:
        text = refusal(machine, f"{scheme}://files.invalid/data", "--proxy", proxy.url)
    assert "the proxy answered 407" in text
    assert len(proxy.requests) == 1


def test_no_proxy_goes_past_the_proxy(machine, server):
    with Proxy() as proxy:
        machine.env["http_proxy"] = proxy.url
        assert "403" in refusal(machine, f"{server.url}/data")
        install(machine, f"{server.url}/data", env={"no_proxy": f"a.invalid,{server.host}"})
