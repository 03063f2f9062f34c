"""Archives, through the binary. Unit tests cover the formats in depth."""

import io
import os
import shutil
import zipfile

import pytest

from rigs.archives import MTIME, File, Hardlink, Symlink, tar, windows_zip
from rigs.debian import USER, USER_IDS
from rigs.tree import changed, mode_of, owner_of, sha256, snapshot, touched
from rigs.web import WebServer

KIT = {"bin/run": File("run", 0o755), "lib/a.so.1": "one", "lib/a.so": Symlink("a.so.1")}


def unpacking(machine, data, **keys):
    machine.write("kit.archive", data)
    return machine.recipe(
        {"archive": {"source": "kit.archive", "sha256": sha256(data), "to": "~/kit", **keys}}
    )


def files_in(folder):
    return sorted(path for path, entry in snapshot(folder).items() if entry.type != "d")


@pytest.mark.parametrize("form", ["", "gz", "bz2", "xz", "zst"])
def test_tar(machine, form):
    data = tar(KIT, form.replace("zst", ""))
    if form == "zst":
        machine.execute("zstd", machine.write("kit.tar", data))
        data = (machine.folder / "kit.tar.zst").read_bytes()
    machine.converge(unpacking(machine, data))
    assert files_in(machine.home / "kit") == sorted(KIT)
    assert str((machine.home / "kit/lib/a.so").readlink()) == "a.so.1"
    assert mode_of(machine.home / "kit/bin/run") == 0o755


def test_a_zip_from_windows_gets_sane_modes(machine):
    machine.converge(unpacking(machine, windows_zip({"include/a.h": "header"})))
    header = machine.home / "kit/include/a.h"
    assert header.read_text() == "header"
    assert mode_of(header) & 0o447 == 0o444
    assert mode_of(header.parent) == 0o755


@pytest.mark.parametrize("damage", ["same size and time", "link", "deleted", "mode"])
def test_only_what_differs_is_written(machine, damage):
    recipe = unpacking(machine, tar(KIT))
    machine.converge(recipe)
    machine.write("home/kit/lib/mine", "not the archive's")
    sound = snapshot(machine.home)
    victim = machine.home / "kit/lib" / ("a.so" if damage == "link" else "a.so.1")
    times = victim.stat().st_atime_ns, victim.stat().st_mtime_ns
    victim.unlink()
    if damage == "link":
        victim.symlink_to("mine")
    elif damage != "deleted":
        machine.write(victim, *(("one", 0o600) if damage == "mode" else ("two", 0o644)))
        os.utime(victim, ns=times)
    machine.run("check", recipe, exit=2)
    machine.converge(recipe)
    assert changed(sound, snapshot(machine.home)) <= {str(victim.relative_to(machine.home))}
    assert (victim.read_text(), mode_of(victim)) == ("one", 0o644)


def test_check_needs_neither_the_server_nor_the_cache(machine):
    file = machine.write("www/kit.tgz", tar(KIT))
    with WebServer(file.parent) as server:
        kit = {"url": f"{server.url}/kit.tgz", "sha256": sha256(file), "to": "~/kit"}
        recipe = machine.recipe({"archive": kit})
        machine.converge(recipe)
        shutil.rmtree(machine.cache)
        server.requests.clear()
        machine.run("check", recipe)
        machine.settled(recipe)
        (machine.home / "kit/bin/run").unlink()
        machine.run("check", recipe, exit=2)
        assert server.requests == []

        shutil.rmtree(machine.state)
        machine.run("check", recipe, exit=2)
        machine.converge(recipe)
    assert files_in(machine.home / "kit") == sorted(KIT)


@pytest.mark.parametrize(
    ("to", "lands"),
    [("near", "near"), ("~/it's a $(name)", "home/it's a $(name)"), ("~/link", "home/real")],
)
def test_destinations(machine, to, lands):
    (machine.home / "real").mkdir()
    (machine.home / "link").symlink_to("real")
    machine.converge(unpacking(machine, tar(KIT), to=to), cwd="/")
    assert files_in(machine.folder / lands) == sorted(KIT)


def test_a_destination_that_links_to_a_file_is_refused(machine):
    file = machine.write("home/file", "precious")
    (machine.home / "kit").symlink_to(file)
    assert str(machine.home) in machine.refusal("apply", unpacking(machine, tar(KIT)))
    assert file.read_text() == "precious"


def test_an_ordinary_user_unpacks_only_where_they_may(ordinary):
    ordinary.converge(unpacking(ordinary, tar(KIT)))
    assert owner_of(ordinary.home / "kit/bin/run") == owner_of(ordinary.home)
    closed = ordinary.folder / "closed"
    closed.mkdir(mode=0o555)
    assert "root" in ordinary.refusal("apply", unpacking(ordinary, tar(KIT), to=closed / "kit"))
    assert list(closed.iterdir()) == []


