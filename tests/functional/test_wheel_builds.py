"""A wheel is judged as the build that its index serves, and compared with the installed one."""

import json

import pytest

from rigs import pip
from rigs.stacks import HOST, UBUNTU, built, shown, validated, versions
from rigs.web import WebServer

WHL = "https://download.pytorch.org/whl"
PYPI = "https://pypi.org/simple"
PASCAL, ADA = "0x1b80", "0x2684"
ARM = {"arch": "aarch64"}


def facts_flags(machine, card=ADA, driver="570.172.08"):
    facts = {"family": "linux", "arch": "x86_64", "package_manager": "apt", **UBUNTU}
    facts |= {"has_driver": bool(driver), "driver": driver, "driver_on_disk": driver}
    facts |= {"driver_origin": "package" if driver else "", "gpus": [{"device_id": card}]}
    document = json.dumps({"format_version": 1, "facts": facts})
    return ["--facts", machine.write("facts.json", document)]


def own(machine, *packages, python="3.12", **keys):
    return machine.recipe(
        {"conda_env": {"name": "a", "packages": [f"python={python}", "pip"]}},
        {"pip": {"env": "a", "packages": list(packages), **keys}},
        stack={"gpu": True},
    )


def with_installed(machine, **wheels):
    """An environment's prefix. Each wheel is its version, then the one in its version.py."""
    prefix = machine.home / "env"
    for file in ("conda-meta/history", "conda-meta/python-3.12.7-0.json", "bin/python"):
        machine.write(prefix / file, "{}")
    site = prefix / "lib/python3.12/site-packages"
    for name, (version, inner) in wheels.items():
        machine.write(site / f"{name}-{version}.dist-info/METADATA", "")
        machine.write(site / name / "version.py", f"__version__ = '{inner}'\n")
    return prefix


def torch_step(machine, prefix, **stack):
    stack |= {"python": {"prefix": prefix}, "driver": HOST, "gpu": "8.9"}
    steps = machine.json("check", machine.recipe(stack=stack), exit=2)["steps"]
    (command,) = next(step for step in steps if step["kind"] == "pip")["commands"]
    return {"packages": [word for word in command if word.startswith("torch")]}


@pytest.mark.parametrize(
    ("stack", "cuda", "packages", "index"),
    [
        ({"pytorch": "latest"}, "13.2", "2.16.0 0.29.2 2.11.1", None),
        ({"pytorch": "2.14"}, "13.0", "2.14.1 0.29.1 2.11.0", None),
        ({"pytorch": "2.10"}, "12.8", "2.10.0 0.25.0 2.10.0", None),
        ({"pytorch": "2.12", "cuda": "12.6"}, "12.6", "2.12.1+ 0.27.1+ 2.11.0+", "cu126"),
        ({"pytorch": "2.12", "cuda": "13.2"}, "13.2", "2.12.1+ 0.27.1+ 2.11.1+", "cu132"),
        ({"pytorch": "2.10", "gpu": "GTX 1080"}, "12.6", "2.10.0+ 0.25.0+ 2.10.0+", "cu126"),
    ],
)
def test_pypi_serves_where_its_build_suits(machine, stack, cuda, packages, index):
    stack |= {"driver": HOST}
    assert versions(validated(machine, stack))["cuda"] == cuda
    (step,) = built(machine, stack)["pip"]
    wanted = packages.replace("+", f"+{index}").split()
    assert [each.split("==")[1] for each in step["packages"]] == wanted
    assert step.get("index") == (index and f"{WHL}/{index}")


def test_windows_never_takes_torch_from_pypi(machine):
    (step,) = built(machine, {"pytorch": "2.10", "driver": HOST}, target={"os": "windows"})["pip"]
    assert step["index"] == f"{WHL}/cu128"


def test_a_stacks_index_settles_the_build(machine):
    flags = facts_flags(machine)
    stack = {"pytorch": {"version": "2.12", "index": PYPI}}
    chosen = versions(machine.json("plan", machine.recipe(stack=stack), *flags))
    assert (chosen["cuda"], int(chosen["driver"]) >= 580) == ("13.0", True)
    refusal = machine.refusal("plan", machine.recipe(stack=stack | {"cuda": "12.6"}), *flags)
    assert "its build for CUDA 13.0" in refusal
    mirrored = {"pytorch": {"version": "2.10", "index": "https://example.org/torch-cu126/simple"}}
    assert versions(validated(machine, mirrored | {"driver": HOST}))["cuda"] == "12.6"


