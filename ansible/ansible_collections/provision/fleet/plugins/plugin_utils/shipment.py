"""The controller's files that a run needs, and where each lies on the host."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError

from .options import Options
from .recipe_files import files_of


@dataclass(frozen=True)
class Item:
    source: Path
    sha256: str
    is_private: bool


class Shipment:
    """`items` are by their place on the host. provision starts in recipe/ there.

    That folder is the same on every host, so one host's saved plan finds its files on another.
    """

    def __init__(self, options: Options, find: Callable[[str, str], str], loader: Any) -> None:
        self.items: dict[str, Item] = {}
        self.program = "provision"
        self.recipe: str = options["recipe"]
        self.flags: list[str] = []
        self._find, self._loader = find, loader
        self._plain_copies: dict[Path, Path] = {}
        try:
            self._gather(options)
        except OSError as error:
            raise AnsibleActionFail(f"cannot read {error.filename}: {error.strerror}") from None

    def __enter__(self) -> Shipment:
        return self

    def __exit__(self, *_: object) -> None:
        for copy in self._plain_copies.values():
            self._loader.cleanup_tmp_file(str(copy))

    def _gather(self, options: Options) -> None:
        if not options["remote_src"]:
            self._add_recipe(options)
        if options["binary"]:
            self.program = self._add_option(options, "binary", "provision")
        if options["plan"]:
            self.recipe = self._add_option(options, "plan", "saved.plan")
        if options["ca_file"]:
            self.flags.append("--ca-file=" + self._add_option(options, "ca_file", "ca.pem"))
        if options["catalog"]:
            self.flags.append("--catalog=" + self._add_option(options, "catalog", "catalog"))

    def _add_recipe(self, options: Options) -> None:
        recipe = self._located(self.recipe)
        if recipe is None or recipe.is_dir():
            if "/" in self.recipe:
                raise AnsibleActionFail(f"recipe: there is no file {self.recipe} on the controller")
            self._add_files_of_shipped_recipe(options["files"])
            return
        variables = options["variables"] | options["secrets"]
        paths = files_of(recipe, variables, options["extras"], self._plain)
        for name in options["files"]:
            path = Path(os.path.normpath(recipe.parent / name))
            if not path.exists():
                raise AnsibleActionFail(f"files: there is no {path} on the controller")
            paths.update(_files_in(path))
        top = os.path.commonpath([path.parent for path in paths])
        for path in sorted(paths):
            self._add(path, f"recipe/{path.relative_to(top)}")
        self.recipe = str(recipe.relative_to(top))

    def _add_files_of_shipped_recipe(self, names: list[str]) -> None:
        for name in names:
            self._add_tree("files", name, f"recipe/{Path(os.path.abspath(name)).name}")

    def _add_option(self, options: Options, option: str, place: str) -> str:
        """Gives the path that leads to it from recipe/."""
        self._add_tree(option, options[option], place)
        return f"../{place}"

    def _add_tree(self, option: str, name: str, place: str) -> None:
        source = self._located(name)
        if source is None:
            raise AnsibleActionFail(f"{option}: there is no {name} on the controller")
        for path in _files_in(source):
            self._add(path, str(place / path.relative_to(source)))

    def _add(self, path: Path, place: str) -> None:
        source, digest = self._plain(path), hashlib.sha256()
        with source.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        self.items[place] = Item(
            source, digest.hexdigest(), not source.stat().st_mode & stat.S_IROTH
        )

    def _located(self, name: str) -> Path | None:
        try:
            return Path(os.path.abspath(self._find("files", name)))
        except AnsibleError:
            return None

    def _plain(self, path: Path) -> Path:
        if path not in self._plain_copies:
            self._plain_copies[path] = Path(self._loader.get_real_file(str(path), decrypt=True))
        return self._plain_copies[path]


def _files_in(path: Path) -> list[Path]:
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]
