"""What the stand-in drivers and toolkits do as they are installed."""

from pathlib import Path

# Like the real one, it succeeds without building where a kernel has no headers, and makes a key
# to sign with at its first build (Debian 12's dkms 3.0.10).
DKMS = """#!/bin/sh
version=$(echo "$*" | sed -n 's/.*-v \\([^ ]*\\).*/\\1/p')
for source in /usr/src/nvidia-${version:-*}/module; do
  for kernel in /lib/modules/*; do
    built=$kernel/updates/dkms/nvidia.ko
    if [ "$1" = remove ]; then
      ! cmp -s "$source" "$built" || rm "$built"
    elif [ -e "$kernel/build" ] && [ -e "$source" ]; then
      mkdir -p "$kernel/updates/dkms" /var/lib/dkms
      cp "$source" "$built"
      if [ ! -e /var/lib/dkms/mok.key ]; then
        printf -- '-----BEGIN PRIVATE KEY-----\\nsigns-modules\\n' > /var/lib/dkms/mok.key
        chmod 600 /var/lib/dkms/mok.key
        echo certificate > /var/lib/dkms/mok.pub
      fi
    fi
  done
done
"""


def module_text(release: str, *, is_open: bool) -> str:
    return f"\0version={release}\0license={'Dual MIT/GPL' if is_open else 'NVIDIA'}\0"


def module_source(release: str, *, is_open: bool = False) -> dict[str, str | Path]:
    folder = f"/usr/src/nvidia-{release}"
    return {
        f"{folder}/dkms.conf": f'PACKAGE_NAME="nvidia"\nPACKAGE_VERSION="{release}"\n',
        f"{folder}/module": module_text(release, is_open=is_open),
        **({f"{folder}/kernel-open/Makefile": ""} if is_open else {}),
    }


def dkms(verb: str, release: str) -> str:
    return f"/usr/sbin/dkms {verb} -m nvidia -v {release}"


def library(release: str, folder: str = "/usr/lib/x86_64-linux-gnu") -> dict[str, str | Path]:
    """The one that tells the driver's version."""
    name = f"libnvidia-ml.so.{release}"
    return {f"{folder}/{name}": "", f"{folder}/libnvidia-ml.so.1": Path(name)}


def install_toolkit(series: str) -> str:
    """As in NVIDIA's packages, include and lib64 are links."""
    return f"""mkdir -p /usr/local/cuda-{series}
cd /usr/local/cuda-{series}
mkdir -p bin targets/x86_64-linux/include targets/x86_64-linux/lib
ln -sfn targets/x86_64-linux/include include
ln -sfn targets/x86_64-linux/lib lib64
ln -sfn cuda-{series} ../cuda
echo 'CUDA Version {series}' > version.txt
printf '#!/bin/sh\\necho release {series}\\n' > bin/nvcc
chmod 755 bin/nvcc"""
