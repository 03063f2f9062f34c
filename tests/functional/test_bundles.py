"""`bundle`, and applying one with no network."""

import gzip
import io
import shutil
import tarfile

import pytest

from rigs import archives
from rigs.machine import Machine
from rigs.site import call
from rigs.tree import mode_of, sha256, shape
from rigs.world import FIRST_VERSIONS, VENDOR, traces_in, versions_in, written_in

pytestmark = pytest.mark.tier("roots")


def test_a_bundle_provisions_a_new_root_in_an_empty_network_namespace(world, new_image):
    maker, target = new_image(*world.flags), new_image()
    recipe = maker.recipe(*world.everything())
    maker.run("lock", recipe)
    world.publish_newer_versions()
    maker.json("bundle", recipe, "--out", "stack.tar")
    assert list(written_in(maker).iterdir()) == []

    bundle = shutil.move(maker.folder / "stack.tar", target.folder)
    shutil.rmtree(maker.folder)
    call("tar", "-xf", bundle, "provision", cwd=target.folder)
    target.binary, target.wrapper = target.folder / "provision", ["unshare", "--net"]
    target.converge(bundle, "--offline")
    assert versions_in(target) == FIRST_VERSIONS
    assert target.inside("/opt/kit/bin/hello").stdout == "hi\n"
    assert traces_in(target, world.server.url, target.folder.parent) == {}
    target.run("check", bundle)
    target.run("remove", bundle, "--offline", "--allow-destructive")
    assert target.version("app") is None


@pytest.fixture
def bundled(machine, scratch):
    """A bundle of a recipe with every way to name a file, and a machine that has nothing else."""
    kit = machine.write("site/kit.tgz", archives.tar({"hello": archives.File("hi")}))
    machine.write("work/files/größe.conf", "beside")
    machine.write("common/base.conf", "included")
    machine.write(machine.home / "own.conf", "in the home")
    base = {"file": {"path": "~/base", "source": "base.conf"}}
    machine.recipe(base, file="common/base.yaml", name="base")
    recipe = machine.recipe(
        {"archive": {"url": f"{VENDOR}/kit.tgz", "sha256": sha256(kit), "to": "~/kit"}},
        {"file": {"path": "~/beside", "source": "files/größe.conf"}},
        {"file": {"path": "~/absolute", "source": machine.write("far/away", "absolute")}},
        {"file": {"path": "~/own", "source": "~/own.conf"}},
        {"file": {"path": "~/words", "content": "${{ word }} ${{ token }}"}},
        file="work/recipe.yaml",
        include=["../common/base.yaml"],
        vars={"word": "default", "token": {"secret": True}},
        extras={"more": {"resources": [{"directory": {"path": "~/more"}}]}},
    )
    other = Machine(machine.binary, scratch / "other")
    other.flags += ["--set", "token=theirs"]
    flags = ["--set=word=chosen", "--set=token=s3cret", "--with=more"]
    flags += [f"--mirror={VENDOR}={kit.parent.as_uri()}"]
    for name in ("one.tar", "two.tar"):
        said = machine.run("bundle", recipe, "--out", other.folder / name, *flags).stdout
    assert "token is secret" in said
    for name in ("site", "work", "common", "far"):
        shutil.rmtree(machine.folder / name)
    return other, other.folder / "one.tar"


def test_a_bundle_carries_includes_sources_and_choices_but_no_secret(bundled):
    machine, bundle = bundled
    assert sha256(bundle) == sha256(bundle.with_name("two.tar"))
    assert b"s3cret" not in bundle.read_bytes()
    machine.converge(bundle, "--offline")
    files = {path.name: path.read_text() for path in machine.home.rglob("*") if path.is_file()}
    assert files == {
        "hello": "hi",
        "base": "included",
        "beside": "beside",
        "absolute": "absolute",
        "own": "in the home",
        "words": "chosen theirs",
    }
    assert (machine.home / "more").is_dir()


def repack(bundle, change):
    with tarfile.open(bundle) as old:
        members = {each.name: old.extractfile(each).read() for each in old}
    members = change(members)
    with tarfile.open(bundle, "w") as new:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            new.addfile(info, io.BytesIO(data))


def test_each_missing_or_damaged_piece_is_named_before_any_change(bundled):
    machine, bundle = bundled

    def spoil(members):
        del members[next(name for name in members if name.startswith("files/"))]
        return members | {"recipe/common/base.conf": b"other", "provision": b"other"}

    repack(bundle, spoil)
    said = machine.refusal("apply", bundle, "--offline")
    assert "missing: files/" in said
    assert "(kit.tgz)" in said
    assert "damaged: recipe/common/base.conf" in said
    assert "damaged: provision" in said
    assert shape(machine.home).keys() == {"."}


@pytest.mark.parametrize("left", [100, 700, 20_000, -1500])
def test_a_bundle_that_was_cut_short_is_refused(bundled, left):
    machine, bundle = bundled
    bundle.write_bytes(bundle.read_bytes()[:left])
    said = machine.refusal("apply", bundle, "--offline")
    assert "is not whole" in said or "cannot read the archive" in said
    assert shape(machine.home).keys() == {"."}


def test_a_bundle_may_be_packed_again_and_compressed(bundled):
    machine, bundle = bundled
    repack(bundle, lambda members: {f"./{name}": members[name] for name in sorted(members)})
    bundle.write_bytes(gzip.compress(bundle.read_bytes(), 1))
    machine.converge(bundle, "--offline")


def test_what_a_bundle_cannot_hold_is_refused(machine):
    recipe = machine.recipe({"file": {"path": "relative", "content": "a"}})
    assert "relative to the recipe" in machine.refusal("bundle", recipe, "--out", "b.tar")
    base = machine.recipe(file="base.yaml")
    recipe = machine.recipe(include=[base])
    assert "absolute path" in machine.refusal("bundle", recipe, "--out", "b.tar")
    assert "would overwrite" in machine.refusal("bundle", base, "--out", recipe)
    assert "needs --out" in machine.refusal("bundle", base)
    other = machine.write("other.tgz", archives.tar({"a": archives.File("a")}))
    assert "no provision-bundle.json" in machine.refusal("apply", other)
    assert not (machine.folder / "b.tar").exists()


def test_a_bundle_with_credentials_is_private(machine):
    content = "https://site:s3cret@example.invalid"
    recipe = machine.recipe({"file": {"path": "~/a", "content": content}})
    assert "holds credentials" in machine.run("bundle", recipe, "--out", "b.tar").stdout
    assert mode_of(machine.folder / "b.tar") == 0o600
