"""`lock`, and `apply --locked`."""

import json
import shutil

import pytest
import yaml

from rigs import archives, conda, pip, rpm
from rigs.apt import Deb
from rigs.rpm import Rpm
from rigs.tree import sha256, shape, snapshot, touched
from rigs.web import WebServer
from rigs.world import FIRST_VERSIONS, PREFIX, VENDOR, traces_in, versions_in, written_in

pytestmark = pytest.mark.tier("roots")

TARGET = "debian 12 x86_64"


def steps_of(recipe, target=None):
    targets = yaml.safe_load(recipe.with_suffix(".lock").read_text())["targets"]
    (section,) = [targets[target]] if target else targets.values()
    return section["steps"]


def locked(recipe, target=None):
    steps = steps_of(recipe, target).values()
    return {p["name"]: str(p["version"]) for step in steps for p in step.get("packages", [])}


def asked_an_index(server):
    indexes = ("Release", "Packages", "repodata", "repomd")
    return [each.path for each in server.requests if any(word in each.path for word in indexes)]


def test_two_builds_from_one_lock_are_alike_whatever_was_published_between(world, new_image):
    first, second, unlocked = (new_image(*world.flags) for _ in range(3))
    recipe = first.recipe(*world.everything())
    before = snapshot(written_in(first))
    counts = first.json("lock", recipe)["packages"]
    assert touched(before, snapshot(written_in(first))) == set()
    assert (counts["apt"], counts["pip"]) == (3, 2)
    text = recipe.with_suffix(".lock").read_text()
    assert world.server.url not in text
    assert str(first.folder) not in text
    assert sha256(next(world.folder.rglob("libdep_*.deb"))) in text
    assert sha256(next(world.folder.rglob("gamma-*.bz2"))) in text
    assert sha256(next(world.folder.rglob("tinylib-*.whl"))) in text

    first.converge(recipe, "--locked")
    world.publish_newer_versions()
    world.server.requests.clear()
    plan = second.converge(recipe, "--locked")
    assert asked_an_index(world.server) == []
    assert all(step["exact"] for step in plan["steps"] if step["packages"])

    assert versions_in(first) == versions_in(second) == FIRST_VERSIONS
    assert first.inside("dpkg-query", "-W").stdout == second.inside("dpkg-query", "-W").stdout
    one, other = shape(written_in(first)), shape(written_in(second))
    assert "libdep" in second.marked("auto")
    assert {"app", "epoch"} <= set(second.marked("manual"))
    assert one.keys() ^ other.keys() == set()
    # These hold the time.
    timed = ("var/log/", f"{PREFIX[1:]}/conda-meta/history")
    differing = {path for path in one if one[path] != other[path] and not path.startswith(timed)}
    assert {path for path in differing if not path.endswith(".pyc")} == set()
    assert traces_in(second, world.server.url, second.folder.parent) == {}
    assert traces_in(second, "staging/") == {"staging/": ["var/log/apt/history.log"]}
    gamma = conda.records(second.root / PREFIX[1:])["gamma"]
    assert gamma["url"] == f"{conda.ANACONDA}/conda-forge/linux-64/gamma-1.0-0.tar.bz2"

    # Without the lock the newer ones would have come, and the lock takes them back.
    unlocked.json("apply", recipe)
    assert versions_in(unlocked) == {"libdep": "2.0-1", "gamma": "2.0", "tinylib": "2.0"}
    assert traces_in(unlocked, world.server.url, unlocked.folder.parent) == {}
    assert "libdep is 2.0-1" in unlocked.run("check", recipe, "--locked", exit=2).stdout
    unlocked.converge(recipe, "--locked")
    assert versions_in(unlocked) == FIRST_VERSIONS


def test_a_lock_is_the_same_before_and_after_its_recipe_is_applied(world, image):
    image.flags += world.flags
    recipe = image.recipe(*world.system("app", "virtual-thing", "bash"))
    assert "not locked: bash" in image.run("lock", recipe).stdout
    first = recipe.with_suffix(".lock").read_text()
    assert locked(recipe) == {"app": "1.0-1", "libdep": "1.0-1", "provider": "1.0-1"}
    image.converge(recipe, "--locked")
    assert "provider" in image.marked("manual")
    image.run("lock", recipe)
    assert recipe.with_suffix(".lock").read_text() == first

    world.publish_newer_versions()
    said = image.run("lock", recipe).stdout
    assert "1.0-1 -> 2.0-1" in said
    assert "+ apt tool" in said
    image.run("undo")
    assert image.version("app") is None


