"""What one host takes from its mirrors, for docs/fleets.md. pytest's -s shows the table."""

from pathlib import Path

import pytest

from rigs import conda, debian, pip
from rigs.relay import Relay

pytestmark = pytest.mark.real

AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
CACHE = "--cache-dir=/home/cache"


def test_one_host_fetches_each_conda_or_apt_package_once_and_an_unchanged_host_nothing(fleet):
    host = fleet.add("a", home_on_disk=True)
    host.put(AUTHORITIES, Path(AUTHORITIES).read_text())  # micromamba wants them even for HTTP.
    fleet.controller.timeout = 3000
    fleet.controller.recipe({"package": {"name": "htop"}}, include=["wsl2-conda-cuda11.8-tf2.14"])
    sites = {
        "apt": debian.mirror().rstrip("/") or "http://deb.debian.org/debian",
        "conda": conda.ANACONDA,
        "pypi": pip.PYPI.removesuffix("/simple"),
        "wheels": "https://files.pythonhosted.org",
    }
    with host.network.inside(lambda: Relay(sites)) as relay:
        host.put("/etc/apt/sources.list", f"deb {relay.url}/apt bookworm main\n")
        mirrors = {conda.ANACONDA: f"{relay.url}/conda", pip.PYPI: f"{relay.url}/pypi/simple"}
        load = {}
        for run, flags in {"check": ["--check"], "apply": [], "again": []}.items():
            fleet.roll_out(*flags, mirrors=mirrors, verify="skip", flags=[CACHE])
            load[run] = relay.take_transfers()
            for site in sites:
                sizes = [each.bytes for each in load[run] if each.site == site]
                print(f"{run:6}{site:7}{len(sizes):5} requests{sum(sizes) / 1e6:9.1f} MB")

    packages = [
        each.path for each in load["apply"] if each.path.endswith((".conda", ".tar.bz2", ".deb"))
    ]
    assert any("/tensorflow-base-" in path for path in packages)
    assert len(packages) == len(set(packages))
    assert load["again"] == []
    assert host.events() == ["drain", "resume"]
