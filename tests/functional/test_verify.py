"""The last step of apply, against the stand-in driver of tests/standin and against a real card."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rigs.site import REPOSITORY

STACK = {"driver": {"from": "host"}}


@pytest.fixture
def standin(machine):
    """Puts the stand-in driver, which is built beside the program, on the library path."""
    program = Path(os.environ.get("PROVISION_BINARY") or REPOSITORY / "build" / "provision")
    built = program.parent / "tests" / "standin" / "libcuda.so.1"
    assert built.is_file(), f"{built} is missing: build with -DPROVISION_TESTS=ON"
    library = machine.write("lib/libcuda.so.1", built.read_bytes())
    machine.env["LD_LIBRARY_PATH"] = library.parent
    return library


@pytest.fixture
def verify(machine, standin):
    """Applies with the stand-in's settings. Returns the details of passed and of failed checks."""

    def run(*flags, exit, **settings):
        env = {f"STANDIN_CUDA_{name.upper()}": value for name, value in settings.items()}
        document = machine.json("apply", machine.recipe(stack=STACK), *flags, exit=exit, env=env)
        assert document["verified"] is (exit == 0)
        assert (document["outcome"] == "verification_failed") is (exit == 5)
        return details(document, "pass"), details(document, "fail")

    return run


def details(document, status):
    return {each["id"]: each["detail"] for each in document["checks"] if each["status"] == status}


def test_a_kernel_runs_on_every_gpu(verify):
    passed, failed = verify(exit=0, devices=3, capability=75)
    assert (list(passed), failed) == (["driver", "gpu0", "gpu1", "gpu2"], {})
    assert "CUDA 12.2 and lists 3 GPUs" in passed["driver"]
    assert passed["gpu2"].startswith("Stand-in card 2, compute capability 7.5")
    assert "1000003" in passed["gpu2"]


def test_it_says_when_gpus_may_be_hidden(machine, verify):
    machine.env["CUDA_VISIBLE_DEVICES"] = "1"
    passed, _ = verify(exit=0)
    assert "CUDA_VISIBLE_DEVICES=1" in passed["driver"]


def test_no_device_is_a_failure(verify):
    passed, failed = verify(exit=5, devices=0)
    assert (passed, list(failed)) == ({}, ["driver"])
    assert failed["driver"].startswith("no GPU")


def test_no_driver_is_a_failure(machine, standin, verify):
    standin.write_text("not a library")
    machine.env["CUDA_VISIBLE_DEVICES"] = ""  # Under WSL the real driver is tried next.
    passed, failed = verify(exit=5)
    assert (passed, list(failed)) == ({}, ["driver"])
    assert failed["driver"].startswith("no GPU")


@pytest.mark.parametrize(
    ("fault", "call", "said"),
    [
        ("wrong", "cuLaunchKernel", "wrong answer in 1 of 1000003 results; at index 1000002"),
        ("idle", "cuLaunchKernel", "the kernel did not run"),
        ("overrun", "cuLaunchKernel", "wrote past the end"),
        ("crash", "cuLaunchKernel", "crashed with signal 11; its last call was cuLaunchKernel"),
        ("crash", "cuCtxDestroy_v2", "crashed with signal 11"),
        ("exit", "cuMemcpyDtoH_v2", "ended early with exit code 0"),
        (46, "cuCtxCreate_v2", "CUDA_ERROR_DEVICE_UNAVAILABLE (46): the card is probably in excl"),
        (2, "cuMemAlloc_v2", "cuMemAlloc_v2 returned CUDA_ERROR_OUT_OF_MEMORY"),
        (221, "cuModuleLoadDataEx", "CUDA_ERROR_JIT_COMPILER_NOT_FOUND"),
        (700, "cuCtxSynchronize", "CUDA_ERROR_ILLEGAL_ADDRESS (700)"),
        (12345, "cuMemcpyHtoD_v2", "an unnamed error (12345)"),
    ],
)
def test_a_bad_gpu_is_named_and_hides_no_other(verify, fault, call, said):
    passed, failed = verify(exit=5, devices=3, fault=fault, fault_call=call, fault_device=1)
    assert (list(passed), list(failed)) == (["driver", "gpu0", "gpu2"], ["gpu1"])
    assert failed["gpu1"].startswith("Stand-in card 1")
    assert said in failed["gpu1"]


def test_a_gpu_that_hangs_is_given_up(verify):
    settings = {"devices": 2, "fault": "hang", "fault_call": "cuCtxSynchronize", "fault_device": 0}
    passed, failed = verify("--verify-timeout", 5, exit=5, **settings)
    assert (list(passed), list(failed)) == (["driver", "gpu1"], ["gpu0"])
    assert failed["gpu0"].startswith("Stand-in card 0")
    assert "no answer within 5 s; its last call was cuCtxSynchronize" in failed["gpu0"]


@pytest.mark.parametrize(
    ("fault", "said"),
    [(34, "stubs folder"), (802, "fabric manager"), (803, "reboot"), ("crash", "crashed")],
)
def test_a_driver_that_cannot_start_is_explained(verify, fault, said):
    passed, failed = verify(exit=5, fault=fault, fault_call="cuInit")
    assert (passed, list(failed)) == ({}, ["driver"])
    assert said in failed["driver"]


@pytest.mark.parametrize(("capability", "oldest_target"), [(30, 0), (61, 50), (120, 75)])
def test_refused_ptx_is_offered_again_for_another_target(verify, capability, oldest_target):
    passed, _ = verify(exit=0, capability=capability, oldest_target=oldest_target)
    assert "gpu0" in passed


def test_the_compilers_log_is_shown_when_every_target_is_refused(verify):
    _, failed = verify(exit=5, oldest_target=80)
    assert "CUDA_ERROR_INVALID_PTX" in failed["gpu0"]
    assert "target 35 is too old" in failed["gpu0"]


def test_the_failure_is_shown_without_json(machine, standin):
    env = {"STANDIN_CUDA_DEVICES": 0}
    assert "no GPU" in machine.run("apply", machine.recipe(stack=STACK), exit=5, env=env).output


def test_skipped_verification_is_no_pass(machine, standin):
    document = machine.json("apply", machine.recipe(stack=STACK), "--skip-verify")
    assert (document["verified"], details(document, "pass")) == (False, {})


def real_cards():
    """Asks nvidia-smi, so that a fault in provision cannot excuse the test."""
    program = shutil.which("nvidia-smi") or shutil.which("/usr/lib/wsl/lib/nvidia-smi")
    if program is None:
        return []
    query = [program, "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    return done.stdout.splitlines() if done.returncode == 0 else []


def test_a_real_gpu_passes(machine):
    cards = real_cards()
    if not cards:
        pytest.skip("no GPU: nvidia-smi is absent or lists no card")
    env = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH")}  # A container's driver needs it.
    document = machine.json("apply", machine.recipe(stack=STACK), env=env)
    assert document["verified"] is True
    for index, name in enumerate(cards):
        assert details(document, "pass")[f"gpu{index}"].startswith(name)