def test_a_later_step_is_solved_on_top_of_an_earlier_one(world, image):
    image.flags += world.flags
    world.publish_newer_versions()
    deb = Deb("own", fields={"Depends": "epoch"}).build(image.folder)
    recipe = image.recipe(
        *world.system("libdep", version="1.0-1", hold=True),
        {"package": {"name": "app", "recommends": False}},
        {"package": {"file": deb.name, "recommends": False}},
    )
    image.run("lock", recipe)
    image.converge(recipe, "--locked")
    versions = [image.version(name) for name in ("libdep", "app", "own", "epoch")]
    assert versions == ["1.0-1", "2.0-1", "1.0-1", "1:0.9~rc1+x-1"]
    assert image.marked("hold") == ["libdep"]


def test_a_lock_that_no_longer_fits_is_refused_with_each_difference(world, image):
    image.flags += world.flags
    recipe = image.recipe(*world.system("app"), world.archive())
    assert "there is no lock" in image.refusal("apply", recipe, "--locked")
    image.run("lock", recipe)
    world.tarball.write_bytes(archives.tar({"kit/other": archives.File("other")}))
    image.recipe(*world.system("tool"), world.archive())
    before = snapshot(written_in(image))
    said = image.refusal("apply", recipe, "--locked")
    assert "only the recipe asks for tool" in said
    assert "only the lock was made for app" in said
    assert f"another hash for {VENDOR}/kit.tgz" in said
    assert snapshot(written_in(image)) == before


def test_an_edit_that_installs_nothing_else_keeps_the_lock(world, image):
    image.flags += world.flags
    recipe = image.recipe(*world.system("app"))
    image.run("lock", recipe)
    image.recipe({"file": {"path": "/etc/motd", "content": "new"}}, *world.system("app", hold=True))
    image.converge(recipe, "--locked")
    assert image.marked("hold") == ["app"]


def test_a_file_that_is_not_the_locked_one_stops_the_run_before_it_starts(world, new_image):
    maker, image = new_image(*world.flags), new_image(*world.flags)
    recipe = maker.recipe(*world.system("app"))
    maker.run("lock", recipe)
    world.repository.publish([Deb("libdep", postinst="touch /swapped")], "stable")
    assert "expected" in image.refusal("apply", recipe, "--locked")
    assert list(written_in(image).iterdir()) == []


def test_a_system_that_lacks_what_the_lock_relied_on_is_refused(world, new_image):
    maker, image = new_image(*world.flags), new_image(*world.flags)
    maker.run("apply", maker.recipe(*world.system("libdep"), name="base"))
    recipe = maker.recipe(*world.system("app"))
    maker.run("lock", recipe)
    assert locked(recipe) == {"app": "1.0-1"}
    said = image.run("apply", recipe, "--locked", exit=1).stderr
    assert "does not fit this system" in said
    assert "libdep" in said
    assert image.version("app") is None


def test_each_target_has_its_section(world, image):
    image.flags += world.flags
    in_container = {"package": {"name": "tool", "when": {"container": True}}}
    recipe = image.recipe(*world.system("app"), in_container)
    image.run("lock", recipe, "--image=container")
    image.run("lock", recipe)
    assert "tool" in locked(recipe, f"{TARGET} container")
    assert "tool" not in locked(recipe, TARGET)
    (image.root / "etc/os-release").unlink()
    image.write(image.root / "etc/os-release", "ID=debian\nVERSION_ID=13\n")
    assert "no section for debian 13" in image.refusal("plan", recipe, "--locked")


def test_a_saved_plan_holds_its_lock(world, image):
    image.flags += world.flags
    recipe = image.recipe(*world.system("app"))
    image.run("lock", recipe)
    image.run("plan", recipe, "--locked", "--out", "saved.json")
    recipe.with_suffix(".lock").unlink()
    world.publish_newer_versions()
    image.run("apply", "saved.json")
    assert image.version("app") == "1.0-1"


