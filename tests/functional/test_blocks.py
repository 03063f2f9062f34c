"""Marked parts of other people's files."""

import pytest

from rigs.documents import changes
from rigs.shells import HOSTILE
from rigs.tree import mode_of, owner_of, snapshot, touched

BEGIN, END = "# >>> provision: data >>>", "# <<< provision: data <<<"
BLOCK = f"{BEGIN}\nnew\n{END}\n"


def block(**keys):
    return {"block": {"path": "~/rc", "name": "data", "content": "new", **keys}}


def edited(machine, text, *blocks):
    file = machine.write("home/rc", text)
    machine.converge(machine.recipe(*blocks))
    return file.read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("", {}, BLOCK),
        ("one\n", {}, f"one\n{BLOCK}"),
        ("one", {}, f"one\n{BLOCK}"),
        ("one\n", {"content": "new\n"}, f"one\n{BLOCK}"),
        ("one\n", {"insert": "start"}, f"{BLOCK}one\n"),
        ("#!/bin/sh\none\n", {"insert": "start"}, f"#!/bin/sh\n{BLOCK}one\n"),
        ("a\nx b\nb\n", {"insert": {"before": "b"}}, f"a\n{BLOCK}x b\nb\n"),
        ("a\nx b\nb\n", {"insert": {"after": "b"}}, f"a\nx b\n{BLOCK}b\n"),
        ("a\nb", {"insert": {"after": "b"}}, f"a\nb\n{BLOCK}"),
        ("a\nb\n", {"insert": {"before": "c"}}, f"a\nb\n{BLOCK}"),
        ("ab\na.*\n", {"insert": {"before": "a.*"}}, f"ab\n{BLOCK}a.*\n"),
        (f"a\n{BEGIN}\nold\nolder\n{END}\nb", {"insert": "start"}, f"a\n{BLOCK}b"),
        ("one\n", {"comment": "//"}, "one\n" + BLOCK.replace("#", "//")),
        ("a\r\nb\r\n", {}, "a\r\nb\r\n" + BLOCK.replace("\n", "\r\n")),
        (f"a\r\n{BEGIN}\r\nold\r\n{END}\r\n", {}, "a\r\n" + BLOCK.replace("\n", "\r\n")),
        (f"a\n\n{BLOCK}\nb\n", {"state": "absent"}, "a\n\n\nb\n"),
    ],
    ids=repr,
)
def test_placement(machine, before, keys, after):
    assert edited(machine, before, block(**keys)) == after


def test_mixed_line_ends_and_other_encodings_stay_as_found(machine):
    original = b"a\r\nb\ncaf\xe9\r\nd\n"
    file = machine.write("home/rc", original)
    machine.converge(machine.recipe(block()))
    assert file.read_bytes().startswith(original)
    machine.converge(machine.recipe(block(state="absent")))
    assert file.read_bytes() == original


def test_a_missing_file_and_its_parents_are_made(machine):
    machine.converge(machine.recipe(block(path="~/a/b/rc")))
    assert (machine.home / "a/b/rc").read_text() == BLOCK
    assert (mode_of(machine.home / "a"), mode_of(machine.home / "a/b/rc")) == (0o755, 0o644)


def test_a_missing_file_is_not_made_without_create_or_for_a_removal(machine):
    assert "/rc" in machine.refusal("apply", machine.recipe(block(create=False)))
    machine.settled(machine.recipe(block(state="absent")))
    assert list(machine.home.iterdir()) == []


def test_several_blocks_make_one_write(machine):
    file = machine.write("home/rc", "mine\n")
    run = machine.converge(machine.recipe(block(), block(name="data-2")))
    assert [len(step["operations"]) for step in changes(run)] == [1]
    assert file.read_text() == "mine\n" + BLOCK + BLOCK.replace("data", "data-2")


