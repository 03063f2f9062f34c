"""`inspect` reads the same architectures from real wheels as NVIDIA's cuobjdump."""

import pytest

from rigs import real_wheels

pytestmark = [pytest.mark.real, pytest.mark.parametrize("name", real_wheels.WHEELS)]


def test_cuobjdump_finds_device_code(store, name):
    """Checks the list itself, without provision."""
    assert real_wheels.architectures(store, name)


def test_inspect_agrees_with_cuobjdump(machine, store, name):
    document = machine.json("inspect", real_wheels.wheel(store, name))
    found = {each for package in document["packages"] for each in package["architectures"]}
    assert found == real_wheels.architectures(store, name)
