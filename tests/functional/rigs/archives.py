"""Small archives, made in memory."""

from __future__ import annotations

import io
import tarfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

MTIME = 1_600_000_000


@dataclass
class Symlink:
    to: str


@dataclass
class Hardlink:
    to: str


@dataclass
class File:
    text: str
    mode: int = 0o644


Members = Mapping[str, str | File | Symlink | Hardlink]


def tar(members: Members, compression: str = "gz", form: int = tarfile.PAX_FORMAT) -> bytes:
    """Folders get no entries of their own."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}", format=form) as archive:
        for name, member in members.items():
            info, content = tarfile.TarInfo(name), b""
            info.mtime = MTIME
            if isinstance(member, Symlink | Hardlink):
                info.type = tarfile.SYMTYPE if isinstance(member, Symlink) else tarfile.LNKTYPE
                info.linkname = member.to
            else:
                file = File(member) if isinstance(member, str) else member
                content = file.text.encode()
                info.size, info.mode = len(content), file.mode
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def windows_zip(members: Mapping[str, str | bytes]) -> bytes:
    """With MS-DOS attributes in place of modes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            info = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            info.create_system, info.external_attr = 0, 0x20
            archive.writestr(info, text)
    return data.getvalue()
