# The systems that repositories.yaml and system-packages.yaml have rows for, under NVIDIA's names.
#
# In those files a row, or an entry of its `install` or `then`, applies where all of these hold:
#   systems   globs on the names below
#   if        traits that must hold, and `unless`, traits that must not:
#             open (the open kernel module suits the cards), secure_boot, signed (the driver's row
#             has signed modules), laptop, own_driver (the stack manages the driver),
#             driver_from_nvidia (it takes that from NVIDIA's repository), distributions_driver (the
#             one that it replaces is the distribution's build), nvidias_driver (the one that stays
#             is from NVIDIA's apt repository), known_kernel,
#             kernel_updates (a package brings later kernels), own_headers (the kernel's are there,
#             and are not the system's package), image, headless, nvlsm (the board needs it), nvidias_build
#             (the driver has NVIDIA's package names), cuda_12_cards (a driver for CUDA 13 has the
#             module that older cards need), and on Windows those of the table card_traits
# Of rows that apply and offer one version, the first counts. These words are replaced:
#   <system>  <kernel> (the one that will boot)  <flavour> (of that kernel, else the default below)
#   <kernel-package> (that brings later kernels)   <kernel-version> (what the recipe asks of that)
#   <kernel-name> (kernel, or kernel6.12)   <key-file> <key-fingerprint> (of `repository_keys`)
#   <arch> <repo-arch> <deb-arch> (aarch64, sbsa, arm64)
#   <version> <major> (of the row's component)   <cuda> <cuda-dashed> <cuda-major> (12.8, 12-8, 12)
#   <driver-cuda> (for dcgm: the newest major version of CUDA that the driver runs)
systems:
  - {name: debian12, when: {os: debian, release: 12, arch: x86_64}, flavour: amd64, flavours: &debian [amd64, cloud-amd64, rt-amd64], source: &names "CUDA installation guide for Linux, 13.0 edition"}
  - {name: debian13, when: {os: debian, release: 13, arch: x86_64}, flavour: amd64, flavours: *debian, source: *names}
  - {name: debian11, when: {os: debian, release: 11, arch: x86_64}, flavour: amd64, flavours: *debian, source: *names}
  - {name: debian12, when: {os: debian, release: 12, arch: aarch64}, flavour: arm64, flavours: &debian_arm [arm64*, cloud-arm64, rt-arm64], source: &guide "NVIDIA's driver installation guide, editions 590 to 620"}
  - {name: debian13, when: {os: debian, release: 13, arch: aarch64}, flavour: arm64, flavours: *debian_arm, source: *guide}
  - {name: ubuntu2404, when: {os: ubuntu, release: "24.04", arch: &both [x86_64, aarch64]}, kernel: "6.8", flavour: generic, flavours: &ubuntu [generic*, virtual*, lowlatency*, aws*, azure*, gcp*, gke*, ibm*, kvm, nvidia*, oem*, oracle*], source: *names}
  - {name: ubuntu2604, when: {os: ubuntu, release: "26.04", arch: *both}, kernel: "7.0", flavour: generic, flavours: *ubuntu, source: *guide}
  - {name: ubuntu2204, when: {os: ubuntu, release: "22.04", arch: *both}, kernel: "5.15", flavour: generic, flavours: *ubuntu, source: *names}
  - {name: ubuntu2004, when: {os: ubuntu, release: "20.04", arch: x86_64}, kernel: "5.4", flavour: generic, flavours: *ubuntu, source: *names}
  - {name: ubuntu1804, when: {os: ubuntu, release: "18.04", arch: x86_64}, kernel: "4.15", flavour: generic, flavours: *ubuntu, source: *names}
  - {name: ubuntu1604, when: {os: ubuntu, release: "16.04", arch: x86_64}, kernel: "4.4", flavour: generic, flavours: *ubuntu, source: *names}
  - {name: rhel9, when: {os: [rocky, almalinux, rhel, centos], release: 9, arch: *both}, source: *names}
  - {name: rhel10, when: {os: [rocky, almalinux, rhel, centos], release: 10, arch: *both}, source: *guide}
  - {name: rhel8, when: {os: [rocky, almalinux, rhel], release: 8, arch: *both}, source: *names}
  - {name: amzn2023, when: {os: amzn, release: 2023, arch: *both}, kernel: "6.1", names_series: true, source: "NVIDIA's driver installation guide; awslabs/amazon-eks-ami install-nvidia-driver.sh"}
  - {name: fedora44, when: {os: fedora, release: 44, arch: x86_64}, source: *guide}
  - {name: fedora43, when: {os: fedora, release: 43, arch: x86_64}, source: *guide}
  - {name: rhel7, when: {os: centos, release: 7, arch: x86_64}, source: *names}

card_traits:
  # On Windows, each family of cards has its own installer of a driver.
  - trait: professional
    names: [quadro, tesla, rtx pro, "rtx a???*", "rtx ??00", "p?00", "p?20", "p??00", "t?00", "t??00"]
    source: the names of NVIDIA's workstation cards in pci.ids
  # These boards' switches need a subnet manager.
  - {trait: managed_nvlink, names: [b100, b200, b300], source: "NVIDIA's Fabric Manager user guide"}
  # These cards' switches are elsewhere in the rack.
  - {trait: rack_nvlink, names: [gb200, gb300], source: "NVIDIA's IMEX guide; Azure/azhpc-images install_nvidiagpudriver.sh"}

