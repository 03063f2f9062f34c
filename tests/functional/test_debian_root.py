"""A whole recipe on a real Debian, judged by Debian's own tools."""

from rigs import archives
from rigs.apt import Deb, Repository
from rigs.debian import USER, USER_IDS
from rigs.tree import owner_of, sha256, snapshot, touched
from rigs.web import WebServer


def test_repository_held_package_tarball_and_shell_file(image, keyring, scratch):
    vendor = Repository(scratch / "vendor", keyring, "vendor")
    vendor.publish(
        [Deb("libcudnn7", "7.6.4-1"), Deb("libcudnn7", "7.6.5-1"), Deb("unheld")], "stable"
    )
    tarball = vendor.folder / "kit.tgz"
    tarball.write_bytes(
        archives.tar({"kit/bin/hello": archives.File("#!/bin/sh\necho hi\n", 0o755)})
    )
    bashrc = image.user_home / ".bashrc"
    original = bashrc.read_text()

    with WebServer(vendor.folder) as server:
        kit = {"url": f"{server.url}/kit.tgz", "sha256": sha256(tarball), "strip": 1}
        recipe = image.recipe(
            {"package": {"name": "libcudnn7", "version": "7.6.4-1", "hold": True}},
            {"package": {"name": "unheld"}},
            vendor.resource(server.url),
            {"archive": {**kit, "to": "/opt/kit"}},
            {"block": {"path": "~/.bashrc", "name": "kit", "content": "PATH=/opt/kit/bin:$PATH"}},
            target={"os": "debian", "release": "12"},
        )
        image.converge(recipe, "--user", USER)

        assert image.version("libcudnn7") == "7.6.4-1"
        assert image.marked("hold") == ["libcudnn7"]
        shell = image.inside("bash", "-ic", "hello && libcudnn7", user=USER)
        assert shell.stdout == "hi\nlibcudnn7 7.6.4-1\n"
        assert bashrc.read_text().startswith(original)
        assert owner_of(bashrc) == USER_IDS

        vendor.publish([Deb("unheld", "2.0-1")], "stable")
        image.apt("upgrade")
        assert image.version("unheld") == "2.0-1"
        assert image.version("libcudnn7") == "7.6.4-1"

        server.requests.clear()
        image.settled(recipe, "--user", USER)
        assert server.requests == []
    assert list(image.home.iterdir()) == []


def test_the_same_recipe_runs_from_inside_with_default_folders(guest, apt_repository, apt_server):
    guest.converge(
        guest.recipe(
            apt_repository.resource(apt_server.url),
            {"package": {"name": "tool", "version": "1.2-1", "hold": True}},
        )
    )
    assert guest.inside("tool").stdout == "tool 1.2-1\n"
    assert guest.marked("hold") == ["tool"]
    assert list(guest.root.glob("var/lib/provision/*/runs/*/log"))
    assert list(guest.root.glob("var/cache/provision/*"))


def test_links_resolve_inside_the_tree(image, scratch):
    outside = scratch / "outside"
    outside.mkdir()
    namesake = image.root / outside.relative_to("/")
    namesake.mkdir(parents=True)
    (image.root / "opt/absolute").symlink_to(outside)
    (image.root / "opt/climbing").symlink_to(f"../../../../../..{outside}")
    image.converge(
        image.recipe(
            {"file": {"path": "/opt/absolute/a", "content": "a"}},
            {"file": {"path": "/opt/climbing/b", "content": "b"}},
        )
    )
    assert list(outside.iterdir()) == []
    assert sorted(file.name for file in namesake.iterdir()) == ["a", "b"]


def test_commands_run_inside_the_tree(image):
    run = ["sh", "-c", "id -un alice > /srv/made && test -e /proc/self/status"]
    image.converge(image.recipe({"command": {"run": run, "creates": "/srv/made"}}))
    assert (image.root / "srv/made").read_text() == "alice\n"
    assert list((image.root / "proc").iterdir()) == []


def test_commands_share_the_trees_tmp(image):
    copy = {"run": ["cp", "/tmp/fetched", "/tmp/made"], "creates": "/tmp/made"}
    fetched = {"path": "/tmp/fetched", "content": "text"}
    image.converge(image.recipe({"file": fetched}, {"command": copy}))
    assert (image.root / "tmp/made").read_text() == "text"


def test_facts_describe_the_tree(image):
    facts = image.json("facts")["facts"]
    assert (facts["os"], facts["release"], facts["codename"]) == ("debian", "12", "bookworm")
    assert facts["image"] is True


def test_a_wrong_target_is_refused(image):
    before = snapshot(image.root)
    recipe = image.recipe(
        {"file": {"path": "/made", "content": ""}}, target={"os": "ubuntu", "release": "18.04"}
    )
    said = image.refusal("apply", recipe).lower()
    assert "ubuntu" in said
    assert "18.04" in said
    assert "debian" in said
    assert touched(before, snapshot(image.root)) == set()
