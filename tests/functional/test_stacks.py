"""How a stack is completed, refused and kept."""

import json

import pytest
import yaml

from rigs.documents import error_text

HOST = {"from": "host"}
WSL_RECIPE = "wsl2-conda-cuda11.8-tf2.14"
UBUNTU = {"os": "ubuntu", "release": "22.04"}


def versions(document):
    return {each["component"]: each["version"] for each in document["stack"]}


def sources(document):
    return {each["component"]: each["from"] for each in document["stack"]}


def validated(machine, stack, *resources, flags=(), **keys):
    return machine.json("validate", machine.recipe(*resources, stack=stack, **keys), *flags)


def facts_flags(machine, **facts):
    facts = {"family": "linux", "arch": "x86_64", "package_manager": "apt", **UBUNTU, **facts}
    file = machine.write("facts.json", json.dumps({"format_version": 1, "facts": facts}))
    return ["--facts", file]


def with_driver(version, device_id="0x1f02"):
    loaded = {"has_driver": True, "driver": version, "driver_on_disk": version}
    return loaded | {"driver_origin": "package", "gpus": [{"device_id": device_id}]}


def shown(machine, recipe, *flags):
    """The keys of the resolved recipe's resources, by kind."""
    kinds = {}
    for resource in yaml.safe_load(machine.run("show", recipe, *flags).stdout)["resources"]:
        ((kind, keys),) = resource.items()
        kinds.setdefault(kind, []).append(keys)
    return kinds


def built(machine, stack, *resources, **keys):
    return shown(machine, machine.recipe(*resources, stack=stack, **keys), "--fresh")


@pytest.mark.parametrize(
    ("stack", "clash", "rule", "fix"),
    [
        (
            {"tensorflow": "2.1", "cuda": "10.2"},
            "tensorflow 2.1 cannot work with cuda 10.2",
            "libcudart.so.10.1",
            "cuda 10.1",
        ),
        (
            {"tensorflow": "2.14", "python": "3.12"},
            "tensorflow 2.14 cannot work with python 3.12",
            "<= 3.11",
            "python 3.11, or to tensorflow 2.16",
        ),
        (
            {"cuda": "13", "gpu": "GTX 1080 Ti"},
            "cuda 13 cannot work with GTX 1080 Ti",
            ">= 7.5",
            "cuda 12.9",
        ),
        (
            {"cuda": "11.8", "driver": "430"},
            "cuda 11.8 cannot work with driver 430",
            ">= 450.80.02",
            "cuda 10.1",
        ),
        (
            {"tensorflow": "2.14", "driver": {**HOST, "version": "430"}},
            "tensorflow 2.14 cannot work with driver 430",
            "cuda 11.8 needs driver",
            "driver 450",
        ),
        (
            {"pytorch": "2.7", "cuda": "12.5"},
            "pytorch 2.7 cannot work with cuda 12.5",
            "12.6, 11.8, 12.8",
            "cuda 12.6",
        ),
        ({"cuda": "12.7"}, "the catalog has no cuda 12.7", "", "cuda 12.8"),
    ],
)
def test_a_refusal_names_the_clash_the_rule_and_the_fix(machine, stack, clash, rule, fix):
    recipe = machine.recipe(stack=stack, target={"os": "ubuntu", "release": "18.04"})
    document = machine.json("validate", recipe, exit=3)
    (error,) = document["errors"]
    assert error["message"].startswith(clash)
    assert rule in error_text(document)
    assert fix in error["hint"]
    assert error["line"] > 3


@pytest.mark.parametrize(
    ("stack", "expected"),
    [
        ({"pytorch": "2.7"}, {"pytorch": "2.7.1", "python": "3.13", "cuda": "12.6"}),
        ({"pytorch": "2.7", "gpu": "RTX 5090"}, {"cuda": "12.8"}),
        ({"pytorch": "latest", "gpu": "6.1"}, {"pytorch": "2.14.0", "cuda": "12.6"}),
        ({"jax": "0.7", "gpu": "Quadro P2000"}, {"cuda": "12.9", "cudnn": "9.10", "driver": "580"}),
        ({"tensorflow": "1.x", "cuda": "10.0"}, {"tensorflow": "1.15", "python": "3.7"}),
        ({"tensorflow": "1.4", "cuda": HOST, "cudnn": {"from": "tarball"}}, {"python": "3.5"}),
        ({"tensorflow": "2.10"}, {"cuda": "11.2", "cudnn": "8.1.0"}),
        ({"tensorflow": "2.10", "gpu": "sm_89"}, {"cuda": "11.8"}),
        ({"tensorflow": "2.6", "cuda": "11.8"}, {"cuda": "11.8"}),
    ],
)
def test_a_partial_stack_is_completed(machine, stack, expected):
    document = validated(machine, stack, target=UBUNTU)
    assert expected.items() <= versions(document).items()
    assert document["warnings"] == []


