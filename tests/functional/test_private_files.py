"""A file that gets a secret, or is copied from a private one, is kept from other users."""

import subprocess

import pytest

from rigs.tree import mode_of, shape

TOKEN = "hf_invented_7Qx93kLm"
SECRET = "${{ token }}"
SET = {"set": {"HF_TOKEN": SECRET}}
NETRC = {"block": {"path": "~/.netrc", "name": "hub", "content": f"password {SECRET}"}}


def secret_recipe(machine, *resources):
    machine.env["TOKEN"] = TOKEN
    return machine.recipe(*resources, vars={"token": {"secret": True, "env": "TOKEN"}})


def modes_of_holders(top):
    files = (each for each in top.rglob("*") if each.is_file() and not each.is_symlink())
    return {each.name: mode_of(each) for each in files if TOKEN.encode() in each.read_bytes()}


def every_kind(**keys):
    return [
        {"file": {"path": "~/token", "content": SECRET, **keys}},
        {"block": {**NETRC["block"], **keys}},
        {"environment": {"name": "hub", "shells": ["bash", "fish"], **SET, **keys}},
        {"jupyter_kernel": {"name": "k", "python": "/bin/echo", **SET, **keys}},
        {"modulefile": {"name": "hub/1", "folder": "~/modules", **SET, **keys}},
    ]


@pytest.fixture
def tree(machine):
    root = machine.write("tree/etc/os-release", 'ID=debian\nVERSION_ID="12"\n').parents[1]
    machine.flags += ["--root", root]
    return root


@pytest.mark.parametrize(
    ("keys", "mode", "program"), [({}, 0o600, 0o700), ({"mode": "0640"}, 0o640, 0o750)], ids=str
)
def test_every_kind_is_private_unless_it_has_a_mode(ordinary, keys, mode, program):
    ordinary.converge(secret_recipe(ordinary, *every_kind(**keys)))
    plain = dict.fromkeys(["token", ".netrc", ".bashrc", "provision-hub.fish", "1"], mode)
    assert modes_of_holders(ordinary.home) == {**plain, "launch.sh": program}
    ordinary.execute(ordinary.home / ".local/share/jupyter/kernels/k/launch.sh")


def test_a_users_own_file_is_made_private_and_undo_opens_it_again(ordinary):
    file = ordinary.write("home/.netrc", "machine mine\n", 0o664)
    before = shape(ordinary.home)
    recipe = secret_recipe(ordinary, NETRC)
    assert "makes ~/.netrc private (mode 0600)" in ordinary.run("plan", recipe).output
    ordinary.converge(recipe)
    assert mode_of(file) == 0o600
    ordinary.run("undo")
    assert shape(ordinary.home) == before


def test_undo_leaves_it_private_once_the_user_has_added_to_it(machine):
    file = machine.write("home/.netrc", "machine mine\n")
    machine.run("apply", secret_recipe(machine, NETRC))
    file.write_text(file.read_text() + "password of my own\n")
    machine.run("undo")
    assert (file.read_text(), mode_of(file)) == ("machine mine\npassword of my own\n", 0o600)


def test_a_secret_that_has_become_readable_is_drift(machine):
    recipe = secret_recipe(machine, NETRC)
    machine.run("apply", recipe)
    (machine.home / ".netrc").chmod(0o644)
    machine.run("check", recipe, exit=2)
    machine.converge(recipe)
    assert mode_of(machine.home / ".netrc") == 0o600


def test_a_private_file_is_closed_to_those_whom_an_acl_names(machine):
    subprocess.run(["setfacl", "-d", "-m", "u:12345:r", machine.home], check=True)
    machine.converge(secret_recipe(machine, NETRC))
    listed = subprocess.check_output(["getfacl", "-cpn", machine.home / ".netrc"], text=True)
    assert "mask::---" in listed


