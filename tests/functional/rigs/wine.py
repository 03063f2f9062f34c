"""Runs provision.exe under Wine, in a scratch prefix that is put back before each test.

recipe = windows.recipe({"file": {"path": "~/a", "content": "text"}})
windows.converge(recipe)
assert (windows.home / "a").read_text() == "text"
assert "Path" in windows.reg("query", MACHINE_VARIABLES).stdout

A Path object in an argument, a variable or a recipe reaches the program as a Windows path.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import pytest

from rigs.documents import Document
from rigs.machine import PATIENCE_SECONDS, Environment, Machine, Result
from rigs.site import REPOSITORY, cached, call

BUILD = Path(os.environ.get("PROVISION_WINDOWS_BUILD") or REPOSITORY / "build" / "windows")

CONTROL = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet\Control"
CURRENT_VERSION = r"HKEY_LOCAL_MACHINE\Software\Microsoft\Windows\CurrentVersion"
MACHINE_VARIABLES = rf"{CONTROL}\Session Manager\Environment"
USER_VARIABLES = r"HKEY_CURRENT_USER\Environment"
PCI = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet\Enum\PCI"
DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"

# A test may change the registry below these keys, and nowhere else.
RESTORED_KEYS = (
    USER_VARIABLES,
    PCI,
    rf"{CONTROL}\Session Manager",
    rf"{CONTROL}\SecureBoot",
    rf"{CONTROL}\FileSystem",
    r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Internet Settings",
    rf"{CONTROL}\Class\{DISPLAY_CLASS}",
    rf"{CURRENT_VERSION}\Uninstall",
    rf"{CURRENT_VERSION}\RunOnce",
    rf"{CURRENT_VERSION}\Installer",
    rf"{CURRENT_VERSION}\WindowsUpdate",
    rf"{CURRENT_VERSION}\Component Based Servicing",
    r"HKEY_LOCAL_MACHINE\Software\Classes\Installer",
    r"HKEY_LOCAL_MACHINE\Software\Wow6432Node\Microsoft\Windows\CurrentVersion\Uninstall",
    r"HKEY_LOCAL_MACHINE\Software\NVIDIA Corporation",
    r"HKEY_LOCAL_MACHINE\Software\Microsoft\SystemCertificates",
    r"HKEY_CURRENT_USER\Software\Microsoft\SystemCertificates",
    r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Uninstall",
    r"HKEY_CURRENT_USER\Software\Wine\AppDefaults",
)
_REG_HEADER = "Windows Registry Editor Version 5.00\n"
_TYPE_CODES = {"REG_SZ": 1, "REG_EXPAND_SZ": 2, "REG_MULTI_SZ": 7}

RegistryValue = str | int | bytes | list[str] | tuple[str, str]  # The last is a type and a text.


@functools.cache
def _wine() -> tuple[str, ...]:
    """Debian's Wine fails to start whenever a random heap lands on an address that it needs."""
    fixed_addresses = ("setarch", "--addr-no-randomize")
    trial = subprocess.run([*fixed_addresses, "true"], capture_output=True, check=False)
    return (*fixed_addresses, "wine") if trial.returncode == 0 else ("wine",)


def _environment(prefix: Path) -> dict[str, str]:
    return {
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "USER": "user",
        "HOME": str(prefix),
        "TMPDIR": str(prefix),  # For the server's socket.
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }


def _quietly(prefix: Path, *argv: str) -> None:
    """Wine's services would keep a pipe open for as long as they run."""
    silent = subprocess.DEVNULL
    streams: dict[str, Any] = {"stdin": silent, "stdout": silent, "stderr": silent}
    subprocess.run(argv, env=_environment(prefix), check=True, timeout=PATIENCE_SECONDS, **streams)


