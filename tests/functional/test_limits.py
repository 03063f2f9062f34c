"""The limits of docs/safety.md: real use is far inside them, and past one comes a refusal."""

import gzip
import os
import tarfile

import pytest

from rigs.tree import sha256
from rigs.web import WebServer

START = "version: 1\nname: big\n"


@pytest.fixture
def machine(ordinary):
    """A limit that failed must not use up this machine's memory or disk."""
    ordinary.wrapper = ["prlimit", "--data=2000000000", "--fsize=100000000"]
    return ordinary


def lines(pattern, count):
    return "".join(pattern.format(n=n, next=n + 1) + "\n" for n in range(count))


PAST = {
    "size": (lambda: "#" * 16_000_000, "16.0 MB"),
    "nesting": (lambda: "description: " + "[" * 65 + "]" * 65, "64 levels"),
    "nesting by aliases": (
        lambda: "a0: &a0 x\n" + lines("a{next}: &a{next} [*a{n}]", 70),
        "64 lev",
    ),
    "aliases of values": (
        lambda: "a0: &a0 [x]\n" + lines("a{next}: &a{next} [*a{n}, *a{n}, *a{n}]", 40),
        "1,000,000 values",
    ),
    "aliases of text": (lambda: f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 9999}]", "64.0 MB"),
    "variables that double": (
        lambda: (
            "description: ${{ v40 }}\nvars:\n  v0: x\n"
            + lines("  v{next}: ${{{{ v{n} }}}}${{{{ v{n} }}}}", 40)
        ),
        "64.0 MB",
    ),
    "a chain of variables": (
        lambda: (
            "description: ${{ v70 }}\nvars:\n  v0: x\n" + lines("  v{next}: ${{{{ v{n} }}}}", 70)
        ),
        "64 levels",
    ),
    "resources": (lambda: "resources:\n" + "- directory: {path: a}\n" * 20_001, "20,000 resources"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_recipe_past_a_limit(machine, name):
    text, limit = PAST[name]
    said = machine.refusal("apply", machine.write("big.yaml", START + text()))
    assert f"past the limit of {limit}" in said


def test_standard_input_has_the_same_limit(machine):
    assert "limit of 16.0 MB" in machine.refusal("validate", "-", input=START + "#" * 16_000_000)


def test_an_unset_variable_is_reported_however_often_it_is_doubled(machine):
    text = "description: ${{ v60 }}\nvars:\n  v0:\n"
    text += lines("  v{next}: ${{{{ v{n} }}}}${{{{ v{n} }}}}", 60)
    assert "'v0' has no value" in machine.refusal("validate", "-", input=START + text)


def test_includes(machine):
    for n in range(1001):
        machine.write(f"wide/{n}.yaml", START)
    names = [f"wide/{n}.yaml" for n in range(1001)]
    machine.run("validate", machine.recipe(include=names[:1000]))
    assert "limit of 1,000 included" in machine.refusal("validate", machine.recipe(include=names))
    for n in range(66):
        machine.write(f"deep/{n}.yaml", f"{START}include: {n + 1}.yaml")
    assert "limit of 64 levels" in machine.refusal("validate", "deep/0.yaml")


def test_thousands_of_mistakes_are_cut_short(machine):
    text = "resources:\n" + lines("- directory: {{path: ~/{n}, mod: 700}}", 2000)
    errors = machine.json("validate", "-", input=START + text, exit=3)["errors"]
    assert [error["line"] for error in errors[:-1]] == list(range(4, 104))
    assert "more than these 100" in errors[-1]["message"]


def many_files(machine, count):
    """Each waits for the next, which is the deepest order that there can be."""
    text = lines(
        "- file: {{id: f{n}, path: ~/d/{n}, content: x, mode: 600, after: f{next}}}", count
    )
    return machine.write(
        "many.yaml", f"{START}resources:\n{text}".replace(f", after: f{count}", "")
    )


@pytest.mark.real
def test_as_many_resources_as_are_allowed_are_applied(machine):
    machine.timeout = 1200
    recipe = many_files(machine, 20_000)
    machine.run("apply", recipe)
    assert len(list((machine.home / "d").iterdir())) == 20_000
    machine.run("check", recipe)


@pytest.mark.parametrize("told", ["when planning", "when fetching"])
def test_a_download_that_is_too_large_is_not_begun(machine, told):
    data = machine.write("site/data", "start")
    with WebServer(data.parent) as server:
        server.add_header("/data", "Content-Length", "100000000001")
        if told == "when fetching":
            server.fail("/data", 200, method="HEAD")
        file = {"path": "~/a", "url": f"{server.url}/data", "sha256": sha256(data)}
        assert "past the limit of 100.0 GB" in machine.refusal(
            "apply", machine.recipe({"file": file})
        )
        assert len(server.gets("/data")) == (told == "when fetching")
    assert not list(machine.cache.rglob("*.part"))


def header(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf(tarfile.PAX_FORMAT)


def sparse(name, size):
    """A member that is one hole."""
    extent = {"GNU.sparse.size": str(size), "GNU.sparse.map": f"{size},0"}
    return header(name, pax_headers={"GNU.sparse.numblocks": "1", **extent})


def unpacking(machine, data):
    kit = machine.write("kit.tar.gz", data + gzip.compress(bytes(1024)))
    return machine.recipe({"archive": {"source": kit, "sha256": sha256(kit), "to": "~/kit"}})


ARCHIVES = {
    "200.0 GB": lambda: gzip.compress(sparse("a", 1000) + sparse("b", 200_000_000_000 - 999)),
    "4,096 bytes": lambda: gzip.compress(header("a/" * 2100 + "b")),
    "200,000 entries": lambda: gzip.compress(header("a", type=tarfile.DIRTYPE) * 10_001) * 20,
    "32.0 MB": lambda: gzip.compress(header("a" * 4000) * 1000) * 9,
}


@pytest.mark.parametrize("limit", ARCHIVES)
def test_an_archive_past_a_limit(machine, limit):
    recipe = unpacking(machine, ARCHIVES[limit]())
    assert f"past the limit of {limit}" in machine.refusal("apply", recipe)
    assert list(machine.home.iterdir()) == []


def test_folders_that_names_only_imply_count_too(machine):
    names = b"".join(header(f"{n}/" + "a/" * 1500 + "b") for n in range(30))
    assert "past the limit" in machine.refusal("apply", unpacking(machine, gzip.compress(names)))


@pytest.mark.parametrize("size", [16_000_001, 15_999_990, 3_000_000_000])
def test_a_file_that_is_too_large_to_edit(machine, size):
    file = machine.write("home/rc", "x" * min(size, 16_000_000))
    os.truncate(file, size)
    recipe = machine.recipe({"block": {"path": "~/rc", "name": "a", "content": "b"}})
    assert "past the limit of 16.0 MB" in machine.refusal("apply", recipe)
    assert file.stat().st_size == size


@pytest.mark.real
def test_a_toolkit_of_ten_gigabytes_is_planned(machine):
    recipe = unpacking(machine, gzip.compress(sparse("libbig.so", 10_000_000_000)))
    result = machine.execute(*machine.command("plan", recipe), exit=None)
    assert "10.0 GB" in result.output  # As the plan's size, or as more than this disk has.
    assert "limit" not in result.output
