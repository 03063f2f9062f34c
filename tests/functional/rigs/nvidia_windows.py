"""Stand-ins for NVIDIA's Windows installers and cuDNN's zip, from the build of tests/standin."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath

import yaml

from rigs import archives, wine
from rigs.documents import Document
from rigs.site import REPOSITORY
from rigs.tree import sha256
from rigs.wine_software import CodeAuthority

NVIDIA = r"C:\Program Files\NVIDIA GPU Computing Toolkit"
TOOLKIT = rf"{NVIDIA}\CUDA\v11.2"
CUDNN = rf"{NVIDIA}\cuDNN\v8.1.0.77"
# By the part of the installer that has them.
TOOLKIT_DLLS = {
    "cudart": ["cudart64_110.dll"],
    "cublas": ["cublas64_11.dll", "cublasLt64_11.dll"],
    "cufft": ["cufft64_10.dll"],
    "curand": ["curand64_10.dll"],
    "cusolver": ["cusolver64_11.dll"],
    "cusparse": ["cusparse64_11.dll"],
}
DLLS = [*(name for names in TOOLKIT_DLLS.values() for name in names), "cudnn64_8.dll"]
_HOSTS = ("developer.download.nvidia.com", "us.download.nvidia.com")


def built(name: str) -> bytes:
    return (wine.BUILD / "tests/standin" / name).read_bytes()


def install_driver(windows: wine.Windows, version: str = "31.0.15.5186") -> Path:
    """With a GTX 970."""
    windows.add_card("13c2", "NVIDIA GeForce GTX 970", version)
    # micromamba looks for the driver's tools here, and fails if the folder is missing.
    store = windows.file(r"C:\windows\system32\DriverStore\FileRepository")
    store.mkdir(parents=True, exist_ok=True)
    return windows.write(windows.file(r"C:\windows\system32\nvcuda.dll"), built("nvcuda.dll"))


def install_dlls(windows: wine.Windows, folder: str, *names: str) -> None:
    """Each is the stand-in for cuBLAS and cuDNN."""
    for name in names:
        windows.write(windows.file(folder) / name, built("math.dll"))


def _registry_file(*lines: str) -> bytes:
    return "\r\n".join(["Windows Registry Editor Version 5.00", *lines, ""]).encode("utf-16")


def _driver_keys(release: str, version: str) -> bytes:
    return _registry_file(
        rf"[{wine.CONTROL}\Class\{wine.DISPLAY_CLASS}\0101]",
        *('"ProviderName"="NVIDIA"', f'"DriverVersion"="{version}"'),
        rf"[{wine.CURRENT_VERSION}\Uninstall\Display.Driver]",
        f'"DisplayName"="NVIDIA Grafiktreiber {release}"',
        f'"DisplayVersion"="{release}"',
    )


class Vendor:
    """Serves the stand-ins at the catalog's addresses, signed or with their hashes in a site's."""

    def __init__(self, windows: wine.Windows, site: Path, url: str) -> None:
        self._windows, self._site = windows, site
        text = (REPOSITORY / "catalog/windows.yaml").read_text()
        self._catalog = yaml.load(text, yaml.BaseLoader)
        authority = CodeAuthority(site / "authority")
        authority.be_trusted_by(windows)
        signed = authority.sign(wine.BUILD / "tests/standin/setup.exe", "NVIDIA Corporation")
        driver = self._publish("installers", "581.80-desktop", signed)
        self._toolkit = toolkit = self._publish("installers", "cuda_11.2.2", built("setup.exe"))
        cudnn = {"cuda/bin/cudnn64_8.dll": built("math.dll"), "cuda/include/cudnn.h": "header"}
        zip_row = self._publish("tarballs", "v8.1.0.77", archives.windows_zip(cudnn))
        rows = {"installers": [toolkit], "tarballs": [zip_row]}
        folder = windows.write("catalog/site.yaml", yaml.safe_dump(rows)).parent
        windows.flags += ["--catalog", folder]
        for host in _HOSTS:
            windows.flags += ["--mirror", f"https://{host}={url}/{host}"]

        self._add_driver(driver, "581.80", "32.0.15.8180")
        self._add_driver(toolkit, "461.33", "27.21.14.6133")
        self._add_file(toolkit, "nvcc_11.2", rf"{TOOLKIT}\bin\nvcc.exe", "nvcc.exe")
        for part, names in TOOLKIT_DLLS.items():
            for name in names:
                self._add_file(toolkit, f"{part}_11.2", rf"{TOOLKIT}\bin\{name}", "math.dll")

    def have_toolkit_set_path(self, path: str) -> None:
        """The real installer puts its folders on a Path that is short enough."""
        value = path.replace("\\", "\\\\")
        keys = _registry_file(f"[{wine.MACHINE_VARIABLES}]", f'"Path"="{value}"')
        self._windows.write(self._part(self._toolkit, "nvcc_11.2") / "setup.reg", keys)

    def installers_run(self) -> list[str]:
        return self._windows.file(r"C:\setup.log").read_text().split()

    def _publish(self, table: str, mark: str, content: bytes) -> Document:
        row = next(row for row in self._catalog[table] if mark in row["url"])
        self._windows.write(self._site / row["url"].removeprefix("https://"), content)
        return {**row, "sha256": sha256(content)}

    def _part(self, row: Document, part: str) -> Path:
        return self._windows.drive / "stand-ins" / Path(row["url"]).stem / part

    def _add_file(self, row: Document, part: str, path: str, stand_in: str) -> None:
        file = self._part(row, part).joinpath("files", *PureWindowsPath(path).parts[1:])
        self._windows.write(file, built(stand_in))

    def _add_driver(self, row: Document, release: str, version: str) -> None:
        self._add_file(row, "Display.Driver", r"C:\windows\system32\nvcuda.dll", "nvcuda.dll")
        keys = self._part(row, "Display.Driver") / "setup.reg"
        self._windows.write(keys, _driver_keys(release, version))
