"""Runs commands side by side, and remembers which passed."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "provision-lint"

_FINDING_START = re.compile(r"^(?=\S+:\d+:\d+: (?:error|warning): )", re.MULTILINE)


class Outcome(Enum):
    PASSED = "passed"
    CACHED = "cached"
    FAILED = "failed"


@dataclass(frozen=True)
class Inputs:
    """All that decides a job's result. Nothing in it says where the tree is."""

    settings: Sequence[str]
    files: Sequence[Path]

    def key(self) -> str:
        contents = [(str(file), file.read_bytes()) for file in self.files]
        return digest(repr((self.settings, contents)))


@dataclass(frozen=True)
class Job:
    tool: str
    command: Sequence[str | Path]
    subject: Path | None = None
    inputs: Inputs | None = None  # Without them, the job always runs.

    @property
    def title(self) -> str:
        return f"{self.tool} {self.subject}" if self.subject else self.tool


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def output_of(*command: str | Path) -> str:
    """For a command without which lint cannot go on."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout}{done.stderr}lint: {command[0]} failed")
    return done.stdout


def _run(job: Job) -> tuple[Outcome, str]:
    key = job.inputs.key() if job.inputs else None
    if key and (CACHE / "passed" / key).exists():
        return Outcome.CACHED, ""
    done = subprocess.run(
        job.command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if done.returncode != 0:
        return Outcome.FAILED, done.stdout.decode(errors="replace")
    # A file that was edited meanwhile may not be the one that passed.
    if job.inputs and key and key == job.inputs.key():
        (CACHE / "passed" / key).touch()
    return Outcome.PASSED, ""


def run_all(jobs: Iterable[Job]) -> list[tuple[Job, Outcome]]:
    """Prints failures as they come. A header's finding shows once, however many include it."""
    (CACHE / "passed").mkdir(parents=True, exist_ok=True)
    results = []
    shown: set[str] = set()
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        futures = {pool.submit(_run, job): job for job in jobs}
        for future in as_completed(futures):
            job, (outcome, output) = futures[future], future.result()
            results.append((job, outcome))
            if outcome is Outcome.FAILED:
                preamble, *findings = _FINDING_START.split(output)
                new = "".join(finding for finding in findings if finding not in shown)
                shown.update(findings)
                print(f"FAILED: {job.title}\n{preamble}{new}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
