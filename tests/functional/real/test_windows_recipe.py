"""The whole Windows 10 recipe under Wine: real Python and TensorFlow on stand-ins for NVIDIA's."""

import pytest

from rigs import cuda, nvidia_windows, wine_python
from rigs.site import network_settings
from rigs.web import WebServer

pytestmark = pytest.mark.real

RECIPE = "windows10-cuda11.2-tf2.6"


def test_tensorflow_imports_and_a_missing_dll_is_no_pass(windows, scratch):
    windows.env |= network_settings()
    windows.timeout = 1800
    nvidia_windows.install_driver(windows)
    with WebServer(scratch) as server, wine_python.microsoft_runtime(windows):
        nvidia_windows.Vendor(windows, scratch, server.url)
        windows.converge(RECIPE, "--skip-verify")

    (windows.file(nvidia_windows.CUDNN) / "bin/cudnn64_8.dll").unlink()
    document = windows.json("verify", RECIPE, exit=5)
    failed = cuda.details(document, "fail")
    assert set(failed) == {"cudnn64_8.dll", "tensorflow"}
    assert failed["tensorflow"].startswith("no GPU in TensorFlow 2.6")
    assert "tensorflow.cpu" in cuda.details(document, "pass")
    found = windows.json("doctor", RECIPE, exit=2)["findings"]
    assert [finding["id"] for finding in found] == ["cudnn-missing"]
