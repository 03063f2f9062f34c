"""The filter group_plans."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

DOCUMENTATION = r"""
name: group_plans
short_description: Group hosts whose plans are identical
description:
  - Plans are identical if their steps are, with every diff, package, command and download. What
    a host has cached, and what it needs no step for, do not count.
  - Hosts that have no plan are grouped by the reason.
author: The provision project
options:
  _input:
    description: Each host's name, with its result of M(provision.fleet.apply) in check mode.
    type: dict
    required: true
"""

EXAMPLES = r"""
groups: >-
  {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, 'planned')))
     | provision.fleet.group_plans }}
"""

RETURN = r"""
_value:
  description: The groups, largest first, each with C(id), C(hosts), C(steps) and C(error).
  type: list
"""

_SIZES = ("download_bytes", "disk_bytes")


def group_plans(results: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for host, result in results.items():
        error = _error(result)
        steps = [] if error else [_without_sizes(step) for step in result["steps"]]
        key = hashlib.sha256(json.dumps([error, steps], sort_keys=True).encode()).hexdigest()
        new = {"id": key[:12], "hosts": [], "steps": steps, "error": error}
        groups.setdefault(key, new)["hosts"].append(host)
    return sorted(groups.values(), key=lambda group: -len(group["hosts"]))


def _error(result: Mapping[str, Any]) -> str | None:
    if result.get("unreachable"):
        return "unreachable"
    if result.get("failed"):
        return str(result.get("msg", "failed"))
    return None if "steps" in result else "not planned"


def _without_sizes(step: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in step.items() if key not in _SIZES}
    downloads = [{"url": each["url"], "sha256": each["sha256"]} for each in step["downloads"]]
    return kept | {"downloads": downloads}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"group_plans": group_plans}
