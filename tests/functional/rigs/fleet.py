"""Real Ansible, in a network that leads to the test's hosts and nowhere else.

host = fleet.add("a")
fleet.controller.recipe({"file": {"path": "/srv/a", "content": "text"}})
(planned,) = fleet.tasks(fleet.task(), flags=("--check",))
"""

from __future__ import annotations

import base64
import json
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml

from rigs import debian, ssh_host
from rigs.documents import Document
from rigs.machine import Machine, Result
from rigs.namespaces import Network
from rigs.site import REPOSITORY, call
from rigs.ssh_host import SshHost

COLLECTIONS = REPOSITORY / "ansible"
COLLECTION = COLLECTIONS / "ansible_collections/provision/fleet"


class Fleet(ExitStack):
    """`variables` is the inventory, by host. Ansible logs in as debian.USER."""

    def __init__(self, binary: Path, folder: Path, bytecode: Path) -> None:
        super().__init__()
        self.controller = Machine(binary, folder / "controller")
        self.variables: dict[str, dict[str, object]] = {}
        self.output = ""  # Of the last `tasks`.
        self._binary, self._folder, self._key = binary, folder, folder / "key"
        self._network = Network()
        self.callback(self._network.close)
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key)
        known = self.controller.write("known_hosts", f"* {folder.joinpath('key.pub').read_text()}")
        self.controller.env |= {
            "ANSIBLE_COLLECTIONS_PATH": COLLECTIONS,
            "ANSIBLE_CONFIG": self.controller.write("ansible.cfg", ""),
            "ANSIBLE_HOME": self.controller.home / ".ansible",
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_PRIVATE_KEY_FILE": self._key,
            "ANSIBLE_REMOTE_TMP": "~/.ansible/tmp",
            "ANSIBLE_REMOTE_USER": debian.USER,
            "ANSIBLE_SSH_ARGS": "-F none -o ControlMaster=auto -o ControlPersist=60"
            f" -o UserKnownHostsFile={known}",
            # Keeps compiled files out of the source tree.
            "PYTHONPYCACHEPREFIX": bytecode,
        }

    def add(self, name: str, home_on_disk: bool = False, **variables: object) -> SshHost:
        """What a host writes is kept in memory, apart from a /home that is on disk."""
        (self._folder / name).mkdir()
        root = self.enter_context(debian.overlay(ssh_host.base_root(), self._folder / name))
        if home_on_disk:
            call("cp", "--archive", root / "home", self._folder / name)
            call("mount", "--bind", self._folder / name / "home", root / "home")
        host = SshHost(name, root, self._binary, self._key)
        self.callback(host.close)
        address = self._network.join(host.network, len(self.variables))
        self.variables[name] = {"ansible_host": address, **variables}
        return host

    def playbook(self, file: Path, *flags: object, exit: int = 0) -> Result:
        inventory = self._yaml("inventory.yml", {"gpu": {"hosts": self.variables}})
        argv = [*self._network.enter, "ansible-playbook", "-i", inventory, file, *flags]
        return self.controller.execute(*argv, exit=exit)

    def play(self, *flags: object, exit: int = 0, **keys: object) -> Result:
        play = {"hosts": "gpu", "gather_facts": False, "become": True, **keys}
        return self.playbook(self._yaml("play.yml", [play]), *flags, exit=exit)

    def roll_out(self, *flags: object, exit: int = 0, serial: int = 0, **options: object) -> Result:
        """The role, with hooks that add to each host's events. Options lack their prefix."""
        given = self._with_defaults(options)
        for hook in ("drain", "resume"):
            self._yaml(f"{hook}.yml", [{"raw": f"echo {hook} >> /var/log/events"}])
            given.setdefault(hook, f"{hook}.yml")
        role = {f"provision_{name}": value for name, value in given.items()}
        role["role"] = "provision.fleet.rollout"
        return self.play(*flags, exit=exit, serial=serial, roles=[role])

    def tasks(self, *tasks: Document, flags: tuple[str, ...] = ()) -> list[Document]:
        """Runs `task`s on the only host, whether or not they fail, and gives their results."""
        assert len(self.variables) == 1
        names = [f"result{number}" for number in range(len(tasks))]
        played = [
            {**task, "register": name, "ignore_errors": True}
            for task, name in zip(tasks, names, strict=True)
        ]
        every = "{{ [" + ", ".join(names) + "] | to_json | b64encode }}"
        played.append({"debug": {"msg": f"results {every}"}})
        self.output = self.play(*flags, tasks=played).output
        (encoded,) = re.findall(r'"msg": "results (\S+)"', self.output)
        return list(json.loads(base64.b64decode(encoded)))

    def task(self, keywords: Document | None = None, **options: object) -> Document:
        return {"provision.fleet.apply": self._with_defaults(options), **(keywords or {})}

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"binary": self._binary, "recipe": "recipe.yaml", **options}

    def _yaml(self, name: str, value: object) -> Path:
        return self.controller.write(
            name, yaml.safe_dump(json.loads(json.dumps(value, default=str)))
        )


def recap(result: Result, column: str) -> dict[str, int]:
    """A column of Ansible's last lines, for each host that it came to."""
    rows = re.findall(rf"^(\S+) +: ok=.*\b{column}=(\d+)", result.stdout, re.M)
    return {host: int(count) for host, count in rows}
