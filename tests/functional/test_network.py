"""A site's proxy, authority and credentials reach apt, conda and pip.

The servers have names that never resolve, so the proxy is the only route to them.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from rigs import conda, pip
from rigs.machine import Machine
from rigs.web import Authority, Proxy, WebServer

pytestmark = pytest.mark.tier("roots")

LOGIN = ("reader", "s3cret-word")


@dataclass
class Site:
    machine: Machine
    recipe: Path
    done: Callable
    proxy: Proxy
    authority: Authority


@pytest.fixture
def site(request, scratch):
    use = request.getfixturevalue
    authority = Authority(scratch / "authority")

    def arrange(client, *, tls=True, login=None, proxy_login=None):
        if client == "apt":
            machine, folder = use("image"), use("apt_repository").folder
        else:
            machine, folder = use("machine"), use("pypi_site" if client == "pip" else "conda_site")
        options = {"tls": authority if tls else None, "login": login, "host": "mirror.invalid"}
        server = stack.enter_context(WebServer(folder, **options))
        proxy = stack.enter_context(Proxy(server, login=proxy_login))
        if client == "apt":
            resources = [use("apt_repository").resource(server.url), {"package": {"name": "tool"}}]
            return Site(
                machine,
                machine.recipe(*resources),
                lambda: machine.version("tool"),
                proxy,
                authority,
            )
        if client == "pip":
            python = use("venv").python
            machine.flags += ["--mirror", f"{pip.PYPI}={server.url}/simple"]
            recipe = machine.recipe({"pip": {"python": python, "packages": ["tinylib"]}})
            return Site(
                machine, recipe, lambda: "tinylib" in pip.installed(python), proxy, authority
            )
        machine.flags += ["--mirror", f"{conda.ANACONDA}={server.url}"]
        prefix = machine.home / "work"
        recipe = machine.recipe({"conda_env": {"prefix": prefix, "packages": ["alpha"]}})
        return Site(machine, recipe, lambda: "alpha" in conda.installed(prefix), proxy, authority)

    with ExitStack() as stack:
        yield arrange


def apply_behind_everything(site, client):
    """With settings given as flags, and logins at both the proxy and the server."""
    at = site(client, login=LOGIN, proxy_login=("gate", "pr0xy-word"))
    at.machine.write(
        "home/.netrc", "machine mirror.invalid login {} password {}\n".format(*LOGIN), 0o600
    )
    proxy = at.proxy.url.replace("//", "//gate:pr0xy-word@")
    said = at.machine.run(
        "apply", at.recipe, "--proxy", proxy, "--ca-file", at.authority.file
    ).output
    assert at.done()
    said += "".join(
        file.read_text() for file in at.machine.state.glob("*/runs/*/*") if file.is_file()
    )
    assert "s3cret-word" not in said
    assert "pr0xy-word" not in said
    return at


def test_flags_and_netrc_reach_apt_and_leave_no_trace_in_the_image(site):
    image = apply_behind_everything(site, "apt").machine
    search = ["grep", "-rlE", "s3cret-word|pr0xy-word", "/etc", "/tmp", "/run", "/root", "/var/log"]
    image.inside(*search, exit=1)


def test_flags_and_netrc_reach_pip(site):
    apply_behind_everything(site, "pip")


@pytest.mark.parametrize("conda_tool", ["conda", "mamba", "none"], indirect=True)
def test_flags_and_netrc_reach_conda(site, conda_tool):
    apply_behind_everything(site, "conda")


@pytest.mark.parametrize(
    ("client", "tls", "proxy", "trust"),
    [
        ("apt", False, "http_proxy", "SSL_CERT_FILE"),
        ("apt", True, "HTTPS_PROXY", "REQUESTS_CA_BUNDLE"),
        ("conda", True, "all_proxy", "CURL_CA_BUNDLE"),
        ("pip", True, "https_proxy", "SSL_CERT_FILE"),
    ],
)
def test_settings_from_the_environment(site, client, tls, proxy, trust):
    at = site(client, tls=tls)
    at.machine.run("apply", at.recipe, env={proxy: at.proxy.url, trust: at.authority.file})
    assert at.done()


@pytest.mark.parametrize("client", ["apt", "conda", "pip"])
def test_an_unknown_authority_is_refused(site, client, micromamba, apt_repository):
    at = site(client)
    at.machine.env["MAMBA_EXE"] = micromamba
    if client == "apt":  # With the key at hand, it is apt that meets the certificate.
        key = f"{apt_repository.folder}/key.asc"
        url = next(w for w in at.recipe.read_text().split() if w.endswith("/key.asc"))
        at.recipe.write_text(at.recipe.read_text().replace(url, f"file://{key}"))
    said = at.machine.refusal("apply", at.recipe, "--proxy", at.proxy.url)
    assert "certificate" in said.lower()
    assert not at.done()