def test_credentials_stay_out_of_the_lock_and_the_image(world, new_image):
    with WebServer(world.folder, login=("site", "s3cret-word")) as server:
        url = server.url.replace("://", "://site:s3cret-word@")
        maker, image = new_image(), new_image()
        recipe = maker.recipe(
            world.repository.resource(f"{url}/vendor"), {"package": {"name": "app"}}
        )
        maker.run("lock", recipe)
        assert "s3cret" not in recipe.with_suffix(".lock").read_text()
        image.converge(recipe, "--locked")
        maker.converge(recipe)
    for each in (maker, image):
        assert each.version("app") == "1.0-1"
        assert traces_in(each, "s3cret") == {}


@pytest.mark.parametrize("conda_tool", ["conda", "mamba", "none"], indirect=True)
def test_each_conda_tool_locks_and_installs(machine, conda_tool, world):
    machine.flags += world.flags
    recipe = machine.recipe({"conda_env": {"name": "work", "packages": ["beta"]}})
    machine.run("lock", recipe)
    assert locked(recipe) == {"beta": "1.0", "gamma": "1.0"}
    world.publish_newer_versions()
    machine.converge(recipe, "--locked")
    assert conda.installed(conda_tool / "work") == {"beta": "1.0", "gamma": "1.0"}

    machine.run("lock", recipe, "--lock-file", "newer.lock")
    assert "gamma-2.0" in (machine.folder / "newer.lock").read_text()

    # The tool can go on from there.
    machine.recipe({"conda_env": {"name": "work", "packages": ["beta", "gamma=2"]}})
    machine.converge(recipe)
    machine.recipe({"conda_env": {"name": "work", "packages": ["beta"]}})
    machine.converge(recipe, "--locked")
    assert machine.execute(conda_tool / "work/bin/gamma").stdout == "gamma 1.0 0\n"


def test_a_source_archive_is_locked_and_built(machine, venv, world):
    machine.flags += world.flags
    pip.publish_source(world.index, "built", "1.0")
    recipe = machine.recipe({"pip": {"python": venv.python, "packages": ["built"]}})
    machine.run("lock", recipe)
    assert sha256(world.index / "built/built-1.0.tar.gz") in recipe.with_suffix(".lock").read_text()
    machine.converge(recipe, "--locked")
    assert pip.installed(venv.python)["built"] == "1.0"


def test_pip_is_locked_for_a_python_that_exists_and_across_indexes(machine, venv, world):
    machine.flags += world.flags
    pip.publish(world.folder / "vendor/wheels", "special", "1.0+cu121")
    pip.publish(world.index, "tiny_user", "1.0", "special", "tinylib")
    venv.add("tinylib", "0.5")
    recipe = machine.recipe(
        {"pip": {"python": venv.python, "packages": "special", "index": f"{VENDOR}/wheels"}},
        {"pip": {"python": venv.python, "packages": "tiny-user"}},
    )
    machine.run("lock", recipe)
    wanted = {"special": "1.0+cu121", "tiny-user": "1.0", "tinylib": "1.0"}
    assert locked(recipe) == wanted
    world.publish_newer_versions()
    machine.converge(recipe, "--locked")
    installed = {k.replace("_", "-"): v for k, v in pip.installed(venv.python).items()}
    assert wanted.items() <= installed.items()


def test_a_newer_catalog_does_not_move_a_locked_stack(machine, venv, world):
    machine.flags += world.flags
    recipe = machine.recipe(stack={"python": ">= 3.11"})
    chosen = machine.json("plan", "--fresh", recipe)["stack"][0]["version"]
    assert chosen != "3.11"
    machine.recipe(stack={"python": "3.11"})
    machine.run("lock", recipe)
    # As an older provision would have locked the open range.
    lock = yaml.safe_load(recipe.with_suffix(".lock").read_text())
    (section,) = lock["targets"].values()
    section["stack"]["python"] |= {"asked": ">= 3.11", "version": "3.11"}
    recipe.with_suffix(".lock").write_text(yaml.safe_dump(lock))
    machine.recipe(stack={"python": ">= 3.11"})
    assert machine.json("plan", recipe, "--locked")["stack"][0]["version"] == "3.11"
    machine.recipe(stack={"python": "3.12"})
    assert "the recipe comes to 3.12" in machine.refusal("plan", recipe, "--locked")


