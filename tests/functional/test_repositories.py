"""apt repositories and their keys."""

import shutil

import pytest

from rigs.apt import Deb, Repository, native_architecture
from rigs.documents import changes, package_changes
from rigs.tree import changed, mode_of, snapshot, touched
from rigs.web import WebServer

SOURCES = "etc/apt/sources.list.d/site.list"
KEY = "etc/apt/keyrings/site.gpg"
TOOL = {"package": {"name": "tool"}}


@pytest.fixture
def site(apt_repository, apt_server):
    return lambda **keys: apt_repository.resource(apt_server.url, **keys)


@pytest.fixture(scope="module")
def stranger(keyring):
    return keyring.new_key("stranger")


def system_indexes(image):
    return list(image.root.glob("var/lib/apt/lists/*Packages*"))


def test_a_dry_run_solves_with_a_repository_that_is_only_planned(image, site):
    before = snapshot(image.root)
    plan = image.json("plan", image.recipe(TOOL, site()))
    assert touched(before, snapshot(image.root)) == set()
    assert package_changes(plan) == {"tool": (None, "2.0-1")}
    assert changes(plan)[-1]["kind"] == "package"
    assert changes(plan)[-1]["exact"]


def test_the_key_is_binary_and_signs_this_source_alone(image, site, apt_repository, apt_server):
    before = snapshot(image.root)
    image.converge(image.recipe(site(architectures=[native_architecture()])))
    assert changed(before, snapshot(image.root)) == {SOURCES, KEY}
    (line,) = [x for x in (image.root / SOURCES).read_text().splitlines() if x.startswith("deb")]
    assert f"signed-by=/{KEY}" in line
    assert f"arch={native_architecture()}" in line
    assert line.endswith(f"] {apt_server.url} stable main")
    assert (image.root / KEY).read_bytes() == (apt_repository.folder / "key.gpg").read_bytes()
    assert mode_of(image.root / KEY) == 0o644


def test_a_flat_repository(image, site):
    image.converge(
        image.recipe(site(suite=None, components=None), {"package": {"name": "flat-tool"}})
    )
    assert image.version("flat-tool") == "1.0-1"
    image.apt("reinstall", "flat-tool")


def test_the_systems_indexes_are_refreshed_only_when_asked(image, site):
    image.converge(image.recipe(site(), TOOL))
    assert system_indexes(image) == []
    recipe = image.recipe(site(refresh=True, pin=600))
    image.run("plan", recipe)
    assert system_indexes(image) == []
    image.converge(recipe)
    assert "kitchen" in image.inside("apt-cache", "pkgnames", "kit").stdout


def test_the_same_fields_in_another_order_or_the_key_from_elsewhere(image, site, apt_repository):
    image.converge(image.recipe(site()))
    image.settled(image.recipe({"repository": dict(reversed(site()["repository"].items()))}))
    shutil.copy(apt_repository.folder / "key.gpg", image.folder)
    fingerprint = apt_repository.fingerprint
    spaced = " ".join(fingerprint[at : at + 4] for at in range(0, 40, 4)).lower()
    recipe = image.recipe(site(key={"file": "key.gpg", "fingerprint": spaced}))
    image.settled(recipe)
    (image.root / KEY).unlink()
    image.converge(recipe)
    assert apt_repository.keyring.fingerprints_in(image.root / KEY) == [fingerprint]


def test_every_spelling_of_a_mode_is_one_mode(image, site):
    image.converge(image.recipe(site()))
    recipe = image.recipe(site(mode="MODE"))
    template = recipe.read_text()
    before = snapshot(image.root)
    image.converge(image.write(recipe, template.replace("MODE", "600")))
    assert changed(before, snapshot(image.root)) == {SOURCES}
    assert mode_of(image.root / SOURCES) == 0o600
    for spelling in ("0600", '"0600"', '"600"'):
        image.settled(image.write(recipe, template.replace("MODE", spelling)))


