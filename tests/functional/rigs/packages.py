"""Reads the packages of a release, each with the tool that a user would take."""

from __future__ import annotations

import calendar
import io
import stat
import subprocess
import tarfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from rigs.site import call

FORMS = ("deb", "rpm", "tar.gz", "zip")


class Member(NamedTuple):
    mode: str  # As `ls -l` shows it.
    owner: str  # Empty in a zip.
    time: int
    data: bytes


def find(folder: Path, form: str) -> Path:
    (package,) = folder.glob(f"*.{form}")
    return package


def query_rpm(package: Path, query: str) -> str:
    database = f"--dbpath={package.parent}-rpmdb"  # Otherwise Debian's rpm makes one in the home.
    return call("rpm", database, "--query", "--queryformat", query, "--package", package)


def _tar_members(data: bytes) -> dict[str, Member]:
    kinds = {tarfile.REGTYPE: stat.S_IFREG, tarfile.DIRTYPE: stat.S_IFDIR}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {
            each.name.removeprefix("./"): Member(
                stat.filemode(kinds[each.type] | each.mode),
                f"{each.uname}:{each.gname} {each.uid}:{each.gid}",
                int(each.mtime),
                archive.extractfile(each).read() if each.isfile() else b"",
            )
            for each in archive
        }


def _zip_members(package: Path) -> dict[str, Member]:
    with zipfile.ZipFile(package) as archive:
        return {
            each.filename.rstrip("/"): Member(
                stat.filemode(each.external_attr >> 16),
                "",
                calendar.timegm(each.date_time),
                archive.read(each),
            )
            for each in archive.infolist()
        }


def members(package: Path) -> dict[str, Member]:
    if package.suffix == ".zip":
        return _zip_members(package)
    to_tar = {".deb": ["dpkg-deb", "--fsys-tarfile"], ".rpm": ["rpm2archive"], ".gz": ["cat"]}
    with package.open("rb") as file:
        argv = [*to_tar[package.suffix], "-"]
        return _tar_members(subprocess.check_output(argv, stdin=file))


def files(package: Path) -> dict[str, bytes]:
    """By their paths below the one top folder, which is usr in a .deb or an .rpm."""
    found = {name: each.data for name, each in members(package).items() if each.mode[0] == "-"}
    assert len({name.split("/")[0] for name in found}) == 1
    return {name.split("/", 1)[1]: data for name, data in found.items()}


def files_below(folder: Path, prefix: str = "") -> dict[str, bytes]:
    found = (file for file in folder.rglob("*") if file.is_file())
    return {f"{prefix}{file.relative_to(folder)}": file.read_bytes() for file in found}
