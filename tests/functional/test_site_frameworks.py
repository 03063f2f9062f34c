"""A site adds frameworks and processors with --catalog alone."""

import json

import pytest
import yaml

from rigs import cuda, frameworks, pip, wheels
from rigs.cuda import details
from rigs.documents import error_text
from rigs.stacks import HOST, UBUNTU, shown, validated, versions

OURS = {"source": "our own builds"}

# The made-up framework does its sums in Python. FAULT makes it misbehave.
MODULE = """
import os
FAULT = os.environ.get("FAULT")

def count():
    return {"blind": 0, "half blind": 1}.get(FAULT, 2)

def matmul(left, right, gpu):
    rows = [[sum(a * b for a, b in zip(row, column)) for column in zip(*right)] for row in left]
    rows[-1][-1] += FAULT == "wrong" and gpu == 1
    return rows, "the CPU" if FAULT == "falls back" else gpu
"""
CHECK = """
from gradlet import ops

def gpus():
    return ops.count()

def product(gpu, left, right):
    return ops.matmul(left, right, gpu)
"""
GRADLET = {"name": "gradlet", "title": "Gradlet", "module": "gradlet", "pip": "gradlet-gpu"}
GRADLET |= {"check": CHECK, **OURS}
RELEASES = [
    {"version": "1.0.0", "python": ">= 3.9, <= 3.11", "cuda": "11.8", **OURS},
    {"version": "2.0.0", "python": "3.11", "cuda": "12.4", "driver": ">= 550", **OURS},
]
SERVELET = GRADLET | {"name": "servelet", "pip": "servelet", "extends": "pytorch"}
ON_PYTORCH = {"version": "0.3.0", "python": "<= 3.12", "pytorch": "2.7.1", "cuda": "12.8", **OURS}


def site(machine, **tables):
    tables = {"frameworks": [GRADLET], "gradlet": RELEASES} | tables
    text = yaml.dump({name: rows for name, rows in tables.items() if rows})
    return ["--catalog", machine.write("site/ours.yaml", text).parent]


def with_driver(machine, version):
    facts = {"family": "linux", "arch": "x86_64", "package_manager": "apt", **UBUNTU}
    facts |= {"has_driver": True, "driver": version, "driver_on_disk": version}
    file = machine.write("facts.json", json.dumps({"format_version": 1, "facts": facts}))
    return ["--facts", file]


def test_its_key_is_accepted_only_with_the_catalog(machine):
    stack = {"gradlet": "latest", "driver": HOST}
    assert "gradlet" in machine.refusal("validate", machine.recipe(stack=stack))
    document = validated(machine, stack, flags=site(machine))
    wanted = {"gradlet": "2.0.0", "python": "3.11", "cuda": "12.4"}
    assert wanted.items() <= versions(document).items()
    assert document["warnings"] == []
    assert "gradlet" in machine.run("schema", *site(machine)).stdout


@pytest.mark.parametrize(
    ("stack", "rule"),
    [
        ({"gradlet": "2", "python": "3.12"}, "gradlet 2.0.0 needs python 3.11"),
        ({"gradlet": "1", "cuda": "12.4"}, "gradlet 1.0.0 needs cuda"),
        ({"gradlet": "1", "gpu": "RTX 5090"}, "compute capability"),
        ({"gradlet": {"from": "conda"}}, "pip"),
        ({"gradlet": "2", "cudnn": {"from": "pip"}}, "brings no cudnn"),
    ],
)
def test_its_releases_constrain_the_stack(machine, stack, rule):
    recipe = machine.recipe(stack=stack | {"driver": HOST}, target=UBUNTU)
    assert rule in machine.refusal("validate", recipe, *site(machine))


@pytest.mark.parametrize(
    ("driver", "rule"), [("470.256.02", "needs driver"), ("535.183.01", "needs driver >= 550")]
)
def test_too_old_a_driver_is_refused_or_gets_an_older_release(machine, driver, rule):
    flags = [*site(machine), *with_driver(machine, driver)]
    text = machine.refusal("plan", machine.recipe(stack={"gradlet": "2", "driver": HOST}), *flags)
    assert f"gradlet 2 cannot work with the host's driver {driver}" in text
    assert rule in text
    assert "change to gradlet 1.0" in text
    recipe = machine.recipe(stack={"gradlet": "latest", "driver": HOST})
    assert versions(machine.json("plan", recipe, *flags))["gradlet"] == "1.0.0"


def test_it_is_recognised_among_a_recipes_own_packages(machine):
    own = {"pip": {"env": "work", "packages": ["gradlet-gpu==2.0.0"]}}
    recipe = machine.recipe(own, stack={"gpu": True, "driver": HOST})
    text = machine.refusal("plan", recipe, *site(machine), *with_driver(machine, "470.256.02"))
    assert "gradlet 2.0.0 cannot work with the host's driver" in text


def test_an_extension_brings_the_release_of_its_base(machine):
    flags = site(machine, frameworks=[SERVELET], gradlet=None, servelet=[ON_PYTORCH])
    recipe = machine.recipe(stack={"servelet": "0.3", "driver": HOST}, target=UBUNTU)
    torch, rest = shown(machine, recipe, "--fresh", *flags)["pip"]
    assert torch["packages"][0] == "torch==2.7.1+cu128"
    assert rest["packages"] == ["servelet==0.3.0"]
    recipe = machine.recipe(stack={"servelet": "0.3", "pytorch": "2.5", "driver": HOST})
    assert "servelet 0.3.0 needs pytorch 2.7.1" in machine.refusal("validate", recipe, *flags)


