"""Secret variables and credentials in addresses reach their place, and appear nowhere else."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from rigs import conda, pip
from rigs.systemd import RESUME_UNIT
from rigs.tree import sha256
from rigs.watch import started
from rigs.web import WebServer, with_login

# Each part of a secret is marked, so that a search finds it however the rest is written.
MARK = "zq7"
SECRETS = {
    "plain": "zq7-token-zq7",
    "awkward": "zq7a'b\"c\\n %41&<é😀>$x/zq7d",
    "lines": "-----zq7 BEGIN\n  zq7 second line\r\nzq7third\n",
}
SECRET = SECRETS["plain"]
TOKEN = {"token": {"secret": True}}
CONFIG = {"file": {"path": "~/config", "content": "name = a\ntoken = ${{ token }}\n"}}


def assert_hidden(machine, *texts, also=()):
    files = [f for top in (machine.state, machine.cache, machine.tmp) for f in top.rglob("*")]
    for file in [*files, *also]:
        assert MARK not in str(file)
        assert not file.is_file() or MARK.encode() not in file.read_bytes(), file
    for text in texts:
        assert MARK not in text, text


def everything_said(machine, recipe, *flags, **options):
    """By each command that changes nothing, in each of its formats. Leaves a saved plan."""
    commands = [
        (0, "plan", "--out", machine.folder / "plan"),
        *((0, "plan", "--format", form) for form in ("markdown", "html")),
        *((0, command, *form) for command in ("show", "validate") for form in ([], ["--json"])),
        (0, "plan", "--json"),
        (2, "check"),
        (2, "check", "--json"),
    ]
    said = [machine.run(*args, recipe, *flags, exit=e, **options).output for e, *args in commands]
    return [*said, (machine.folder / "plan").read_text()]


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_reaches_its_place_and_nothing_else(machine, name):
    secret = SECRETS[name]
    tell = 'printf "%s" "$1" | tee ~/told; echo "<$GIVEN>" >&2'
    recipe = machine.recipe(
        CONFIG,
        {"block": {"path": "~/.profile", "name": "a", "content": "${{ header }}"}},
        {"environment": {"name": "a", "set": {"A": "${{ token }}"}, "shells": ["bash", "fish"]}},
        {
            "command": {
                "run": ["sh", "-c", tell, "-", "${{ token }}"],
                "environment": {"GIVEN": "${{ token }}"},
                "creates": "~/told",
            }
        },
        vars={**TOKEN, "header": "Bearer ${{ token }}"},
        verify=[{"id": "loud", "run": ["sh", "-c", 'echo "$0"; exit 1', "${{ token }}"]}],
    )
    given = ["--set", f"token={secret}"]
    said = everything_said(machine, recipe, *given)
    assert "+token = ***" in said[0]
    said.append(machine.run("apply", recipe, *given, "--json", "--junit", "xml", exit=5).output)
    assert "| ***" in said[-1]
    said.append(machine.run("verify", recipe, *given, exit=5).output)
    said.append(machine.execute(*machine.command("doctor", recipe, *given), exit=None).output)
    assert (machine.home / "told").read_bytes() == secret.encode()
    assert secret.encode() in (machine.home / "config").read_bytes()
    assert_hidden(machine, *said, also=[machine.folder / "xml"])


@pytest.mark.parametrize("name", SECRETS)
def test_a_program_that_fails_and_prints_it_in_other_forms(machine, name):
    secret = SECRETS[name]
    forms = [quote(secret), quote_plus(secret), quote(secret, safe="").lower(), json.dumps(secret)]
    forms += [json.dumps(secret, ensure_ascii=False), repr(secret.encode()), html.escape(secret)]
    forms += [
        secret.encode().upper().decode(),
        "x" * (8 * 1024 - 5) + secret,
        "x" * (16 * 1024 - 5) + secret,
    ]
    printed = machine.write("printed", "\n".join(forms))
    failing = {"run": ["sh", "-c", f"cat {printed}; exit 1"], "creates": "~/never"}
    recipe = machine.recipe({"command": failing}, vars=TOKEN)
    said = machine.run("apply", recipe, "--set", f"token={secret}", "--json", exit=1).output
    assert said.count("***") >= len(forms)
    assert_hidden(machine, said.lower())


def test_where_a_value_comes_from(machine):
    declared = {"secret": True, "env": "SITE_TOKEN", "default": "zq7-default"}
    recipe = machine.recipe(CONFIG, vars={"token": declared})
    file = machine.write("token", "zq7-file\r\n")
    for expected, flags, env in [
        ("zq7-default", [], None),
        ("zq7-env", [], "zq7-env"),
        ("zq7-flag", ["--set", "token=zq7-flag"], "zq7-env"),
        ("zq7-file", ["--set-file", f"token={file}"], "zq7-env"),
        ("zq7-input", ["--set-file", "token=-"], None),
    ]:
        result = machine.run("apply", recipe, *flags, env={"SITE_TOKEN": env}, input="zq7-input\n")
        assert (machine.home / "config").read_text() == f"name = a\ntoken = {expected}\n"
        assert MARK not in result.output, "nor the secret that it replaces"


def test_a_variable_that_is_not_secret_is_shown_and_saved(machine):
    recipe = machine.recipe(CONFIG, vars={"token": {"env": "NAME", "secret": False}})
    assert "token = open" in machine.run("plan", recipe, "--out", "p", env={"NAME": "open"}).stdout
    machine.converge(machine.folder / "p")
    assert "token = open" in (machine.home / "config").read_text()


@pytest.mark.parametrize("default", [None, "zq7-default"])
def test_a_saved_plan_asks_for_it_again(machine, default):
    declared = {"secret": True, "env": "SITE_TOKEN"} | ({"default": default} if default else {})
    recipe = machine.recipe(CONFIG, vars={"token": declared})
    plan = machine.folder / "plan"
    machine.run("plan", recipe, "--out", plan, env={"SITE_TOKEN": SECRET})
    content = f"name = a\ntoken = {SECRET}\n"
    assert sha256(content.encode()) not in plan.read_text(), "a hash would let it be guessed"
    assert "--set-file token=FILE" in machine.refusal("apply", plan)
    machine.converge(plan, "--set", f"token={SECRET}")
    assert (machine.home / "config").read_text() == content
    assert_hidden(machine, also=[plan])


def test_a_recipe_that_holds_its_secret_is_not_copied_into_the_plan(machine):
    recipe = machine.recipe(CONFIG, vars={"token": {"secret": True, "default": SECRETS["awkward"]}})
    assert_hidden(machine, *everything_said(machine, recipe))
    machine.converge(machine.folder / "plan")
    recipe.write_text(recipe.read_text() + "# edited\n")
    assert "has changed" in machine.refusal("apply", machine.folder / "plan")


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ("vars: {t: {secret: true, env: T}}\ndescription: ${{ t }}", [], "the environment as T"),
        ("vars: {t: {secret: true}}", ["--set", "t=zq7"], "too short"),
        ("vars: {t: {secert: true, default: zq7-x}}", [], "did you mean 'secret'"),
        ("vars: {t: {secret: ture, default: zq7-x}}", [], "true or false"),
        ("vars: {t: }", ["--set", "t=zq7-x", "--set-file", "t=-"], "both give"),
        ("vars: {t: }", ["--set-file", "t=missing"], "cannot read missing"),
        (
            "vars: {t: {secret: true}}\nresources: [directory: {path: ~/a, mode: '${{ t }}'}]",
            ["--set", "t=zq7-x"],
            "'***'",
        ),
        (
            "vars: {t: {secret: true}, p: '~/${{ t }}'}\nresources: [directory: {path: '${{p}}'}]",
            ["--set", "t=zq7-x"],
            "cannot be part of 'path'",
        ),
    ],
)
def test_mistakes_are_told_without_it(machine, text, flags, said):
    recipe = machine.write("recipe.yaml", f"version: 1\nname: a\n{text}\n")
    output = machine.run("apply", recipe, *flags, "--json", exit=3).output
    assert said in output
    assert_hidden(machine, output)


def test_an_included_recipes_secret_stays_secret(machine):
    base = machine.recipe(CONFIG, vars=TOKEN, file="base.yaml")
    recipe = machine.recipe(include=[base], vars={"token": SECRET})
    assert_hidden(machine, machine.run("apply", recipe).output)


def test_a_second_run_does_not_quote_the_first_ones_secret(machine):
    wait = "echo waiting; until [ -e ~/go ]; do sleep 0.05; done"
    slow = machine.recipe({"command": {"run": ["sh", "-c", wait], "creates": "~/go"}}, vars=TOKEN)
    other = machine.recipe({"file": {"path": "~/a", "content": ""}}, file="other.yaml")
    with started(
        machine, "apply", f"--set=token={SECRET}", "--set", f"token={SECRET}", slow
    ) as run:
        run.wait_for(r"\| waiting")
        said = machine.refusal("apply", other)
        (machine.home / "go").touch()
        run.finish()
    assert "--set token=***" in said
    assert_hidden(machine, said)


def test_a_reboot_keeps_the_way_to_a_secret_and_not_the_secret(live):
    recipe = live.recipe(
        {"file": {"id": "early", "path": "/srv/early", "content": ""}},
        {"reboot": {"id": "boot", "after_changes": "early"}},
        {"file": {"path": "/srv/late", "content": "${{ token }} ${{ site }}", "after": "boot"}},
        vars={"token": {"secret": True, "env": "TOKEN"}, "site": {"env": "SITE"}},
    )
    live.env["SITE"] = "lab"
    for flags, env in [(["--set", f"token={SECRET}"], {}), ([], {"TOKEN": SECRET})]:
        assert "--set-file token=" in live.refusal("apply", recipe, "--reboot", *flags, env=env)
    live.put("/root/token", SECRET, 0o600)
    said = live.run("apply", recipe, "--reboot", "--set-file", "token=root/token", exit=4).output
    kept = [live.root / RESUME_UNIT, *(live.root / "var/lib/provision").rglob("*")]
    assert_hidden(live, said, also=[path for path in kept if path.name != "provision"])
    assert_hidden(live, live.resume().output)
    assert (live.root / "srv/late").read_text() == f"{SECRET} lab"


LOGIN = ("reader", "zq7-pass")


def assert_login_hidden(machine, recipe, *flags, **options):
    said = everything_said(machine, recipe, *flags, **options)
    said.append(machine.run("apply", recipe, *flags, "--json", **options).output)
    assert base64.b64encode(":".join(LOGIN).encode()).decode() not in "".join(said)
    assert_hidden(machine, *said)


@pytest.mark.parametrize("where", ["recipe", "mirror"])
def test_the_login_of_a_download(machine, where):
    data = machine.write("site/data", "payload")
    with WebServer(data.parent, login=LOGIN) as server:
        url = with_login(server.url, LOGIN) if where == "recipe" else server.url
        flags = ["--mirror", f"{url}={with_login(url, LOGIN)}"] if where == "mirror" else []
        file = {"path": "~/a", "url": f"{url}/data?token=zq7-query", "sha256": sha256(data)}
        assert_login_hidden(machine, machine.recipe({"file": file}), *flags)


@pytest.mark.parametrize("start", ["http://me:zq7 zq7", 'http://me:zq7"<zq7', "me:zq7-pass"])
def test_the_login_of_a_malformed_address(machine, start):
    url = f"{start}@files.invalid/a"
    recipe = machine.recipe({"file": {"path": "~/a", "url": url, "sha256": "0" * 64}})
    for flags in ([], ["--mirror", f"https://vendor.invalid={url}"]):
        assert_hidden(machine, machine.run("plan", recipe, "--offline", *flags, exit=3).output)


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_login_of_a_proxy(machine, scheme):
    tell = {"run": ["sh", "-c", "echo $https_proxy | tee ~/told"], "creates": "~/told"}
    env = {"https_proxy": f"{scheme}porter:zq7-pass@proxy.invalid:3128"}
    assert_login_hidden(machine, machine.recipe({"command": tell}), env=env)
    assert MARK in (machine.home / "told").read_text()


def test_the_login_of_an_index(machine, venv, pypi_site):
    with WebServer(pypi_site, login=LOGIN) as server:
        index = with_login(server.url, LOGIN) + "/simple"
        resource = {"pip": {"python": venv.python, "packages": ["tinylib"], "index": index}}
        recipe = machine.recipe(resource)
        said = machine.run("apply", recipe, "--json").output
    assert "tinylib" in pip.installed(venv.python)
    assert_hidden(machine, said)


def test_the_login_of_a_channel(machine, micromamba, conda_site):
    machine.env |= {"MAMBA_EXE": micromamba, "MAMBA_ROOT_PREFIX": machine.home / "micromamba"}
    with WebServer(conda_site, login=LOGIN) as server:
        channel = with_login(server.url, LOGIN) + "/conda-forge"
        wanted = {"prefix": "~/work", "packages": ["alpha"], "channels": [channel]}
        said = machine.run("apply", machine.recipe({"conda_env": wanted}), "--json").output
    assert "alpha" in conda.installed(machine.home / "work")
    assert_hidden(machine, said)


def test_the_login_of_a_repository(image, apt_repository):
    with WebServer(apt_repository.folder, login=LOGIN) as server:
        resource = apt_repository.resource(with_login(server.url, LOGIN))
        recipe = image.recipe(resource, {"package": {"name": "tool"}})
        said = image.run("apply", recipe, "--json").output
    assert image.version("tool")
    assert_hidden(image, said)


def test_a_secret_that_an_earlier_run_wrote_is_not_quoted(machine):
    first = {"block": {"path": "~/rc", "name": "first", "content": "T=${{ token }}"}}
    machine.run("apply", machine.recipe(first, vars=TOKEN), "--set", f"token={SECRET}")
    second = {"block": {"path": "~/rc", "name": "second", "content": "shown"}}
    removal = {"file": {"path": "~/rc", "state": "absent"}}
    for resource, line in ((second, "+shown"), (removal, "-***")):
        said = machine.run("plan", machine.recipe(resource, name="other"), "--out", "plan").output
        assert line in said
        assert_hidden(machine, said, also=[machine.folder / "plan"])
