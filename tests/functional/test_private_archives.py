"""The files of a private archive are private, unless they are software for all users."""

import pytest

from rigs import archives
from rigs.tree import mode_of, sha256

DATA = archives.tar({"key": "invented", "tool": archives.File("", 0o755)})
PRIVATE, PUBLIC = (0o600, 0o700), (0o644, 0o755)


def modes_in(folder):
    return mode_of(folder / "key"), mode_of(folder / "tool")


def archive(to, **keys):
    return {"archive": {"to": to, "sha256": sha256(DATA), **keys}}


@pytest.mark.parametrize(
    ("to", "keys", "modes"),
    [
        ("etc/app", {}, PRIVATE),
        ("etc/app", {"mode": "0640"}, (0o640, 0o640)),
        ("usr/local/cuda", {}, PUBLIC),
        ("opt/tensorrt", {}, PUBLIC),
    ],
)
def test_where_a_private_source_counts(as_root, machine, to, keys, modes):
    root = machine.write("tree/etc/os-release", 'ID=debian\nVERSION_ID="12"\n').parents[1]
    source = machine.write("a.tgz", DATA, 0o600)
    machine.converge(machine.recipe(archive(f"/{to}", source=source, **keys)), "--root", root)
    assert modes_in(root / to) == modes


def test_the_files_follow_their_source_and_stay_private_once_it_is_gone(machine):
    source = machine.write("a.tgz", DATA)
    recipe = machine.recipe(archive("~/out", url=source.as_uri()))
    machine.converge(recipe)
    assert modes_in(machine.home / "out") == PUBLIC
    source.chmod(0o600)
    machine.run("check", recipe, exit=2)
    machine.converge(recipe)
    source.unlink()
    machine.settled(recipe)
    assert modes_in(machine.home / "out") == PRIVATE
