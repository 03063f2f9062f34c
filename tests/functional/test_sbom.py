"""`sbom`, judged by CycloneDX's own library."""

import json

import pytest

from rigs import conda
from rigs.rpm import Rpm
from rigs.site import cached, call
from rigs.tree import sha256
from rigs.world import PREFIX

pytestmark = pytest.mark.tier("roots")

VALIDATE = """
import json, sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

text = sys.stdin.read()
error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(text)
assert error is None, error
components = json.loads(text)["components"]
assert len({each["bom-ref"] for each in components}) == len(components)
for each in components[1:]:
    assert PackageURL.from_string(each["purl"]).name == each["name"], each
"""


@pytest.fixture(scope="session")
def sbom_of():
    def install(folder):
        call("/usr/bin/python3", "-m", "venv", folder)
        call(folder / "bin/pip", "install", "cyclonedx-python-lib[json-validation]==9.1.0")

    python = cached("cyclonedx-9.1.0", install) / "bin/python"

    def components(machine, recipe):
        text = machine.run("sbom", recipe).stdout
        call(python, "-c", VALIDATE, input=text)
        return {each["name"]: each for each in json.loads(text)["components"]}

    return components


def hash_of(component):
    return [each["content"] for each in component.get("hashes", [])]


def test_it_lists_what_is_installed_and_not_what_the_recipe_says(world, image, sbom_of):
    image.flags += world.flags
    recipe = image.recipe(*world.everything())
    assert "is not applied here" in image.run("sbom", recipe, exit=3).stderr
    image.run("lock", recipe)
    image.run("apply", recipe, "--locked")
    image.inside("dpkg", "--purge", "app")
    found = sbom_of(image, recipe)

    debs = image.inside("dpkg-query", "-Wf", "${Package} ${Version}\n").stdout.splitlines()
    listed = [each for each in found.values() if each.get("purl", "").startswith("pkg:deb/")]
    in_conda = conda.installed(image.root / PREFIX[1:])
    assert {f"{each['name']} {each['version']}" for each in listed} == {
        line for line in debs if line.split()[0] not in in_conda or found[line.split()[0]] in listed
    }
    assert "app" not in found
    assert "app" in image.run("sbom", recipe).stderr
    assert (
        found["epoch"]["purl"] == "pkg:deb/debian/epoch@1:0.9~rc1%2Bx-1?arch=all&distro=debian-12"
    )
    assert found["gamma"]["purl"] == (
        "pkg:conda/gamma@1.0?build=0&channel=conda-forge&subdir=linux-64&type=tar.bz2"
    )
    assert found["tinylib"]["purl"] == "pkg:pypi/tinylib@1.0"
    for name, pattern in {
        "libdep": "libdep_*.deb",
        "gamma": "gamma-*.bz2",
        "tinylib": "tinylib-*.whl",
        "kit.tgz": "kit.tgz",
    }.items():
        assert hash_of(found[name]) == [sha256(next(world.folder.rglob(pattern)))]

    # apt's index and conda's records have theirs. pip keeps none.
    recipe.with_suffix(".lock").unlink()
    unlocked = sbom_of(image, recipe)
    assert [bool(hash_of(unlocked[name])) for name in ("libdep", "gamma", "tinylib")] == [1, 1, 0]


def test_rpm_packages_have_their_epoch_as_a_qualifier(rocky, sbom_of):
    file = Rpm("driver", "3:535.1-1").build(rocky.root / "srv")
    rocky.inside("rpm", "--install", f"/srv/{file.name}")
    purl = sbom_of(rocky, rocky.recipe())["driver"]["purl"]
    assert purl == "pkg:rpm/rocky/driver@535.1-1?arch=noarch&distro=rocky-9.4&epoch=3"


def test_out_replaces_only_an_sbom(machine):
    recipe = machine.recipe()
    for _ in range(2):
        assert machine.run("sbom", recipe, "--out", "sbom.json").stdout == ""
    assert json.loads((machine.folder / "sbom.json").read_text())["bomFormat"] == "CycloneDX"
    assert "would overwrite" in machine.run("sbom", recipe, "--out", recipe, exit=3).stderr