def test_nothing_piles_up(machine):
    file = machine.write("home/rc", "mine\n\n")
    for content in ("\nfirst\n\n", "second"):
        machine.converge(machine.recipe(block(content=content)))
        machine.converge(machine.recipe(block(state="absent")))
    assert file.read_text() == "mine\n\n"


def test_content_is_written_as_it_is(machine):
    content = "\n".join([*HOSTILE.values(), r"\1 \g<0> $& $1 {0} {}"])
    assert edited(machine, "", block(content=content)) == f"{BEGIN}\n{content}\n{END}\n"


@pytest.mark.parametrize(
    "keys", [{"insert": {"after": ""}}, {"content": f"a\n{END}\nb"}, {"name": "a\nb"}], ids=str
)
def test_what_would_spoil_the_markers_is_refused(machine, keys):
    assert machine.refusal("apply", machine.recipe(block(**keys)))
    assert list(machine.home.iterdir()) == []


@pytest.mark.parametrize("state", ["present", "absent"])
@pytest.mark.parametrize(
    "text",
    [f"{BEGIN}\nmine\n", f"mine\n{END}\n", BLOCK * 2, f"{BEGIN}\n{BLOCK}", f"{END}\nx\n{BEGIN}\n"],
    ids=["lone begin", "lone end", "doubled", "doubled begin", "reversed"],
)
def test_a_damaged_marker_is_reported_and_the_file_left_alone(machine, text, state):
    file = machine.write("home/rc", text)
    before = snapshot(machine.home)
    recipe = machine.recipe({"file": {"path": "~/other", "content": ""}}, block(state=state))
    said = machine.run("apply", recipe, exit=3).stderr
    assert str(file) in said
    assert "marker" in said
    assert touched(before, snapshot(machine.home)) == set()


def test_validation_sees_the_whole_new_file(machine):
    validate = ["sh", "-c", 'grep -q mine "$1" && grep -q new "$1"', "-", "%s"]
    assert edited(machine, "mine\n", block(validate=validate)) == f"mine\n{BLOCK}"
    assert [file.name for file in machine.home.iterdir()] == ["rc"]


@pytest.mark.parametrize(
    ("validate", "said"),
    [
        (["bash", "-n", "%s"], "syntax error"),
        (["/no/such/validator", "%s"], "/no/such/validator"),
        (["true"], "%s"),
        ([], "validate"),
    ],
    ids=["fails", "missing", "no placeholder", "empty"],
)
def test_a_file_that_is_not_validated_stays(machine, validate, said):
    file = machine.write("home/rc", "mine\n")
    recipe = machine.recipe(block(content="if then", validate=validate))
    assert said in machine.run("apply", recipe, exit=3).stderr
    assert file.read_text() == "mine\n"
    assert list(machine.home.iterdir()) == [file]


def test_a_symlinked_file_is_edited_where_it_lies_and_backed_up(machine):
    real = machine.write("home/dotfiles/bashrc", "mine\n", 0o600)
    (machine.home / ".bashrc").symlink_to("dotfiles/bashrc")
    inode = real.stat().st_ino
    machine.converge(machine.recipe(block(path="~/.bashrc")))
    assert str((machine.home / ".bashrc").readlink()) == "dotfiles/bashrc"
    assert (real.read_text(), mode_of(real)) == (f"mine\n{BLOCK}", 0o600)
    assert real.stat().st_ino != inode, "it was rewritten in place, not replaced"
    backups = [file for file in machine.state.glob("*/backups/*") if file.is_file()]
    assert [file.read_text() for file in backups] == ["mine\n"]


def test_two_names_of_one_file_lose_no_block(machine):
    real = machine.write("home/shared", "")
    for name in (".bashrc", ".zshrc"):
        (machine.home / name).symlink_to(real)
    machine.converge(machine.recipe(block(path="~/.bashrc"), block(path="~/.zshrc", name="other")))
    assert real.read_text() == BLOCK + BLOCK.replace("data", "other")