def test_a_pin_decides_in_the_plan_and_for_apt_afterwards(image, site):
    pin = {"priority": 50, "release": "l=Stand-ins"}
    image.converge(image.recipe(site(pin=pin, refresh=True)))
    assert "2.0-1 50\n" in image.inside("apt-cache", "policy", "tool").stdout
    assert "tool" in image.refusal("plan", image.recipe(site(pin=-1), TOOL))
    image.converge(image.recipe(site(pin=700)))
    assert "2.0-1 700\n" in image.inside("apt-cache", "policy", "tool").stdout
    image.converge(image.recipe(site()))
    assert not (image.root / "etc/apt/preferences.d/site.pref").exists()


def test_a_wrong_fingerprint_shows_both_and_installs_nothing(image, site, apt_repository, stranger):
    key = {**site()["repository"]["key"], "fingerprint": stranger}
    before = snapshot(image.root)
    said = image.refusal("apply", image.recipe(site(key=key), TOOL))
    assert stranger in said
    assert apt_repository.fingerprint in said
    assert touched(before, snapshot(image.root)) == set()


def test_other_keys_in_the_file_are_not_trusted(image, site, apt_repository, keyring, stranger):
    wanted = apt_repository.fingerprint
    keyring.gpg("--output", image.folder / "both.asc", "--armor", "--export", stranger, wanted)
    image.converge(image.recipe(site(key={"file": "both.asc", "fingerprint": wanted})))
    assert keyring.fingerprints_in(image.root / KEY) == [wanted]


def test_a_repository_signed_by_another_key_is_refused(image, site, keyring, stranger):
    keyring.gpg("--output", image.folder / "stranger.gpg", "--export", stranger)
    before = snapshot(image.root)
    recipe = image.recipe(site(key={"file": "stranger.gpg", "fingerprint": stranger}), TOOL)
    said = image.refusal("apply", recipe)
    assert "NO_PUBKEY" in said or "sign" in said
    assert touched(before, snapshot(image.root)) == set()


def test_a_mirror_serves_but_the_file_keeps_the_address(image, apt_repository, apt_server):
    vendor = "https://vendor.invalid/debian"
    recipe = image.recipe(apt_repository.resource(vendor), TOOL)
    image.converge(recipe, "--mirror", f"{vendor}={apt_server.url}")
    assert image.version("tool") == "2.0-1"
    assert vendor in (image.root / SOURCES).read_text()
    assert apt_server.url not in (image.root / SOURCES).read_text()


def test_a_newly_published_version_is_found(image, keyring, scratch):
    growing = Repository(scratch / "growing", keyring, "growing")
    growing.publish([Deb("tool")], "stable")
    with WebServer(growing.folder) as server:
        image.converge(image.recipe(growing.resource(server.url), TOOL))
        growing.publish([Deb("tool", "2.0-1")], "stable")
        newer = {"package": {"name": "tool", "version": "2.0-1"}}
        image.converge(image.recipe(growing.resource(server.url), newer))
    assert image.version("tool") == "2.0-1"


@pytest.mark.parametrize(
    "keys",
    [
        {"url": ""},
        {"url": "not an address"},
        {"url": "http://a.invalid/ stable main\ndeb http://b.invalid/"},
        {"suite": "stable\ndeb [trusted=yes] http://b.invalid/ x"},
        {"architectures": ["amd64 trusted=yes"]},
        {"name": "../site"},
        {"name": ""},
        {"key": None},
        {"key": {"url": "http://a.invalid/key"}},
        {"key": {"url": "http://a.invalid/key", "fingerprint": "7FA2AF80"}},
    ],
    ids=str,
)
def test_invalid_values_are_refused(machine, apt_repository, keys):
    body = apt_repository.resource("http://a.invalid")["repository"] | keys
    (error,) = machine.json("validate", machine.recipe({"repository": body}), exit=3)["errors"]
    assert error["line"] >= 4
