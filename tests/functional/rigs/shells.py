"""Real shells, asked what their environment holds."""

from __future__ import annotations

from typing import Any

from rigs.machine import Machine

# Each would run, expand or end the text early if it were not quoted for the shell that reads it.
HOSTILE = {
    "SPACES": "  two  words\tand a tab ",
    "QUOTES": """it's "both" ' and \\' too""",
    "SUBSTITUTION": "$(touch pwned) `touch pwned` (touch pwned); touch pwned",
    "VARIABLES": "$HOME ${HOME} ~ !! %s {a,b} * #x",
    "BACKSLASHES": "a\\nb\\\\c\\",
    "LINES_OF_TEXT": "one\n\ntouch pwned\n",
    "UNICODE": "é 深",
    "EMPTY": "",
}
HOSTILE_FOLDER = """/a b/it's "x"/$(touch pwned)`touch pwned`/[c]*\\d"""

_MARK = "=== environment ==="
REPORT = f"echo '{_MARK}'; /usr/bin/env -0"


def environments(output: str) -> list[dict[str, str]]:
    """What each REPORT in a script printed."""
    reports = [report.split("\0")[:-1] for report in output.split(f"{_MARK}\n")[1:]]
    return [dict(item.split("=", 1) for item in report) for report in reports]


def interactive(machine: Machine, shell: str, script: str, **options: Any) -> list[dict[str, str]]:
    """Runs a script in a new shell that has read its start-up files."""
    env = {"TERM": "dumb", **options.pop("env", {})}
    # An interactive fish would start indexing the manual pages; it reads conf.d either way.
    flag = "-c" if shell == "fish" else "-ic"
    return environments(machine.execute(shell, flag, script, env=env, **options).stdout)


def new_shell(machine: Machine, shell: str, **options: Any) -> dict[str, str]:
    (found,) = interactive(machine, shell, REPORT, **options)
    return found
