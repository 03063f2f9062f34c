"""Reboots a host. Ansible's own action for that needs Python there."""

from __future__ import annotations

import re
import shlex
import time
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure

_BOOT_ID = "/proc/sys/kernel/random/boot_id"
_SECONDS_BETWEEN_LOOKS = 2


class Reboot:
    def __init__(self, action: Any, boot_id: str) -> None:
        self.started = False
        self._action, self._boot_id = action, boot_id

    def start(self, command: str) -> None:
        if self._action._connection.transport.rpartition(".")[2] in ("local", "chroot"):
            raise AnsibleActionFail("a reboot is needed, but it would take the controller down")
        # Ansible may repeat a command whose connection broke, and that must not reboot twice.
        is_same_boot = f'[ "$(cat {_BOOT_ID})" = {shlex.quote(self._boot_id)} ]'
        once = shlex.join(["/bin/sh", "-c", f"if {is_same_boot}; then {command}\nfi"])
        with suppress(AnsibleConnectionFailure):
            answer = self._action._low_level_execute_command(once)
            # Above 128, the shutdown has ended the command or its connection.
            if 0 < answer["rc"] <= 128:
                said = answer["stdout"].strip() or answer["stderr"].strip()
                raise AnsibleActionFail(f"the reboot command exited {answer['rc']}: {said}")
        self.started = True

    def wait(self, seconds: int) -> None:
        """sshd answers before the driver's services are up, so this waits for systemd too."""
        deadline = time.monotonic() + seconds
        while obstacle := self._obstacle():
            if time.monotonic() >= deadline:
                raise AnsibleActionFail(f"{seconds} seconds after the reboot command, {obstacle}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _obstacle(self) -> str | None:
        look = f"cat {_BOOT_ID}; systemctl is-system-running 2>/dev/null; true"
        try:
            # A shared connection to the last boot would hang.
            self._action._connection.reset()
            said = self._action._low_level_execute_command(look, sudoable=False)["stdout"]
        except AnsibleConnectionFailure as error:
            return f"the host cannot be reached: {error.message}"
        if self._boot_id in said:
            return "the host has not rebooted"
        if not re.search(r"^[0-9a-f-]{36}\s*$", said, re.M):
            return "the host does not tell its boot id"
        if {"initializing", "starting"} & set(said.split()):
            return "systemd is still starting"
        return None
