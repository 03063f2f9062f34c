"""The scripts of the framework and Jupyter stages, under real frameworks that have no GPU."""

import pytest

from rigs import cuda, frameworks
from rigs.frameworks import RELEASES, install_kernel, program

pytestmark = pytest.mark.real

TENSORFLOWS = [release for release in RELEASES if release.startswith("tensorflow")]


def assert_only_the_gpu_is_missing(checks, name):
    assert list(checks) == [name, f"{name}.cpu", f"{name}.training"]
    survey, arithmetic, training = checks.values()
    assert [check["status"] for check in checks.values()] == ["fail", "pass", "fail"], arithmetic
    assert survey["detail"].startswith("no GPU")
    assert "built without CUDA" in survey["detail"]
    assert training["detail"].startswith("no GPU")
    # Every framework starts from the same weights, so each must take the same path.
    assert training["figures"]["first_loss"] == pytest.approx(2.272, rel=0.001)
    assert training["figures"]["last_loss"] == pytest.approx(0.00377, rel=0.05)


def run_with_gpus(machine, release, gpus, depth, **env):
    """Tells the framework's adapter that these devices are its GPUs."""
    name = release.partition("-")[0]
    start, _, call = program(name).rstrip().rpartition("\n")
    adapters = {"tensorflow": "TensorFlow1.gpus = TensorFlow2.gpus", "jax": "Jax.gpus"}[name]
    text = f"{start}\n{adapters} = lambda self: {gpus}\n{call}\n"
    return frameworks.run(machine, frameworks.python_with(release), text, depth, env=env)


@pytest.mark.parametrize("release", RELEASES)
def test_the_cpu_computes_and_learns_and_no_gpu_is_a_failure(machine, release):
    name, version = release.split("-")
    checks = frameworks.run(machine, frameworks.python_with(release), program(name), "full").checks
    assert_only_the_gpu_is_missing(checks, name)
    assert f" {version}." in checks[name]["detail"]
    if name == "pytorch":
        assert "Torch not compiled with CUDA enabled" in checks[name]["detail"]
    has_xla = name == "jax" or release in ("tensorflow-2.14", "tensorflow-2.21")
    assert ("XLA" in checks[f"{name}.cpu"]["detail"]) == has_xla


@pytest.mark.parametrize("release", TENSORFLOWS)
def test_tensorflow_does_not_fall_back_to_the_cpu(machine, release):
    checks = run_with_gpus(machine, release, ["GPU:0"], "full").checks
    assert checks["tensorflow.cpu"]["status"] == "pass"
    for name in ("tensorflow.gpu0", "tensorflow.training"):
        assert checks[name]["status"] == "fail"
        assert "GPU:0" in checks[name]["detail"]


def test_jax_computes_and_trains_on_the_device_that_it_is_given(machine):
    flags = "--xla_force_host_platform_device_count=3"
    report = run_with_gpus(machine, "jax-0.11", "self.jax.devices()[1:]", "full", XLA_FLAGS=flags)
    names = ["jax", "jax.cpu", "jax.gpu0", "jax.gpu1", "jax.training"]
    assert report.statuses == dict.fromkeys(names, "pass")


def test_a_kernel_reports_the_same(machine):
    python = frameworks.python_with("pytorch-2.10")
    kernel = install_kernel(machine, python)
    report = frameworks.run(machine, python, program("jupyter"), kernel, "full", program("pytorch"))
    assert report.checks.pop("jupyter")["status"] == "pass"
    assert_only_the_gpu_is_missing(report.checks, "jupyter.pytorch")


def test_verify_blames_a_cpu_build_where_the_driver_works(machine):
    frameworks.stand_in_for_earlier_stages(machine, frameworks.python_with("pytorch-2.10"))
    document = machine.json("verify", "--verify", "full", exit=5)
    checks = {check["id"]: check for check in document["checks"] if check["rung"] == "framework"}
    assert_only_the_gpu_is_missing(checks, "pytorch")
    assert document["cause"] == "pytorch"
    assert cuda.findings(document, "pytorch") == ["torch-cpu-build"]
