"""`inspect` on real environments: some that work, and some broken as in public reports."""

import pytest

from rigs.machine import Machine
from rigs.real_environments import BROKEN, DRIVER_STUB, WITHOUT_SYSTEM_CUDA, WORKING

pytestmark = pytest.mark.real

# Every symbol is there, and PyTorch then refuses the release that cuDNN reports.
UNDECIDED = ["cudnn-older-on-path"]


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def inspect(machine, store, case, exit):
    machine.wrapper = WITHOUT_SYSTEM_CUDA
    return machine.json(
        *("inspect", store.environment(case), "--gpu", case.gpu, "--driver", case.driver),
        env=store.loader_variables(case),
        exit=exit,
    )


def cannot_run(document):
    return {each["name"] for each in document["packages"] if each["verdict"] == "cannot"}


@each_of(WORKING + BROKEN)
def test_python_loads_or_fails_as_the_case_says(scratch, store, case):
    """Checks the cases themselves, without provision."""
    if not DRIVER_STUB.exists():
        pytest.skip(f"needs {DRIVER_STUB} in place of a driver")
    result = Machine(None, scratch).execute(
        *(*WITHOUT_SYSTEM_CUDA, store.environment(case) / "bin/python", "-Bc", case.statement),
        env=store.loader_variables(case, store.driver_stub()),
        exit=None,
    )
    assert (result.exit != 0) == bool(case.error), result.output
    assert case.error in result.output


@each_of(WORKING)
def test_inspect_passes_a_working_environment(machine, store, case):
    document = inspect(machine, store, case, exit=0)
    assert document["packages"]
    assert document["verdict"] != "cannot"
    assert not cannot_run(document), document["findings"]


@each_of([case for case in BROKEN if case.name in UNDECIDED])
def test_inspect_doubts_what_the_files_do_not_settle(machine, store, case):
    findings = inspect(machine, store, case, exit=0)["findings"]
    assert {each["package"] for each in findings if each["verdict"] == "unknown"} & set(case.blamed)


@each_of([case for case in BROKEN if case.name not in UNDECIDED])
def test_inspect_blames_the_broken_package(machine, store, case):
    document = inspect(machine, store, case, exit=2)
    assert document["verdict"] == "cannot"
    assert cannot_run(document) & set(case.blamed), document["findings"]
