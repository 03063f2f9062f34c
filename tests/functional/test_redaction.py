"""Redaction changes only what is displayed: never what is stored, compared or applied."""

import base64
import json

import pytest
import yaml

from rigs.machine import file
from rigs.tree import sha256
from rigs.web import WebServer

TOKEN = {"token": {"secret": True, "env": "SITE_TOKEN"}}
HARMLESS = (
    "ssh://git@git.example/a.git https://forum.example/t/cuda-12/34 https://x.example/?author=ada"
)


def test_harmless_addresses_are_shown_and_saved_whole(machine):
    recipe = machine.recipe(file("a", HARMLESS))
    assert HARMLESS in machine.run("plan", recipe, "--out", "plan").stdout
    recipe.unlink()
    machine.converge(machine.folder / "plan")
    assert (machine.home / "a").read_text() == HARMLESS


HIDDEN = ["https://{}@h.example/a", "https://h.example/t/{}/noarch", "https://h.example/?key={}"]


@pytest.mark.parametrize("address", HIDDEN)
@pytest.mark.parametrize("place", ["recipe", "source", "variable", "check"])
def test_a_saved_plan_binds_what_it_hides(machine, address, place):
    def arrange(word):
        text = address.format(word)
        machine.write("source", text)
        resource = {
            "recipe": file("a", text),
            "source": {"file": {"path": "~/a", "source": "source"}},
            "variable": file("a", "${{ given }}"),
            "check": file("a"),
        }[place]
        checks = [{"id": "a", "run": ["echo", text]}] if place == "check" else None
        machine.recipe(resource, vars={"given": "none"}, verify=checks)
        return ["--set", f"given={text}"] if place == "variable" else []

    machine.run("plan", "recipe.yaml", "--out", "plan", *arrange("reviewed1"))
    assert "reviewed1" not in (machine.folder / "plan").read_text()
    assert "has changed" in machine.refusal("apply", "plan", *arrange("swapped2"))
    assert not (machine.home / "a").exists()
    machine.run("apply", "plan", *arrange("reviewed1"))
    assert (machine.home / "a").exists()


def test_a_saved_plan_binds_a_word_that_is_a_secret_by_chance(machine):
    machine.recipe(file("a", "ubuntu ${{ token }}"), vars=TOKEN)
    machine.run("plan", "recipe.yaml", "--out", "plan", env={"SITE_TOKEN": "ubuntu"})
    machine.recipe(file("a", "debian ${{ token }}"), vars=TOKEN)
    assert "has changed" in machine.refusal("apply", "plan", env={"SITE_TOKEN": "debian"})


def test_a_saved_plan_leaves_a_secrets_value_free(machine):
    recipe = machine.recipe(file("a", "https://me:${{ token }}@h/?key=${{ token }}"), vars=TOKEN)
    machine.run("plan", recipe, "--out", "plan", env={"SITE_TOKEN": "first-one"})
    machine.run("apply", "plan", env={"SITE_TOKEN": "second-one"})
    assert (machine.home / "a").read_text() == "https://me:second-one@h/?key=second-one"


@pytest.mark.parametrize("form", ["text", "json"])
def test_what_show_prints_gives_the_same_files_and_holds_no_secret(machine, form):
    content = HARMLESS + " $${{ kept }} ${{ cost }}${{ token }} https://me:zq7-pw@h.example/a"
    recipe = machine.recipe(file("a", content), vars={**TOKEN, "cost": "5$"})
    env = {"SITE_TOKEN": "zq7-token"}
    if form == "json":
        text = json.dumps(machine.json("show", recipe, env=env)["recipe"])
    else:
        text = machine.run("show", recipe, env=env).stdout
    assert "zq7" not in text and "***" not in text
    shown = machine.write("shown.yaml", text)
    assert "CREDENTIAL_1" in machine.refusal("apply", shown, env=env)
    machine.run("apply", shown, env={**env, "CREDENTIAL_1": "me:zq7-pw"})
    assert (machine.home / "a").read_text() == (
        HARMLESS + " ${{ kept }} 5$zq7-token https://me:zq7-pw@h.example/a"
    )


def test_show_escapes_control_characters_so_that_they_read_back(machine):
    content = "é \u202e \x7f \x9b \U000e0041\n"
    shown = machine.run("show", machine.recipe(file("a", content))).stdout
    machine.run("apply", "-", input=shown)
    assert (machine.home / "a").read_text() == content


def test_show_keeps_a_path_that_holds_the_secrets_word(machine):
    recipe = machine.recipe(file("ubuntu/a", "${{ token }}"), vars=TOKEN)
    shown = yaml.safe_load(machine.run("show", recipe, env={"SITE_TOKEN": "ubuntu"}).stdout)
    assert shown["resources"] == [file("ubuntu/a", "${{ token }}")]


def download(server, name, address, data):
    return {"file": {"path": f"~/{name}", "url": f"{server.url}/{address}", "sha256": sha256(data)}}


def test_a_lock_stores_addresses_whole_but_for_their_credentials(machine):
    one = machine.write("site/ubuntu/t/topic/one", "1")
    two = machine.write("site/zq7path/two", "2")
    with WebServer(machine.folder / "site") as server:
        recipe = machine.recipe(
            download(server, "one", "ubuntu/t/topic/one?author=ada", one),
            download(server, "two", "${{ path }}/two", two),
            file("password", "${{ token }}"),
            vars={**TOKEN, "path": {"secret": True, "default": "zq7path"}},
        )
        machine.run("lock", recipe, env={"SITE_TOKEN": "ubuntu"})
        lock = (machine.folder / "recipe.lock").read_text()
        assert "/ubuntu/t/topic/one?author=ada" in lock and "zq7" not in lock
        machine.run("apply", recipe, "--locked", env={"SITE_TOKEN": "rotated"})
        # As an earlier release wrote it.
        machine.write("recipe.lock", lock.replace("topic", "***").replace("=ada", "=***"))
        machine.run("check", recipe, "--locked", env={"SITE_TOKEN": "rotated"})


def test_a_lock_tells_apart_files_whose_addresses_differ_only_in_a_key(machine):
    with WebServer(machine.folder) as server:
        recipe = machine.recipe(
            download(server, "one", "get?key=one", b"1"),
            download(server, "two", "get?key=two", b"2"),
        )
        machine.run("lock", recipe)
    assert "one" in machine.run("check", recipe, "--locked", exit=2).stdout


@pytest.mark.parametrize("before", ["", "a", "me:x"])
def test_a_secret_that_a_command_prints_in_base64_is_hidden(machine, before):
    secret = "".join(f"zq7-part-{number}-" for number in range(12))
    tell = f'printf "%s" "{before}$SITE_TOKEN" | base64 | tee ~/told'
    recipe = machine.recipe(
        {"command": {"run": ["sh", "-c", tell], "creates": "~/told"}}, vars=TOKEN
    )
    said = machine.run("apply", recipe, env={"SITE_TOKEN": secret}).output
    told = (machine.home / "told").read_text()
    assert secret.encode() in base64.b64decode(told)
    assert not any(line[:12] in said for line in told.splitlines())


def test_a_default_on_a_line_that_is_not_yaml_is_not_quoted(machine):
    text = "version: 1\nname: a\nvars:\n  t:\n    secret: true\n    default: zq7: zq7\n"
    said = machine.run("validate", machine.write("recipe.yaml", text), exit=3).output
    assert "default: ***" in said and "zq7" not in said
