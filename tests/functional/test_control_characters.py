"""No text from a recipe, a file's name, a diff, a program or a server can drive the terminal."""

import os
import re

import pytest

from rigs import archives
from rigs.tree import sha256
from rigs.watch import started
from rigs.web import WebServer

# C0, DEL, C1, characters that reorder or break a line, and ones that take no room.
CONTROLS = "\x1b[2J\x07\x08\x0c\x7f\x9b\u202e\u2066\u061c\u200f\u2028\u200b\U000e0041"
EVIL = f"evil{CONTROLS}\rend"
# A lone C1, a cut character, an overlong one, a surrogate, and one past the last.
BROKEN = b"\x9b \xe2\x80 \xe0\x82\xa9 \xed\xa0\x80 \xf4\x90\x80\x80"
RAW = EVIL.encode() + BROKEN


def said(machine, *args):
    """Both streams, which must be UTF-8 without any of those characters."""
    with machine.start(*machine.command(*args)) as process:
        text = b"".join(process.communicate(timeout=machine.timeout)).decode()
    assert not set(text) & set(CONTROLS + "\r") - set("[2J"), args
    return text


@pytest.fixture
def recipe(machine):
    machine.write("home/old", RAW)
    machine.write(os.fsdecode(b"home/tree/" + RAW), "")
    noise = machine.write("noise", RAW)
    kit = machine.write("kit.tar.gz", archives.tar({EVIL: "new"}))
    machine.write(f"home/kit/{EVIL}", "old")
    loud = ["sh", "-c", f"cat {noise}; cat {noise} >&2; exit 1", EVIL]
    return machine.recipe(
        {"file": {"id": EVIL, "path": "~/old", "content": EVIL}},
        {"directory": {"path": f"~/{EVIL}\n9. create a step that is none"}},
        {"directory": {"path": "~/tree", "state": "absent"}},
        {"link": {"path": "~/link", "to": EVIL}},
        {"archive": {"source": kit, "sha256": sha256(kit), "to": "~/kit"}},
        {"command": {"run": loud, "creates": "~/never"}},
        description=EVIL,
        verify=[{"id": "loud", "run": loud}],
    )


@pytest.mark.parametrize(
    "args",
    [
        *([c, *form] for c in ("plan", "check", "show", "verify") for form in ([], ["--json"])),
        ["plan", "--format", "markdown"],
        ["plan", "--format", "html"],
        ["verify", "--junit", "-"],
        ["apply", "--allow-destructive"],
        ["apply", "--allow-destructive", "--json"],
    ],
    ids=" ".join,
)
def test_each_command_shows_them_as_escapes(machine, recipe, args):
    text = said(machine, *args, recipe)
    assert "evil" in text
    assert not re.search(r"^\W*9\. create", text, re.M)
    for log in machine.state.rglob("log"):
        assert not set(log.read_bytes().decode()) & set("\x1b\x9b\u202e\r")


def test_json_keeps_the_text_and_a_saved_plan_is_safe_to_print(machine, recipe):
    assert machine.json("plan", recipe, "--out", "plan")["steps"][0]["id"] == EVIL
    assert (machine.folder / "plan").read_bytes().isascii()
    machine.run("plan", "plan")


@pytest.mark.parametrize("form", [[], ["--json"]], ids=str)
def test_errors_facts_and_diagnoses(machine, form):
    tree = machine.write("tree/etc/os-release", b'ID=debian\nPRETTY_NAME="' + RAW + b'"\n')
    log = machine.write("log", b"CUDA error: no kernel image is available for execution " + RAW)
    wrong = machine.write("wrong.yaml", "version: 1\nname: a\nevil\u202e\x9b\x1b[2J: b\n")
    for args in [
        [os.fsdecode(RAW)],
        ["plan", os.fsdecode(RAW)],
        ["validate", wrong],
        ["facts", "--root", tree.parents[1]],
        ["doctor", "--log", log],
    ]:
        assert "evil" in said(machine, *args, *form), args


def test_a_terminal_gets_only_provisions_own_codes(machine):
    data = machine.write(f"site/a\x1b]0;x\x07{'é' * 99}", bytes(1000))
    with WebServer(data.parent) as server:
        url = f"{server.url}/a%1B%5D0;x%07{'%C3%A9' * 99}"
        on_terminal = {
            "run": ["sh", "-c", r"printf '\033c' > /dev/tty; touch ~/b"],
            "creates": "~/b",
        }
        file = {"path": "~/a", "url": url, "sha256": sha256(data)}
        recipe = machine.recipe({"file": file}, {"command": on_terminal})
        with started(machine, "apply", recipe, "--yes", terminal=True) as run:
            seen = run.finish()
    assert not re.search("[\x1b\x07\ufffd]", re.sub(r"\x1b\[\d*[mAJ]", "", seen))