@pytest.mark.parametrize(
    ("requirement", "keys", "stays"),
    [
        ("torch==2.10.0", {}, True),
        ("torch==2.11.0", {}, False),
        ("torch>=2.11", {}, False),
        ("torch<2.11", {}, True),
        ("torch==2.11.0+cu126", {}, True),
        ("torch==2.11.0", {"index": f"{WHL}/cu128"}, True),
        ("torch==2.9.1", {"extra_indexes": [f"{WHL}/cu130"]}, False),
        ("torch==2.9.1", {"extra_indexes": [f"{WHL}/cu130", f"{WHL}/cu126"]}, False),
        ("torch==2.11.0", {"extra_indexes": [f"{WHL}/cu126"]}, True),
        ("torch", {"index": f"{WHL}/cu118"}, True),
        ("torch==2.11.0", {"find_links": ["https://example.org/ops/whl/cu126/"]}, False),
        ("jax[cuda12]==0.8.0", {}, True),
        ("jax[cuda13]==0.8.0", {}, False),
    ],
)
def test_driver_570_stays_only_for_a_cuda_12_build(machine, requirement, keys, stays):
    plan = machine.json("plan", own(machine, requirement, **keys), *facts_flags(machine))
    assert versions(plan)["driver"].startswith("570") == stays


def test_pip_is_kept_from_the_releases_of_an_open_range_that_cannot_work(machine):
    flags = facts_flags(machine)

    def constraints(recipe, flags=flags):
        return shown(machine, recipe, *flags)["pip"][0].get("constraints")

    assert constraints(own(machine, "torch")) == ["torch<=2.10.0"]
    # PyPI has newer releases than that index.
    assert constraints(own(machine, "torch", extra_indexes=[f"{WHL}/cu118"])) == ["torch<=2.10.0"]
    assert constraints(own(machine, "torch", python="3.9")) is None
    assert constraints(own(machine, "torch", "torchvision==0.25.0")) is None
    assert constraints(own(machine, "torch"), facts_flags(machine, driver="595.45.04")) is None
    pascal = facts_flags(machine, PASCAL, "580.65.06")
    assert constraints(own(machine, "torch"), pascal) == ["torch<=2.7.1"]


def test_a_toolkit_from_conda_says_nothing_of_pypis_wheel(machine):
    recipe = machine.recipe(
        {"conda_env": {"name": "a", "packages": ["python=3.11", "cudatoolkit=11.8"]}},
        {"pip": {"env": "a", "packages": ["torch==2.3.1"]}},
        stack={"gpu": True},
    )
    plan = machine.json("plan", recipe, *facts_flags(machine, "0x1f02", "470.82.01"))
    assert int(versions(plan)["driver"]) >= 525


def test_pypis_build_is_refused_on_a_card_that_it_dropped(machine):
    flags = facts_flags(machine, PASCAL, "580.65.06")
    (error,) = machine.json("plan", own(machine, "torch==2.9.1"), *flags, exit=3)["errors"]
    assert "change to pytorch 2.7" in error["hint"]
    machine.run("plan", own(machine, "torch==2.7.1"), *flags)


@pytest.mark.parametrize(
    ("requirement", "keys"),
    [
        ("torch==2.9.1+rocm6.4", {}),
        ("torch==2.9.1+cpu", {}),
        ("torch==2.9.1", {"index": f"{WHL}/rocm6.4"}),
        ("torch==2.9.1", {"extra_indexes": [f"{WHL}/cpu"]}),
    ],
)
def test_own_builds_without_cuda_get_no_driver(machine, requirement, keys):
    flags = facts_flags(machine, driver="")
    assert "driver" not in versions(machine.json("plan", own(machine, requirement, **keys), *flags))
    beside_cupy = own(machine, requirement, "cupy-cuda12x", **keys)
    assert "driver" in versions(machine.json("plan", beside_cupy, *flags))


@pytest.mark.parametrize("tag", ["cpu", "rocm6.2"])
def test_a_stack_without_cuda_gets_no_driver(machine, tag):
    recipe = machine.recipe(stack={"pytorch": {"version": "2.5", "index": f"{WHL}/{tag}"}})
    plan = machine.json("plan", recipe, *facts_flags(machine, driver=""))
    assert versions(plan).keys() == {"pytorch", "python"}
    assert {step["kind"] for step in plan["steps"]} == {"conda_env", "pip"}


