"""Stacks for Windows and WSL, as previews show them on any system."""

import json

import pytest
import yaml

TF_RECIPE = "windows10-cuda11.2-tf2.6"
TORCH_RECIPE = "windows11-conda-cuda11.8-torch"
WSL_RECIPE = "wsl2-conda-cuda11.8-tf2.14"
WINDOWS = {"os": "windows"}
GTX_970, P2000, RTX_5090 = "0x13c2", "0x1c30", "0x2b85"
ON_THE_WINDOWS_SIDE = "`provision.exe apply windows-driver --upgrade driver` on the Windows side"


def facts_flags(machine, **facts):
    document = {"format_version": 1, "facts": {"arch": "x86_64", **facts}}
    return ["--facts", machine.write("facts.json", json.dumps(document))]


def windows(machine, card=GTX_970, driver="", **facts):
    facts |= {"has_driver": bool(driver), "driver": driver, "driver_on_disk": driver}
    facts |= {"family": "windows", "os": "windows", "release": "11"}
    return facts_flags(machine, gpus=[{"device_id": card}], **facts)


def wsl(machine, **facts):
    return facts_flags(machine, family="linux", os="debian", release="12", wsl=True, **facts)


def shown(machine, recipe, *flags):
    """The resolved recipe's resources, by their id, or else by their kind."""
    found = {}
    for resource in yaml.safe_load(machine.run("show", recipe, *flags).stdout)["resources"]:
        ((kind, keys),) = resource.items()
        found[keys.get("id", kind)] = keys
    return found


@pytest.mark.parametrize(
    ("stack", "said"),
    [
        ({"tensorflow": "2.11"}, WSL_RECIPE),
        ({"tensorflow": ">= 2.15"}, "change to tensorflow 2.10"),
        ({"cuda": "12", "packages": ["tensorflow==2.16.1"]}, WSL_RECIPE),
        ({"jax": "latest"}, "uses no GPU on native Windows"),
        ({"tensorflow": {"version": "2.6", "from": "conda"}}, "only from pip"),
        ({"tensorflow": "2.1", "python": "2.7"}, "python >= 3.5"),
        ({"tensorflow": "2.6", "cudnn": "9"}, "cudnn64_8.dll"),
        ({"pytorch": "1.12", "cuda": {"version": "10.2", "from": "pip"}}, "no Windows build"),
        ({"python": {"from": "system"}}, "no Python of its own"),
        ({"container_toolkit": True}, "for Linux only"),
        ({"driver": "560"}, "installers of driver 581.80, 551.86"),
        ({"driver": {"version": ">= 560", "file": "driver.exe"}}, "exact `version`"),
    ],
)
def test_what_windows_cannot_run_is_refused(machine, stack, said):
    assert (
        said in machine.run("validate", machine.recipe(stack=stack, target=WINDOWS), exit=3).stderr
    )


def test_tensorflow_for_the_cpu_is_no_fault(machine):
    environment = {"conda_env": {"name": "cpu", "packages": ["python=3.11"]}}
    wheels = {"pip": {"env": "cpu", "packages": ["tensorflow==2.16.1"]}}
    machine.run("validate", machine.recipe(environment, wheels, target=WINDOWS))


def test_an_installers_keys_are_refused_on_linux(machine):
    recipe = machine.recipe(stack={"driver": {"version": "535", "sha256": "ab" * 32}})
    assert "for Windows's installer" in machine.refusal("validate", recipe)


def test_an_open_tensorflow_is_the_last_with_a_gpu_and_needs_no_links(machine):
    found = shown(
        machine, machine.recipe(stack={"tensorflow": "latest"}, target=WINDOWS), "--fresh"
    )
    assert "tensorflow==2.10.*" in found["pip"]["packages"]
    assert {"cudatoolkit=11.2", "cudnn=8.1.0"} <= set(found["conda_env"]["packages"])
    assert found["environment"]["set"]["XLA_FLAGS"]["path"].endswith("nvidia/cuda_nvcc")
    assert "link" not in found