FOR_EVERYONE = {
    "environment": {"name": "hub", "scope": "system", "shells": ["bash"], **SET},
    "jupyter_kernel": {"name": "k", "scope": "system", "python": "/bin/echo", **SET},
    "modulefile": {"name": "hub/1", **SET},
    "block": {"path": "/etc/shared.conf", "name": "hub", "content": SECRET},
    "file": {"path": "/etc/profile.d/hub.sh", "content": SECRET},
}


@pytest.mark.parametrize("kind", FOR_EVERYONE)
def test_a_file_that_others_must_read_needs_a_mode(as_root, machine, tree, kind):
    machine.write("tree/etc/shared.conf", "for all\n")
    said = machine.refusal("apply", secret_recipe(machine, {kind: FOR_EVERYONE[kind]}))
    assert "other users must be able to read it" in said
    assert modes_of_holders(tree) == {}
    machine.converge(secret_recipe(machine, {kind: {**FOR_EVERYONE[kind], "mode": "0644"}}))
    assert [mode & 0o666 for mode in modes_of_holders(tree).values()] == [0o644]


def test_a_system_file_that_is_new_or_already_restricted(as_root, machine, tree):
    machine.write("tree/etc/restricted", "old", 0o640)
    files = [
        {"file": {"path": f"/etc/{name}", "content": SECRET}} for name in ("new", "restricted")
    ]
    machine.converge(secret_recipe(machine, *files))
    assert modes_of_holders(tree) == {"new": 0o600, "restricted": 0o640}


@pytest.mark.parametrize(
    ("address", "mode"),
    [
        ("https://ada:invented@index.example/simple", 0o600),
        ("https://ghp_invented7Qx@index.example/simple", 0o600),
        ("https://index.example/t/tk-7Qx93kLm/channel", 0o600),
        ("https://index.example/a?token=invented", 0o600),
        ("https://ada:$PASSWORD@index.example/simple", 0o644),
        ("ssh://git@host.example:22/a.git", 0o644),
        ("https://forum.example/t/topic/7?author=ada", 0o644),
    ],
)
def test_a_credential_in_an_address_is_a_secret(machine, address, mode):
    machine.converge(machine.recipe({"file": {"path": "~/conf", "content": f"url = {address}"}}))
    assert mode_of(machine.home / "conf") == mode


@pytest.mark.parametrize("padding", [0, 2 << 20], ids=["small", "large"])
def test_a_private_source_stays_private_and_unquoted(machine, padding):
    source = machine.write("id_lab", f"{TOKEN}\n" + "x" * padding, 0o600)
    recipe = machine.recipe({"file": {"path": "~/.ssh/id_lab", "source": source}})
    said = machine.run("apply", recipe).output
    assert modes_of_holders(machine.home) == {"id_lab": 0o600}
    assert mode_of(machine.home / ".ssh") == 0o700
    assert TOKEN not in said + machine.run("undo").output


def test_a_bundle_keeps_private_and_public_sources_apart(machine):
    machine.write("key", TOKEN, 0o600)
    machine.write("notes", "for all")
    files = [{"file": {"path": f"~/{name}", "source": name}} for name in ("key", "notes")]
    bundle = machine.folder / "bundle.tar"
    machine.run("bundle", machine.recipe(*files), "--out", bundle)
    assert mode_of(bundle) == 0o600
    machine.converge(bundle)
    assert [mode_of(machine.home / name) for name in ("key", "notes")] == [0o600, 0o644]


def test_blocks_of_one_file_agree_on_its_mode(machine):
    blocks = [
        {"block": {"path": "~/rc", "name": mode, "content": "x", "mode": mode}}
        for mode in ("0600", "0644")
    ]
    assert "different modes" in machine.refusal("apply", machine.recipe(*blocks))


def test_no_diff_quotes_a_line_that_was_added_to_a_block_of_a_private_file(machine):
    file = machine.write("home/rc", "", 0o600)
    recipe = machine.recipe({"block": {"path": "~/rc", "name": "b", "content": "x=1"}})
    machine.converge(recipe)
    file.write_text(file.read_text().replace("x=1", f"x=1\nK={TOKEN}"))
    assert TOKEN not in machine.run("plan", recipe).output