def test_owner_mode_and_acl_survive(machine, as_root, ordinary_uid):
    file = machine.write("home/rc", "mine\n", 0o640)
    machine.execute("chown", f"{ordinary_uid}:{ordinary_uid + 1}", file)
    machine.execute("setfacl", "-m", f"u:{ordinary_uid + 2}:rw", file)
    acl, mode = machine.execute("getfacl", file).stdout, mode_of(file)
    machine.converge(machine.recipe(block()))
    assert file.read_text() == f"mine\n{BLOCK}"
    assert (owner_of(file), mode_of(file)) == ((ordinary_uid, ordinary_uid + 1), mode)
    assert machine.execute("getfacl", file).stdout == acl


@pytest.mark.parametrize("text", ["".join(f"{n}\n" for n in range(20)), "no final newline"])
def test_the_diff_is_one_that_patch_accepts(machine, text):
    file, copy = machine.write("home/rc", text), machine.write("copy", text)
    recipe = machine.recipe(block(insert={"after": "10"}))
    assert "+new\n" in machine.run("plan", recipe).stdout
    ((diff,),) = [step["diffs"] for step in changes(machine.converge(recipe))]
    assert diff["path"] == str(file)
    machine.execute("patch", "--fuzz=0", copy, input=diff["diff"])
    assert copy.read_text() == file.read_text()


OTHER_SIGN = BLOCK.replace("#", ";")
COMMENTED_OUT = "".join(f"# {line}\n" for line in BLOCK.splitlines())


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        (f"a\n{OTHER_SIGN}b\n", {}, f"a\n{BLOCK}b\n"),
        (f"a\n{OTHER_SIGN}b\n", {"state": "absent"}, "a\nb\n"),
        (f"{OTHER_SIGN}a\n{BLOCK}", {}, f"a\n{BLOCK}"),
        (f"{OTHER_SIGN}a\n{BLOCK}", {"state": "absent"}, "a\n"),
        (COMMENTED_OUT, {}, COMMENTED_OUT + BLOCK),
    ],
    ids=repr,
)
def test_a_block_is_known_by_its_name_whatever_its_comment_sign(machine, before, keys, after):
    assert edited(machine, before, block(**keys)) == after


@pytest.mark.parametrize("content", ["new", "other"])
def test_a_change_of_comment_sign_is_taken_back(machine, content):
    file = machine.write("home/rc", "mine\n")
    machine.converge(machine.recipe(block()))
    machine.converge(machine.recipe(block(comment=";", content=content)))
    file.write_text(file.read_text() + "later\n")
    machine.run("undo")
    assert file.read_text() == f"mine\n{BLOCK}later\n"
    machine.converge(machine.recipe(block(comment=";", content=content)))
    machine.run("remove", "test")
    assert file.read_text() == "mine\nlater\n"


@pytest.mark.parametrize(
    ("name", "real"), [(".profile", ""), ("env.sh", ""), (".bashrc", "dot"), ("rc", "a.bash")]
)
@pytest.mark.parametrize("old", ["", f"{BEGIN}\r\nDATA=/srv\r\n{END}\r\n"], ids=["new", "old"])
def test_a_shell_gets_no_carriage_return(machine, name, real, old):
    file = machine.write(f"home/{real or name}", f"# one\r\n# two\r\n{old}")
    if real:
        (machine.home / name).symlink_to(real)
    machine.converge(machine.recipe(block(path=f"~/{name}", content="DATA=/srv")))
    assert machine.execute("bash", "-c", f'. {file}; printf %s "$DATA"').stdout == "/srv"
    assert file.read_bytes().startswith(b"# one\r\n# two\r\n")


def test_thousands_of_blocks_in_one_file_come_and_go(machine):
    file = machine.write("home/rc", "x\n")
    recipe = machine.recipe(*(block(name=f"b{n}", insert={"after": "x"}) for n in range(1000)))
    machine.run("apply", recipe)
    assert file.read_text().count(">>> provision") == 1000
    machine.run("remove", recipe)
    assert file.read_text() == "x\n"
