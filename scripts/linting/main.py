"""Runs the linters. Every warning is an error."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from jobs import Job, Outcome, output_of, run_all
from tools import TOOLS

ROOT = Path(__file__).resolve().parents[2]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/lint", description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="a file or folder; default: all"
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=TOOLS,
        metavar="TOOL",
        help=f"one of {', '.join(TOOLS)}; may be repeated",
    )
    return parser.parse_args()


def _files_under(paths: list[Path]) -> list[Path]:
    """What git tracks or would add, from the top of the tree."""
    listed = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    known = {Path(name) for name in listed.split("\0") if Path(name).is_file()}
    chosen: set[Path] = set()
    for path in paths:
        found = {file for file in known if (ROOT / file).is_relative_to(path)}
        if not found:
            raise SystemExit(f"lint: the project has no files at {path}")
        chosen |= found
    return sorted(chosen)


def _summarise(results: list[tuple[Job, Outcome]]) -> None:
    for tool in TOOLS:
        counts = Counter(outcome for job, outcome in results if job.tool == tool)
        if counts:
            parts = [f"{counts[outcome]} {outcome.value}" for outcome in Outcome if counts[outcome]]
            print(f"{tool:<14}{', '.join(parts)}")


def main() -> int:
    arguments = _parse_arguments()
    paths = [path.resolve() for path in arguments.paths] or [ROOT]
    os.chdir(ROOT)
    files = _files_under(paths)
    tools = [TOOLS[name] for name in TOOLS if name in (arguments.only or TOOLS)]
    with tempfile.TemporaryDirectory(prefix="provision-lint-") as scratch:
        results = run_all(job for tool in tools for job in tool(files, Path(scratch)))
    if not results:
        raise SystemExit("lint: none of these tools checks any of these files")
    _summarise(results)
    return 1 if any(outcome is Outcome.FAILED for _, outcome in results) else 0


if __name__ == "__main__":
    sys.exit(main())
