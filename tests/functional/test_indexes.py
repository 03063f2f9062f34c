"""A private name never comes from a public index, whichever settings name the private one."""

import json
import os
import shutil

import pytest

from rigs import pip, uv
from rigs.package_requests import environment, in_venv
from rigs.web import WebServer, with_login

pytestmark = pytest.mark.tier("python")

LOGIN = ("me", "hunter2hunter2")
PIP_CONF, UV_TOML = ".config/pip/pip.conf", ".config/uv/uv.toml"


def publish(index, *versions):
    for version in versions:
        files = {"acme.py": f"origin = '{index.name} {version}'\n"}
        files[f"acme-{version}.dist-info/entry_points.txt"] = "[console_scripts]\nacme = acme:f\n"
        pip.publish(index, "acme", version, more=files)


@pytest.fixture
def public(scratch):
    publish(scratch / "public", "1.0", "2.0")
    with WebServer(scratch / "public") as server:
        yield server


@pytest.fixture
def private(scratch):
    publish(scratch / "private", "1.0", "2.0")
    with WebServer(scratch / "private") as server:
        yield server


class Place:
    """An environment, on a machine that cannot reach PyPI. `mirror` puts `public` in its place."""

    def __init__(self, request, machine, public):
        self.machine, self.prefix = machine, machine.home / "venv"
        self.first, self.keys = [uv.venv()], {"python": "~/venv/bin/python"}
        sort = getattr(request, "param", "uv")
        if sort == "pip":
            request.getfixturevalue("venv")
            self.first = []
        elif sort == "conda":
            request.getfixturevalue("conda_user")
            self.prefix = machine.home / "micromamba/envs/work"
            self.first, self.keys = [environment("python=3.11", "pip")], {"env": "work"}
        machine.env["PATH"] = f"{uv.program().parent}:{machine.env['PATH']}"
        # Any request for the real PyPI would go to this proxy, which is none.
        machine.env["https_proxy"] = public.url
        self.mirror = ["--mirror", f"{pip.PYPI}={public.url}"]

    def recipe(self, wanted="acme", **keys):
        return self.machine.recipe(*self.first, {"pip": {**self.keys, "packages": wanted, **keys}})

    def write(self, file, text):
        return self.machine.write(self.machine.home / file, text)

    @property
    def module(self):
        return self.prefix / "lib/python3.11/site-packages/acme.py"

    @property
    def origin(self):
        return self.module.read_text().split("'")[1]

    def apply_both_versions(self, *flags):
        for version in ("1.0", "2.0"):
            self.machine.run("apply", self.recipe(f"acme=={version}"), *flags)


@pytest.fixture
def place(request, machine, public):
    return Place(request, machine, public)


def places(*sorts):
    return pytest.mark.parametrize("place", sorts, indirect=True)


@places("uv", "pip", "conda")
def test_a_package_comes_back_from_the_index_that_the_settings_named(
    machine, place, private, public
):
    machine.env["PIP_INDEX_URL"] = private.url
    place.apply_both_versions()
    del machine.env["PIP_INDEX_URL"]
    place.write(PIP_CONF, f"[global]\nindex-url = {public.url}\nextra-index-url = {public.url}\n")
    machine.run("undo")
    assert place.origin == "private 1.0"
    place.module.unlink()
    machine.run("apply", place.recipe("acme==1.0"), *place.mirror)
    assert place.origin == "private 1.0"
    assert public.gets("/acme/") == []


def test_a_package_comes_back_from_uvs_own_index(machine, place, private):
    settings = place.write(UV_TOML, f'[[index]]\nurl = "{private.url}"\n')
    place.apply_both_versions(*place.mirror)
    settings.unlink()
    machine.run("undo", *place.mirror)
    assert place.origin == "private 1.0"


@places("uv", "pip")
def test_the_login_comes_from_todays_settings_or_nothing_changes(machine, place, scratch):
    publish(scratch / "secret", "1.0", "2.0")
    with WebServer(scratch / "secret", login=LOGIN) as server:
        machine.env["PIP_EXTRA_INDEX_URL"] = address = with_login(server.url, LOGIN)
        place.apply_both_versions(*place.mirror)
        del machine.env["PIP_EXTRA_INDEX_URL"]
        machine.run("undo", *place.mirror, exit=3)
        assert place.origin == "secret 2.0"
        place.write(PIP_CONF, f"[global]\nextra-index-url = {address}\n")
        machine.run("undo", *place.mirror)
    assert place.origin == "secret 1.0"
    files = [file for file in machine.state.rglob("*") if file.is_file()]
    assert [file for file in files if LOGIN[1].encode() in file.read_bytes()] == []


@places("uv", "pip")
def test_an_index_that_has_moved_serves_only_the_same_build(machine, place, public, scratch):
    publish(scratch / "old", "1.0", "2.0")
    machine.env["PIP_INDEX_URL"] = (scratch / "old").as_uri()
    place.apply_both_versions()
    (scratch / "old").rename(scratch / "new")
    machine.env["PIP_INDEX_URL"] = public.url
    assert "cannot be brought back" in machine.refusal("undo")
    machine.env["PIP_INDEX_URL"] = (scratch / "new").as_uri()
    machine.run("undo")
    assert place.origin == "old 1.0"


@places("uv", "pip")
def test_the_build_tells_where_an_earlier_release_recorded_no_index(
    machine, place, private, public
):
    machine.env["PIP_INDEX_URL"] = private.url
    place.apply_both_versions()
    (file,) = machine.state.glob("*/pip-sources/*")
    record = json.loads(file.read_text())
    for source in record["sources"]:
        source["index"] = ""
        del source["complete"]
    file.write_text(json.dumps(record))

    machine.env["PIP_INDEX_URL"] = public.url
    assert "another build" in machine.run("undo", exit=3).output
    place.module.unlink()
    assert "another build" in machine.run("apply", place.recipe("acme==2.0"), exit=3).output
    machine.env["PIP_INDEX_URL"] = private.url
    machine.run("apply", place.recipe("acme==2.0"))
    assert place.origin == "private 2.0"


