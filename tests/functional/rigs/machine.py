"""Runs provision as a user would, with nothing of the real home or environment.

recipe = machine.recipe({"file": {"path": "~/a", "content": "text"}})
plan = machine.json("plan", recipe)
assert "text" in machine.run("check", recipe, exit=2).output
"""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rigs import documents
from rigs.documents import Document

# Only a test that is failing waits this long.
PATIENCE_SECONDS = 180

Environment = Mapping[str, object]  # None unsets a variable.


@dataclass
class Result:
    exit: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def recipe_text(*resources: Document, **keys: object) -> str:
    recipe = {"version": 1, "name": "test", **keys}
    if resources:
        recipe["resources"] = list(resources)
    return yaml.dump(recipe, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 16)


_Dumper.add_multi_representer(Path, lambda dumper, path: dumper.represent_str(str(path)))


class Machine:
    """A scratch `folder` that holds `home`, `state`, `cache`, `tmp` and recipes.

    `env` is the whole environment, `flags` go before every command, and `wrapper` before the
    binary. With `uid`, programs run as that user, who needs no entry in /etc/passwd.
    """

    def __init__(self, binary: Path, folder: Path, uid: int | None = None) -> None:
        self.binary, self.folder, self.uid = binary, folder, uid
        self.home, self.state, self.cache, self.tmp = (
            folder / name for name in ("home", "state", "cache", "tmp")
        )
        folder.mkdir(exist_ok=True)
        for each in (self.home, self.state, self.cache, self.tmp):
            each.mkdir()
            self._give(each)
        self.tmp.chmod(0o1777)
        self.env: dict[str, object] = {
            "PATH": "/usr/bin:/bin",
            "HOME": self.home,
            "TMPDIR": self.tmp,
            "LANG": "C.UTF-8",
            "PROVISION_CONFIG": "/dev/null",
        }
        self.flags: list[object] = ["--state-dir", self.state, "--cache-dir", self.cache]
        self.wrapper: list[object] = []
        self.timeout = PATIENCE_SECONDS

    def write(self, path: Path | str, content: str | bytes, mode: int = 0o644) -> Path:
        """A relative path starts at `folder`. What is made in the home belongs to the user."""
        file = self.folder / path
        missing = [parent for parent in file.parents if not parent.exists()]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if self.home in file.parents:
            for each in (*missing, file):
                self._give(each)
        file.chmod(mode)
        return file

    def recipe(self, *resources: Document, file: str = "recipe.yaml", **keys: object) -> Path:
        """Writes a recipe of these resources and top-level keys. Paths may be Path objects."""
        return self.write(file, recipe_text(*resources, **keys))

    def run(self, *args: object, exit: int = 0, **options: Any) -> Result:
        """Runs provision, which must end with `exit`. Takes the options of `execute`."""
        result = self.execute(*self.command(*args), exit=exit, **options)
        if "--json" in args:
            documents.parse(_command_of(args), result.stdout)
        return result

    def json(self, *args: object, exit: int = 0, **options: Any) -> Document:
        """As `run`, with --json. The document has been checked against its schema."""
        result = self.execute(*self.command(*args, "--json"), exit=exit, **options)
        return documents.parse(_command_of(args), result.stdout)

    def converge(self, recipe: Path, *args: object, **options: Any) -> Document:
        """Applies a recipe that has work to do, and sees that a second apply has none."""
        first = self.json("apply", recipe, *args, **options)
        assert first["outcome"] == "changed"
        second = self.settled(recipe, *args, **options)
        # What a recipe has just made is never what it no longer names.
        assert {each["id"] for each in second["leftovers"]} <= {
            each["id"] for each in first["leftovers"]
        }
        return first

    def settled(self, recipe: Path, *args: object, **options: Any) -> Document:
        """Applies a recipe that must have nothing to do."""
        document = self.json("apply", recipe, *args, **options)
        assert (documents.changes(document), document["outcome"]) == ([], "unchanged")
        return document

    def refusal(self, *args: object, **options: Any) -> str:
        """What provision says as it exits 3."""
        return documents.error_text(self.json(*args, exit=3, **options))

    def command(self, *args: object) -> list[object]:
        return [*self.wrapper, self.binary, *self.flags, *args]

    def execute(
        self,
        *argv: object,
        exit: int | None = 0,
        input: str = "",
        env: Environment | None = None,
        **options: Any,
    ) -> Result:
        """Runs any program as this machine's user. `env` adds to its environment."""
        with self.start(*argv, env=env, stdin=subprocess.PIPE, **options) as process:
            try:
                streams = process.communicate(input.encode(), self.timeout)
            finally:
                process.kill()
        result = Result(process.returncode, *(s.decode(errors="replace") for s in streams))
        assert exit in (None, result.exit), (
            f"exit {result.exit}, not {exit}: {shlex.join(map(str, argv))}\n"
            f"--- stderr\n{result.stderr[-6000:]}\n--- stdout\n{result.stdout[-6000:]}"
        )
        return result

    def start(
        self, *argv: object, env: Environment | None = None, **options: Any
    ) -> subprocess.Popen[bytes]:
        """Starts a program and leaves it running. Takes the options of Popen."""
        variables = {**self.env, **(env or {})}
        defaults: dict[str, Any] = {
            "env": {name: str(value) for name, value in variables.items() if value is not None},
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,  # Out of reach of the developer's terminal.
        }
        if self.uid is not None:
            defaults |= {"user": self.uid, "group": self.uid, "extra_groups": []}
        return subprocess.Popen([str(word) for word in argv], **{**defaults, **options})

    def _give(self, path: Path) -> None:
        if self.uid is not None:
            os.chown(path, self.uid, self.uid)


def _command_of(args: Iterable[object]) -> str | None:
    return next((str(word) for word in args if word in documents.SCHEMA_OF_COMMAND), None)


def file(name: str, content: str = "new\n", **keys: object) -> Document:
    """A resource in the home."""
    return {"file": {"path": f"~/{name}", "content": content, **keys}}
