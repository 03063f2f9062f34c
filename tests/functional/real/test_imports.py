"""Imported files, applied from conda-forge and PyPI, beside what their own tools install."""

import shutil

import pytest

from rigs import conda, pip
from rigs.site import network_settings

pytestmark = pytest.mark.real

BY_HAND = """\
name: x
channels: [conda-forge]
dependencies:
  - python=3.10
  - numpy>=1.24,<2
  - libblas=*=*openblas
  - pip
  - pip:
      - einops~=0.7.0
      - requests[socks]
variables: {OMP_NUM_THREADS: 2}
"""
REQUIREMENTS = """\
-c constraints.txt
--prefer-binary
jax[cpu]==0.4.30  # small enough to install twice
nvidia-cuda-runtime-cu12==12.1.*
colorama ; sys_platform == "win32"
tomli ; python_version < "3.12"
"""


@pytest.fixture
def user(machine, micromamba):
    machine.env |= {"MAMBA_EXE": micromamba, "MAMBA_ROOT_PREFIX": machine.home / "mamba"}
    machine.env |= network_settings()
    machine.timeout = 1800
    return machine


def micromamba_of(user, *args):
    env = {"CONDA_PKGS_DIRS": user.home / "pkgs"}
    return user.execute(user.env["MAMBA_EXE"], *args, env=env).stdout


def contents(prefix):
    builds = {
        name: (each["version"], each["build"]) for name, each in conda.records(prefix).items()
    }
    return builds, pip.installed(prefix / "bin/python")


def applied(user, file, *flags):
    text = user.run("import", file, "--name", "ours", *flags).stdout
    user.converge(user.write("recipe.yaml", text), "--skip-verify")
    prefix = user.home / "mamba/envs/ours"
    found = contents(prefix)
    shutil.rmtree(prefix)
    return found


def test_an_environment_file_and_its_exports(user):
    file, theirs = user.write("environment.yml", BY_HAND), user.home / "theirs"
    micromamba_of(user, "create", "-y", "-p", theirs, "-f", file)
    builds, distributions = contents(theirs)
    assert distributions["einops"].startswith("0.7")
    assert applied(user, file) == (builds, distributions)
    exported = micromamba_of(user, "env", "export", "-p", theirs)
    assert applied(user, user.write("export.yml", exported)) == (builds, distributions)
    explicit = micromamba_of(user, "env", "export", "-p", theirs, "--explicit", "--md5")
    assert applied(user, user.write("explicit.txt", explicit))[0] == builds


def test_a_requirements_file_and_its_freeze(user):
    file, theirs = user.write("requirements.txt", REQUIREMENTS), user.home / "theirs"
    user.write("constraints.txt", "numpy<2\nscipy<1.13\n")
    micromamba_of(user, "create", "-y", "-p", theirs, "-c", "conda-forge", "python=3.11", "pip")
    its_pip = [theirs / "bin/python", "-m", "pip"]
    user.execute(*its_pip, "install", "-r", file)
    distributions = contents(theirs)[1]
    assert "tomli" in distributions and "colorama" not in distributions
    assert applied(user, file, "--python", "3.11")[1] == distributions
    frozen = user.write("frozen.txt", user.execute(*its_pip, "freeze").stdout)
    assert applied(user, frozen, "--python", "3.11")[1] == distributions
