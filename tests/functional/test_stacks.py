"""How a stack is completed, refused and kept."""

import json

import pytest
import yaml

from rigs.documents import error_text
from rigs.stacks import HOST, UBUNTU, built, shown, validated, versions

WSL_RECIPE = "wsl2-conda-cuda11.8-tf2.14"


def sources(document):
    return {each["component"]: each["from"] for each in document["stack"]}


def facts_flags(machine, **facts):
    facts = {"family": "linux", "arch": "x86_64", "package_manager": "apt", **UBUNTU, **facts}
    file = machine.write("facts.json", json.dumps({"format_version": 1, "facts": facts}))
    return ["--facts", file]


def with_driver(version, device_id="0x1f02"):
    loaded = {"has_driver": True, "driver": version, "driver_on_disk": version}
    return loaded | {"driver_origin": "package", "gpus": [{"device_id": device_id}]}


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
            {"pytorch": "2.5", "cuda": "12.3"},
            "pytorch 2.5 cannot work with cuda 12.3",
            "11.8, 12.1, 12.4",
            "cuda 12.4",
        ),
        (
            {"tensorflow": "2.13", "packages": ["numpy>=2"]},
            "tensorflow 2.13 cannot work with numpy >=2",
            "needs numpy<2",
            "numpy<2, or to tensorflow 2.18",
        ),
        (
            {"pytorch": "2.7", "packages": ["torchvision=0.18"]},
            "pytorch 2.7 cannot work with torchvision 0.18",
            "torchvision==0.22.1",
            "pytorch 2.3",
        ),
        (
            {"jax": "0.4.33", "cuda": "11.8"},
            "jax 0.4.33 cannot work with cuda 11.8",
            "12.1 or a later 12.x",
            "cuda 12.1",
        ),
        (
            {"jax": "latest", "python": "3.7"},
            "jax cannot work with python 3.7",
            "needs python >= 3.9",
            "python 3.9",
        ),
        (
            {"cudnn": "9.13", "gpu": "6.1"},
            "cudnn 9.13 cannot work with compute capability 6.1",
            ">= 7.5",
            "cudnn 9.10",
        ),
        (
            {"tensorflow": "2.15", "cudnn": "9"},
            "tensorflow 2.15 cannot work with cudnn 9",
            "needs cudnn 8.9 or a later 8.x",
            "cudnn 8,",
        ),
        (
            {"cuda": "12.4", "tensorrt": "6"},
            "cuda 12.4 cannot work with tensorrt 6",
            "needs cuda 10.1",
            "cuda 10.1",
        ),
        ({"jax": "0.4.20"}, "the catalog has no jax 0.4.20", "", "jax 0.4.30"),
        (
            {"cuda": {"from": "conda"}, "cudnn": {"from": "apt"}},
            "cudnn goes beside the system's toolkit",
            "cuda comes from conda",
            "take cuda from the system",
        ),
        (
            {"cuda": {"from": "pip"}, "pytorch": {"from": "conda"}},
            "pytorch from conda brings no wheels",
            "",
            "all from pip",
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
        ({"tensorflow": "2.15", "gpu": "RTX 5090"}, "compiled from PTX"),
        ({"tensorflow": "2.13", "packages": ["numpy>1.24,!=1.25.*"]}, None),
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
    recipe = machine.recipe(stack=stack, target={"os": "debian", "release": "11"})
    assert "debian 11" in machine.refusal("validate", recipe)
    assert validated(machine, {"fabric_manager": True})["valid"]
    preview = machine.json("plan", machine.recipe(stack=stack), "--fresh")
    assert versions(preview)["driver"] == "570"


@pytest.mark.parametrize(
    ("stack", "name", "version"),
    [
        ({"pytorch": "2.6", "gpu": "RTX 5090"}, "pytorch", "2.7"),
        ({"pytorch": "2.7", "cuda": "12.6", "gpu": "RTX 5090"}, "cuda", "12.8"),
        ({"driver": "535", "gpu": "K80"}, "driver", "470"),
        ({"cuda": "11.0", "gpu": "3.0"}, "cuda", "10.2"),
    ],
)
def test_without_a_target_a_fix_may_be_for_any_system(machine, stack, name, version):
    assert f"change to {name} {version}" in machine.refusal("validate", machine.recipe(stack=stack))
    assert validated(machine, stack | {name: version})["valid"]


@pytest.mark.parametrize(
    ("facts", "remedy"),
    [
        ({"container": True}, "install driver 525 or later on the host"),
        ({"driver_origin": "runfile"}, "remove that driver with `sudo nvidia-uninstall`"),
    ],
)
def test_a_fix_leaves_a_foreign_driver_alone(machine, facts, remedy):
    flags = facts_flags(machine, **with_driver("470.82.01") | facts)
    recipe = machine.recipe(stack={"tensorflow": "2.18"})
    (error,) = machine.json("plan", recipe, *flags, exit=3)["errors"]
    assert error["hint"] == f"change to tensorflow 2.14; or {remedy}"
    fixed = machine.json("plan", machine.recipe(stack={"tensorflow": "2.14"}), *flags)
    assert versions(fixed)["driver"] == "470.82.01"


def test_a_card_that_the_targets_drivers_lack_has_a_way_out(machine):
    stack, debian = {"pytorch": "2.7", "gpu": "RTX 5090"}, {"os": "debian", "release": "11"}
    refusal = machine.refusal("validate", machine.recipe(stack=stack, target=debian))
    assert "install driver 580 or later with the open kernel module yourself" in refusal
    assert validated(machine, stack | {"driver": HOST}, target=debian)["valid"]


def test_the_releases_that_dropped_a_card_are_refused_for_it(machine):
    recipe = machine.recipe(stack={"pytorch": "2.15", "gpu": "GTX 1080 Ti"})
    assert "change to pytorch 2.14" in machine.refusal("validate", recipe)


def test_a_packages_range_guides_the_framework(machine):
    stack = {"pytorch": "latest", "driver": HOST, "packages": ["torchvision==0.18.1"]}
    (pip,) = built(machine, stack)["pip"]
    assert pip["packages"][0] == "torch==2.3.1"


def test_an_unconfirmed_pin_gives_way_with_a_warning(machine):
    stack = {"tensorflow": "1.12", "packages": ["grpcio>=1.45"]}
    assert "wants grpcio<=1.40.0" in " ".join(validated(machine, stack)["warnings"])
    assert "grpcio>=1.45" in built(machine, stack)["pip"][0]["packages"]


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
    assert (sources(moved)["driver"], versions(moved)["pytorch"]) == ("system", "2.16.0")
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
    assert (moved["pytorch"], moved["python"]) == ("2.14.1", "3.10")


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


OURS = {"source": "our own image"}
BASED_ON = {"os": "debian", "release": 12, "codename": "bookworm"}


@pytest.mark.parametrize(
    ("release", "rows"),
    [
        (
            "3.1",
            {"derivatives": [{"os": "labix", "release": 3, "based_on": BASED_ON, **OURS}]},
        ),
        (
            12,
            {
                "distributions": [
                    {"name": "labix", "os": "labix", "package_manager": "apt", **OURS}
                ],
                "systems": [
                    {"name": "debian12", "when": {"os": ["debian", "labix"], "release": 12}, **OURS}
                    | {"flavour": "amd64"}
                ],
            },
        ),
    ],
    ids=["as a derivative", "as a system of its own"],
)
def test_a_site_adds_a_derivative_of_debian(machine, release, rows):
    site = machine.write("site/ours.yaml", yaml.dump(rows)).parent

    def recipe_for(system, release):
        return machine.recipe(stack={"driver": "535"}, target={"os": system, "release": release})

    def steps_of(recipe, *flags):
        plan = machine.json("plan", recipe, "--fresh", *flags)
        return [(step["id"], step["commands"]) for step in plan["steps"]]

    on_debian = steps_of(recipe_for("debian", 12))
    assert "apt-get" in str(on_debian)
    assert steps_of(recipe_for("labix", release), "--catalog", site) == on_debian
    assert "labix" in machine.refusal("plan", recipe_for("labix", release), "--fresh")
    assert "labix" in machine.refusal("plan", recipe_for("labix", 30), "--fresh", "--catalog", site)


@pytest.mark.parametrize(
    ("base", "said"),
    [
        (BASED_ON | {"os": "debain"}, "no system debain 12"),
        (BASED_ON | {"release": 99}, "no system debian 99"),
        (BASED_ON | {"os": "linuxmint", "release": 22}, "no system linuxmint 22"),
        (BASED_ON | {"os": "labix", "release": 3}, "no system labix 3"),
        ({"os": "debian", "release": 12}, "needs 'codename'"),
        ({"os": "almalinux", "release": 9}, None),
    ],
)
def test_a_derivatives_base_is_checked(machine, base, said):
    row = {"os": "labix", "release": 3, "based_on": base, **OURS}
    site = machine.write("site/ours.yaml", yaml.dump({"derivatives": [row]})).parent
    result = machine.run("validate", machine.recipe(), "--catalog", site, exit=3 if said else 0)
    assert (said or "") in result.stderr


def test_a_derivative_has_the_python_of_its_base(machine):
    stack = {"python": {"version": "3.9", "from": "system"}}
    recipe = machine.recipe(stack=stack, target={"os": "linuxmint", "release": "22.1"})
    assert "3.12" in machine.refusal("plan", recipe, "--fresh")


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
def test_a_driver_with_the_wrong_module_is_not_kept(machine, device_id, is_open, needed):
    def flags(open_module):
        return facts_flags(machine, **with_driver("570.86.10", device_id), open_module=open_module)

    recipe = machine.recipe(stack={"driver": "570"})
    assert machine.json("plan", recipe, *flags(not is_open))["warnings"] == []
    swap = machine.json("plan", recipe, *flags(is_open))
    assert f"need the {needed} kernel module" in " ".join(swap["warnings"])
    kinds = shown(machine, recipe, *flags(is_open))
    package = "nvidia-driver-570" + ("" if is_open else "-open")
    assert kinds["package"][0]["name"] == package
    assert "stack:driver" in kinds["reboot"][-1]["after_changes"]
    hosts = machine.recipe(stack={"driver": HOST})
    assert f"needs the {needed} one" in machine.refusal("plan", hosts, *flags(is_open))


def test_a_card_gets_no_package_with_the_wrong_module(machine):
    recipe = machine.recipe(stack={"driver": "565", "gpu": "10.0"}, target=UBUNTU)
    assert "change to driver 570" in machine.refusal("validate", recipe)


def checked(machine, stack, files, *flags):
    """The versions that are chosen for an Ubuntu 18.04 tree with these files."""
    root = machine.folder / "tree"
    for path, text in {"etc/os-release": "ID=ubuntu\nVERSION_ID=18.04\n", **files}.items():
        machine.write(root / path, text)
    machine.write(root / "usr/bin/apt-get", "", 0o755)
    recipe = machine.recipe(stack=stack | {"driver": HOST})
    return versions(machine.json("check", recipe, "--root", root, *flags, exit=2))


@pytest.mark.parametrize(
    ("name", "package", "version", "expected"),
    [
        ("cudnn", "libcudnn7", "7.6.4.38-1+cuda10.1", "7.6.4.38"),
        ("cudnn", "libcudnn7", "7.6.2.24-1+cuda10.1", "7.6.2.24"),
        ("cudnn", "libcudnn7", "7.6.4.38-1+cuda10.0", "7.6.5.32"),
        ("tensorrt", "libnvinfer5", "5.1.5-1+cuda10.1", "5.1.5"),
    ],
)
def test_a_packaged_library_stays_if_it_fits(machine, name, package, version, expected):
    status = f"Package: {package}\nStatus: install ok installed\nVersion: {version}\n"
    files = {"var/lib/dpkg/status": status}
    stack = {"cuda": {"version": "10.1", "from": "apt"}, name: "latest"}
    assert checked(machine, stack, files)[name] == expected
    assert checked(machine, stack, files, "--upgrade", name)[name] in ("7.6.5.32", "6.0.1")


def test_a_tarballs_library_stays_and_draws_no_stack_to_the_system(machine):
    names = ("bin/nvcc", "lib64/libcudnn.so.7.6.4")
    files = {f"usr/local/cuda-10.1/{name}": "" for name in names} | {"var/lib/dpkg/status": ""}
    stack = {"cuda": {"version": "10.1", "from": "apt"}, "cudnn": "7"}
    assert checked(machine, stack, files)["cudnn"] == "7.6.4.38"
    in_conda = {"cuda": "10.1", "cudnn": "7", "python": {"prefix": "/opt/env"}}
    assert checked(machine, in_conda, files)["cudnn"] == "7.6.5"


def test_a_toolkit_chosen_blind_under_wsl_is_warned_of(machine):
    flags = facts_flags(machine, wsl=True, has_driver=True)
    blind = machine.json("plan", machine.recipe(stack={"pytorch": "latest"}), *flags)
    assert "without seeing Windows's driver" in " ".join(blind["warnings"])
    assert machine.json("plan", WSL_RECIPE, *flags)["warnings"] == []


def test_pytorch_without_torchvision_still_gets_the_numpy_that_verification_needs(machine):
    pips = built(machine, {"pytorch": {"version": "2.7", "with": []}})["pip"]
    assert "numpy" in [package for pip in pips for package in pip["packages"]]


@pytest.mark.parametrize("wsl", [True, False])
def test_cudnn_8_is_shown_wsls_driver_folder(machine, wsl):
    flags = facts_flags(machine, wsl=wsl, has_driver=True)
    (environment,) = shown(machine, "wsl2-conda-cuda11.8-tf2.14", *flags)["environment"]
    assert ("/usr/lib/wsl/lib" in environment["prepend"]["LD_LIBRARY_PATH"]) == wsl
