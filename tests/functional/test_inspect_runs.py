"""apply and verify inspect the environments of a recipe."""

import base64
import hashlib
import zipfile

import pytest

from rigs import pip, uv
from rigs.binaries import SUFFIX, library
from rigs.package_requests import in_venv
from rigs.stacks import HOST
from rigs.tree import snapshot


def publish(machine, name, version, *requires, **options):
    """A wheel with one extension module, in the folder `wheels`."""
    module = library(machine.folder / f"build/{name}{SUFFIX}", **options).read_bytes()
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    members = {
        name + SUFFIX: module,
        f"{info}/METADATA": (
            metadata + "".join(f"Requires-Dist: {e}\n" for e in requires)
        ).encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n"
        b"Tag: cp311-cp311-linux_x86_64\n",
    }
    digests = {
        path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        for path, data in members.items()
    }
    listed = "".join(f"{path},sha256={digests[path]},{len(members[path])}\n" for path in members)
    (machine.folder / "wheels").mkdir(exist_ok=True)
    file = machine.folder / f"wheels/{name}-{version}-cp311-cp311-linux_x86_64.whl"
    with zipfile.ZipFile(file, "w") as wheel:
        for path, data in (members | {f"{info}/RECORD": f"{listed}{info}/RECORD,,\n"}).items():
            wheel.writestr(path, data)


@pytest.fixture
def user(machine, uv_index):
    machine.flags += ["--mirror", f"{pip.PYPI}={uv_index.url}"]
    return machine


def recipe_of(machine, *packages, gpu=None, path="~/venv"):
    step = in_venv(*packages, python=f"{path}/bin/python", find_links=[machine.folder / "wheels"])
    stack = {"stack": {"gpu": gpu, "driver": HOST}} if gpu else {}
    return machine.recipe(uv.venv(path), step, **stack)


def inspections(document):
    return [each for each in document["checks"] if each["rung"] == "binaries"]


def test_a_needed_package_that_cannot_load_fails_each_apply_until_it_is_fixed(user):
    missing = library(user.folder / "system/libsite.so.1")
    publish(user, "core", "1.0", needs=[missing])
    publish(user, "app", "1.0", "core")
    recipe = recipe_of(user, "app")
    for _ in range(2):
        (check,) = inspections(user.json("apply", recipe, exit=5))
        assert check["detail"].startswith("core cannot load")
    assert (
        "libsite.so.1"
        in user.execute(user.home / "venv/bin/python", "-c", "import core", exit=1).stderr
    )
    user.run("inspect", recipe, exit=2)
    assert "library-missing" in user.run("doctor", recipe, exit=2).stdout
    user.write(user.home / ".profile", f"export LD_LIBRARY_PATH={missing.parent}\n")
    assert user.json("apply", recipe)["verified"] is False
    user.run("inspect", recipe)


def test_skip_verify_only_warns(user):
    publish(user, "app", "1.0", calls=["gone"])
    assert "app cannot load" in user.run("apply", recipe_of(user, "app"), "--skip-verify").stderr
    user.run("apply", recipe_of(user, "app"), exit=5)


def test_a_package_outside_the_recipe_only_gets_a_warning(user):
    publish(user, "app", "1.0")
    recipe = recipe_of(user, "app")
    user.run("apply", recipe)
    library(pip.Venv(user.home / "venv").site / f"mine{SUFFIX}", calls=["gone"])
    assert "mine cannot load" in user.run("verify", recipe).stderr


def test_an_unchanged_run_reads_no_binary(user):
    publish(user, "app", "1.0", code=["sm_80"])
    recipe = recipe_of(user, "app")
    user.run("apply", recipe)
    log = user.tmp / "reads"
    user.wrapper = ["strace", "-fy", "-o", log, "-e", "trace=pread64"]
    for command, reads in (("apply", False), ("verify", True)):
        user.run(command, recipe)
        assert (SUFFIX in log.read_text()) == reads


def test_the_recipes_cards_count_though_there_is_no_gpu(user):
    publish(user, "app", "1.0", code=["sm_80"])
    (check,) = inspections(user.json("apply", recipe_of(user, "app", gpu="H100"), exit=5))
    assert (check["status"], check["findings"][0]["id"]) == ("fail", "gpu-too-new")
    document = user.json("apply", recipe_of(user, "app", gpu="A100"), exit=5)
    assert [each["status"] for each in inspections(document)] == ["pass"]
    assert document["verified"] is False


def test_a_recipe_with_no_gpu_is_not_judged_by_cards(user):
    publish(user, "app", "1.0", code=["sm_35"])
    assert user.json("apply", recipe_of(user, "app"))["verified"] is False


def test_a_wheel_that_cannot_run_does_not_replace_one_that_does(user):
    publish(user, "app", "1.0", code=["sm_70 sm_80"])
    publish(user, "app", "2.0", code=["sm_80"])
    user.run("apply", recipe_of(user, "app==1.0", gpu="V100"), "--skip-verify")
    before, recipe = snapshot(user.home), recipe_of(user, "app==2.0", gpu="V100")
    assert "app cannot run on V100" in user.run("apply", recipe, exit=3).stderr
    assert snapshot(user.home) == before
    assert "app cannot run on V100" in user.run("apply", recipe, "--skip-verify").stderr
    assert list(user.home.glob("venv/lib/*/site-packages/app-2.0.dist-info"))


def test_verify_covers_every_environment(user):
    publish(user, "app", "1.0")
    links = [user.folder / "wheels"]
    steps = [
        step
        for path in ("~/one", "~/two")
        for step in (uv.venv(path), in_venv("app", python=f"{path}/bin/python", find_links=links))
    ]
    recipe = user.recipe(*steps)
    assert "apply the recipe first" in user.refusal("inspect", recipe)
    user.run("apply", recipe)
    library(pip.Venv(user.home / "two").site / f"app{SUFFIX}", calls=["gone"])
    checks = inspections(user.json("verify", recipe, exit=5))
    assert {each["id"]: each["status"] for each in checks} == {"~/one": "pass", "~/two": "fail"}
    user.run("apply", recipe, exit=5)


@pytest.mark.tier("roots")
def test_an_image_is_inspected_against_the_recipes_card(image, uv_index):
    image.flags += ["--mirror", f"{pip.PYPI}={uv_index.url}"]
    publish(image, "app", "1.0", code=["sm_80"])
    recipe = recipe_of(image, "app", gpu="H100", path="/opt/lab")
    assert inspections(image.json("apply", recipe, exit=5))[0]["status"] == "fail"
    recipe = recipe_of(image, "app", gpu="A100", path="/opt/lab")
    assert inspections(image.json("apply", recipe))[0]["status"] == "pass"
