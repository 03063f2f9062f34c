"""The filter review."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..plugin_utils import step_text

DOCUMENTATION = r"""
name: review
short_description: Write groups of plans as Markdown
description: Each group's hosts and its plan, once.
author: The provision project
options:
  _input:
    description: What C(provision.fleet.group_plans) gave.
    type: list
    required: true
  details:
    description: Include each step's diffs, packages and commands.
    type: bool
    default: true
"""

EXAMPLES = r"""
text: "{{ results | provision.fleet.group_plans | provision.fleet.review(details=false) }}"
"""

RETURN = r"""
_value:
  description: Markdown.
  type: str
"""


def review(groups: Sequence[Mapping[str, Any]], details: bool = True) -> str:
    hosts = sum(len(group["hosts"]) for group in groups)
    blocks = [f"# {_count(hosts, 'host')} in {_count(len(groups), 'group')}"]
    for group in groups:
        blocks += _blocks(group, details)
    return ("\n\n" if details else "\n").join(blocks) + "\n"


def _blocks(group: Mapping[str, Any], details: bool) -> Iterator[str]:
    verdict = "no plan" if group["error"] else _count(len(group["steps"]), "change")
    yield f"## {_count(len(group['hosts']), 'host')}, {verdict} ({group['id']})"
    yield ", ".join(group["hosts"])
    if group["error"]:
        yield _fenced(group["error"], "text") if details else group["error"]
    for number, step in enumerate(group["steps"], 1):
        yield f"{number}. {step_text.heading(step)}"
        if details and (lines := step_text.details(step)):
            yield _fenced("\n".join(lines), "diff")


def _fenced(text: str, language: str) -> str:
    """The fence is longer than any in the text, which a host's file could otherwise close."""
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}{language}\n{text}\n{fence}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"review": review}
