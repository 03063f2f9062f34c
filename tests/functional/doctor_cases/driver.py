"""The kernel, the driver and the cards."""

from doctor_cases.register import healthy, ill
from rigs.sickbed import CARD, DRIVER, HOME, KERNEL, LIB, NEXT_KERNEL

STUBS = "/usr/local/cuda/lib64/stubs"


@healthy
def fresh_image(tree):
    assert not tree.at("/proc").exists()


@healthy
def image_with_a_driver_and_a_stack(tree):
    tree.kernel(KERNEL)
    tree.install_driver()
    tree.tensorflow(on_path=False)


@healthy
def cpu_only_with_a_toolkit_a_driver_and_frameworks(tree):
    tree.boot()
    tree.kernel(KERNEL, headers=False, module=False)
    tree.install_driver()
    tree.nvcc("13.0")
    tree.put(f"{STUBS}/libcuda.so")
    tree.torch("2.4.1+cpu", None).wheel("tensorflow", "2.12.0")
    tree.export(f"CUDA_VISIBLE_DEVICES=\nexport LIBRARY_PATH={STUBS}")


@healthy
def container_on_a_host_with_a_card(tree):
    tree.boot()
    tree.card()
    tree.put("/proc/driver/nvidia/version", f"NVRM version: {DRIVER}")
    tree.put("/.dockerenv")


@healthy
def container_with_the_card(tree):
    tree.workstation().torch().put("/.dockerenv")
    tree.remove("/lib/modules", "/usr/src")


@healthy
def card_for_a_virtual_machine(tree):
    tree.boot()
    tree.card()
    tree.link(f"{CARD}/driver", "../../../bus/pci/drivers/vfio-pci")


def with_a_second_card(tree, device, driver=None):
    second = CARD.replace(":01:", ":02:")
    tree.workstation().link(f"{CARD}/driver", "../../../bus/pci/drivers/nvidia")
    tree.card(device, second)
    if driver:
        tree.link(f"{second}/driver", f"../../../bus/pci/drivers/{driver}")
    return second


@ill("gpu-missing", "0000:02:00.0 has no kernel driver")
def second_card_without_a_driver(tree):
    with_a_second_card(tree, "0x2204")


@ill("gpu-missing", "0000:02:00.0 no longer answers")
def second_card_fallen_off_the_bus(tree):
    tree.put(with_a_second_card(tree, "0x2204", "nvidia") + "/config", b"\xff" * 64)


@healthy
def second_card_too_old_for_the_driver(tree):
    with_a_second_card(tree, "0x128b")


@ill("driver-library-mismatch", "Reboot, which loads 535.230.02", fixable=True)
def upgraded_under_the_module(tree):
    tree.workstation().install_driver("535.230.02")


@ill("driver-library-mismatch", "two installs are mixed")
def mixed_installs(tree):
    tree.workstation().library(LIB, "libnvidia-ml.so.1", "550.54.14")


@healthy
def a_32_bit_library_of_another_version_comes_first(tree):
    tree.workstation().library("/opt/lib32", "libnvidia-ml.so.1", "470.1")
    tree.put("/opt/lib32/libnvidia-ml.so.470.1", b"\x7fELF\1")
    tree.export("LD_LIBRARY_PATH=/opt/lib32")


@ill("driver-not-loaded", "no driver is installed")
def card_without_a_driver(tree):
    tree.boot()
    tree.card()


@ill("driver-not-loaded", "modprobe nvidia", fixable=True)
def module_not_loaded(tree):
    tree.workstation(loaded=False).secure_boot(enrolled=True)


@ill("driver-not-loaded", "blacklist nvidia")
def module_blacklisted(tree):
    tree.workstation(loaded=False).put("/etc/modprobe.d/off.conf", "blacklist  nvidia\n")


@ill("driver-not-loaded", f"kernel {NEXT_KERNEL} has no module", fixable=True)
def next_kernel_lacks_the_module(tree):
    tree.workstation().kernel(NEXT_KERNEL, module=False)


@ill("driver-not-loaded", f"Reboot into kernel {NEXT_KERNEL}", fixable=True)
def only_the_next_kernel_has_the_module(tree):
    tree.workstation(module=False).kernel(NEXT_KERNEL)


@healthy
def old_kernel_lacks_the_module_and_no_headers_are_left(tree):
    tree.workstation().kernel("5.15.0-25-generic", headers=False, module=False)
    tree.remove(f"/lib/modules/{KERNEL}/build")
    tree.put("/etc/modprobe.d/fb.conf", "blacklist nvidiafb\n")


@ill("secure-boot-key-rejected", "mokutil --import /var/lib/shim-signed", fixable=True)
def key_not_enrolled(tree):
    tree.workstation(loaded=False).secure_boot(enrolled=False)


