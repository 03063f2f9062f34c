"""The scripts of the framework and Jupyter stages, with a stand-in PyTorch and a real kernel."""

import ast
import json
import os
import re
import signal
from pathlib import Path

import pytest

from rigs import conda, cuda, frameworks
from rigs.frameworks import MARK, SCRIPTS, STAND_INS, install_kernel, program

# Its losses on the GPU are multiplied by $RATE at each step.
LEARNER = """
class Learner(Framework):
    def describe(self): return "Learner"
    def cpu(self): return "cpu"
    def gpus(self): return ["gpu"]
    def product(self, device, left, right): raise Failure("it only learns")
    convolution = product

    def trainer(self, device, weights, images, labels):
        rate = float(os.environ["RATE"]) if device == "gpu" else 0.5
        losses = (2 * rate**step for step in range(1000))
        return lambda: next(losses)

check_framework("learner", Learner)
"""


@pytest.fixture(scope="module")
def python():
    return frameworks.python_with_kernel()


@pytest.fixture
def pytorch(machine, python):
    def run(gpus, fault=None, **variables):
        env = {"PYTHONPATH": STAND_INS, "STAND_IN_GPUS": gpus, "STAND_IN_FAULT": fault, **variables}
        return frameworks.run(machine, python, program("pytorch"), "standard", env=env)

    return run


@pytest.fixture
def verify(machine, python):
    """provision itself, with two GPUs in the stand-in driver."""
    frameworks.stand_in_for_earlier_stages(machine, python, STAND_INS)
    machine.env |= {"STAND_IN_GPUS": 2, **cuda.settings(devices=2)}
    return lambda exit, **variables: machine.json("verify", exit=exit, env=variables)


@pytest.fixture
def jupyter(machine, python):
    def run(kernel, *programs):
        env = {f"PROGRAM_{index}": text for index, text in enumerate(programs)}
        return frameworks.run(
            machine, python, program("jupyter"), kernel, "standard", *env, env=env
        )

    return run


@pytest.mark.parametrize("script", sorted(SCRIPTS.glob("*_check.py")), ids=lambda path: path.name)
def test_each_joined_script_is_python_3_5(script):
    ast.parse(frameworks.joined(script.read_text()), feature_version=(3, 5))


@pytest.mark.parametrize("fault", [None, "rounding"])
def test_a_healthy_framework_passes_on_every_gpu(pytorch, fault):
    report = pytorch(2, fault, PROVISION_GPUS=2)
    names = ["pytorch", "pytorch.cpu", "pytorch.gpu0", "pytorch.gpu1"]
    assert list(report.statuses.items()) == [(name, "pass") for name in names]
    detail = report.checks["pytorch"]["detail"]
    assert detail == "PyTorch 2.11.0 (CUDA 13.0, cuDNN 9.10.2) sees 2 GPUs"
    assert report.stderr == ""


def test_no_gpu_fails_and_the_cpu_is_still_checked(pytorch):
    report = pytorch(0)
    assert report.statuses == {"pytorch": "fail", "pytorch.cpu": "pass"}
    assert report.checks["pytorch"]["detail"].startswith("no GPU")
    assert report.checks["pytorch"]["detail"].endswith("No CUDA GPUs are available")


def test_too_few_gpus_fail_and_those_seen_are_still_checked(pytorch):
    report = pytorch(1, PROVISION_GPUS=2)
    assert report.statuses == {"pytorch": "fail", "pytorch.cpu": "pass", "pytorch.gpu0": "pass"}
    assert "sees 1 of 2 GPUs" in report.checks["pytorch"]["detail"]


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        ("product", "the large product is wrong in 1 of 32768 values"),
        ("convolution", "the convolution is wrong"),
        ("nan", "such as nan"),
        ("fallback", "put on cuda:1, but ran on cpu"),
        ("no-kernel", "RuntimeError: CUDA error: no kernel image is available"),
    ],
)
def test_a_faulty_gpu_fails_alone(pytorch, fault, detail):
    report = pytorch(2, fault)
    assert list(report.statuses.values()) == ["pass", "pass", "pass", "fail"]
    assert detail in report.checks["pytorch.gpu1"]["detail"]
    assert ("Traceback" in report.stderr) == (fault == "no-kernel")


@pytest.mark.parametrize(
    ("fault", "name"),
    [("full", "pytorch.gpu1"), ("exclusive", "pytorch.gpu1"), ("all-full", "pytorch")],
)
def test_an_occupied_gpu_is_busy_and_not_broken(pytorch, fault, name):
    checks = pytorch(2, fault).checks
    occupied = checks.pop(name)
    assert (occupied["status"], occupied["busy"]) == ("skipped", True)
    assert all(check["status"] == "pass" for check in checks.values())


def test_verify_checks_the_framework_on_the_path_and_not_the_current_folders(machine, verify):
    for name in ("json", "random", "torch", "jax"):
        machine.write(f"{name}.py", "raise SystemExit(9)")
    checks = [check for check in verify(0)["checks"] if check["rung"] == "framework"]
    names = ["pytorch", "pytorch.cpu", "pytorch.gpu0", "pytorch.gpu1"]
    assert [(check["id"], check["status"]) for check in checks] == [(n, "pass") for n in names]


