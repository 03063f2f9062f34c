"""Runs provision on a host through Ansible's connection, and sends the files that it lacks."""

from __future__ import annotations

import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure

from .options import Options, arguments_for
from .shipment import Shipment

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Run:
    exit: int
    document: dict[str, Any]  # Empty if provision printed none.
    messages: str
    saved_plan: str
    boot_id: str
    workspace: str


class Host:
    def __init__(self, action: Any, shipment: Shipment, options: Options) -> None:
        self.shipped: list[str] = []
        self._action, self._shipment, self._options = action, shipment, options
        self._shell = action._connection._shell

    def provision(self, dry_run: bool, save: bool = False) -> Run:
        """With pipelining, a host that has all its files gets a single command."""
        calls = self._calls(dry_run, save)
        try:
            sections = self._execute(calls)
            if "lacking" in sections:
                self._upload(sections["lacking"].split())
                sections = self._execute(calls)
        finally:
            if self._shell.tmpdir:
                # Even if Ansible is told to keep its files, since the script holds secrets.
                with suppress(AnsibleConnectionFailure):
                    self._action._remove_tmp_path(self._shell.tmpdir, force=True)
        if "lacking" in sections:
            raise AnsibleActionFail("files that were sent to the host cannot be read there")
        return Run(
            int(sections["exit"]),
            _document(sections["document"]),
            sections["messages"].strip(),
            sections.get("plan", ""),
            sections["boot_id"].strip(),
            sections["workspace"].strip("\n"),
        )

    def _calls(self, dry_run: bool, save: bool) -> list[str]:
        options, shipment = self._options, self._shipment
        private = {item.sha256 for item in shipment.items.values() if item.is_private}
        calls = [
            shlex.join(["place", item.sha256, at, "700" if item.sha256 in private else "755"])
            for at, item in shipment.items.items()
        ]
        calls.append("require_all_placed")
        words = [shlex.join([shipment.program, *arguments_for(options, dry_run), *shipment.flags])]
        for name, value in options["secrets"].items():
            calls.append(shlex.join(["keep_private", f"secret-{name}", value]))
            words.append(f'--set-file={name}="$private/secret-{name}"')
        if save:
            words.append('--out="$private/plan"')
        if options["netrc"]:
            calls.append(shlex.join(["keep_private", "netrc", options["netrc"]]))
            calls.append('export NETRC="$private/netrc"')
        if environment := self._action._compute_environment_string():
            calls.append(f"export {environment}")
        recipe = f"./{shipment.recipe}" if shipment.recipe.startswith("-") else shipment.recipe
        return [*calls, " ".join(["run", *words, shlex.quote(recipe)])]

    def _execute(self, calls: list[str]) -> dict[str, str]:
        workspace = self._options["workspace"] or ""
        opening = shlex.join(["open_workspace", workspace, self._shell.tmpdir or ""])
        library = Path(__file__).with_suffix(".sh").read_text()
        # In braces, a script that was cut short does nothing.
        script = "\n".join([library, "{", opening, *calls, "}\n"]).encode()
        if self._action._is_pipelining_enabled("new"):
            answer = self._command("/bin/sh", script)
        else:
            path = self._action._transfer_data(self._temporary("run.sh"), script)
            self._share([path])
            answer = self._command(shlex.join(["/bin/sh", path]))

        # A terminal adds the carriage returns.
        parts = re.split(r"^@@provision (\w+)\n", answer["stdout"].replace("\r", ""), flags=re.M)
        sections = dict(zip(parts[1::2], parts[2::2], strict=True))
        if "refusal" in sections:
            raise AnsibleActionFail(sections["refusal"].strip())
        if "lacking" not in sections and "messages" not in sections:
            said = (answer["stderr"] + parts[-1][-1000:]).strip()
            raise AnsibleActionFail(f"the host's shell ended with {answer['rc']}: {said}")
        return sections

    def _command(self, command: str, stdin: bytes | None = None) -> Any:
        """At -vvv the connection prints its output, where secrets are not yet hidden."""
        context = self._action._connection._play_context
        no_log = context.no_log
        context.no_log = no_log or bool(self._options["secrets"])
        try:
            return self._action._low_level_execute_command(command, in_data=stdin)
        finally:
            context.no_log = no_log

    def _upload(self, hashes: list[str]) -> None:
        items = {at: item for at, item in self._shipment.items.items() if item.sha256 in hashes}
        sources = {item.sha256: item.source for item in items.values()}
        send = self._action._transfer_file
        self._share([send(str(path), self._temporary(name)) for name, path in sources.items()])
        self.shipped += items

    def _temporary(self, name: str) -> str:
        return f"{self._shell.tmpdir or self._action._make_tmp_path()}/{name}"

    def _share(self, paths: list[str]) -> None:
        if self._action._is_become_unprivileged():
            self._action._fixup_perms2([self._shell.tmpdir, *paths])


def _document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except ValueError:
        return {}
    if not isinstance(document, dict) or document.get("format_version") != _FORMAT_VERSION:
        raise AnsibleActionFail(
            f"provision's output is not of format {_FORMAT_VERSION}; "
            "use the collection that came with the program"
        )
    return document
