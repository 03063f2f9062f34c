"""A large file is read again only if its size, times or inode have changed."""

import os
import re

import pytest

from rigs import archives
from rigs.tree import sha256, snapshot, touched

LARGE = "library\n" * 400_000


@pytest.fixture
def recipe(machine):
    kit = machine.write("kit.tgz", archives.tar({"large": LARGE, "small": "text\n"}))
    made = machine.recipe({"archive": {"url": kit.as_uri(), "sha256": sha256(kit), "to": "~/kit"}})
    machine.run("apply", made)
    return made


def names_read(machine, *args):
    log = machine.folder / "strace.log"
    machine.execute("strace", "-fqy", "-e", "trace=read", "-o", log, *machine.command(*args))
    return set(re.findall(r"/home/kit/(\w+)>", log.read_text(errors="replace")))


@pytest.mark.parametrize("command", ["check", "apply"])
def test_an_untouched_file_is_read_only_on_request(machine, recipe, command):
    assert (machine.home / "kit/large").read_text() == LARGE
    assert names_read(machine, command, recipe) == {"small"}
    assert names_read(machine, command, recipe, "--deep") == {"small", "large"}


@pytest.mark.parametrize("how", ["in place", "replaced"])
def test_a_change_that_keeps_size_and_time_is_seen(machine, recipe, how):
    file = machine.home / "kit/large"
    old = file.stat()
    if how == "replaced":
        file.unlink()
    file.write_text(LARGE.upper())
    os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
    before = snapshot(machine.state)
    assert "large differs" in machine.run("check", recipe, exit=2).stdout
    assert touched(before, snapshot(machine.state)) == set()
    machine.converge(recipe)
    assert file.read_text() == LARGE


@pytest.mark.parametrize("damage", [lambda text: "", lambda text: text[:-9], str.upper])
def test_a_damaged_record_costs_only_the_reading(machine, recipe, damage):
    (record,) = machine.state.glob("*/hashes/*")
    record.write_text(damage(record.read_text()))
    assert names_read(machine, "check", recipe) == {"small", "large"}
    machine.settled(recipe)
    assert names_read(machine, "check", recipe) == {"small"}