@pytest.mark.parametrize(
    ("stack", "warning"),
    [
        ({"tensorflow": "2.30"}, "tensorflow 2.30 is newer than the catalog"),
        ({"pytorch": "2.20", "python": "3.16"}, "unconfirmed"),
        ({"cuda": "11.8", "driver": {**HOST, "version": "470"}}, "PTX"),
        ({"cuda": "11.8", "gpu": "k40", "driver": HOST}, None),
        ({"jax": "0.6", "gpu": "Maxwell", "driver": HOST}, "this stack takes 5.2"),
    ],
)
def test_what_is_in_doubt_warns_and_is_not_refused(machine, stack, warning):
    warnings = validated(machine, stack)["warnings"]
    assert any(warning in each for each in warnings) if warning else warnings == []


def test_validate_passes_if_one_allowed_target_does(machine):
    stack = {"driver": "570"}
    assert validated(machine, stack, target={"os": ["debian", "ubuntu"]})["valid"]
    recipe = machine.recipe(stack=stack, target={"os": "debian", "release": "12"})
    assert "debian 12" in machine.refusal("validate", recipe)


@pytest.mark.parametrize(
    ("stack", "resource"),
    [
        ({"cuda": "10.2"}, {"pip": {"env": "a", "packages": ["tensorflow==2.1.0"]}}),
        ({"python": "3.12"}, {"pip": {"env": "test", "packages": ["tensorflow<2.15"]}}),
        ({"python": "3.12", "packages": ["tensorflow=2.14"]}, {"directory": {"path": "/a"}}),
        ({}, {"conda_env": {"name": "a", "packages": ["python=3.12", "tensorflow=2.14"]}}),
        (
            {"driver": {**HOST, "version": "430"}},
            {"pip": {"env": "a", "packages": ["torch==2.3.1+cu118"]}},
        ),
    ],
)
def test_the_recipes_own_packages_count(machine, stack, resource):
    assert "cannot work with" in machine.refusal("validate", machine.recipe(resource, stack=stack))


def test_the_recipes_own_environment_gets_the_stack(machine):
    own = {"conda_env": {"name": "test", "packages": ["python<3.11", "gdal"]}}
    (env,) = built(machine, {"tensorflow": "2.14", "driver": HOST}, own)["conda_env"]
    assert {"python=3.10", "tensorflow=2.14.*=cuda*", "gdal"} <= set(env["packages"])


def test_a_driver_that_serves_is_kept_until_it_is_upgraded(machine):
    recipe = machine.recipe(stack={"pytorch": "latest"})
    flags = facts_flags(machine, **with_driver("470.82.01"))
    kept = machine.json("plan", recipe, *flags)
    assert (versions(kept)["driver"], versions(kept)["cuda"]) == ("470.82.01", "11.8")
    assert "package" not in {step["kind"] for step in kept["steps"]}
    moved = machine.json("plan", recipe, *flags, "--upgrade", "driver")
    assert (sources(moved)["driver"], versions(moved)["pytorch"]) == ("system", "2.14.0")
    assert "driver" in machine.refusal("plan", recipe, "--upgrade", "drivr")


def test_the_machines_cards_count(machine):
    recipe = machine.recipe(stack={"cuda": "13.0"})
    flags = facts_flags(machine, gpus=[{"device_id": "0x1c03"}])
    assert "0x1c03" in machine.refusal("plan", recipe, *flags)
    unknown = machine.json("plan", recipe, *facts_flags(machine, gpus=[{"device_id": "0x7777"}]))
    assert any("0x7777" in warning for warning in unknown["warnings"])


@pytest.mark.parametrize("where", ["wsl", "container"])
def test_a_guest_never_gets_a_driver(machine, where):
    recipe = machine.recipe(stack={"driver": "570", "pytorch": "2.7"})
    plan = machine.json("plan", recipe, *facts_flags(machine, **{where: True}))
    assert sources(plan)["driver"] == "host"
    assert "package" not in {step["kind"] for step in plan["steps"]}


def test_what_is_installed_stays_until_it_is_upgraded(machine):
    prefix = machine.home / "env"
    for file in ("conda-meta/history", "conda-meta/python-3.10.14-0.json", "bin/python"):
        machine.write(prefix / file, "{}")
    machine.write(prefix / "lib/python3.10/site-packages/torch-2.4.1+cu121.dist-info/METADATA", "")
    stack = {"pytorch": "latest", "python": {"prefix": prefix}, "driver": HOST, "gpu": "7.5"}
    recipe = machine.recipe(stack=stack)
    kept = versions(machine.json("check", recipe, exit=2))
    assert (kept["pytorch"], kept["python"], kept["cuda"]) == ("2.4.1", "3.10", "12.1")
    moved = versions(machine.json("check", recipe, "--upgrade", "pytorch", exit=2))
    assert (moved["pytorch"], moved["python"]) == ("2.14.0", "3.10")


def test_wheels_that_bring_cuda_need_no_toolkit(machine):
    kinds = built(machine, {"tensorflow": "2.17", "driver": HOST, "packages": ["numpy=1.26"]})
    assert kinds["conda_env"][0]["packages"] == ["python=3.12", "pip"]
    assert kinds["pip"][0]["packages"] == ["tensorflow[and-cuda]==2.17.*", "numpy<2,==1.26.*"]
    assert "environment" not in kinds


