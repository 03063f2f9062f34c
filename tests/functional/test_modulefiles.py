"""Modulefiles, as the real Environment Modules and Lmod load them."""

import pytest

from rigs import debian, shells, systemd
from rigs.shells import HOSTILE, HOSTILE_FOLDER, REPORT

PRINTABLE = {name: text for name, text in HOSTILE.items() if text.isprintable() and text.isascii()}
ONE_LINE = PRINTABLE | {
    "TCL": '[exec touch /pwned] $env(HOME) "; exec touch /pwned; {',
    "LUA": ']] ]==] ") os.execute("touch /pwned") --',
    "SPACES": "  two  words",
    "ACCENTS": "/home/zoë/日本語 [exit] $x",
}
FOLDER = HOSTILE_FOLDER.replace('"', "").replace("\\", "") + "é"


@pytest.fixture(params=[("environment-modules",), ("systemd", "lmod")], ids=lambda each: each[-1])
def site(request, binary, scratch, base_root):
    with debian.overlay(systemd.root_with(*request.param), scratch) as root:
        yield debian.Image(binary, scratch / "image", root)


def login(site, *commands):
    script = "".join(f"{command}; {REPORT}; " for command in commands)
    return shells.environments(
        site.inside("bash", "-lc", script, user=debian.USER, env={"LANG": "C.UTF-8"}).stdout
    )


def test_it_loads_and_unloads_and_text_stays_text(site):
    keys = {
        "name": "python/tensorflow14",
        "description": ONE_LINE["TCL"] + ONE_LINE["LUA"] + " café",
        "set": ONE_LINE,
        "prepend": {"PATH": ["/opt/a/bin", "/opt/b/bin"], "FRONT": FOLDER},
        "append": {"PATH": "/opt/z/bin"},
    }
    site.converge(site.recipe({"modulefile": keys}))
    site.root.chmod(0o777)  # So that text which ran would leave its trace.
    before, loaded, after = login(
        site, "true", "module load python/tensorflow14", "module unload python/tensorflow14"
    )
    assert {name: loaded.get(name) for name in ONE_LINE} == ONE_LINE
    assert loaded["FRONT"] == FOLDER
    assert loaded["PATH"] == f"/opt/a/bin:/opt/b/bin:{before['PATH']}:/opt/z/bin"
    assert after["PATH"] == before["PATH"]
    assert after.keys() & {*ONE_LINE, "FRONT"} == set()
    whatis = site.inside("bash", "-lc", "module whatis python/tensorflow14").output
    assert keys["description"] in whatis
    assert not (site.root / "pwned").exists()


def test_conflicting_modules_exclude_each_other(site):
    old = {"name": "old/1", "set": {"WHICH": "old"}}
    new = {"name": "new/1", "set": {"WHICH": "new"}, "conflicts": ["old"]}
    site.run("apply", site.recipe({"modulefile": old}, {"modulefile": new}))
    found = login(site, "module load old/1", "module load new/1", "module purge; module load new/1")
    assert [each["WHICH"] for each in found] == ["old", "old", "new"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"name": "../a", "set": {"A": "b"}}, "module's name"),
        ({"name": "a", "set": {"A": "b"}, "conflicts": "b; exit"}, "module's name"),
        ({"name": "a", "set": {"A": "two\nlines"}}, "one line"),
        ({"name": "a", "set": {"A": "blank "}}, "Lmod would drop"),
        ({"name": "a", "set": {"A": "b"}, "description": "]===]) x("}, "Lmod would take"),
        ({"name": "a", "append": {"A": HOSTILE_FOLDER}}, "Lmod would read"),
        ({"name": "a", "set": {"A": "\U0001f600"}}, "Lmod would garble"),
        ({"name": "a"}, "changes nothing"),
    ],
)
def test_bad_input(machine, keys, said):
    assert said in machine.refusal("validate", machine.recipe({"modulefile": keys}))
