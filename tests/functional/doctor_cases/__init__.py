"""Machines with one fault each, and healthy ones that come close to having it."""

from doctor_cases import binaries, driver, libraries, packages
from doctor_cases.register import HEALTHY, ILL

__all__ = ["HEALTHY", "ILL", "binaries", "driver", "libraries", "packages"]
