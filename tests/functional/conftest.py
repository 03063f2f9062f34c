"""Fixtures of the black-box tests. $PROVISION_BINARY names the program under test."""

import itertools
import os
import pwd
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rigs")

from rigs.machine import Machine  # noqa: E402
from rigs.site import REPOSITORY, need_root  # noqa: E402


@contextmanager
def open_folder():
    """Unlike pytest's own folders, one that any user can enter."""
    with tempfile.TemporaryDirectory(prefix="provision-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


@pytest.fixture(scope="session")
def session_scratch():
    os.umask(0o022)
    with open_folder() as folder:
        yield folder


@pytest.fixture
def scratch(session_scratch):
    with open_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def binary(session_scratch):
    """A copy, because an ordinary user may not be able to reach the build folder."""
    built = Path(os.environ.get("PROVISION_BINARY") or REPOSITORY / "build" / "provision")
    if not built.is_file():
        pytest.fail(f"{built} is missing: build it, or set PROVISION_BINARY")
    copy = Path(shutil.copyfile(built, session_scratch / "provision"))
    copy.chmod(0o755)
    return copy


@pytest.fixture(scope="session")
def ordinary_uid():
    """A user with no entry in /etc/passwd. None if the tests already run unprivileged."""
    if os.geteuid() != 0:
        return None
    taken = {user.pw_uid for user in pwd.getpwall()}
    return next(uid for uid in itertools.count(43210) if uid not in taken)


@pytest.fixture
def machine(binary, scratch):
    """provision as whoever runs the tests, in a scratch home."""
    return Machine(binary, scratch)


@pytest.fixture
def ordinary(binary, scratch, ordinary_uid):
    """provision as a user without privileges, in a scratch home."""
    return Machine(binary, scratch / "ordinary", ordinary_uid)


@pytest.fixture
def as_root():
    need_root("to act for other users")