def test_versions_lists_it(machine):
    flags = site(machine)
    tables = {each["title"]: each for each in machine.json("versions", *flags)["tables"]}
    assert [row[:3] for row in tables["Gradlet"]["rows"]] == [
        ["2.0.0", "3.11", "12.4"],
        ["1.0.0", "3.9 to 3.11", "11.8"],
    ]
    works = machine.json("versions", "--driver", "535", *flags)["works"]
    assert works["gradlet"]["versions"] == ["1.0.0"]


def test_another_processor_needs_its_row_to_name_it(machine):
    recipe = machine.recipe(stack={"gradlet": "2", "driver": HOST}, target={"arch": "aarch64"})
    assert "no CUDA build for aarch64" in machine.refusal("validate", recipe, *site(machine))
    flags = site(machine, processors=[{"name": "aarch64", "same_wheels": ["gradlet"], **OURS}])
    assert machine.json("validate", recipe, *flags)["valid"]


def test_it_is_installed_and_verified(conda_user):
    machine, index = conda_user, conda_user.folder / "simple"
    wheels.publish(index, "nvidia_cuda_runtime_cu12", "12.4.127")
    files = {"gradlet/__init__.py": "", "gradlet/ops.py": MODULE}
    for version in ("2.0.0", "3.0.0"):
        wheels.publish(index, "gradlet_gpu", version, "nvidia-cuda-runtime-cu12", files=files)
    machine.flags += ["--mirror", f"{pip.PYPI}={index.as_uri()}", *site(machine)]
    frameworks.stand_in_for_earlier_stages(machine, machine.home / "env/bin/python")
    machine.env |= cuda.settings(devices=2, version=12040)
    python = {"prefix": machine.home / "env"}
    recipe = machine.recipe(stack={"gradlet": "latest", "python": python, "driver": HOST})

    plan = machine.json("plan", recipe, "--upgrade", "gradlet")
    assert "gradlet-gpu==2.0.0" in json.dumps(plan["steps"])
    machine.converge(recipe)
    assert pip.installed(machine.home / "env/bin/python")["gradlet_gpu"] == "2.0.0"
    document = machine.json("verify", recipe)
    assert document["verified"]
    assert {"gradlet", "gradlet.gpu0", "gradlet.gpu1"} <= set(details(document, "pass"))

    machine.run("lock", recipe)
    machine.settled(recipe, "--locked")
    assert "gradlet.gpu1" in details(machine.json("verify"), "pass")

    for fault, check, detail in [
        ("blind", "gradlet", "no GPU in Gradlet"),
        ("half blind", "gradlet", "sees 1 of 2 GPUs"),
        ("wrong", "gradlet.gpu1", "the product is wrong"),
        ("falls back", "gradlet.gpu0", "ran on the CPU"),
    ]:
        machine.write("home/env/etc/conda/activate.d/fault.sh", f"export FAULT='{fault}'\n")
        document = machine.json("verify", recipe, exit=5)
        assert (document["verified"], document["cause"]) == (False, check)
        assert detail in details(document, "fail")[check]

    site(machine, frameworks=[GRADLET | {"check": "import gradlet"}])
    assert "defines no gpus()" in details(machine.json("verify", recipe, exit=5), "fail")["gradlet"]

    # A newer release in the catalog does not displace one that is installed and serves.
    site(machine, gradlet=[*RELEASES, RELEASES[1] | {"version": "3.0.0"}])
    assert versions(machine.json("plan", recipe))["gradlet"] == "2.0.0"
    assert versions(machine.json("plan", recipe, "--upgrade", "gradlet"))["gradlet"] == "3.0.0"


def without(row, key):
    return {name: value for name, value in row.items() if name != key}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"frameworks": [without(GRADLET, "check")]}, "'check'"),
        ({"frameworks": [without(GRADLET, "module")]}, "'module'"),
        ({"frameworks": [GRADLET, GRADLET]}, "gradlet is declared twice"),
        ({"frameworks": [GRADLET | {"name": "cuda"}]}, "cannot be named 'cuda'"),
        ({"frameworks": [GRADLET | {"name": "packages"}]}, "cannot be named 'packages'"),
        ({"frameworks": [GRADLET | {"packaging": "indexes"}]}, "only its built-in framework"),
        ({"frameworks": [GRADLET | {"script": "jax_check"}]}, "'script' is only for the built-in"),
        ({"frameworks": [GRADLET | {"extends": "pytorh"}]}, "did you mean 'pytorch'"),
        ({"frameworks": [GRADLET | {"extends": "gradlet"}]}, "cannot extend 'gradlet'"),
        ({"frameworks": [GRADLET | {"pip": "torch"}]}, "torch belongs to pytorch too"),
        ({"frameworks": [GRADLET | {"pip": "Gradlet_GPU"}]}, "write gradlet-gpu"),
        ({"frameworks": [GRADLET | {"name": "jax"}]}, "cannot change the 'packaging' of jax"),
        ({"frameworks": None}, "gradlet"),
        ({"gradlet": None}, "gradlet has no releases"),
        ({"gradlet": [without(RELEASES[0], "cuda")]}, "'cuda'"),
        ({"gradlet": [RELEASES[0] | {"cuda": "12.7"}]}, "the catalog has no cuda 12.7"),
        ({"frameworks": [GRADLET | {"extends": "pytorch"}]}, "'pytorch'"),
    ],
)
def test_a_bad_row_is_named_with_its_place(machine, tables, message):
    document = machine.json("validate", machine.recipe(), *site(machine, **tables), exit=3)
    assert message in error_text(document)
    assert document["errors"][0]["file"] == str(machine.folder / "site/ours.yaml")
    assert document["errors"][0]["line"] > 0