@pytest.fixture
def rpm_site(scratch, keyring, dnf_base_root):
    site = rpm.Repository(scratch / "rpm", keyring, scratch.name)
    app = Rpm("app", fields={"Requires": "libdep"})
    streams = {"driver:535": [Rpm("driver", "3:535.1-1")], "driver:550": [Rpm("driver", "3:550-1")]}
    site.publish([app, Rpm("libdep")], streams=streams)
    with WebServer(site.folder) as site.server:
        yield site


def test_dnf_installs_just_what_is_locked(rocky, rpm_site):
    rocky.flags += [f"--mirror={VENDOR}={rpm_site.server.url}"]
    recipe = rocky.recipe(
        rpm_site.resource(VENDOR),
        {"package": {"name": "app", "hold": True}},
        {"package": {"name": "driver", "module": "driver:535"}},
    )
    rocky.run("lock", recipe)
    wanted = {"app": "1.0-1", "driver": "3:535.1-1", "libdep": "1.0-1"}
    assert locked(recipe) == wanted
    first = recipe.with_suffix(".lock").read_text()
    shutil.rmtree(rocky.cache / "downloads")
    rpm_site.publish([Rpm("libdep", "2.0-1")])
    rpm_site.server.requests.clear()
    rocky.converge(recipe, "--locked")
    assert rocky.packages() == wanted
    assert asked_an_index(rpm_site.server) == []
    assert traces_in(rocky, rpm_site.server.url, rocky.folder) == {}
    rocky.run("lock", recipe)
    assert recipe.with_suffix(".lock").read_text() == first
    rocky.dnf("--disablerepo=*", "--disableplugin=versionlock", "remove", "app")
    assert "libdep" not in rocky.packages()


def test_dnf_locks_nothing_that_its_repository_did_not_sign(rocky, rpm_site):
    Rpm("unsigned").build(rpm_site.folder)
    rpm_site.publish([Rpm("other")])
    recipe = rocky.recipe(rpm_site.resource(rpm_site.server.url), {"package": {"name": "unsigned"}})
    assert "is not signed" in rocky.refusal("lock", recipe)
    assert not recipe.with_suffix(".lock").exists()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace("format_version: 1", "format_version: 2"), "has format 2"),
        (lambda text: text.replace("sha256: ", "sha256: 0"), "SHA-256"),
        (lambda text: json.dumps({"version": 1}), "is no lock"),
    ],
)
def test_a_damaged_lock_is_refused_and_not_overwritten(machine, damage, words):
    recipe = machine.recipe({"file": {"path": "~/a", "url": f"{VENDOR}/a", "sha256": sha256(b"a")}})
    machine.run("lock", recipe)
    lock = recipe.with_suffix(".lock")
    text = damage(lock.read_text())
    lock.write_text(text)
    assert words in machine.refusal("plan", recipe, "--locked")
    assert words in machine.refusal("lock", recipe)
    assert lock.read_text() == text


def test_a_mirror_with_a_login_stays_out_of_the_lock_and_the_image(world, image):
    with WebServer(world.folder, login=("site", "s3cret-word")) as server:
        image.flags += world.mirrors(server.url.replace("://", "://site:s3cret-word@"))
        recipe = image.recipe({"conda_env": {"prefix": PREFIX, "packages": ["beta"]}})
        image.run("lock", recipe)
        image.converge(recipe)
    host = server.url.partition("://")[2]
    assert host not in recipe.with_suffix(".lock").read_text()
    assert traces_in(image, host, "s3cret") == {}


@pytest.mark.parametrize("relation", [{"Recommends": "libdep"}, {"Depends": "bash | libdep"}])
def test_what_the_system_can_do_without_is_locked_though_it_is_there(world, image, relation):
    image.flags += world.flags
    Deb("bystander", fields=relation).build(image.root / "srv")
    image.inside("sh", "-c", "dpkg --install /srv/bystander*.deb")
    recipe = image.recipe(*world.system("app"))
    image.converge(recipe)
    image.run("lock", recipe)
    assert locked(recipe) == {"app": "1.0-1", "libdep": "1.0-1"}


def test_the_order_of_packages_does_not_matter(world, image):
    image.flags += world.flags
    image.run("lock", image.recipe(*world.system("app", "epoch")))
    image.converge(image.recipe(*world.system("epoch", "app")), "--locked")
    assert image.version("libdep") == "1.0-1"