# The package manager that a preview assumes. On a machine, provision looks for it. The first row
# that fits counts, and Red Hat's family comes last because it has the most names. `dnf5_from` and
# `dkms_certificate` count from any row that names the system.
distributions:
  - {name: debian, os: [debian, ubuntu, linuxmint, pop, kali, raspbian, elementary, zorin, neon, devuan], package_manager: apt, source: common knowledge}
  - {name: ubuntu-dkms, os: ubuntu, package_manager: apt, dkms_certificate: /var/lib/shim-signed/mok/MOK.der, source: common knowledge}
  - {name: unmanaged, os: [windows, sles, sled, opensuse*, arch, manjaro, alpine, gentoo, nixos], source: common knowledge}
  - {name: amazon2, os: [amzn, alinux], release: 2, package_manager: yum, source: common knowledge}
  - {name: fedora-dnf5, os: fedora, package_manager: dnf, dnf5_from: 41, source: common knowledge}
  - {name: rhel7, os: "*", release: 7, package_manager: yum, source: common knowledge}
  - {name: rhel, os: "*", package_manager: dnf, source: common knowledge}

# What belongs to a Linux driver: held and replaced as one, and kept out of WSL and containers.
# `of_branch` is what goes when the branch <major> is replaced. The packages under `release`, and
# those of NVLink under `fabric_manager`, have the driver's release as their version.
driver_packages:
  - systems: ubuntu*
    names: [cuda-drivers*, nvidia-open*, nvidia-driver*, nvidia-headless-*, nvidia-dkms*, nvidia-kernel-*,
            nvidia-firmware*, nvidia-utils-*, nvidia-compute-utils-*, nvidia-modprobe, nvidia-persistenced,
            libnvidia-cfg1*, libnvidia-common*, libnvidia-compute*, libnvidia-decode*, libnvidia-encode*,
            libnvidia-extra*, libnvidia-fbc1*, libnvidia-gl*, libnvidia-gpucomp*, libnvidia-ifr1*,
            xserver-xorg-video-nvidia*, linux-modules-nvidia-*, linux-objects-nvidia-*,
            "nvidia-3??", "nvidia-4??", libcuda1-*, nvidia-opencl-icd-*]
    of_branch: [nvidia-<major>, nvidia-*-<major>*, libnvidia-*-<major>*, libcuda1-<major>]
    release:
      module: [nvidia-dkms*, nvidia-kernel-common*, nvidia-kernel-source*, "nvidia-3??", "nvidia-4??"]
      libraries: [libnvidia-compute*, libcuda1-*]
      pinning_package: nvidia-driver-pinning-<major>
    fabric_manager: &fabric [nvidia-fabricmanager, "nvidia-fabricmanager-???", nvidia-fabric-manager,
                             nvidia-imex, "nvidia-imex-???", libnvidia-nscq, "libnvidia-nscq-???",
                             libnvsdm, "libnvsdm-???"]
    source: NVIDIA's driver installation guide, "Ubuntu 590 package renames"; canonical/nvidia-graphics-drivers
  - systems: debian*
    names: [nvidia-driver*, nvidia-kernel-*, nvidia-open-kernel-*, nvidia-alternative, nvidia-smi,
            nvidia-egl-icd, nvidia-vdpau-driver, nvidia-legacy-check, nvidia-tesla-*, firmware-nvidia-gsp,
            libcuda1, libnvcuvid1, libnvidia-ml1, libnvidia-cfg1, libnvidia-eglcore, libnvidia-glcore,
            libnvidia-glvkspirv, libnvidia-encode1, libnvidia-allocator1, libnvidia-nvvm4, libnvidia-pkcs11*,
            libnvidia-ptxjitcompiler1, libnvidia-rtcore, libnvidia-gpucomp, libegl-nvidia0, libglx-nvidia0,
            libgl1-nvidia-*, libgles-nvidia*, xserver-xorg-video-nvidia*, cuda-drivers*, nvidia-open*]
    release:
      module: [nvidia-kernel-dkms, nvidia-open-kernel-dkms, nvidia-kernel-open-dkms]
      libraries: [libcuda1, libnvidia-ml1]
      pinning_package: nvidia-driver-pinning-<major>
    fabric_manager: *fabric
    source: Debian's source package nvidia-graphics-drivers; NVIDIA's driver installation guide
  - systems: [rhel*, amzn*, fedora*]
    names: [cuda-drivers*, nvidia-open*, nvidia-driver*, kmod-nvidia-*, nvidia-kmod*, nvidia-modprobe*,
            nvidia-persistenced*, nvidia-settings, nvidia-xconfig*, nvidia-libXNVCtrl*, libnvidia-cfg,
            libnvidia-fbc, libnvidia-gpucomp, libnvidia-ml, xorg-x11-nvidia, xorg-x11-drv-nvidia*]
    release:
      module: [kmod-nvidia-*-dkms]
      libraries: [nvidia-driver-cuda*, nvidia-driver-libs, libnvidia-ml, nvidia-driver-latest-dkms-cuda*]
    fabric_manager: *fabric
    source: NVIDIA/yum-packaging-nvidia-driver README.md