@healthy
def secure_boot_with_the_module_loaded(tree):
    tree.workstation().secure_boot(enrolled=False)


@ill("nouveau-in-use", "nouveau drives the card at 0000:01:00.0", fixable=True)
def nouveau_has_the_card(tree):
    tree.workstation(loaded=False).link(f"{CARD}/driver", "../../../bus/pci/drivers/nouveau")


@ill("nouveau-in-use", "NVIDIA's driver is not installed")
def nouveau_and_nothing_to_replace_it(tree):
    tree.boot()
    tree.card()
    tree.add("/proc/modules", "nouveau 1 0 - Live 0x0")


@healthy
def nouveau_loaded_beside_a_working_driver(tree):
    tree.workstation().add("/proc/modules", "nouveau 1 0 - Live 0x0")


@ill("kernel-headers-missing", f"linux-headers-{KERNEL}", fixable=True)
def headers_gone(tree):
    tree.workstation(module=False).remove(f"/lib/modules/{KERNEL}/build")
    tree.link(f"/lib/modules/{KERNEL}/build", "/usr/src/gone")
    tree.deb("nvidia-dkms-535", status="install ok half-configured")


@ill("kernel-headers-missing", f"kernel-devel-{KERNEL}", fixable=True)
def image_of_rocky_without_headers(tree):
    tree.put("/etc/os-release", "ID=rocky\nID_LIKE=rhel\nVERSION_ID=9.4\n")
    tree.put("/usr/bin/dnf")
    tree.kernel(KERNEL, headers=False, module=False)
    tree.install_driver()


def make_log(tree, kernel, line):
    log = f"DKMS make.log for nvidia-{DRIVER} for kernel {kernel} (x86_64)\n{line}\n"
    tree.put(f"/var/lib/dkms/nvidia/{DRIVER}/build/make.log", log)


@ill("dkms-build-failed", "error: no member named vm_flags")
def source_does_not_compile(tree):
    make_log(tree.workstation(module=False), KERNEL, "nv.c:9: error: no member named vm_flags")
    tree.deb("nvidia-dkms-535", status="install ok half-configured")


@ill("dkms-build-failed", "dkms autoinstall", fixable=True)
def added_and_never_built(tree):
    make_log(tree.workstation(module=False), "5.4.0-1-generic", "nv.c:9: error: long ago")


@ill(
    "kernel-compiler-mismatch", "built by gcc 12, and the default compiler is gcc 11", fixable=True
)
def kernel_of_a_newer_gcc(tree):
    tree.workstation(module=False).gcc(11)
    built = "(x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0-1ubuntu1~22.04) 12.3.0, GNU ld 2.38)"
    tree.put("/proc/version", f"Linux version {KERNEL} (buildd@lcy02) {built}\n")


@healthy
def older_gcc_and_an_old_log_but_the_module_is_built(tree):
    tree.workstation().gcc(11)
    tree.put(f"/boot/config-{KERNEL}", "CONFIG_GCC_VERSION=120300\n")
    make_log(tree, KERNEL, "nv.c:9: error: long ago")


@ill("no-devices-found", "needs the open kernel module")
def blackwell_on_the_proprietary_module(tree):
    tree.workstation("570.86.16").card("0x2b85")


@healthy
def blackwell_on_the_open_module(tree):
    tree.workstation("570.86.16").torch("2.7.1+cu128", "12.8").card("0x2b85")
    tree.load_driver("570.86.16", "Open Kernel Module for x86_64")


@ill("driver-too-old", "needs driver 525.60.13; this one is 470.256.02")
def cuda_12_on_driver_470(tree):
    tree.workstation("470.256.02").torch()


@ill("driver-too-old", "the recipe uses CUDA 12")
def recipe_that_the_resolver_refuses_for_its_driver(tree):
    tree.workstation("470.256.02").wants(stack={"driver": {"from": "host"}, "tensorflow": "2.17"})


@healthy
def later_minor_on_an_older_driver(tree):
    tree.workstation("525.60.13").torch("2.6.0", "12.6")


@ill("libcuda-missing", f"libraries, of version {DRIVER}")
def module_without_its_library(tree):
    tree.workstation().remove(f"{LIB}/libcuda.so.1")


@ill("libcuda-missing", "the recipe needs a GPU")
def gpu_recipe_without_a_card(tree):
    tree.boot()
    tree.wants(stack={"pytorch": "2.7"})


def without_uvm(tree):
    tree.workstation().put("/proc/modules", "nvidia 1 0 - Live 0x0\n")
    tree.remove("/dev/nvidia-uvm")


