"""What a person sees: the plan's text, the question, and progress."""

import re

import pytest

from rigs.tree import sha256
from rigs.watch import started
from rigs.web import WebServer

QUESTION = r"\[y/N\]"
FILE = {"file": {"path": "~/a", "content": "new\n"}}


@pytest.mark.parametrize(
    ("answer", "exit"), [("y\n", 0), ("yes\n", 0), ("n\n", 3), ("\n", 3), ("\x04", 3)], ids=repr
)
def test_a_terminal_is_asked_after_the_plan(machine, answer, exit):
    with started(machine, "apply", machine.recipe(FILE), terminal=True) as run:
        run.wait_for(QUESTION)
        assert "+new" in run.seen
        assert not (machine.home / "a").exists()
        run.type(answer)
        run.finish(exit)
    assert (machine.home / "a").exists() == (exit == 0)


@pytest.mark.parametrize(
    "line",
    ['"$@" recipe.yaml 2>&1 | tee log', '"$@" recipe.yaml &>log', '"$@" - <recipe.yaml &>log'],
)
@pytest.mark.parametrize(("answer", "exit"), [("y\n", 0), ("n\n", 3)], ids=repr)
def test_a_terminal_is_asked_wherever_the_output_goes(machine, line, answer, exit):
    machine.recipe(FILE)
    machine.wrapper = ["bash", "-o", "pipefail", "-c", line, "-"]
    with started(machine, "apply", terminal=True) as run:
        run.wait_for(QUESTION)
        assert "+new" in run.seen
        run.type(answer)
        run.finish(exit)
    assert (machine.home / "a").exists() == (exit == 0)
    assert (machine.folder / "log").read_text().count("+new") == 1


def test_a_job_with_no_stream_on_the_terminal_is_not_asked(machine):
    machine.wrapper = ["bash", "-c", '"$@" </dev/null &>log', "-"]
    with started(machine, "apply", machine.recipe(FILE), terminal=True) as run:
        assert run.finish() == ""
    assert (machine.home / "a").exists()


def test_no_question_with_yes_or_with_nothing_to_do(machine):
    for flags in (["--yes"], []):
        with started(machine, "apply", machine.recipe(FILE), *flags, terminal=True) as run:
            assert not re.search(QUESTION, run.finish())
    assert (machine.home / "a").exists()


@pytest.fixture
def download(machine):
    file = machine.write("www/big.bin", bytes(4 << 20))
    with WebServer(file.parent) as server:
        body = {"path": "~/big", "url": f"{server.url}/big.bin", "sha256": sha256(file)}
        yield server, machine.recipe({"file": body})


def test_a_terminal_gets_a_progress_bar(machine, download):
    server, recipe = download
    go_on = server.stall("/big.bin", after=2 << 20)
    with started(machine, "apply", recipe, "--yes", terminal=True) as run:
        run.wait_for(r"\b(49|50)%.*big\.bin")
        assert len(server.gets("/big.bin")) == 1, "the bar lagged until a retry"
        go_on.set()
        assert re.search(r"\r[^\n]|\x1b\[\d*[AFK]", run.finish()), "the bar is redrawn in place"


def test_a_pipe_gets_plain_lines(machine, download):
    with started(machine, "apply", download[1]) as run:
        seen = run.finish()
    assert "big.bin" in seen
    assert not re.search(r"[\r\x1b]", seen)


def test_a_plan_is_numbered_with_reasons_diffs_commands_and_sizes(machine, download):
    machine.write("home/a", "old\n")
    server, _ = download
    big = {"path": "~/big", "url": f"{server.url}/big.bin", "sha256": sha256(bytes(4 << 20))}
    command = {"run": ["touch", "~/made"], "creates": "~/made"}
    recipe = machine.recipe(FILE, {"file": big}, {"command": command})
    text, steps = machine.run("plan", recipe).stdout, machine.json("plan", recipe)["steps"]
    places = [
        re.search(rf"\b{n}\. {s['action']} {re.escape(s['title'])}", text)
        for n, s in enumerate(steps, 1)
    ]
    assert [place.start() for place in places] == sorted(place.start() for place in places)
    assert all(step["why"] in text for step in steps)
    assert re.search(r"@@ .* @@\n *-old\n *\+new\n", text)
    assert f"touch {machine.home}/made" in text
    assert re.search(r"4(\.0)? MiB|4\.2 MB", text)
    assert steps[1]["download_bytes"] == steps[1]["disk_bytes"] == 4 << 20


def test_a_recipe_cannot_hide_text_from_the_plan_with_escape_codes(machine):
    recipe = machine.recipe({"file": {"path": "~/a", "content": "evil\r\x1b[2Kharmless\n"}})
    text = machine.run("plan", recipe).stdout
    assert "evil" in text
    assert not re.search(r"\r[^\n]|\x1b", text)


def test_an_edit_made_at_the_question_stops_an_open_step_too(machine):
    first = {"command": {"run": ["touch", "~/made"], "creates": "~/made"}}
    with started(machine, "apply", machine.recipe(first, FILE), terminal=True) as run:
        run.wait_for(QUESTION)
        mine = machine.write("home/a", "mine")
        run.type("y\n")
        assert "changed since the plan" in run.finish(3)
    assert mine.read_text() == "mine"
    assert not (machine.home / "made").exists()
