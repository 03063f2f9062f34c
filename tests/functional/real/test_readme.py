"""The README's recipe from PyPI, for an ordinary user, and its second day."""

import os
import re
import shutil

import pytest
import yaml

from rigs.machine import Machine
from rigs.site import REPOSITORY, network_settings

pytestmark = pytest.mark.real

TRAIN = """
import sys, torch, torchaudio, torchvision

torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
inputs = torch.randn(64, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(200):
    optimizer.zero_grad()
    loss = (model(inputs) - inputs.sum(1, keepdim=True)).square().mean()
    loss.backward()
    optimizer.step()
assert loss < 1e-4
print(torch.__version__, "%d.%d" % sys.version_info[:2])
"""


@pytest.fixture(scope="module")
def readme():
    return yaml.safe_load(
        re.search(r"```yaml\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.S)[1]
    )


@pytest.fixture(scope="module")
def user(binary, session_scratch, ordinary_uid):
    machine = Machine(binary, session_scratch / "readme", ordinary_uid)
    machine.flags, machine.timeout = [], 3000
    # torch 2.10 wants a name for the user, who has no entry in /etc/passwd.
    machine.env |= network_settings() | {"USER": "someone"}
    yield machine
    shutil.rmtree(machine.folder)


def write(user, readme, **stack):
    # Without its target, the recipe suits any Linux that the test runs on.
    return user.recipe(*readme["resources"], name="lab", stack=readme["stack"] | stack)


def works(user, recipe):
    """Gives the versions of torch and Python, and every package."""
    python = user.home / "micromamba/envs/lab/bin/python"
    user.execute(python, "-m", "pip", "check")
    versions = user.execute(python, "-c", TRAIN).stdout.split()
    user.run("check", recipe, "--deep")
    return *versions, user.execute(python, "-m", "pip", "list", "--format=freeze").stdout


@pytest.fixture(scope="module")
def first(user, readme):
    recipe = write(user, readme)
    user.converge(recipe, "--skip-verify")
    return works(user, recipe)


def test_it_trains_a_model(first, readme):
    assert first[0].startswith(f"{readme['stack']['pytorch']}.")


def test_uv_installs_its_wheels(user, first):
    sites = user.home.glob("micromamba/envs/lab/lib/python3.*/site-packages")
    installers = {path.read_text().strip() for s in sites for path in s.glob("torch*/INSTALLER")}
    assert installers == {"uv"}


def test_a_cuda_12_release_comes_and_goes(user, readme, first):
    recipe = write(user, readme, pytorch="2.10")
    user.run("apply", recipe, "--skip-verify")
    torch, _, packages = works(user, recipe)
    assert torch == "2.10.0+cu128"
    assert "cu13" not in packages
    user.run("undo")
    assert works(user, write(user, readme)) == first


def test_another_python_comes_and_goes(user, readme, first):
    recipe = write(user, readme, python="3.12")
    user.run("apply", recipe, "--skip-verify")
    assert works(user, recipe)[:2] == (first[0], "3.12")
    user.run("undo")
    assert works(user, write(user, readme)) == first


def disk_used(*folders):
    """Counts a file with several names once."""
    files = {
        (s.st_dev, s.st_ino): s.st_blocks for f in folders for s in map(os.lstat, f.rglob("*"))
    }
    return sum(files.values()) * 512


def test_a_second_virtual_environment_takes_little_disk(user, readme):
    used = []
    for name in ("one", "two"):
        recipe = user.recipe(name=name, stack=readme["stack"] | {"python": {"from": "uv"}})
        user.converge(recipe, "--skip-verify")
        used.append(disk_used(user.home))
    one, two = (disk_used(user.home / ".venvs" / name) for name in ("one", "two"))
    print(f"each environment holds {one:,} bytes; the second added {used[1] - used[0]:,}")
    assert min(one, two) > 2**30
    assert used[1] - used[0] < 0.05 * one
    trained = user.execute(user.home / ".venvs/two/bin/python", "-c", TRAIN).stdout
    assert trained.startswith(f"{readme['stack']['pytorch']}.")
    user.run("check", recipe, "--deep")
