"""Stage 4: the stack's libraries, as the user's own shell finds them."""

import json
import sys

import pytest

from rigs import cuda
from rigs.cuda import check, details, findings

CUDA_11 = [
    *("libcudart.so.11.0", "libcublas.so.11", "libcublasLt.so.11", "libcufft.so.10"),
    *("libcurand.so.10", "libcusolver.so.11", "libcusparse.so.11"),
]
IN_CONDA = {
    "driver": {"from": "host"},
    "cuda": {"version": "11.8", "from": "conda"},
    "cudnn": {"version": "8.9", "from": "conda"},
    "python": {"version": "3.11", "prefix": "~/env"},
}
ACTIVATION = 'export LD_LIBRARY_PATH="$CONDA_PREFIX/lib:$LD_LIBRARY_PATH"\n'


def make_environment(machine):
    """As apply would leave it, with stand-ins for the libraries."""
    cuda.install_driver(machine)
    cuda.install_libraries(machine, "home/env/lib", *CUDA_11, "libcudnn.so.8")
    machine.write("home/env/etc/conda/activate.d/cuda.sh", ACTIVATION)
    machine.write("home/env/bin/python", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n', 0o755)
    return machine.home / "env"


@pytest.fixture
def environment(machine):
    return make_environment(machine)


def verify(machine, exit=0, stack=IN_CONDA, **settings):
    return machine.json(
        "verify", machine.recipe(stack=stack), exit=exit, env=cuda.settings(**settings)
    )


def test_each_library_loads_and_two_do_work_on_each_gpu(machine, environment):
    passed = details(verify(machine, devices=2), "pass")
    for name in [*CUDA_11, "libcudnn.so.8"]:
        assert passed[name] == str(environment / "lib" / name)
    assert "GFLOP/s" in passed["cublas.gpu1"]
    assert passed["cudnn.gpu1"].startswith("cuDNN 8.9.7")


def test_it_needs_no_privileges(ordinary):
    make_environment(ordinary)
    assert verify(ordinary)["verified"]


def test_a_missing_library_is_the_cause_and_is_diagnosed(machine, environment):
    (environment / "lib/libcudnn.so.8").unlink()
    document = verify(machine, exit=5)
    assert list(details(document, "fail")) == ["libcudnn.so.8"] == [document["cause"]]
    assert findings(document, "libcudnn.so.8") == ["cudnn-missing"]


def test_a_library_off_the_path_is_named_with_its_folder(machine, environment):
    (environment / "etc/conda/activate.d/cuda.sh").unlink()
    said = details(verify(machine, exit=5), "fail")["libcudnn.so.8"]
    assert f"it is in {environment}/lib" in said


@pytest.mark.parametrize("start_up_file", [".bashrc", ".profile"])
def test_the_users_start_up_files_count(machine, environment, start_up_file):
    (environment / "etc/conda/activate.d/cuda.sh").unlink()
    script = f'echo "hello=there"\nexport LD_LIBRARY_PATH=$LD_LIBRARY_PATH:{environment}/lib\n'
    machine.write(machine.home / start_up_file, script)
    assert verify(machine)["verified"]


def test_a_shell_that_runs_no_command_is_reported(machine, environment):
    machine.write("home/.bashrc", "exit\n")
    assert "ran no command" in details(verify(machine), "skipped")["shell"]


@pytest.mark.parametrize(
    ("fault", "call", "failing", "said"),
    [
        ("wrong", "cublasSgemm_v2", "cublas.gpu0", "wrong answer"),
        ("idle", "cublasSgemm_v2", "cublas.gpu0", "did nothing"),
        (8, "cublasSgemm_v2", "cublas.gpu0", "CUBLAS_STATUS_ARCH_MISMATCH"),
        ("wrong", "cudnnConvolutionForward", "cudnn.gpu0", "wrong answer in 1 of"),
        (8, "cudnnConvolutionForward", "cudnn.gpu0", "CUDNN_STATUS_EXECUTION_FAILED"),
    ],
)
def test_a_library_that_loads_and_does_not_work_fails(
    machine, environment, fault, call, failing, said
):
    failed = details(verify(machine, exit=5, fault=fault, fault_call=call), "fail")
    assert list(failed) == [failing]
    assert said in failed[failing]


def test_libraries_are_still_loaded_with_no_gpu(machine, environment):
    document = verify(machine, exit=5, devices=0)
    assert document["cause"] == "driver"
    assert "libcudnn.so.8" in details(document, "pass")
    assert "cudnn" in details(document, "skipped")


def test_a_driver_too_old_for_the_stack_is_the_cause(machine, environment):
    assert verify(machine, version=11000)["verified"]  # Any driver for 11 runs 11.8's programs.
    document = verify(machine, exit=5, version=10020)
    assert findings(document, document["cause"]) == ["driver-too-old"]


def test_quick_stops_after_the_kernels(machine, environment):
    document = machine.json("verify", machine.recipe(stack=IN_CONDA), "--verify", "quick")
    assert document["checks"][-1]["rung"] == "kernels"


@pytest.mark.parametrize(("release", "status"), [("11.8", "pass"), ("12.4", "fail")])
def test_the_first_nvcc_must_be_the_toolkits(machine, environment, release, status):
    nvcc = f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.89'\n"
    machine.write("home/bin/nvcc", nvcc, 0o755)
    machine.write("home/.bashrc", "PATH=~/bin:$PATH; export LD_LIBRARY_PATH+=:~/env/lib\n")
    part = {"version": "11.8.89", "linux-x86_64": {"relative_path": "a.txz", "sha256": "ab" * 32}}
    parts = {"cuda_nvcc": part, "cuda_cudart": part}
    machine.write("cuda.json", json.dumps({"release_label": "11.8.0", **parts}))
    toolkit = {"from": "tarball", "manifest": "cuda.json", "parts": list(parts)}
    stack = {"driver": {"from": "host"}, "cuda": toolkit}
    document = verify(machine, exit=0 if status == "pass" else 5, stack=stack)
    assert check(document, "nvcc")["status"] == status
    assert release in check(document, "nvcc")["detail"]
    assert [name for name in details(document, "pass") if ".so" in name] == ["libcudart.so.11.0"]


def test_with_no_recipe_a_wheels_libraries_are_found(machine):
    cuda.install_driver(machine)
    cuda.install_libraries(machine, "site/nvidia/cublas/lib", "libcublas.so.12")
    machine.write("bin/python3", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n', 0o755)
    env = {"PYTHONPATH": machine.folder / "site", "PATH": machine.folder / "bin"}
    cuda.install_libraries(machine, "site/nvidia/cudnn/lib", "libcudnn.so.9")
    document = machine.json("verify", env=env)
    assert {"libcublas.so.12", "cublas.gpu0", "cudnn.gpu0"} <= set(details(document, "pass"))
    assert "has no TensorFlow" in json.dumps(details(document, "skipped"))
