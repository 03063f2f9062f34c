"""Variables, includes, extras, conditions, and the commands that only read."""

import json

import pytest
import yaml

from rigs.documents import changes
from rigs.machine import recipe_text
from rigs.shells import HOSTILE
from rigs.site import EXTRA_SETTINGS, REPOSITORY
from rigs.watch import traced

SHIPPED = sorted(file.stem for file in (REPOSITORY / "recipes").glob("*.yaml"))


def file(name, content="", **keys):
    return {"file": {"path": f"~/{name}", "content": content, **keys}}


def home_of(machine):
    return {path.name: path.read_text() for path in machine.home.iterdir()}


def test_variables(machine):
    recipe = machine.recipe(
        file("${{ name }}", "${{greeting}}, $${{ name }} ${name} ${{ name }}"),
        vars={"name": "a", "greeting": "hello"},
    )
    machine.converge(recipe)
    machine.converge(recipe, "--set", "name=b", "--set", "greeting=x=y")
    assert home_of(machine) == {
        "a": "hello, ${{ name }} ${name} a",
        "b": "x=y, ${{ name }} ${name} b",
    }


def test_a_variables_value_is_never_read_as_yaml(machine):
    value = "".join(HOSTILE.values()) + "\n- file: {path: ~/b, content: ''}\n"
    machine.converge(machine.recipe(file("a", "${{ v }}"), vars={"v": None}), "--set", f"v={value}")
    assert home_of(machine) == {"a": value}


def test_variables_that_are_required_or_unknown(machine):
    recipe = machine.recipe(file("a", "${{ token }}"), vars={"token": None})
    assert "--set token" in machine.refusal("apply", recipe)
    said = machine.refusal("apply", recipe, "--set", "token=1", "--set", "tokne=2")
    assert "tokne" in said
    assert "token" in said


@pytest.mark.parametrize("scalar", ["3.10", "18.04", "0644", "no", "1e3", "0x10", "1_000"])
def test_scalars_stay_text(machine, scalar):
    machine.run("apply", "-", input=recipe_text(file("a", "SCALAR")).replace("SCALAR", scalar))
    assert home_of(machine) == {"a": scalar}


def test_includes_come_first_and_the_includers_variables_win(machine):
    machine.write("parts/data", "beside the part")
    machine.recipe(
        file("base", "${{ who }} ${{ own }}", id="base"),
        {"file": {"id": "copy", "path": "~/copy", "source": "data"}},
        file="parts/base.yaml",
        name="base",
        vars={"who": "base", "own": "kept"},
    )
    machine.recipe(file="parts/middle.yaml", name="middle", include=["base.yaml"])
    includes = ["parts/middle.yaml", "parts/base.yaml"]
    run = machine.converge(
        machine.recipe(file("top", id="top"), include=includes, vars={"who": "top"})
    )
    assert [step["resources"] for step in run["steps"]] == [["base"], ["copy"], ["top"]]
    assert home_of(machine) == {"base": "top kept", "copy": "beside the part", "top": ""}


def test_includes_that_loop_are_missing_or_are_wrong(machine):
    machine.recipe(file="other.yaml", include=["recipe.yaml"])
    assert "recipe.yaml" in machine.refusal("validate", machine.recipe(include=["other.yaml"]))
    assert "gone.yaml" in machine.refusal("validate", machine.recipe(include=["gone.yaml"]))
    machine.recipe({"fiel": {}}, file="other.yaml")
    (error,) = machine.json("validate", machine.recipe(include=["other.yaml"]), exit=3)["errors"]
    assert error["file"].endswith("other.yaml")
    assert error["line"] == 4


def test_extras(machine):
    recipe = machine.recipe(
        extras={
            "asked": {"resources": [file("asked")]},
            "here": {"when": {"os": "linux"}, "resources": [file("here")]},
            "there": {"when": {"os": "windows"}, "resources": [file("there")]},
        }
    )
    machine.converge(recipe)
    assert home_of(machine).keys() == {"here"}
    machine.converge(recipe, "--with", "asked")
    assert home_of(machine).keys() == {"here", "asked"}
    assert "asked" in machine.refusal("apply", recipe, "--with", "askde")


