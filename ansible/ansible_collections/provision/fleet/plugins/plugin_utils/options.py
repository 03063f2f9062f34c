"""The module's options, and the arguments of provision that they stand for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import yaml
from ansible.errors import AnsibleActionFail
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..modules.apply import DOCUMENTATION

Options = dict[str, Any]


def checked(arguments: Mapping[str, Any]) -> Options:
    """Every option, with its default. The values of variables and secrets become text."""
    given = {name: value for name, value in arguments.items() if value is not None}
    # Ansible's own complaint would quote the value.
    if not isinstance(given.get("secrets", {}), Mapping):
        raise AnsibleActionFail("secrets must map names to values")
    validator = ArgumentSpecValidator(
        yaml.safe_load(DOCUMENTATION)["options"], mutually_exclusive=[["plan", "save_plan"]]
    )
    validation = validator.validate(given)
    if validation.error_messages:
        raise AnsibleActionFail("; ".join(validation.error_messages))
    options: Options = validation.validated_parameters
    for group in ("variables", "secrets"):
        options[group] = {name: _text(group, name, each) for name, each in options[group].items()}
    _require_sense(options)
    return options


def arguments_for(options: Options, dry_run: bool) -> list[str]:
    """The command and those of its flags that name no file."""
    removes = options["state"] == "absent"
    words = ["remove" if removes else "apply", "--json", "--dry-run" if dry_run else "--yes"]
    for flag, option in (("--set", "variables"), ("--mirror", "mirrors")):
        words += [f"{flag}={name}={value}" for name, value in options[option].items()]
    for flag, option in (("--with", "extras"), ("--upgrade", "upgrade"), ("--replace", "replace")):
        words += [f"{flag}={value}" for value in options[option]]
    for option in ("prune", "offline", "allow_destructive", "allow_busy"):
        if options[option]:
            words.append(_flag(option))
    for option in ("user", "wait_idle"):
        if options[option] is not None:
            words.append(f"{_flag(option)}={options[option]}")
    if not dry_run and not removes:
        depth = options["verify"]
        words.append("--skip-verify" if depth == "skip" else f"--verify={depth}")
    return [*words, *options["flags"]]


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _text(group: str, name: object, value: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise AnsibleActionFail(f"{group}: {name!r} is not the name of a variable")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        raise AnsibleActionFail(f"{group}: quote the value of {name}, since YAML reads 3.10 as 3.1")
    if value is None or isinstance(value, Mapping | list | bytes) or "\0" in str(value):
        raise AnsibleActionFail(f"{group}: the value of {name} must be text")
    return str(value)


def _require_sense(options: Options) -> None:
    if options["remote_src"] and not options["recipe"].startswith("/"):
        raise AnsibleActionFail("with remote_src, recipe must be an absolute path")
    if options["workspace"] is not None and not options["workspace"].startswith("/"):
        raise AnsibleActionFail("workspace must be an absolute path")
    if options["state"] == "absent" and (options["plan"] or options["save_plan"]):
        raise AnsibleActionFail("the plan of a removal cannot be saved")
    if "--reboot" in options["flags"]:
        raise AnsibleActionFail("use the option reboot, and not the flag --reboot")
