"""The Windows 10 recipe and verification under Wine, with stand-ins for NVIDIA's files."""

import re

import pytest

from rigs import cuda, nvidia_windows, rehearsal, wine
from rigs.nvidia_windows import CUDNN, DLLS, TOOLKIT
from rigs.web import WebServer
from rigs.wine_software import stored

RECIPE = "windows10-cuda11.2-tf2.6"
LONG_PATH = ";".join(
    [
        *(r"%SystemRoot%\system32", r"%SystemRoot%", r"C:\Users\Zoë\工具", "", r'"C:\a;b"'),
        *(rf"C:\Program Files\Vendor {number:03}\Ünïcode\bin" for number in range(80)),
    ]
)
TOOLKIT_STACK = {"cuda": {"version": "11.2", "from": "system"}, "cudnn": "8.1"}


@pytest.fixture
def vendor(windows, scratch):
    with WebServer(scratch) as server:
        yield nvidia_windows.Vendor(windows, scratch, server.url)


def set_path(windows, text):
    windows.set_registry({wine.MACHINE_VARIABLES: {"Path": ("REG_EXPAND_SZ", text)}})


def test_the_windows_10_recipe(windows, vendor):
    assert len(LONG_PATH) > 3000
    set_path(windows, LONG_PATH)
    windows.add_card("13c2")
    windows.boot(1)
    windows.set_registry({wine.USER_VARIABLES: cuda.settings(devices="2")})
    recipe = windows.write("recipe.yaml", rehearsal.system_side(RECIPE))

    assert "terminal" in windows.run("apply", recipe, exit=4).output
    windows.run("apply", recipe, exit=4)
    windows.boot(2)
    document = windows.json("apply", recipe, "--verify", "standard")
    assert document["verified"]

    # Each ran once, and the toolkit's left its own driver out.
    assert [name[:11] for name in vendor.installers_run()] == ["581.80-desk", "cuda_11.2.2"]
    assert windows.json("facts")["facts"]["driver"] == "581.80"

    path = rf"{TOOLKIT}\bin;{CUDNN}\bin;{LONG_PATH}"
    query = windows.reg("query", wine.MACHINE_VARIABLES, "/v", "Path").stdout
    # It prints in a code page that lacks some of the letters.
    assert re.search(f"REG_EXPAND_SZ +{re.sub('[^ -~]', '.', re.escape(path))}\r\n", query)
    assert stored(windows, wine.MACHINE_VARIABLES)["PATH"] == ("REG_EXPAND_SZ", path)

    passed = cuda.details(document, "pass")
    files = [rf"{CUDNN if name.startswith('cudnn') else TOOLKIT}\bin\{name}" for name in DLLS]
    assert [passed[name] for name in DLLS] == files
    assert windows.execute(windows.puppet, "load", *DLLS).stdout.splitlines() == files
    assert {"gpu0.matmul", "gpu1.matmul", "cublas.gpu1", "cudnn.gpu1", "nvcc"} <= set(passed)
    assert not {"driver.module", "driver.nodes"} & {check["id"] for check in document["checks"]}

    windows.settled(recipe, "--offline")
    assert stored(windows, wine.MACHINE_VARIABLES)["PATH"] == ("REG_EXPAND_SZ", path)
    assert windows.json("doctor", recipe)["findings"] == []


def test_a_path_that_the_toolkits_installer_edits_gets_no_duplicate(windows, vendor):
    nvidia_windows.install_driver(windows, "32.0.15.6636")
    theirs = rf"{TOOLKIT}\libnvvp;C:\windows\system32"
    vendor.have_toolkit_set_path(rf"{TOOLKIT}\bin;{theirs}")
    windows.run(
        "apply", windows.write("recipe.yaml", rehearsal.system_side(RECIPE)), "--skip-verify"
    )
    assert (
        stored(windows, wine.MACHINE_VARIABLES)["PATH"][1] == rf"{TOOLKIT}\bin;{CUDNN}\bin;{theirs}"
    )
    assert len(vendor.installers_run()) == 1  # The later driver stays.


def test_a_dll_off_the_path_is_named_with_its_folder(windows):
    by_hand = rf"{windows.path(windows.home)}\Downloads\cudnn-11.2-windows-x64\cuda\bin"
    nvidia_windows.install_driver(windows)
    nvidia_windows.install_dlls(windows, rf"{TOOLKIT}\bin", *DLLS[:5])
    nvidia_windows.install_dlls(windows, by_hand, "cudnn64_8.dll")
    windows.write(windows.file(rf"{TOOLKIT}\bin\cusparse64_11.dll"), "cut short")
    set_path(windows, rf"%SystemRoot%\system32;{TOOLKIT}\bin")
    recipe = windows.recipe(stack=TOOLKIT_STACK)

    document = windows.json("verify", recipe, exit=5)
    failed = cuda.details(document, "fail")
    assert failed["cudnn64_8.dll"].endswith(f"not found on the Path, and is in {by_hand}")
    assert failed["cusolver64_11.dll"].endswith("not found on the Path")
    assert rf"it is in {TOOLKIT}\bin, but is damaged" in failed["cusparse64_11.dll"]
    assert cuda.findings(document, "cudnn64_8.dll") == ["cudnn-missing"]
    assert "cublas.gpu0" in cuda.details(document, "pass")


def test_a_missing_or_old_driver_comes_with_its_command(windows):
    recipe = windows.recipe(
        stack={**cuda.HOST_DRIVER, "cuda": {"version": "12.4", "from": "system"}}
    )
    document = windows.json("verify", recipe, "--verify", "quick", exit=5)
    assert "nvcuda.dll" in cuda.details(document, "fail")["driver"]
    assert "provision apply windows-driver" in cuda.details(document, "fail")["driver"]

    nvidia_windows.install_driver(windows)
    env = cuda.settings(version=11040)
    document = windows.json("verify", recipe, "--verify", "quick", exit=5, env=env)
    assert "provision apply windows-driver" in cuda.details(document, "fail")["driver.version"]
