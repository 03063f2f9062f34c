"""Software for a Windows under Wine, and ways to look at that Windows without provision."""

from __future__ import annotations

import hashlib
import re
import ssl
import struct
from pathlib import Path

from rigs.site import call
from rigs.wine import Windows

# As a vendor's installer would: makes C:\Kit, and ends as $SETUP_EXIT says.
_SETUP = r"""
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
int main(void) {
  const char* code = getenv("SETUP_EXIT");
  CreateDirectoryA("C:\\Kit", NULL);
  FILE* file = fopen("C:\\Kit\\line.txt", "wb");
  fputs(GetCommandLineA(), file);
  fclose(file);
  return code ? strtoul(code, NULL, 0) : 0;
}
"""

_PACKAGE = """<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="Kit Tools" Language="1033" Version="2.5.1" Manufacturer="Vendor"
         UpgradeCode="6f1d3a52-1c0b-4c5e-9d57-3b6a8e0f7a11">
  <Package InstallerVersion="200" Compressed="yes"/>
  <Media Id="1" Cabinet="kit.cab" EmbedCab="yes"/>
  <Directory Id="TARGETDIR" Name="SourceDir"><Directory Id="INSTALLDIR" Name="Kit">
    <Component Id="All" Guid="*"><File Id="text" Name="kit.wxs" Source="kit.wxs"/></Component>
  </Directory></Directory>
  <Feature Id="Whole" Level="1"><ComponentRef Id="All"/></Feature>
</Product></Wix>
"""

_ISSUES, _DOES_NOT_ISSUE = "basicConstraints=critical,CA:TRUE", "basicConstraints=CA:FALSE"


def build_setup(folder: Path) -> Path:
    program = folder / "setup.exe"
    call("x86_64-w64-mingw32-gcc", "-s", "-xc", "-o", program, "-", input=_SETUP)
    return program


def build_package(folder: Path) -> Path:
    """Installs "Kit Tools" 2.5.1, which is the file kit.wxs, in the folder INSTALLDIR."""
    (folder / "kit.wxs").write_text(_PACKAGE)
    call("wixl", "kit.wxs", cwd=folder)
    return folder / "kit.msi"


class CodeAuthority:
    """A certificate authority of the test's own, which signs programs in any vendor's name."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._root = self._certify("root", f"/CN={folder.name}", _ISSUES)

    def sign(
        self,
        program: Path,
        vendor: str,
        use: str = "codeSigning",
        through: str = "",
        with_root: bool = False,
    ) -> bytes:
        """`through` is "authority" or "customer", who then stands between the root and `vendor`."""
        chain = [self._root]
        if through:
            right = _ISSUES if through == "authority" else _DOES_NOT_ISSUE
            chain.insert(0, self._certify(through, f"/CN={through}", right, issuer=self._root))
        name, subject = f"{vendor}-{use}-{through}", f"/C=US/O={vendor}/CN={vendor}"
        uses = (_DOES_NOT_ISSUE, f"extendedKeyUsage={use}")
        own = self._certify(name, subject, *uses, issuer=chain[0])
        shown, signed = own.with_suffix(".chain"), own.with_suffix(".exe")
        shown.write_text("".join(map(Path.read_text, [own, *chain[: None if with_root else -1]])))
        signed.unlink(missing_ok=True)
        keys = ("-certs", shown, "-key", own.with_suffix(".key"))
        call("osslsigncode", "sign", "-h", "sha256", *keys, "-in", program, "-out", signed)
        return signed.read_bytes()

    def be_trusted_by(self, windows: Windows) -> None:
        der = ssl.PEM_cert_to_DER_cert(self._root.read_text())
        store = r"HKEY_CURRENT_USER\Software\Microsoft\SystemCertificates\Root\Certificates"
        blob = struct.pack("<III", 32, 1, len(der)) + der  # Property 32 is the certificate itself.
        windows.set_registry({rf"{store}\{hashlib.sha1(der).hexdigest().upper()}": {"Blob": blob}})

    def _certify(self, name: str, subject: str, *uses: str, issuer: Path | None = None) -> Path:
        file = self._folder / f"{name}.pem"
        if not file.exists():
            words: list[object] = ["-subj", subject, "-keyout", file.with_suffix(".key")]
            words += [word for use in uses for word in ("-addext", use)]
            words += ["-CA", issuer, "-CAkey", issuer.with_suffix(".key")] if issuer else []
            call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-out", file, *words)
        return file


def stored(windows: Windows, key: str) -> dict[str, tuple[str, str]]:
    """Types and texts by names in capitals. Unlike `reg query`, `reg export` writes Unicode."""
    file = windows.folder / "export.reg"
    windows.reg("export", key, file, "/y")
    values = {}
    for line in file.read_text(encoding="utf-16").replace("\\\n  ", "").splitlines():
        if plain := re.fullmatch(r'"([^"]+)"="(.*)"', line):
            values[plain[1].upper()] = ("REG_SZ", re.sub(r"\\(.)", r"\1", plain[2]))
        elif coded := re.fullmatch(r'"([^"]+)"=hex\(2\):(.*)', line):
            text = bytes.fromhex(coded[2].replace(",", "")).decode("utf-16-le")
            values[coded[1].upper()] = ("REG_EXPAND_SZ", text.removesuffix("\0"))
    return values


def variables_after(windows: Windows, *scripts: Path, **env: str) -> dict[str, str]:
    """What cmd's `set` shows in a new terminal that has run these batch files."""
    lines = [f'@set "{name}={value}"' for name, value in env.items()]
    lines += [f'@call "{windows.path(script)}"' for script in scripts]
    batch = windows.write("terminal.bat", "\r\n".join([*lines, r"@set > C:\test\set.txt", ""]))
    assert windows.execute("cmd", "/u", "/c", batch).stderr == ""
    shown = (windows.folder / "set.txt").read_text(encoding="utf-16-le").splitlines()
    return {name.upper(): value for name, _, value in (line.partition("=") for line in shown)}
