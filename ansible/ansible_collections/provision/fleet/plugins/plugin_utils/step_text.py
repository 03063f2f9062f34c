"""A step of provision's JSON, for people."""

from __future__ import annotations

import shlex
from typing import Any

Step = dict[str, Any]


def heading(step: Step) -> str:
    marks = {
        "reboot": step["needs_reboot"],
        "interrupts GPUs": step["disturbs_gpus"],
        "open": not step["exact"],
        "destructive": step["destructive"],
        "no undo": not step["reversible"],
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{step['title']}{f' [{shown}]' if shown else ''}: {step['why']}"


def details(step: Step) -> list[str]:
    lines = [*step["notes"], *filter(None, [step["open_because"]])]
    for package in step["packages"]:
        for sign, version in (("-", package["from"]), ("+", package["to"])):
            if version:
                lines.append(f"{sign}{package['name']} {version}")
    lines += [f"$ {shlex.join(command)}" for command in step["commands"]]
    for diff in step["diffs"]:
        lines += diff["diff"].splitlines()
    return lines
