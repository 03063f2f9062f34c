"""A running machine with several cards, as /sys, /proc and /dev show them, and the stand-in driver.

The files in /proc follow kernel-open/nvidia/nv-procfs.c of NVIDIA's open-gpu-kernel-modules, and
"Device Nodes and Capabilities" in its MIG User Guide.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from rigs import cuda
from rigs.documents import Document
from rigs.systemd import Live, add_libraries

H100 = "0x2330"


def address(number: int) -> str:
    """Where the stand-in has that card."""
    return f"0000:{number + 1:02x}:00.0"


def minor(number: int) -> int:
    """On real machines, too, the nodes are not numbered in the order of the bus."""
    return (number + 3) % 8


class Node:
    def __init__(self, live: Live) -> None:
        self.live = live
        library = live.write(live.root / "opt/lib/libcuda.so.1", cuda.built("libcuda.so.1"))
        add_libraries(library, live.root)
        live.env["LD_LIBRARY_PATH"] = "/opt/lib"
        live.env |= cuda.settings(devices=0)
        self._cards = 0
        self.load("580.95.05")
        for name in ("nvidiactl", "nvidia-uvm"):
            live.put(f"/dev/{name}", "", 0o666)
        self.shell("mount --bind srv/driver proc/driver")

    def shell(self, script: str) -> None:
        """In the tree's folder and among its mounts, with the tools of the machine outside."""
        enter = self.live.wrapper[: self.live.wrapper.index("--root")]
        self.live.execute(*enter, "sh", "-ec", f'cd "$0"; {script}', self.live.root)

    def proc(self, name: str, text: str) -> Path:
        """A file in /proc/driver/nvidia."""
        return self.live.put(f"/srv/driver/nvidia/{name}", text)

    def load(self, version: str, kind: str = "x86_64 Kernel Module") -> None:
        self.proc("version", f"NVRM version: NVIDIA UNIX {kind}  {version}\n")

    def device(self, at: str, kind: str, device: str, driver: str | None) -> Path:
        """One of NVIDIA's on the bus."""
        folder = self.live.root / "sys/bus/pci/devices" / at
        for name, text in (("vendor", "0x10de"), ("class", kind), ("device", device)):
            self.live.write(folder / name, f"{text}\n")
        self.live.write(folder / "config", b"\xde\x10" + bytes(62))
        (folder / "driver").unlink(missing_ok=True)
        if driver:
            (folder / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
        return folder

    def add_cards(self, count: int, device: str = H100) -> Node:
        for number in range(self._cards, self._cards + count):
            self.device(address(number), "0x030200", device, "nvidia")
            self.describe(number)
            self.live.put(self.node_of(number), "", 0o666)
        self._cards += count
        self.live.env |= cuda.settings(devices=self._cards)
        return self

    def describe(self, number: int, last: str = "GPU Excluded:\t No") -> None:
        lines = f"Model: \t\t NVIDIA card\nDevice Minor: \t {minor(number)}\n{last}\n"
        self.proc(f"gpus/{address(number)}/information", lines)

    def node_of(self, number: int) -> str:
        return f"dev/nvidia{minor(number)}"

    def hide(self, number: int) -> None:
        """Takes away what NVIDIA's module shows of the card, as a container's runtime does."""
        shutil.rmtree(self.live.root / "srv/driver/nvidia/gpus" / address(number))
        self.remove_node(number)

    def remove_node(self, number: int) -> None:
        (self.live.root / self.node_of(number)).unlink()

    def rebind(self, number: int, driver: str | None, device: str = H100) -> None:
        self.hide(number)
        self.device(address(number), "0x030200", device, driver)

    def drop_off_the_bus(self, number: int) -> None:
        config = self.live.root / "sys/bus/pci/devices" / address(number) / "config"
        config.write_bytes(b"\xff" * 64)

    def partition(self, number: int) -> None:
        self.proc(f"capabilities/gpu{minor(number)}/mig/gi1/ci0/access", "DeviceFileMinor: 13\n")

    def add_switch(self, driver: str = "nvidia-nvswitch") -> None:
        self.device("0000:c1:00.0", "0x068000", "0x22a3", driver)

    def env(self, absent: str = "", visible: str | None = None, **settings: object) -> Document:
        return {**cuda.settings(absent=absent, **settings), "CUDA_VISIBLE_DEVICES": visible}

    def verify(self, *flags: object, exit: int = 0, **settings: str) -> Document:
        env = self.env(**settings)
        return self.live.json("verify", "--verify", "quick", *flags, exit=exit, env=env)

    def verdict(self, **settings: str) -> str:
        """All that a verification that passes prints, on one line."""
        result = self.live.run("verify", "--verify", "quick", env=self.env(**settings))
        return " ".join(result.output.split())