def _make_template(prefix: Path) -> None:
    prefix.mkdir()
    _quietly(prefix, *_wine(), "winecfg", "-v", "win10")
    # With this driver, programs have windows though there is no screen.
    screen = (r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null")
    _quietly(prefix, *_wine(), "reg", "add", *screen)
    _quietly(prefix, "wineserver", "--wait")


def _reg_line(name: str, value: RegistryValue) -> str:
    if isinstance(value, int):
        return f'"{name}"=dword:{value:08x}'
    if isinstance(value, bytes):
        return f'"{name}"=hex:{value.hex(",")}'
    if isinstance(value, list):
        value = ("REG_MULTI_SZ", "".join(f"{text}\0" for text in value))
    kind, text = ("REG_SZ", value) if isinstance(value, str) else value
    return f'"{name}"=hex({_TYPE_CODES[kind]}):' + f"{text}\0".encode("utf-16-le").hex(",")


def _entries_below(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        yield from (f"{parent}/{name}" for name in folders + files)


class Prefix:
    """A running Windows 10. Its system files are links to those of a template in the cache."""

    def __init__(self, folder: Path) -> None:
        if not (BUILD / "provision.exe").is_file():
            pytest.fail(f"{BUILD} has no provision.exe: build it, or set PROVISION_WINDOWS_BUILD")
        version = call("wine", "--version", env=_environment(folder)).split()[0]
        template = cached(f"{version}-headless", _make_template)
        self.folder, self.drive = folder, folder / "drive_c"
        folder.mkdir()
        call("cp", "--recursive", "--symbolic-link", template / "drive_c", folder)
        call("cp", "--archive", template / "dosdevices", template / ".update-timestamp", folder)
        for hive in template.glob("*.reg"):
            shutil.copy(hive, folder)
        _quietly(folder, "wineserver", "--persistent")
        _quietly(folder, *_wine(), "wineboot")
        self._window = self._open_window()
        self._restoring = folder / "restore.reg"
        self._restoring.write_text(self._restoring_text(), encoding="utf-16")
        self._original = set(_entries_below(self.drive))
        self._is_used = False

    def restore(self) -> None:
        if self._is_used:
            _quietly(self.folder, *_wine(), "reg", "import", f"Z:{self._restoring}")
            for name in sorted(set(_entries_below(self.drive)) - self._original, reverse=True):
                (os.rmdir if os.path.isdir(name) and not os.path.islink(name) else os.remove)(name)
        self._is_used = True

    def close(self) -> None:
        _quietly(self.folder, "wineserver", "--kill")
        _quietly(self.folder, "wineserver", "--wait")
        self._window.communicate()

    def _open_window(self) -> subprocess.Popen[bytes]:
        """Keeps the desktop up. Each start of it is slow, and deletes the cards of `add_card`."""
        argv, variables = [*_wine(), BUILD / "puppet.exe", "listen"], _environment(self.folder)
        window = subprocess.Popen(argv, env=variables, stdout=subprocess.PIPE)
        assert window.stdout.readline() == b"listening\n"
        return window

    def _restoring_text(self) -> str:
        text = _REG_HEADER + "".join(f"[-{key}]\n" for key in RESTORED_KEYS)
        export = self.folder / "export.reg"
        for top in ("HKLM", "HKCU"):
            _quietly(self.folder, *_wine(), "reg", "export", top, f"Z:{export}", "/y")
            starts = tuple(f"[{key}{end}".lower() for key in RESTORED_KEYS for end in "]\\")
            sections = export.read_text(encoding="utf-16").split("\n\n")
            text += "".join(f"\n{each}\n" for each in sections if each.lower().startswith(starts))
        return text


class Windows(Machine):
    """provision.exe as an administrator whose `home` is C:\\users\\user. `folder` is C:\\test."""

    def __init__(self, prefix: Prefix) -> None:
        prefix.restore()
        self.drive = prefix.drive
        super().__init__(BUILD / "provision.exe", self.drive / "test")
        self.home = self.drive / "users/user"
        self.tmp = self.home / "Temp"
        self.env = dict(_environment(prefix.folder))
        self.puppet = BUILD / "puppet.exe"

    def path(self, file: Path) -> str:
        """As Windows names it."""
        if file.is_relative_to(self.drive):
            return str(PureWindowsPath("C:/", file.relative_to(self.drive)))
        return str(PureWindowsPath("Z:/", file))

    def file(self, path: str) -> Path:
        """Where a path of drive C: lies. Unlike Windows, this machine minds its case."""
        return self.drive.joinpath(*PureWindowsPath(path).parts[1:])

    def recipe(self, *resources: Document, file: str = "recipe.yaml", **keys: object) -> Path:
        return super().recipe(*self._native(resources), file=file, **self._native(keys))

    def start(
        self, *argv: object, env: Environment | None = None, **options: Any
    ) -> subprocess.Popen[bytes]:
        """Starts a Windows program."""
        variables = self._native({**self.env, **(env or {})})
        return super().start(*_wine(), *self._native(argv), env=variables, **options)

    def drop_rights(self) -> None:
        """From now on, provision runs without elevation."""
        self.wrapper = [self.puppet, "unelevated"]

    def reg(self, *args: object, exit: int | None = 0) -> Result:
        return self.execute("reg", *args, exit=exit)

    def set_registry(self, keys: Mapping[str, Mapping[str, RegistryValue]]) -> None:
        """A text is a REG_SZ, a number a REG_DWORD, a list a REG_MULTI_SZ, bytes a REG_BINARY."""
        lines = [_REG_HEADER]
        for key, values in keys.items():
            assert key.startswith(RESTORED_KEYS), f"{key} would stay changed for later tests"
            lines += [f"[{key}]", *(_reg_line(name, value) for name, value in values.items()), ""]
        self.reg("import", self.write("keys.reg", "\r\n".join(lines).encode("utf-16")))

    def add_card(self, device_id: str, name: str = "", driver: str = "", bus: int = 1) -> None:
        """`driver` is a version as Windows shows it, such as 31.0.15.3623."""
        model = f"VEN_10DE&DEV_{device_id.upper()}"
        driver_key = rf"{DISPLAY_CLASS}\{100 + bus:04}"
        device: dict[str, RegistryValue] = {
            "HardwareID": [rf"PCI\{model}", rf"PCI\{model}&CC_0300"],
            "ClassGUID": DISPLAY_CLASS,
            "Driver": driver_key,
            "BusNumber": bus,
        }
        provider = "NVIDIA" if driver else "Microsoft"
        details = {"ProviderName": provider, "DriverVersion": driver, "DriverDesc": name}
        self.set_registry(
            {rf"{PCI}\{model}\{bus}": device, rf"{CONTROL}\Class\{driver_key}": details}
        )

    def boot(self, number: int) -> None:
        """Makes it look as it would after that many boots."""
        key = rf"{CONTROL}\Session Manager\Memory Management\PrefetchParameters"
        self.set_registry({key: {"BootId": number}})

    def _native(self, value: Any) -> Any:
        if isinstance(value, Path):
            return self.path(value)
        if isinstance(value, dict):
            return {key: self._native(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._native(each) for each in value]
        return value
