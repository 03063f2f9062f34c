"""Finds the files that a recipe names. Judging the recipe is left to provision."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

_LARGEST_RECIPE = 16_000_000
_DEEPEST_VARIABLE = 64
_LONGEST_PATH = 4096
_VARIABLE = re.compile(r"(?<!\$)\$\{\{\s*([\w.-]+)\s*\}\}")
_KEYS_THAT_NAME_FILES = {
    "archive": ["source"],
    "file": ["source"],
    "installer": ["source"],
    "package": ["file"],
    "repository": ["key", "file"],
}


def files_of(
    recipe: Path,
    variables: Mapping[str, str],
    extras: Sequence[str],
    plain: Callable[[Path], Path],
) -> set[Path]:
    """The recipe, and what it names that is here. `plain` gives a file's decrypted copy.

    An absolute path is the host's. A saved plan, or a file that is not YAML, names nothing.
    """
    documents: dict[Path, Any] = {}
    defaults: dict[str, str] = {}

    def existing(beside: Path, name: object) -> Iterator[Path]:
        if isinstance(name, str):
            text = _substitute(name, {**defaults, **variables})
            path = Path(os.path.normpath(beside.parent / text))
            if not text.startswith(("/", "~/")) and os.path.isfile(path):
                yield path

    def read(path: Path) -> None:
        document = documents[path] = _parse(plain(path))
        for name, value in _map(_at(document, "vars")).items():
            default = _at(value, "default") if isinstance(value, dict) else value
            if isinstance(default, str):
                defaults.setdefault(name, default)
        for name in _list(_at(document, "include")):
            for included in existing(path, name):
                if included not in documents:
                    read(included)

    read(recipe)
    found = set(documents)
    for path, document in documents.items():
        for part in _parts(document, extras):
            for name in _file_names(part):
                found.update(existing(path, name))
    return found


def _parse(path: Path) -> Any:
    if path.stat().st_size > _LARGEST_RECIPE:
        return None
    try:
        # As in provision, every scalar stays text.
        return yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        return None


def _parts(document: Any, extras: Sequence[str]) -> Iterator[Any]:
    yield document
    for name, extra in _map(_at(document, "extras")).items():
        if name in extras or _at(extra, "when"):
            yield extra


def _file_names(part: Any) -> Iterator[Any]:
    for component in _map(_at(part, "stack")).values():
        yield _at(component, "file")
        yield _at(component, "manifest")
    for resource in _list(_at(part, "resources")):
        for kind, keys in _KEYS_THAT_NAME_FILES.items():
            yield _at(resource, kind, *keys)


def _substitute(text: str, values: Mapping[str, str]) -> str:
    for _ in range(_DEEPEST_VARIABLE):
        if len(text) > _LONGEST_PATH:
            break
        text = _VARIABLE.sub(lambda match: values.get(match[1], match[0]), text)
    return text.replace("$${{", "${{")


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = _map(value).get(key)
    return value


def _map(value: Any) -> dict[str, Any]:
    """Follows YAML's merge key, which the loader leaves as it is."""
    if not isinstance(value, dict):
        return {}
    merged: dict[str, Any] = {}
    for base in reversed(_list(value.get("<<"))):
        merged |= _map(base)
    return merged | value


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
