"""What a root's own tools and files say of its driver."""

from __future__ import annotations

import re

from rigs import debian, rpm

# The packages whose version is the driver's release.
_PARTS = re.compile(
    r"nvidia-(open|driver|dkms|kernel-common|utils|persistenced|fabric|kmod)(?!-pinning)"
    r"|libnvidia-compute|kmod-nvidia"
)


def installed(image: debian.Image) -> dict[str, str]:
    if isinstance(image, rpm.Image):
        return image.packages()
    listing = image.inside("dpkg-query", "-Wf", r"${db:Status-Status} ${Package} ${Version}\n")
    rows = [line.split() for line in listing.stdout.splitlines()]
    return {row[1]: row[2] for row in rows if row[0] == "installed"}


def module_of(image: debian.Image, kernel: str = "*") -> list[str]:
    """The version and licence of the one module that there is."""
    (module,) = image.root.glob(f"lib/modules/{kernel}/**/nvidia.ko")
    return module.read_text().split("\0")[1:3]


def releases(image: debian.Image) -> set[str]:
    """Of its packages, its built modules and its library. A working driver has one."""
    versions = [version for name, version in installed(image).items() if _PARTS.match(name)]
    found = {version.rpartition(":")[2].partition("-")[0] for version in versions}
    for module in image.root.glob("lib/modules/**/nvidia.ko"):
        found.add(module.read_text().split("\0")[1].removeprefix("version="))
    for link in image.root.glob("usr/lib*/**/libnvidia-ml.so.1"):
        found.add(link.readlink().name.removeprefix("libnvidia-ml.so."))
    return found


def release(image: debian.Image) -> str:
    """Of a driver that is whole."""
    (only,) = releases(image)
    assert list(image.root.glob("lib/modules/**/nvidia.ko"))
    assert list(image.root.glob("usr/lib*/**/libnvidia-ml.so.1"))
    return only


def driver_recipe(machine: debian.Image, driver: object, *resources: object, **more: object):
    return machine.recipe(*resources, stack={"gpu": "H100", "driver": driver, **more})


def turn_on_secure_boot(live) -> None:
    variable = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    live.put(f"/sys/firmware/efi/efivars/{variable}", "\6\0\0\0\1")


def boot_with(live, driver: str, kernel: str) -> None:
    live.boot(kernel)
    live.put("/sys/module/nvidia/version", f"{driver}\n")
