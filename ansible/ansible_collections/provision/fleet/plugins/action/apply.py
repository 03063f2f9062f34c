"""Runs on the controller, and asks only a shell of the host."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ..plugin_utils import options as module_options
from ..plugin_utils.host import Host, Run
from ..plugin_utils.reboot import Reboot
from ..plugin_utils.result import REBOOT_NEEDED, hide, result_of
from ..plugin_utils.shipment import Shipment


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        if getattr(self._connection._shell, "_IS_WINDOWS", False):
            raise AnsibleActionFail("provision.fleet.apply works on Linux hosts only")
        options = module_options.checked(self._task.args)
        with Shipment(options, self._find_needle, self._loader) as shipment:
            host = Host(self, shipment, options)
            if self._task.check_mode:
                result = self._plan(host, options)
            else:
                result = self._apply(host, options)
        result["shipped"] = host.shipped
        if not self._task.diff:
            del result["diff"]
        return hide(result, options)

    def _plan(self, host: Host, options: module_options.Options) -> dict[str, Any]:
        run = host.provision(dry_run=True, save=bool(options["save_plan"]))
        result = result_of([run])
        if run.saved_plan:
            _write_privately(Path(self._loader.path_dwim(options["save_plan"])), run.saved_plan)
            result["plan_sha256"] = json.loads(run.saved_plan)["sha256"]
        if result.get("summary", {}).get("destructive") and not options["allow_destructive"]:
            result["warnings"].append("this plan is refused without allow_destructive")
        return result

    def _apply(self, host: Host, options: module_options.Options) -> dict[str, Any]:
        runs = [host.provision(dry_run=False)]
        if runs[0].exit != REBOOT_NEEDED or not options["reboot"]:
            return result_of(runs)

        reboot = Reboot(self, runs[0].boot_id)
        try:
            if not options["allow_busy"]:
                _require_idle_gpus(host.provision(dry_run=True))
            reboot.start(options["reboot_command"])
            reboot.wait(options["reboot_timeout"])
            runs.append(host.provision(dry_run=False))
            if runs[-1].exit == REBOOT_NEEDED:
                raise AnsibleActionFail("provision asks for a second reboot; run the play again")
        except (AnsibleActionFail, AnsibleConnectionFailure) as error:
            # The first run's changes stand, and must still be reported.
            return result_of(runs, rebooted=reboot.started, failure=error.message)
        return result_of(runs, rebooted=True)


def _require_idle_gpus(plan: Run) -> None:
    """Work may have started on them during the run."""
    if plan.exit != 0:
        raise AnsibleActionFail(f"not rebooting: {result_of([plan])['msg']}")
    if processes := plan.document.get("gpu_processes"):
        names = ", ".join("{program} ({pid}, {user})".format(**each) for each in processes)
        raise AnsibleActionFail(f"not rebooting, since the GPUs are in use: {names}")


def _write_privately(path: Path, text: str) -> None:
    """A plan's diffs quote files. Hosts may share one path, so it is replaced whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(text)
        os.replace(file.name, path)
    except OSError as error:
        raise AnsibleActionFail(f"cannot save the plan as {path}: {error.strerror}") from None
