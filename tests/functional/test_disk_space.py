"""Too little disk is found while planning."""

import os

import pytest

from rigs import archives, debian
from rigs.apt import Deb
from rigs.tree import sha256
from rigs.web import WebServer

KB = 1000


@pytest.fixture
def small(as_root, scratch):
    debian.keep_mounts_private()
    with debian.mounted("tmpfs", scratch / "small", "size=256k") as place:
        yield place


@pytest.fixture
def served(scratch):
    """Gives the keys of a download with that content."""
    (scratch / "site").mkdir()
    with WebServer(scratch / "site") as server:

        def serve(content):
            (scratch / "site/file").write_bytes(content)
            return {"url": f"{server.url}/file", "sha256": sha256(scratch / "site/file")}

        yield serve


def test_steps_on_one_file_system_add_up(machine, small):
    source = machine.write("data", bytes(150 * KB))
    first, second = ({"file": {"path": small / name, "source": source}} for name in "ab")
    said = machine.refusal("apply", machine.recipe(first, second))
    assert f"too little disk: the file system of {small}" in said
    assert list(small.iterdir()) == []
    machine.converge(machine.recipe(first, {"file": {"path": "~/b", "source": source}}))


def test_a_download_must_fit_in_the_cache(machine, small, served):
    recipe = machine.recipe({"file": {"path": "~/big", **served(bytes(300 * KB))}})
    machine.flags = ["--state-dir", machine.state]
    assert "--cache-dir" in machine.refusal("plan", recipe, "--cache-dir", small / "cache")
    machine.converge(recipe, "--cache-dir", machine.cache)


def test_an_estimate_only_warns(machine, small, served):
    download = served(archives.tar({"data": os.urandom(100 * KB).hex()}))
    run = machine.converge(machine.recipe({"archive": {**download, "to": small / "kit"}}))
    assert "the disk may fill up" in run["warnings"][0]


def test_apts_own_figure_counts(image, scratch):
    deb = Deb("huge", fields={"Installed-Size": str(10**9)}).build(scratch)
    said = image.refusal("apply", image.recipe({"package": {"file": deb}}))
    assert f"too little disk: the file system of {image.root}/usr" in said
    assert image.version("huge") is None
