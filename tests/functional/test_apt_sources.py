"""How a repository gets along with the sources that a machine already has."""

import pytest

from rigs.apt import Deb, Repository
from rigs.tree import changed, snapshot
from rigs.web import Authority, WebServer

PARTS = "etc/apt/sources.list.d"
ARCHIVE_KEY = "/usr/share/keyrings/debian-archive-keyring.gpg"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("old.list", "# A remark.\ndeb [ signed-by=/old.gpg ] {url}/ stable main\n"),
        ("unsigned.list", "\ndeb {url} stable main # A remark.\n"),
        ("old.sources", "Types: deb\nURIs: {url}\nSuites: a stable\nComponents: main\n"),
    ],
)
def test_a_clash_is_refused_until_the_file_is_replaced(
    image, apt_repository, apt_server, name, text
):
    old = image.write(image.root / PARTS / name, text.format(url=apt_server.url))
    said = image.refusal("plan", image.recipe(apt_repository.resource(apt_server.url)))
    assert f"/{PARTS}/{name}:2" in said
    assert f"replaces: [/{PARTS}/{name}]" in said

    image.converge(image.recipe(apt_repository.resource(apt_server.url, replaces=[f"/{PARTS}/*"])))
    assert not old.exists()
    image.apt("install", "tool")


def test_a_clash_between_other_files_names_both(apt_image, apt_server):
    apt_image.write(apt_image.root / PARTS / "later.list", f"deb {apt_server.url} stable main\n")
    said = apt_image.refusal("plan", apt_image.recipe({"package": {"name": "tool"}}))
    assert "by-hand.list:1" in said
    assert "later.list:1" in said


def test_a_derivative_gets_components_from_the_archive_of_its_base(image, machine):
    release = "ID=labix\nID_LIKE=debian\nVERSION_ID=3\nVERSION_CODENAME=lynx\n"
    image.write(image.root / "usr/lib/os-release", release)
    image.write(
        image.root / "etc/apt/sources.list",
        "deb http://labix.invalid/packages lynx main\n"
        f"deb [signed-by={ARCHIVE_KEY}] http://mirror.invalid/debian bookworm main\n",
    )
    base = "{os: debian, release: 12, codename: bookworm}"
    row = f"derivatives: [{{os: labix, release: 3, based_on: {base}, source: ours}}]"
    site = machine.write("site/ours.yaml", row).parent
    recipe = image.recipe({"repository": {"name": "more", "components_of": ["non-free"]}})
    image.run("apply", recipe, "--catalog", site)
    query = ["indextargets", "--no-release-info", "--format", "$(SITE) $(RELEASE) $(COMPONENT)"]
    assert set(image.inside("apt-get", *query).stdout.splitlines()) == {
        "http://labix.invalid/packages lynx main",
        "http://mirror.invalid/debian bookworm main",
        "http://mirror.invalid/debian bookworm non-free",
    }


def test_components_are_added_to_the_distributions_sources_alone(image):
    recipe = image.recipe(
        {"repository": {"name": "more", "components_of": ["contrib", "non-free"]}}
    )
    assert "no source of debian bookworm" in image.refusal("plan", recipe)

    image.write(
        image.root / "etc/apt/sources.list",
        "deb http://mirror.invalid/debian bookworm-updates main contrib\n"
        "deb [signed-by=/vendor.gpg] http://vendor.invalid/debian bookworm main\n",
    )
    stanza = f"Types: deb\nSuites: bookworm\nComponents: main\nSigned-By: {ARCHIVE_KEY}\n"
    image.write(
        image.root / PARTS / "debian.sources",
        f"{stanza}URIs: http://mirror.invalid/debian\n\n"
        f"{stanza}URIs: http://off.invalid/debian\nEnabled: no\n",
    )
    before = snapshot(image.root)
    image.converge(recipe)
    assert changed(before, snapshot(image.root)) == {f"{PARTS}/more.list"}
    query = ["indextargets", "--no-release-info", "--format", "$(SITE) $(RELEASE) $(COMPONENT)"]
    targets = image.inside("apt-get", *query)
    assert targets.stderr == ""
    assert set(targets.stdout.splitlines()) == {
        "http://vendor.invalid/debian bookworm main",
        *(
            f"http://mirror.invalid/debian {suite} {component}"
            for suite in ("bookworm", "bookworm-updates")
            for component in ("main", "contrib", "non-free")
        ),
    }


def test_an_apt_without_https_gets_it_first(image, apt_repository, keyring, scratch):
    method = "/usr/lib/apt/methods/https"
    (image.root / method[1:]).unlink()
    archive = Repository(scratch / "archive", keyring, "archive")
    archive.publish([Deb("apt-transport-https", "2.6", postinst=f"ln -s http {method}")], "stable")
    authority = Authority(scratch / "authority")
    with (
        WebServer(archive.folder) as plain,
        WebServer(apt_repository.folder, tls=authority) as secure,
    ):
        recipe = image.recipe(
            {"package": {"name": "tool"}},
            apt_repository.resource(secure.url, after="https"),
            # This apt provides the name, so only a version brings the package.
            {"package": {"name": "apt-transport-https", "version": "2.6", "id": "https"}},
            archive.resource(plain.url, name="archive"),
        )
        image.converge(recipe, "--ca-file", authority.file)
    assert image.version("tool") == "2.0-1"
