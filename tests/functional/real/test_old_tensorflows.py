"""The Python halves of the old stacks, from conda-forge and PyPI.

conda-forge has CUDA 10.1, so TensorFlow 2.1 imports. It has no CUDA 8.0 or 9.0, so the older two
get as far as asking the loader for that toolkit's libraries.
"""

import json
import shutil

import pytest
import yaml

from rigs.machine import Machine
from rigs.site import network_settings

pytestmark = pytest.mark.real

HOST = {"from": "host"}

PROBE = """
import ctypes, json, os
import pandas, sklearn, tensorflow as tf

ctypes.CDLL("libcudart.so.10.1")
ctypes.CDLL("libcudnn.so.7")
print(json.dumps({
    "version": tf.__version__,
    "cuda_build": tf.test.is_built_with_cuda(),
    "product": tf.matmul([[1.0, 2.0]], [[3.0], [4.0]]).numpy().item(),
    "growth": os.environ["TF_FORCE_GPU_ALLOW_GROWTH"],
}))
"""


@pytest.fixture
def user(binary, scratch, ordinary_uid):
    machine = Machine(binary, scratch / "user", ordinary_uid)
    machine.flags, machine.timeout = [], 3000
    machine.env |= network_settings()
    yield machine
    shutil.rmtree(machine.folder)


def test_tensorflow_2_1_computes_in_an_activated_shell(user):
    stack = {
        "driver": HOST,
        "tensorflow": {"version": "2.1", "memory_growth": True},
        "packages": ["numpy", "pandas", "matplotlib", "seaborn", "scikit-learn", "jupyterlab"],
        "jupyter": True,
    }
    (activate,) = user.converge(user.recipe(stack=stack), "--skip-verify")["activate"]
    script = f"{activate} && python {user.write('probe.py', PROBE)}"
    seen = json.loads(user.execute("bash", "-c", script).stdout.splitlines()[-1])
    assert seen["version"].startswith("2.1.")
    assert (seen["cuda_build"], seen["product"], seen["growth"]) == (True, 11, "true")


@pytest.mark.parametrize(
    ("wanted", "cuda", "release"), [("1.x", "9.0", "1.12."), ("1.4.1", "8.0", "1.4.1")]
)
def test_tensorflow_1_lacks_only_its_toolkit(user, wanted, cuda, release):
    prefix = user.home / "tensorflow"
    stack = {
        "driver": HOST,
        "cuda": {"version": cuda, "from": "apt"},
        "python": {"version": "3.5", "prefix": prefix},
        "tensorflow": wanted,
    }
    whole = user.recipe(stack=stack, target={"os": "ubuntu", "release": "16.04"})
    resolved = yaml.safe_load(user.run("show", whole, "--fresh").stdout)["resources"]
    half = [each for each in resolved if each.keys() & {"conda_env", "pip"}]
    user.converge(user.recipe(*half))

    python = prefix / "bin/python"
    user.execute(python, "-m", "pip", "check")
    assert f"tensorflow-gpu=={release}" in user.execute(python, "-m", "pip", "freeze").stdout
    user.execute(python, "-c", "import numpy, google.protobuf.descriptor_pb2")
    failure = user.execute(python, "-c", "import tensorflow", exit=1).stderr
    assert f".so.{cuda}: cannot open shared object file" in failure