def test_a_system_toolkit_reaches_the_environment_and_its_kernel(machine):
    stack = {
        "cuda": {"version": "10.1", "from": "apt"},
        "tensorflow": {"version": "2.1", "memory_growth": True},
        "packages": ["pandas", "conda-forge::gdal"],
        "jupyter": True,
    }
    kinds = built(machine, stack, target={"os": "ubuntu", "release": "18.04"})
    assert "conda-forge::gdal" in kinds["conda_env"][0]["packages"]
    wanted = ["tensorflow==2.1.*", "numpy<2", "protobuf<3.20", "pandas", "ipykernel"]
    assert kinds["pip"][0]["packages"] == wanted
    (active,) = [each for each in kinds["environment"] if each["scope"] == "conda"]
    assert "/usr/local/cuda-10.1/extras/CUPTI/lib64" in active["prepend"]["LD_LIBRARY_PATH"]
    assert "TF_FORCE_GPU_ALLOW_GROWTH" in active["set"]
    assert kinds["jupyter_kernel"][0]["env"] == "test"


def test_the_systems_python_gets_its_last_pip_first(machine):
    stack = {"tensorflow": "1.x", "cuda": "9.0", "python": {"from": "system"}, "jupyter": True}
    kinds = built(machine, stack, target={"os": "ubuntu", "release": "16.04"})
    installer, framework = kinds["pip"]
    assert installer["packages"] == ["pip==20.3.4"]
    assert framework["packages"][0] == "tensorflow-gpu==1.12.*"
    assert (framework["after"], framework["python"]) == (installer["id"], "/usr/bin/python3")
    assert "/usr/local/cuda-9.0/lib64" in kinds["jupyter_kernel"][0]["set"]["LD_LIBRARY_PATH"]
    managed = machine.recipe(
        stack={"pytorch": "2.7", "python": {"from": "system"}},
        target={"os": "debian", "release": "12"},
    )
    assert "keeps pip out" in machine.refusal("validate", managed)


def test_the_wsl_recipes_pytorch_leaves_conda_alone(machine):
    base = shown(machine, WSL_RECIPE, "--fresh")
    more = shown(machine, WSL_RECIPE, "--fresh", "--with", "pytorch")
    assert more["conda_env"] == base["conda_env"]
    torch = more["pip"][0]
    assert torch["index"].endswith("/whl/cu118")
    wanted = ["torch==2.3.1+cu118", "torchvision==0.18.1+cu118", "torchaudio==2.3.1+cu118"]
    assert torch["packages"] == wanted


def test_a_sites_rows_replace_and_extend_the_catalog(machine):
    row = {"python": "3.9", "cuda": "12.5", "cudnn": "9.3", "source": "our own build"}
    rows = [{"version": "2.18", **row}, {"version": "2.30", **row}]
    machine.write("site/ours.yaml", yaml.dump({"tensorflow": rows}))
    flags = ["--catalog", machine.folder / "site"]
    newest = validated(machine, {"tensorflow": "latest", "driver": HOST}, flags=flags)
    assert (versions(newest)["tensorflow"], newest["warnings"]) == ("2.30", [])
    recipe = machine.recipe(stack={"tensorflow": "2.18", "python": "3.12"}, target=UBUNTU)
    assert "needs python 3.9" in machine.refusal("validate", recipe, *flags)


def test_a_sites_mistakes_are_located(machine):
    text = "cudnn:\n  - {version: nine, cuda: 12}\ntensorflw: []\n"
    file = machine.write("site/ours.yaml", text)
    errors = machine.json("validate", machine.recipe(), "--catalog", file.parent, exit=3)["errors"]
    assert [(error["file"], error["line"]) for error in errors] == [
        (str(file), line) for line in (2, 2, 3)
    ]
    assert "'source'" in error_text({"errors": errors})
    assert "not a folder" in machine.refusal("validate", machine.recipe(), "--catalog", file)


@pytest.mark.parametrize(
    ("device_id", "is_open", "needed"), [("0x2b85", False, "open"), ("0x1b06", True, "proprietary")]
)
def test_a_kept_driver_with_the_wrong_module_is_warned_of(machine, device_id, is_open, needed):
    recipe = machine.recipe(stack={"pytorch": "2.7"})
    for open_module, expected in ((is_open, True), (not is_open, False)):
        flags = facts_flags(machine, **with_driver("570.86.10", device_id), open_module=open_module)
        warnings = " ".join(machine.json("plan", recipe, *flags)["warnings"])
        assert (f"need the {needed} kernel module" in warnings) == expected


def test_a_toolkit_chosen_blind_under_wsl_is_warned_of(machine):
    flags = facts_flags(machine, wsl=True, has_driver=True)
    blind = machine.json("plan", machine.recipe(stack={"pytorch": "latest"}), *flags)
    assert "without seeing Windows's driver" in " ".join(blind["warnings"])
    assert machine.json("plan", WSL_RECIPE, *flags)["warnings"] == []
