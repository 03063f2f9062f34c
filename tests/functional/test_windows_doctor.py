"""doctor on a Windows machine, under Wine. Python's packages are only their records."""

import pytest

from rigs import nvidia_windows, wine
from rigs.nvidia_windows import DLLS, TOOLKIT

BIN = rf"{TOOLKIT}\bin"
PYTHON = r"C:\Python39"
BY_HAND = r"C:\tools\cuda\bin"


def add_wheel(windows, name, version):
    folder = windows.file(rf"{PYTHON}\Lib\site-packages\{name}-{version}.dist-info")
    windows.write(folder / "METADATA", f"Name: {name}\nVersion: {version}\n")


def findings(windows, *flags, exit=2):
    document = windows.json("doctor", *flags, exit=exit)
    assert not [note for note in document["notes"] if "examined" in note]
    return {
        each["id"]: "\n".join([*each["evidence"], each["fix"]]) for each in document["findings"]
    }


@pytest.fixture
def workstation(windows):
    """TensorFlow 2.6 with all that it needs but a driver."""
    nvidia_windows.install_dlls(windows, BIN, *DLLS)
    windows.write(windows.file(rf"{PYTHON}\python.exe"), "")
    add_wheel(windows, "tensorflow", "2.6.0")
    windows.env["WINEPATH"] = f"{PYTHON};{BIN}"  # This terminal's own.
    return windows


def test_the_driver(workstation):
    workstation.add_card("13c2")
    assert "provision apply windows-driver" in findings(workstation)["libcuda-missing"]
    # 451.67 would do on Linux.
    nvidia_windows.install_driver(workstation, "27.21.14.5167")
    (text,) = findings(workstation).values()
    assert "needs driver 452.39; this one is 451.67" in text
    assert "provision apply windows-driver" in text
    nvidia_windows.install_driver(workstation, "32.0.15.8180")
    assert findings(workstation, exit=0) == {}


def test_dlls_that_are_missing_or_off_the_path(workstation):
    nvidia_windows.install_driver(workstation)
    add_wheel(workstation, "tensorboard_plugin_profile", "2.5.0")
    for name in ("cudnn64_8.dll", "cusolver64_11.dll"):
        (workstation.file(BIN) / name).unlink()
    nvidia_windows.install_dlls(workstation, BY_HAND, "cudnn64_8.dll")

    found = findings(workstation)
    assert set(found) == {"cudnn-missing", "cusolver-missing", "cupti-missing"}
    assert f"lies off the Path, in {BY_HAND}" in found["cudnn-missing"]
    assert "Install CUDA 11.2" in found["cusolver-missing"]
    assert "as cupti64_112.dll" in found["cupti-missing"]


def test_a_folder_is_put_on_the_path_and_an_old_terminal_is_told(workstation):
    nvidia_windows.install_driver(workstation)
    workstation.env["WINEPATH"] = PYTHON
    assert "Open a new terminal:" in findings(workstation, "--fix", "--yes")["cudart-missing"]
    assert BIN in workstation.reg("query", wine.USER_VARIABLES, "/v", "Path").stdout


def test_a_cudnn_that_is_too_old_or_needs_zlib(workstation):
    nvidia_windows.install_driver(workstation)
    header = workstation.file(rf"{TOOLKIT}\include\cudnn_version.h")
    for minor, expected in ((0, "cudnn-version-mismatch"), (4, "zlibwapi-missing")):
        workstation.write(header, f"#define CUDNN_MAJOR 8\r\n#define CUDNN_MINOR {minor}\r\n")
        assert list(findings(workstation)) == [expected]
    nvidia_windows.install_dlls(workstation, BIN, "zlibwapi.dll")
    assert findings(workstation, exit=0) == {}


def test_a_later_tensorflow_is_sent_to_wsl(windows):
    nvidia_windows.install_driver(windows)
    windows.write(windows.file(rf"{PYTHON}\python.exe"), "")
    add_wheel(windows, "tensorflow", "2.15.0")
    windows.env["WINEPATH"] = PYTHON
    ((found, text),) = findings(windows).items()
    assert found == "tf-windows-no-gpu"
    assert "wsl2-conda-cuda11.8-tf2.14" in text