@pytest.mark.parametrize(
    ("gpus", "fault", "cause"), [(1, None, "pytorch"), (2, "crash", "pytorch.gpu1")]
)
def test_verify_names_the_framework_as_the_cause(verify, gpus, fault, cause):
    assert verify(5, STAND_IN_GPUS=gpus, STAND_IN_FAULT=fault)["cause"] == cause


@pytest.mark.parametrize(
    ("name", "module"), [("tensorflow", "tensorflow"), ("pytorch", "torch"), ("jax", "jax")]
)
def test_a_missing_framework_is_one_failure(machine, python, name, module):
    report = frameworks.run(machine, python, program(name), "full")
    assert report.statuses == {name: "fail"}
    assert report.checks[name]["detail"] == f"ModuleNotFoundError: No module named '{module}'"


def test_the_cause_is_picked_out_of_a_wrapped_import_error(machine, python):
    cause = "libcublas.so.9.0: cannot open shared object file"
    module = f"try: raise ImportError({cause!r})\nexcept ImportError: raise ImportError('See docs')"
    env = {"PYTHONPATH": machine.write("site/tensorflow.py", module).parent}
    report = frameworks.run(machine, python, program("tensorflow"), "standard", env=env)
    assert report.checks["tensorflow"]["detail"] == f"ImportError: {cause}"
    assert cause in report.stderr


@pytest.mark.parametrize("rate", ["0.9", "0.99", "1.1", "nan"])
def test_training_passes_only_if_the_loss_falls_clearly(machine, python, rate):
    report = frameworks.run(machine, python, frameworks.joined(LEARNER), "full", env={"RATE": rate})
    training = report.checks["learner.training"]
    if rate == "0.9":
        assert training["status"] == "pass"
        assert set(training["figures"]) == {"first_loss", "last_loss", "gpu_seconds", "cpu_seconds"}
    else:
        assert training["status"] == "fail"
        assert "did not learn on gpu" in training["detail"]


def test_programs_run_with_the_kernels_own_variables(machine, python, jupyter):
    kernel = install_kernel(machine, python, PYTHONPATH=STAND_INS)
    report = jupyter(kernel, program("jax"), program("pytorch"))
    assert report.statuses == {
        "jupyter": "pass",
        "jupyter.jax": "fail",
        "jupyter.pytorch": "pass",
        "jupyter.pytorch.cpu": "pass",
        "jupyter.pytorch.gpu0": "pass",
    }
    assert str(python) in report.checks["jupyter"]["detail"]
    assert "No module named 'jax'" in report.stderr


def test_a_program_that_raises_fails(machine, python, jupyter):
    report = jupyter(install_kernel(machine, python), "1 / 0")
    assert report.statuses == {"jupyter": "pass", "jupyter.kernel": "fail"}
    assert report.checks["jupyter.kernel"]["detail"].startswith("ZeroDivisionError")


def test_a_kernel_of_another_environment_fails(machine, python, jupyter):
    other = machine.folder / "other"
    machine.execute(python, "-m", "venv", "--system-site-packages", "--without-pip", other)
    report = jupyter(install_kernel(machine, other / "bin/python"), program("pytorch"))
    assert report.statuses == {"jupyter": "fail"}
    assert report.checks["jupyter"]["detail"] == f"the kernel runs {other}/bin/python, not {python}"


def test_a_kernel_without_ipykernel_fails(machine, jupyter):
    kernel = install_kernel(machine, conda.real_python() / "bin/python")
    report = jupyter(kernel, program("pytorch"))
    assert report.statuses == {"jupyter": "fail"}
    assert report.checks["jupyter"]["detail"] == "the kernel died as it started"
    assert "No module named ipykernel_launcher" in report.stderr


def test_a_missing_kernel_is_not_replaced_by_jupyters_own(machine, jupyter):
    report = jupyter(machine.folder / "kernels/python3")
    assert report.statuses == {"jupyter": "fail"}
    assert "python3/kernel.json" in report.checks["jupyter"]["detail"]


@pytest.fixture
def hung(machine, python):
    """The Jupyter check, and the id of its kernel, which hangs in a check named for that id."""
    hanging = "os.write(2, b'last words'); attempt(str(os.getpid()), lambda: time.sleep(600))"
    machine.env["PROGRAM"] = frameworks.joined(hanging)
    arguments = install_kernel(machine, python), "standard", "PROGRAM"
    with machine.start(python, "-c", program("jupyter"), *arguments) as check:
        line = next(line for line in check.stdout if b'"jupyter.' in line)
        yield check, int(re.search(rb"\d+", line)[0])
        check.terminate()


def test_a_dying_kernel_fails_the_check_that_it_was_running(machine, hung):
    check, kernel = hung
    os.kill(kernel, signal.SIGKILL)
    stdout, stderr = (stream.decode() for stream in check.communicate(timeout=machine.timeout))
    failure, end = (json.loads(line.removeprefix(MARK)) for line in stdout.splitlines())
    assert (failure["check"], failure["status"]) == (f"jupyter.{kernel}", "fail")
    assert "the kernel died" in failure["detail"]
    assert (end, check.returncode) == ({"end": True}, 0)
    assert "last words" in stderr


def test_a_terminated_check_ends_its_kernel(machine, hung):
    check, kernel = hung
    check.terminate()
    assert check.wait(machine.timeout) == 128 + signal.SIGTERM
    assert not Path(f"/proc/{kernel}").exists()
    assert list(machine.tmp.iterdir()) == []
