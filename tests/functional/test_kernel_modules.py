"""kernel_module and the driver's facts. The kernel's tools are stand-ins: nothing is loaded."""

import shutil

import pytest

from rigs.apt import Deb
from rigs.documents import changes, error_text

OLD, NEW = "6.1.0-9-amd64", "6.1.0-13-amd64"
EFI = "sys/firmware/efi/efivars"
SHIM = "605dab50-e046-4300-abb6-3dd810dd8b23"
BUILD = f"dkms install --force -m nvidia-current -v 535.9 -k {NEW}"

TOOLS = {
    "depmod": "",
    "update-initramfs": "! [ -e /srv/broken ]",
    "modprobe": "mkdir -p /sys/module/$1",
    "mokutil": f'cat > /srv/typed; cat "$2" > /{EFI}/MokNew-{SHIM}',
    "dkms": """
[ -e /srv/skip ] && exit
if [ -e /srv/broken ]; then
  mkdir -p /var/lib/dkms/$4/$6/build
  { echo 'nv.c:1: error: no such member'; seq 100; } > /var/lib/dkms/$4/$6/build/make.log
  exit 10
fi
mkdir -p /lib/modules/$8/updates/dkms && touch /lib/modules/$8/updates/dkms/$4.ko.xz""",
}


def put(machine, path, text="", mode=0o644):
    return machine.write(machine.root / path, text, mode)


def equip(machine):
    for name, script in TOOLS.items():
        log = f'echo {name} "$@" >> /var/log/tools'
        put(machine, f"usr/sbin/{name}", f"#!/bin/sh\n{log}\n{script}\n", 0o755)
    for kernel in (OLD, NEW):
        put(machine, f"boot/vmlinuz-{kernel}")
        put(machine, f"lib/modules/{kernel}/build/Makefile")
    put(machine, "usr/src/nvidia-current-535.9/dkms.conf")
    return machine


@pytest.fixture
def tree(image):
    return equip(image)


def ran(machine):
    log = machine.root / "var/log/tools"
    return log.read_text().splitlines() if log.exists() else []


def module(name="nvidia", **keys):
    return {"kernel_module": {"name": name, **keys}}


def test_the_initramfs_is_rebuilt_until_that_works(tree):
    recipe = tree.recipe(module("nouveau", blacklist=True))
    broken = put(tree, "srv/broken")
    tree.run("apply", recipe, exit=1)
    broken.unlink()
    tree.converge(recipe)
    assert ran(tree) == ["update-initramfs -u -k all"] * 2
    lines = (tree.root / "etc/modprobe.d/provision-nouveau.conf").read_text().splitlines()
    assert lines[1:] == ["blacklist nouveau", "options nouveau modeset=0"]


def test_a_debian_with_dracut_gets_a_new_initramfs(tree):
    (tree.root / "usr/sbin/update-initramfs").unlink()
    put(tree, "usr/bin/dracut", '#!/bin/sh\necho dracut "$@" >> /var/log/tools\n', 0o755)
    tree.converge(tree.recipe(module("nouveau", blacklist=True)))
    assert ran(tree) == ["dracut --force --regenerate-all"]


def test_a_build_is_for_the_next_kernel_and_must_leave_a_module(tree):
    put(tree, f"lib/modules/{OLD}/updates/dkms/nvidia-current.ko")
    put(tree, f"lib/modules/{NEW}/updates/dkms/nvidia-current-uvm.ko")
    recipe = tree.recipe(module(built=True))
    skip = put(tree, "srv/skip")
    assert "has no module nvidia" in error_text(tree.json("apply", recipe, exit=1))
    broken = skip.rename(tree.root / "srv/broken")
    assert "nv.c:1: error: no such member" in error_text(tree.json("apply", recipe, exit=1))
    broken.unlink()
    tree.converge(recipe)
    assert ran(tree) == [BUILD] * 3


def test_missing_headers_are_found_while_planning(tree):
    shutil.rmtree(tree.root / f"lib/modules/{NEW}/build")
    assert f"linux-headers-{NEW}" in tree.refusal("plan", tree.recipe(module(built=True)))


def test_a_module_that_its_package_built_is_not_built_again(tree, scratch):
    folder = f"/lib/modules/{NEW}/extra"
    deb = Deb("demo-dkms", postinst=f"mkdir {folder}; touch {folder}/nvidia.ko").build(scratch)
    package = {"package": {"id": "driver", "file": deb}}
    tree.converge(tree.recipe(package, module(built=True, after="driver")))
    assert ran(tree) == []


