"""A large file is read again only if its size, times or inode have changed."""

import mmap
import os
import re
import time

import pytest

from rigs import archives, debian
from rigs.site import call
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


def test_what_only_deep_finds_is_fixed_by_the_command_that_it_names(machine, recipe):
    file = machine.home / "kit/large"
    with file.open("r+b") as handle, mmap.mmap(handle.fileno(), 0) as mapping:
        mapping[0] = mapping[0]
        machine.run("apply", recipe)
        mapping[0] ^= 1
    assert "--deep" in machine.run("check", recipe, "--deep", exit=2).output
    machine.run("apply", recipe, "--deep")
    assert file.read_text() == LARGE


@pytest.mark.real
def test_an_edit_in_the_second_of_the_unpacking_is_seen(machine):
    debian.keep_mounts_private()
    disk = machine.write("disk", b"\0" * (16 << 20))
    call("mkfs.ext4", "-qI", "128", disk)  # Such inodes have no room for parts of a second.
    kit = machine.write("kit.tgz", archives.tar({"large": LARGE}))
    recipe = machine.recipe({"archive": {"url": kit.as_uri(), "sha256": sha256(kit), "to": "~/k"}})
    call("mount", "-o", "loop", disk, machine.home)
    try:
        time.sleep(1 - time.time() % 1)
        machine.run("apply", recipe)
        file = machine.home / "k/large"
        old = file.stat()
        file.write_text(LARGE.upper())
        os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
        machine.run("check", recipe, exit=2)
    finally:
        call("umount", machine.home)
