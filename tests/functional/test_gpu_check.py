"""Parts of scripts/gpu-check, with stand-ins for the driver and PyTorch."""

import shutil
import sys
from pathlib import Path

import pytest

from rigs import cuda, frameworks, pip
from rigs.site import REPOSITORY
from rigs.tree import snapshot, touched


@pytest.mark.parametrize("gpus_in_torch", [1, 0])
def test_it_applies_a_recipe_on_the_machines_own_python(machine, venv, gpus_in_torch):
    code = {"torch.py": (frameworks.STAND_INS / "torch.py").read_text()}
    for path, text in pip.distribution("torch", "2.11.0", "numpy", more=code).items():
        machine.write(venv.site / path, text)
    (numpy_site,) = frameworks.python_with_kernel().parents[1].glob("lib/python3.11/site-packages")
    assert sys.version_info[:2] == (3, 11) or pytest.skip("the cached numpy is for Python 3.11")
    for part in numpy_site.glob("numpy*"):
        (venv.site / part.name).symlink_to(part)
    library = cuda.install_driver(machine)
    variables = {"LD_LIBRARY_PATH": library.parent, "STAND_IN_GPUS": gpus_in_torch}
    machine.write("home/.profile", "".join(f"export {k}={v}\n" for k, v in variables.items()))

    before = snapshot(venv.folder)
    script = [venv.python, "-B", REPOSITORY / "scripts/gpu-check", "--binary", machine.binary]
    result = machine.execute(*script, "--only", "recipe", exit=1 - gpus_in_torch)
    verdict = "ok    " if gpus_in_torch else "MISSED"
    assert f"{verdict}  PyTorch computes on the card" in result.stdout
    assert "ok      undo takes the package back" in result.stdout
    assert {
        path for path in touched(before, snapshot(venv.folder)) if "__pycache__" not in str(path)
    } == set()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_its_samples_get_each_verdict_and_a_card_that_runs_none_disagrees(machine):
    # The stand-in driver answers questions, but NVIDIA's runtime cannot launch a kernel on it.
    variables = {"LD_LIBRARY_PATH": cuda.install_driver(machine).parent}
    variables["PATH"] = f"{Path(shutil.which('nvcc')).parent}:/usr/bin:/bin"
    script = [sys.executable, "-B", REPOSITORY / "scripts/gpu-check", "--binary", machine.binary]
    lines = machine.execute(*script, "--only", "inspect", env=variables, exit=1).stdout
    for verdict in ("runs", "compiles", "partly", "cannot", "unknown"):
        assert f"ok      the sample for {verdict} gets {verdict}" in lines
        mark = "ok    " if verdict in ("cannot", "unknown") else "MISSED"
        assert f"{mark}  the card agrees with {verdict}" in lines