@ill("cuinit-unknown-999", "nvidia_uvm is not loaded", fixable=True)
def nothing_loads_uvm(tree):
    without_uvm(tree)


@healthy
def uvm_is_loaded_on_demand(tree):
    without_uvm(tree)
    tree.put("/usr/bin/nvidia-modprobe", mode=0o4755)


@ill("cuinit-no-device-100", "an index below 1")
def second_card_of_one(tree):
    tree.workstation().export("CUDA_VISIBLE_DEVICES=1,0")


@ill("cuinit-no-device-100", "CUDA_VISIBLE_DEVICES is ''")
def empty_list_of_cards(tree):
    tree.workstation().export('CUDA_VISIBLE_DEVICES=""')


@healthy
def list_of_cards_that_is_unset_or_not_exported(tree):
    tree.workstation().export("CUDA_VISIBLE_DEVICES=-1")
    tree.add(f"{HOME}/.bashrc", "unset CUDA_VISIBLE_DEVICES\nCUDA_VISIBLE_DEVICES=-1")


@healthy
def list_of_cards_that_starts_well_or_is_conditional(tree):
    tree.workstation().export("CUDA_VISIBLE_DEVICES=0,7")
    tree.add(f"{HOME}/.bashrc", "cpu() {\n  export CUDA_VISIBLE_DEVICES=-1\n}")
    tree.add(f"{HOME}/.bashrc", "CUDA_VISIBLE_DEVICES=-1 python job.py")


@ill("libcuda-stub-34", f"Take {STUBS} out of LD_LIBRARY_PATH")
def stubs_on_the_library_path(tree):
    tree.workstation().put(f"{STUBS}/libcuda.so")
    tree.export(f"LD_LIBRARY_PATH={STUBS}/:$LD_LIBRARY_PATH")


@ill("libcuda-stub-34", "/etc/ld.so.conf.d/cuda.conf:2", fixable=True)
def stubs_in_the_loaders_list(tree):
    tree.workstation().put(f"{STUBS}/libcuda.so")
    tree.put("/etc/ld.so.conf.d/cuda.conf", f"/usr/local/cuda/lib64\n{STUBS}\n")


@healthy
def stubs_behind_the_driver(tree):
    tree.workstation().put(f"{STUBS}/libcuda.so")
    tree.put("/etc/ld.so.conf.d/cuda.conf", f"# {STUBS}\n")
    tree.export(f"LD_LIBRARY_PATH={LIB}:{STUBS}")


def with_nvswitch(tree, version=DRIVER):
    tree.workstation().put("/dev/nvidia-nvswitch0")
    tree.put("/usr/bin/nv-fabricmanager")
    tree.deb("nvidia-fabricmanager-535", f"{version}-1")


@ill("fabric-manager-802", "systemctl enable --now", fixable=True)
def fabric_manager_stopped(tree):
    with_nvswitch(tree)


@ill("fabric-manager-802", f"Install Fabric Manager {DRIVER}")
def fabric_manager_of_another_version(tree):
    with_nvswitch(tree, "535.54.03")


@healthy
def fabric_manager_running(tree):
    with_nvswitch(tree)
    tree.put("/proc/812/comm", "nv-fabricmanage\n")


def with_compat(tree, version, card):
    tree.workstation().library("/usr/local/cuda/compat", "libcuda.so.1", version)
    tree.export("LD_LIBRARY_PATH=/usr/local/cuda/compat")
    tree.name_card(card)


@ill("driver-combination-803", "Take /usr/local/cuda/compat off")
def older_compat_library(tree):
    with_compat(tree, "520.61.05", "NVIDIA A40")


@ill("forward-compat-804", "version 550.54.14")
def compat_library_on_a_geforce(tree):
    with_compat(tree, "550.54.14", "NVIDIA GeForce RTX 3090")


@healthy
def forward_compatibility_on_a_data_centre_card(tree):
    with_compat(tree, "580.65.06", "NVIDIA A40")
    tree.torch("2.9.0+cu130", "13.0")


@ill("gpu-too-new", "sm_70, sm_75")
def ampere_under_cuda_10(tree):
    tree.workstation().torch("1.12.1", "10.2")


@healthy
def ada_under_a_build_for_ampere(tree):
    tree.workstation().torch("1.13.1", "11.7").card("0x2684")


@ill("gpu-too-old", "CUDA 12.9 or earlier")
def pascal_under_cuda_12_8(tree):
    tree.workstation().torch("2.8.0", "12.8").card("0x1b06")


@healthy
def old_card_beside_a_good_one(tree):
    tree.workstation().torch("2.8.0", "12.8").card("0x1b06", CARD.replace(":01:", ":02:"))