@pytest.mark.parametrize(
    ("card", "laptop", "file"),
    [
        (GTX_970, False, "551.86-desktop-"),
        (GTX_970, True, "552.12-notebook-"),
        (P2000, False, "551.86-quadro-"),
        (P2000, True, "551.86-quadro-"),
    ],
)
def test_the_card_decides_the_drivers_installer(machine, card, laptop, file):
    driver = shown(machine, TORCH_RECIPE, *windows(machine, card, laptop=laptop))["stack:driver"]
    assert f"/{file}" in driver["url"]
    assert driver["signer"] == "NVIDIA Corporation"


@pytest.mark.parametrize("card", [GTX_970, RTX_5090])
def test_a_branch_runs_on_past_its_number(machine, card):
    """580 is the last for Maxwell. Blackwell asks for no open module here."""
    assert (
        "581.80" in shown(machine, "windows-driver", *windows(machine, card))["stack:driver"]["url"]
    )


def test_a_driver_that_serves_is_kept_until_it_is_upgraded(machine):
    assert "stack:driver" not in shown(machine, TORCH_RECIPE, *windows(machine, driver="566.36"))
    flags = [*windows(machine, driver="566.36"), "--upgrade", "driver"]
    assert "581.80" in shown(machine, TORCH_RECIPE, *flags)["stack:driver"]["url"]
    flags = windows(machine, driver="537.13")
    assert "551.86" in shown(machine, TORCH_RECIPE, *flags)["stack:driver"]["url"]


@pytest.mark.parametrize(("driver", "serves"), [("527.56", False), ("528.33", True)])
def test_drivers_are_judged_by_their_windows_numbers(machine, driver, serves):
    """On Linux, CUDA 12 runs from 525."""
    recipe = machine.recipe(stack={"cuda": "12.1"})
    assert (
        "stack:driver" not in shown(machine, recipe, *windows(machine, driver=driver))
    ) == serves


def test_a_recipe_may_bring_its_own_driver(machine):
    driver = {"version": "560.94", "url": "https://files.example/driver.exe"}
    keys = shown(machine, machine.recipe(stack={"driver": driver}), *windows(machine))[
        "stack:driver"
    ]
    assert (keys["url"], keys["signer"]) == (driver["url"], "NVIDIA Corporation")
    assert keys["installed"].endswith("560.94")


def test_a_toolkit_that_the_catalog_lacks_is_kept(machine):
    recipe = machine.recipe(stack={"cuda": {"version": "13.0", "from": "system"}})
    found = shown(machine, recipe, *windows(machine, RTX_5090, "581.57", toolkits=["13.0"]))
    assert "stack:cuda" not in found
    assert found["stack:paths"]["prepend"]["Path"][-1].endswith(r"\v13.0\bin\x64")


def test_a_sites_toolkit_without_parts_is_refused(machine):
    row = {"component": "cuda", "version": "12.8.1", "source": "a test"}
    row |= {"url": "https://files.example/cuda.exe", "sha256": "ab" * 32}
    site = machine.write("site/rows.yaml", yaml.safe_dump({"installers": [row]})).parent
    recipe = machine.recipe(stack={"cuda": {"version": "12.8", "from": "system"}}, target=WINDOWS)
    assert "its own driver" in machine.run("validate", recipe, "--catalog", site, exit=3).stderr


def test_the_walkthroughs_own_versions_are_accepted(machine):
    found = shown(machine, TF_RECIPE, "--fresh", "--set=cudnn=8.2.2", "--set=tensorflow=2.6.0rc2")
    assert found["stack:cudnn"]["url"].endswith("cudnn-11.4-windows-x64-v8.2.2.26.zip")
    assert {"tensorflow==2.6.0rc2", "keras==2.6.*"} <= set(found["pip"]["packages"])


def test_under_wsl_a_plan_tells_of_a_missing_driver(machine):
    def warnings(**facts):
        return " ".join(machine.json("plan", WSL_RECIPE, *wsl(machine, **facts))["warnings"])

    assert ON_THE_WINDOWS_SIDE in warnings()
    assert ON_THE_WINDOWS_SIDE not in warnings(has_driver=True)


def test_under_wsl_a_plan_refuses_an_old_driver(machine):
    flags = wsl(machine, has_driver=True, driver_on_disk="527.56")
    said = machine.run("plan", machine.recipe(stack={"cuda": "12.1"}), *flags, exit=3).stderr
    assert "driver >= 528.33" in said
    assert ON_THE_WINDOWS_SIDE in said
