"""Wheels with the awkward parts of real ones: tags for one Python, scripts and shared files."""

from __future__ import annotations

from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path

from rigs.archives import windows_zip
from rigs.tree import sha256


def _line(path: str, text: str) -> str:
    digest = urlsafe_b64encode(bytes.fromhex(sha256(text.encode()))).decode().rstrip("=")
    return f"{path},sha256={digest},{len(text)}\n"


def publish(
    index: Path,
    name: str,
    version: str,
    *requires: str,
    pythons: Sequence[str] = (),
    files: Mapping[str, str] | None = None,
    script: bool = False,
) -> Path:
    """A wheel for each of `pythons`, such as "311", or one for all. Its module tells its tag."""
    project, info = index / name.replace("_", "-"), f"{name}-{version}.dist-info"
    project.mkdir(parents=True, exist_ok=True)
    for tag in [f"cp{each}-cp{each}-linux_x86_64" for each in pythons] or ["py3-none-any"]:
        members = {
            f"{name}/__init__.py": f"version, tag = {version!r}, {tag.split('-')[0]!r}\n"
            "def main(): print(__name__, version)\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + "".join(f"Requires-Dist: {each}\n" for each in requires),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            **(files or {}),
        }
        if script:
            members[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
        record = "".join(_line(*each) for each in members.items()) + f"{info}/RECORD,,\n"
        wheel = project / f"{name}-{version}-{tag}.whl"
        wheel.write_bytes(windows_zip(members | {f"{info}/RECORD": record}))
    links = "".join(f'<a href="{each.name}">{each.name}</a>\n' for each in project.glob("*.whl"))
    (project / "index.html").write_text(f"<!DOCTYPE html><html><body>\n{links}</body></html>\n")
    return wheel