def test_dangling_weak_updates_are_removed_and_the_module_rebuilt(tree):
    folder = tree.root / f"lib/modules/{NEW}/weak-updates"
    folder.mkdir()
    for name in ("nvidia.ko", "nvidia-uvm.ko", "other.ko"):
        (folder / name).symlink_to(f"/lib/modules/gone/extra/{name}")
    tree.converge(tree.recipe(module(built=True)))
    assert [link.name for link in folder.iterdir()] == ["other.ko"]
    assert ran(tree) == [f"depmod {NEW}", BUILD]


def test_it_is_loaded_now_unless_that_takes_a_reboot(live):
    equip(live)
    put(live, f"lib/modules/{live.json('facts')['facts']['kernel']}/extra/nvidia.ko")
    nouveau = put(live, "sys/module/nouveau/refcnt").parent
    recipe = live.recipe(module(load=True))
    live.converge(recipe)
    at_boot = live.root / "etc/modules-load.d/provision-nvidia.conf"
    assert at_boot.read_text().endswith("\nnvidia\n")
    assert ran(live) == []
    shutil.rmtree(nouveau)
    live.converge(recipe)
    assert ran(live) == ["modprobe nvidia"]


def test_secure_boot_gets_one_request_with_the_code_that_the_plan_shows(live):
    equip(live)
    put(live, "var/lib/dkms/mok.pub", "certificate")
    recipe = live.recipe(module(enroll_key=True))
    live.settled(recipe)

    put(live, f"{EFI}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", "\6\0\0\0\1")
    shown = live.run("plan", recipe).output
    step, _ = changes(live.json("apply", recipe, exit=4))
    first, second = (live.root / "srv/typed").read_text().split()
    assert first == second
    assert f"type {first} when" in shown
    assert step["needs_reboot"]
    assert "Enroll MOK" in live.json("apply", recipe, exit=4)["warnings"][0]

    live.boot()
    (live.root / EFI / f"MokNew-{SHIM}").rename(live.root / EFI / f"MokListRT-{SHIM}")
    assert live.json("apply", recipe)["warnings"] == []
    assert ran(live) == ["mokutil --import /var/lib/dkms/mok.pub"]


def test_a_sites_own_key_counts_and_the_firmware_may_know_it(live):
    equip(live)
    put(live, f"{EFI}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", "\6\0\0\0\1")
    put(live, "var/lib/dkms/mok.pub", "unused")
    put(live, "etc/site.der", "the site's certificate")
    put(live, "etc/dkms/framework.conf", "# mok_certificate=/var/lib/dkms/mok.pub\n")
    put(live, "etc/dkms/framework.conf.d/site.conf", 'mok_certificate="/etc/site.der"  # ours\n')
    recipe = live.recipe(module(enroll_key=True))
    assert "does not know the key /etc/site.der" in live.run("plan", recipe).output
    put(live, f"{EFI}/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f", "header the site's certificate")
    live.settled(recipe)


def test_facts_of_a_trees_kernel_driver_and_toolkits(image):
    def facts(*names):
        found = image.json("facts")["facts"]
        return tuple(found[name] for name in names)

    driver = ("driver_on_disk", "driver_origin", "open_module")
    library = put(image, "usr/lib64/libnvidia-ml.so.535.9")
    library.with_name("libnvidia-ml.so.1").symlink_to(library.name)
    assert facts("boot_kernel", *driver) == ("", "", "", False)

    equip(image)
    put(image, "lib/modules/6.2.0-removed/modules.dep")
    for name in ("cuda-10.1", "cuda-9.0", "cuda-10"):
        put(image, f"usr/local/{name}/bin/nvcc")
    put(image, "usr/local/cuda-8.0/leftover")
    assert facts("boot_kernel", "toolkits") == (NEW, ["9.0", "10.1"])
    assert facts(*driver) == ("535.9", "package", False)

    put(image, "etc/default/grub", "GRUB_DEFAULT=saved\n")
    put(image, "boot/grub/grubenv", f"saved_entry=gnulinux-{OLD}-advanced\n")
    put(image, "usr/bin/nvidia-uninstall")
    put(image, "usr/src/nvidia-current-535.9/kernel-open/Kbuild")
    assert facts("boot_kernel", *driver) == (OLD, "535.9", "runfile", True)


def test_a_laptop_has_its_own_battery_and_another_display(live):
    put(live, "sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n")
    put(live, "sys/bus/pci/devices/0000:00:02.0/vendor", "0x8086\n")
    put(live, "sys/class/power_supply/mouse/type", "Battery\n")
    put(live, "sys/class/power_supply/mouse/scope", "Device\n")
    assert not live.json("facts")["facts"]["laptop"]
    put(live, "sys/class/power_supply/BAT0/type", "Battery\n")
    assert live.json("facts")["facts"]["laptop"]