def test_owner_group_and_mode_reach_unlisted_folders(image):
    image.converge(unpacking(image, tar(KIT), to="/opt/kit", owner=USER, group="staff", mode="640"))
    kit = snapshot(image.root / "opt/kit")
    assert {entry.owner for entry in kit.values()} == {(USER_IDS[0], 50)}
    assert (kit["bin/run"].mode, kit["bin"].mode) == (0o640, 0o755)


def test_dangerous_mode_bits_are_dropped(machine):
    machine.converge(unpacking(machine, tar({"a": File("", 0o6757)})))
    assert mode_of(machine.home / "kit/a") == 0o755


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("pack", [tar, windows_zip])
def test_names_beyond_ascii(machine, locale, pack):
    machine.converge(unpacking(machine, pack({"é/深.txt": "text"})), env={"LC_ALL": locale})
    assert files_in(machine.home / "kit") == ["é/深.txt"]


def test_strip_include_and_exclude(machine):
    names = ("include/a.h", "include/b.txt", "lib/a.so", "lib/a.a", "doc/a.h.html")
    data = tar({f"top/{name}": name for name in names})
    machine.converge(
        unpacking(machine, data, strip=1, include=["include/*.h", "lib"], exclude=["lib/*.a"])
    )
    assert files_in(machine.home / "kit") == ["include/a.h", "lib/a.so"]


def test_keep_newer(machine):
    for name, mtime in (("newer", MTIME + 10), ("older", MTIME - 10)):
        os.utime(machine.write(f"home/kit/{name}", "mine"), (mtime, mtime))
    machine.converge(
        unpacking(machine, tar({"newer": "theirs", "older": "theirs"}), keep_newer=True)
    )
    assert (machine.home / "kit/newer").read_text() == "mine"
    assert (machine.home / "kit/older").read_text() == "theirs"


def test_absent_keeps_what_is_not_the_archives(machine):
    machine.converge(unpacking(machine, data := tar(KIT)))
    machine.write("home/kit/lib/mine", "")
    machine.converge(unpacking(machine, data, state="absent"))
    assert set(snapshot(machine.home / "kit")) == {".", "lib", "lib/mine"}


ESCAPES = {
    "dots": lambda outside: {"../outside/victim": "evil"},
    "inner dots": lambda outside: {"a/../../outside/victim": "evil"},
    "absolute": lambda outside: {f"{outside}/victim": "evil"},
    "relative link": lambda outside: {"door": Symlink("../outside"), "door/victim": "evil"},
    "absolute link": lambda outside: {"door": Symlink(str(outside)), "door/victim": "evil"},
    "hard link with dots": lambda outside: {"twin": Hardlink("../outside/victim")},
    "hard link through a link": lambda outside: {
        "door": Symlink(str(outside)),
        "twin": Hardlink("door/victim"),
    },
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_entry_that_would_land_outside_is_refused(machine, escape):
    victim = machine.write("home/outside/victim", "safe")
    recipe = unpacking(machine, tar({"harmless": "", **ESCAPES[escape](victim.parent)}))
    before = snapshot(machine.home)
    said = machine.refusal("apply", recipe)
    assert any(name in said for name in ("victim", "door", "twin"))
    assert touched(before, snapshot(machine.home)) == set()
    assert victim.stat().st_nlink == 1


def test_a_link_already_in_the_destination_does_not_lead_outside(machine):
    victim = machine.write("home/outside/victim", "safe")
    (machine.home / "kit").mkdir()
    (machine.home / "kit/door").symlink_to(victim.parent)
    assert "door" in machine.refusal("apply", unpacking(machine, tar({"door/victim": "evil"})))
    assert victim.read_text() == "safe"


def test_a_wrong_hash_shows_both_and_installs_nothing(machine):
    data, claimed = tar(KIT), sha256(b"something else")
    said = machine.refusal("apply", unpacking(machine, data, sha256=claimed))
    assert claimed in said
    assert sha256(data) in said
    assert list(machine.home.iterdir()) == []


@pytest.mark.parametrize(
    "data", [b"<html>Please log in</html>", tar(KIT)[:-40]], ids=["page", "cut"]
)
def test_what_is_not_a_whole_archive_is_refused(machine, data):
    assert "cannot read the archive" in machine.refusal("apply", unpacking(machine, data))
    assert list(machine.home.iterdir()) == []


def test_a_conda_package_unpacks_as_the_files_that_it_installs(machine):
    inner = machine.write("pkg-kit-1-0.tar", tar(KIT, ""))
    machine.execute("zstd", inner)
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as outer:
        outer.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        outer.writestr("info-kit-1-0.tar.zst", "")
        outer.write(f"{inner}.zst", f"{inner.name}.zst")
    machine.converge(unpacking(machine, package.getvalue()))
    assert files_in(machine.home / "kit") == sorted(KIT)
    assert (machine.home / "kit/lib/a.so").read_text() == "one"