def test_arm_has_only_the_builds_that_pypi_has_for_it(machine):
    for stack in ({"pytorch": "2.1"}, {"pytorch": "2.10"}, {"tensorflow": "2.20"}):
        recipe = machine.recipe(stack=stack | {"driver": HOST}, target=ARM)
        assert "no CUDA build for aarch64" in machine.refusal("validate", recipe)
    (step,) = built(machine, {"pytorch": "2.11", "driver": HOST}, target=ARM)["pip"]
    assert (step["packages"][0], step.get("index")) == ("torch==2.11.0", None)
    board = {"pytorch": {"version": "2.8", "index": "https://example.org/simple"}, "driver": HOST}
    assert "was not checked" in "".join(validated(machine, board, target=ARM)["warnings"])


def test_another_installed_build_is_drift_also_without_a_tag(machine):
    prefix = with_installed(machine, torch=("2.12.1", "2.12.1+cu130"))
    step = torch_step(machine, prefix, pytorch="2.12", cuda="12.6")
    assert step["packages"][0] == "torch==2.12.1+cu126"
    index = {"version": "2.12", "index": "https://example.org/simple"}
    assert torch_step(machine, prefix, pytorch=index, cuda="12.6")["packages"] == step["packages"]
    assert torch_step(machine, prefix, pytorch="2.12")["packages"][0] == "torch==2.12.1"


def test_a_tagged_build_stays_if_it_is_right_and_gives_way_if_not(machine):
    tagged = {"torch": ("2.11.0+cu126",) * 2, "torchaudio": ("2.11.0+cu126",) * 2}
    prefix = with_installed(machine, **tagged)
    assert torch_step(machine, prefix, pytorch="2.11")["packages"][0] == "torch==2.11.0+cu126"
    moved = torch_step(machine, prefix, pytorch="2.12", cuda="13.0")["packages"]
    assert moved == ["torch==2.12.1", "torchvision==0.27.1", "torchaudio===2.11.0"]
    alone = torch_step(machine, prefix, pytorch={"version": "2.12", "with": []}, cuda="13.0")
    assert alone["packages"] == ["torch==2.12.1", "torchaudio===2.11.0"]


def test_pip_really_swaps_one_build_for_another(machine, venv):
    site = machine.folder / "indexes"
    for name, version in (("torch", "2.10.0"), ("torchaudio", "2.10.0")):
        pip.publish(site / "simple", name, version)
        pip.publish(site / "whl/cu126", name, f"{version}+cu126")
        venv.add(name, f"{version}+cpu")

    def apply(index):
        wanted = {"python": venv.python, "packages": ["torch==2.10.0", "torchaudio"]}
        stack = {"gpu": True, "driver": HOST}
        recipe = machine.recipe({"pip": wanted | {"index": index}}, stack=stack)
        machine.run("check", recipe, exit=2)
        machine.converge(recipe, "--skip-verify", "--allow-destructive")
        return {pip.installed(venv.python)[name] for name in ("torch", "torchaudio")}

    with WebServer(site) as server:
        assert apply(f"{server.url}/simple") == {"2.10.0"}
        machine.write(venv.site / "torch/version.py", "cuda = '12.8'\n")
        machine.write(venv.site / "torchaudio/version.py", "__version__ = '2.10.0+cu128'\n")
        assert apply(f"{server.url}/whl/cu126") == {"2.10.0+cu126"}


def test_tensorflow_keeps_a_cudnn_that_runs_on_an_old_card(machine):
    def packages(card):
        stack = {"tensorflow": "latest", "driver": HOST, "gpu": card}
        return built(machine, stack)["pip"][0]["packages"]

    assert packages("8.9") == ["tensorflow[and-cuda]==2.22.*"]
    assert "nvidia-cudnn-cu12==9.10.*" in packages("6.1")


@pytest.mark.parametrize(
    ("system", "program"), [("pop", "apt-get"), ("linuxmint", "apt-get"), ("fedora", "dnf")]
)
def test_a_preview_has_its_systems_package_manager(machine, system, program):
    recipe = machine.recipe({"package": {"name": "htop"}}, target={"os": system})
    assert f"$ {program} " in machine.run("plan", recipe, "--fresh").stdout


@pytest.mark.parametrize("system", ["arch", "sles"])
def test_a_preview_invents_no_package_manager(machine, system):
    recipe = machine.recipe({"package": {"name": "htop"}}, target={"os": system})
    assert "needs apt, dnf or yum" in machine.refusal("plan", recipe, "--fresh")
