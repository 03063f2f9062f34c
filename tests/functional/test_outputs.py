"""Files that flags name, and output that cannot be written."""

import json
import os

import pytest

from rigs.machine import file

OUTPUTS = [
    ("verify", "--junit"),
    ("apply", "--junit"),
    ("verify", "--prometheus"),
    ("check", "--prometheus"),
    ("verify", "--out"),
    ("plan", "--out"),
    ("sbom", "--out"),
]


@pytest.fixture
def recipe(machine):
    made = machine.recipe(file("a"), verify=[{"id": "fine", "run": ["true"]}])
    machine.run("apply", made)
    return made


@pytest.mark.parametrize(("command", "flag"), OUTPUTS)
def test_a_flag_replaces_only_its_own_output_as_it_was_written(machine, recipe, command, flag):
    output = machine.folder / "output"
    for _ in range(2):
        machine.run(command, recipe, flag, output)
    own = output.read_text()
    edited = own + "my note\n"
    if own.startswith("{"):
        edited = json.dumps({**json.loads(own), "note": "mine"}, indent=2)
    others = [machine.run("facts", "--json").stdout, '{"bomFormat": "CycloneDX"}', "<testsuites/>"]
    link = machine.folder / "link"
    link.symlink_to(output)
    for text in (recipe.read_text(), edited, "node_load1 0.5\n", *others):
        output.write_text(text)
        for name in (output, link):
            assert "would overwrite" in machine.refusal(command, recipe, flag, name)
        assert output.read_text() == text


def test_two_flags_cannot_name_one_file(machine, recipe):
    assert "two flags" in machine.refusal("verify", recipe, "--junit", "x", "--out", "./x")


def test_a_report_does_not_replace_what_the_run_itself_wrote(machine):
    said = machine.run("apply", machine.recipe(file("a")), "--junit", machine.home / "a", exit=1)
    assert "would overwrite" in said.stderr
    assert (machine.home / "a").read_text() == "new\n"


@pytest.mark.parametrize(
    ("command", "exit"), [("plan", 3), ("show", 3), ("sbom", 3), ("check", 2), ("apply", 1)]
)
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_full_disk_is_a_failure(machine, command, exit, flags):
    argv = machine.command(command, machine.recipe(file("a")), *flags)
    said = machine.execute("sh", "-c", '"$@" >/dev/full', "-", *argv, exit=exit)
    assert "cannot write to standard output" in said.stderr


def test_a_closed_pipe_fails_a_run_without_stopping_it(machine):
    reader, writer = os.pipe()
    os.close(reader)
    argv = machine.command("apply", machine.recipe(file("a"), file("b")))
    with machine.start(*argv, stdout=writer, stderr=writer) as process:
        os.close(writer)
    assert process.returncode == 1
    assert sorted(os.listdir(machine.home)) == ["a", "b"]


def test_a_pipe_that_does_not_block_gets_everything(machine):
    recipe = machine.recipe(file("a", "a line\n" * 30_000))
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with machine.start(*machine.command("show", recipe, "--json"), stdout=writer) as process:
        os.close(writer)
        with open(reader, "rb", buffering=0) as stream:
            text = b"".join(iter(lambda: stream.read(64), b""))
    assert process.returncode == 0
    assert text.count(b"a line") == 30_000


@pytest.mark.parametrize(
    "words",
    [
        "list --reboot",
        "history --upgrade driver",
        "undo --skip-verify",
        "facts --verify full",
        "validate recipe.yaml --root /nonexistent",
        "check recipe.yaml --dry-run --prometheus output",
        "verify recipe.yaml --dry-run --junit output",
    ],
)
def test_a_flag_that_cannot_apply_is_refused(machine, recipe, words):
    flag = next(word for word in words.split() if word.startswith("--"))
    assert flag in machine.refusal(*words.split())
    assert not (machine.folder / "output").exists()