@pytest.fixture
def facts(machine):
    document = machine.json("facts")
    document["facts"] |= {
        "os": "ubuntu",
        "release": "18.04",
        "codename": "bionic",
        "arch": "x86_64",
    }
    document["facts"] |= {"wsl": True, "container": False, "gpus": [], "has_driver": False}
    return ["--facts", machine.write("facts.json", json.dumps(document))]


@pytest.mark.parametrize(
    ("when", "matches"),
    [
        ({"os": "ubuntu"}, True),
        ({"os": ["rocky", "ubuntu"], "release": "18.04"}, True),
        ({"os": "ubuntu", "release": "20.04"}, False),
        ({"codename": "bionic", "arch": ["aarch64", "x86_64"]}, True),
        ({"arch": "aarch64"}, False),
        ({"arch": "x64"}, True),
        ({"os": ["alinux", "sled"]}, False),
        ({"wsl": True, "container": False, "image": False}, True),
        ({"wsl": False}, False),
        ({"gpu": True}, False),
    ],
    ids=str,
)
def test_when(machine, facts, when, matches):
    assert (
        bool(changes(machine.json("plan", machine.recipe(file("a", when=when)), *facts))) == matches
    )


@pytest.mark.parametrize(
    "target",
    [{"os": "windows"}, {"os": "ubuntu", "release": "20.04"}, {"arch": "aarch64"}],
    ids=str,
)
def test_a_wrong_target(machine, facts, target):
    assert list(target.values())[-1] in machine.refusal(
        "plan", machine.recipe(target=target), *facts
    )


def test_a_preview_reads_nothing_here_and_cannot_be_applied(machine):
    machine.write("home/a", "")
    recipe = machine.recipe(file("a"), {"package": {"name": "htop"}}, target={"os": "debian"})
    file_step, package_step = changes(machine.json("plan", "--fresh", recipe))
    assert (file_step["action"], package_step["exact"]) == ("create", False)
    assert traced(machine, "plan", "--fresh", recipe) == ([], [])
    assert "--fresh" in machine.refusal("apply", "--fresh", machine.recipe(file("b")))


def test_show_prints_a_recipe_that_does_the_same(machine):
    recipe = machine.recipe(
        file("${{ name }}", "$${{ literal }}" + "".join(HOSTILE.values()), mode="0600"),
        vars={"name": "a"},
        extras={"more": {"resources": [file("more", "3.10")]}},
    )
    options = ["--set", "name=b", "--with", "more"]
    shown = machine.write("shown.yaml", machine.run("show", recipe, *options).stdout)
    machine.converge(shown)
    assert home_of(machine).keys() == {"b", "more"}
    machine.settled(recipe, *options)
    assert machine.json("show", recipe)["recipe"]["name"] == "test"


def test_list_names_every_shipped_recipe(machine):
    assert sorted(recipe["name"] for recipe in machine.json("list")["recipes"]) == SHIPPED
    assert "wsl2-conda-cuda11.8-tf2.14" in machine.run("list").stdout
    assert "wsl2-conda-cuda11.8-tf2.14" in machine.refusal("plan", "wsl2-conda-cuda11.8-tf2.41")


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_recipes_preview_with_each_extra(machine, name):
    extras = yaml.safe_load((REPOSITORY / f"recipes/{name}.yaml").read_text()).get("extras", {})
    machine.write("cudnn.tgz", "")
    for options in ([], *(["--with", extra, *EXTRA_SETTINGS.get(extra, [])] for extra in extras)):
        assert machine.json("validate", name, *options)["valid"]
        plan = machine.json("plan", "--fresh", name, *options)
        assert changes(plan)
        shown = machine.run("show", name, *options).stdout
        assert machine.json("validate", "-", input=shown)["valid"]
    assert list(machine.home.iterdir()) == []


def test_facts_agree_with_the_system(machine):
    facts = machine.json("facts")["facts"]
    script = '. /etc/os-release; echo "$ID $VERSION_ID $(uname -m) $(uname -r)"'
    told = [facts[key] for key in ("os", "release", "arch", "kernel")]
    assert machine.execute("sh", "-c", script).stdout.split() == told
    assert facts["kernel"] in machine.run("facts").stdout
