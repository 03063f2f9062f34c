"""What the tests need of the machine that runs them."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
# For extras of shipped recipes whose variables have no default.
EXTRA_SETTINGS = {
    "cudnn-file": ["--set", "cudnn_file=cudnn.tgz"],
    "driver-hash": ["--set", "driver_sha256=" + "ab" * 32],
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "provision-tests"

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_NETWORK = (
    *_PROXIES,
    *(name.upper() for name in _PROXIES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
    *("PIP_CERT", "PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT"),
)


def network_settings() -> dict[str, str]:
    """This machine's way to the real network."""
    return {name: os.environ[name] for name in _NETWORK if name in os.environ}


def need_tier(name: str) -> None:
    """scripts/test names the slow tiers that it leaves out."""
    if name in os.environ.get("PROVISION_SKIPPED_TIERS", "").split():
        pytest.skip(f"the {name} tier's files are unchanged; scripts/test --all runs it")


def need_root(reason: str) -> None:
    if os.geteuid() != 0:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs root {reason}")


def call(*argv: object, **options: Any) -> str:
    """Runs a tool that must succeed, and returns its standard output."""
    words = [str(word) for word in argv]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{words}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A folder that `make` creates once, in place: conda environments cannot be moved."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder, finished = CACHE / name, CACHE / f"{name}.finished"
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished.exists() and folder.exists()):
            finished.unlink(missing_ok=True)
            if folder.exists():
                shutil.rmtree(folder)
            make(folder)
            finished.touch()
    return folder