@pytest.mark.parametrize(
    ("place", "setting"),
    [
        ("pip", "PIP_INDEX_URL"),
        ("conda", "PIP_EXTRA_INDEX_URL"),
        ("uv", "UV_INDEX"),
        ("uv", "a file of the recipe"),
    ],
    indirect=["place"],
)
def test_a_lock_does_not_pass_over_the_index_of_the_settings(machine, place, private, setting):
    if setting.isupper():
        machine.env[setting] = with_login(private.url, LOGIN)
    else:
        text = f"[global]\nindex-url = {private.url}\n"
        place.first.insert(0, {"file": {"path": f"~/{PIP_CONF}", "content": text}})
    for command in (["lock"], ["bundle", "--out", machine.folder / "bundle.tar"]):
        said = machine.refusal(*command, place.recipe())
        assert private.url in said and LOGIN[1] not in said
    recipe = place.recipe(index=private.url)
    machine.run("lock", recipe)
    machine.run("apply", recipe, "--locked")
    assert place.origin == "private 2.0"


def test_a_lock_takes_a_copy_of_pypi_as_a_mirror(machine, place, public):
    machine.env["PIP_INDEX_URL"] = public.url
    recipe = place.recipe()
    assert "=".join([pip.PYPI, public.url]) in machine.refusal("lock", recipe)
    machine.run("lock", recipe, *place.mirror)
    assert public.url not in recipe.with_suffix(".lock").read_text()


def test_uvs_indexes_and_others_are_not_mixed(machine, place, private, public, scratch):
    publish(scratch / "public", "99.0")
    place.write(UV_TOML, f'[[index]]\nurl = "{private.url}"\n')
    said = machine.refusal("apply", place.recipe(extra_indexes=[public.url]), *place.mirror)
    assert "uv's settings name the index" in said
    settings = place.write(PIP_CONF, f"[global]\nindex-url = {public.url}\n")
    assert "uv's settings name the index" in machine.refusal("apply", place.recipe())
    assert not place.prefix.exists()
    settings.unlink()
    machine.run("apply", place.recipe(), *place.mirror)
    assert place.origin == "private 2.0"


def test_pips_ranking_holds_where_uv_names_the_same_index(machine, place, private, scratch):
    publish(scratch / "extra", "0.1")
    extra = (scratch / "extra").as_uri()
    machine.env |= {"PIP_INDEX_URL": private.url, "PIP_EXTRA_INDEX_URL": extra, "UV_INDEX": extra}
    machine.run("apply", place.recipe())
    assert place.origin == "private 2.0"


@pytest.mark.parametrize("setting", ["UV_INDEX", "UV_EXTRA_INDEX_URL", "uv.toml"])
def test_the_steps_index_outranks_uvs(machine, place, private, public, setting):
    if setting == "uv.toml":
        place.write(UV_TOML, f'native-tls = true\n[pip]\nextra-index-url = ["{public.url}"]\n')
    else:
        machine.env[setting] = public.url
    machine.run("apply", place.recipe(index=private.url))
    assert place.origin == "private 2.0"
    assert public.gets("/acme/") == []


def test_the_steps_index_keeps_the_login_that_uv_has_for_it(machine, place, scratch):
    publish(scratch / "secret", "1.0")
    with WebServer(scratch / "secret", login=LOGIN) as server:
        place.write(UV_TOML, f'[[index]]\nname = "our-own"\nurl = "{server.url}/"\n')
        machine.env["UV_INDEX_OUR_OWN_USERNAME"], machine.env["UV_INDEX_OUR_OWN_PASSWORD"] = LOGIN
        machine.run("apply", place.recipe(index=server.url))
    assert place.origin == "secret 1.0"


def test_an_edit_in_the_second_of_the_install_reaches_no_new_environment(machine, place, private):
    recipe = place.recipe(index=private.url)
    machine.run("apply", recipe)
    unpacked = next(place.module.parent.glob("acme-*/WHEEL")).stat().st_mtime_ns
    place.module.write_text("origin = 'an edit'\n")
    os.utime(place.module, ns=(0, unpacked + 1))
    shutil.rmtree(place.prefix)
    machine.run("apply", recipe)
    assert place.origin == "private 2.0"


def test_a_new_environment_keeps_the_pip_conf_of_the_old(machine, place, private, public):
    place.write(PIP_CONF, f"[global]\nindex-url = {public.url}\n")
    machine.run("apply", machine.recipe(uv.venv()))
    text = f"[global]\nindex-url = {private.url}\n"
    settings = machine.write(place.prefix / "pip.conf", text, 0o600)
    (place.prefix / "bin/python").unlink()
    recipe = machine.recipe(uv.venv(), in_venv("acme"))
    machine.run("apply", recipe)
    assert place.origin == "private 2.0"
    assert public.gets("/acme/") == []
    assert (settings.read_text(), settings.stat().st_mode & 0o777) == (text, 0o600)
    machine.run("undo")
    assert settings.read_text() == text


def test_an_environment_without_its_pyvenv_cfg_still_has_only_its_own_packages(
    machine, place, private
):
    recipe = place.recipe(index=private.url)
    machine.run("apply", recipe)
    (place.prefix / "pyvenv.cfg").unlink()
    assert "others put there" not in machine.run("apply", recipe).output
    assert place.origin == "private 2.0"
