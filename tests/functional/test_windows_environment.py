"""Variables in Windows's registry, and conda's scripts for cmd, under Wine."""

import select

import pytest

from rigs import archives
from rigs.documents import changes, error_text
from rigs.tree import sha256
from rigs.wine import MACHINE_VARIABLES, USER_VARIABLES
from rigs.wine_software import stored, variables_after

EXPANDS = "REG_EXPAND_SZ"
SYSTEM = r"%SystemRoot%\system32;%SystemRoot%"


def variables(**keys):
    return {"environment": {"name": "site", **keys}}


def batch(windows, name, *lines, **keys):
    """A command that runs these lines once."""
    done = rf"C:\test\{name}.done"
    script = windows.write(f"{name}.bat", "\r\n".join([*lines, f"mkdir {done}", ""]))
    return {"command": {"id": name, "run": [script], "creates": done, **keys}}


def add_to_path(text):
    return f'reg add {USER_VARIABLES} /v Path /t {EXPANDS} /d "{text}" /f'


def test_a_long_and_odd_path_gains_its_folders_and_nothing_else(windows):
    many = [rf"C:\Tools\number {number:03} of many" for number in range(120)]
    odd = [r"C:\Größe\日本語", "", r'"C:\a;b"', r"C:\twice", r"C:\twice", "c:\\KIT\\ÉTÉ\\"]
    entries = [*SYSTEM.split(";"), *many, *odd, ""]
    old = ";".join(entries)
    windows.set_registry({MACHINE_VARIABLES: {"Path": (EXPANDS, old)}})
    before = stored(windows, MACHINE_VARIABLES)
    first = {"PATH": [r"%SystemRoot%\kit", r"C:\kit\été"]}
    last = {"Path": [r"C:\a;b", r"C:\windows", r"C:\x;y"]}
    recipe = windows.recipe(variables(scope="machine", prepend=first, append=last))

    shown = [line.strip() for line in windows.run("plan", recipe).stdout.splitlines()]
    assert {r"+ %SystemRoot%\kit", r'+ "C:\x;y"', *many, odd[0]} <= set(shown)
    assert stored(windows, MACHINE_VARIABLES) == before

    assert "Restart open terminals" in windows.run("apply", recipe).output
    new = [r"%SystemRoot%\kit", odd[-1], *entries[:-2], r'"C:\x;y"', ""]
    assert stored(windows, MACHINE_VARIABLES) == before | {"PATH": (EXPANDS, ";".join(new))}
    assert variables_after(windows)["PATH"].startswith("C:\\windows\\kit;c:\\KIT\\ÉTÉ\\;C:\\win")
    windows.settled(recipe)

    windows.run("undo")
    assert stored(windows, MACHINE_VARIABLES) == before


def test_undo_and_prune_keep_what_others_added_to_the_path(windows):
    windows.set_registry({USER_VARIABLES: {"Path": (EXPANDS, r"%A%\old"), "KIT": "old"}})
    before = stored(windows, USER_VARIABLES)
    keys = {"set": {"KIT": r"%A%\new", "NEW": "a"}, "append": {"Path": [r"C:\one", r"C:\two"]}}
    windows.run("apply", windows.recipe(variables(**keys)))
    windows.set_registry({USER_VARIABLES: {"Path": (EXPANDS, r"%A%\old;C:\one;C:\their;C:\two")}})

    fewer = windows.recipe(variables(**keys | {"append": {"Path": r"C:\one"}}))
    assert windows.json("check", fewer, exit=2)["steps"][-1]["why"].endswith(r"has C:\two")
    windows.run("apply", fewer)
    assert stored(windows, USER_VARIABLES)["PATH"] == (EXPANDS, r"%A%\old;C:\one;C:\their")
    windows.run("undo", 1)
    assert stored(windows, USER_VARIABLES) == before | {"PATH": (EXPANDS, r"%A%\old;C:\their")}


def test_types_are_kept_unless_a_variable_needs_expanding(windows):
    plain = {"KEPT": r"C:\a", "RAISED": r"C:\a", "STAYS": (EXPANDS, "old")}
    windows.set_registry({USER_VARIABLES: plain})
    before = stored(windows, USER_VARIABLES)
    keys = {
        "set": {"STAYS": "new", "TEXT": "5% é", "HOME_OF": r"%SystemRoot%\kit"},
        "append": {"KEPT": r"C:\b", "RAISED": r"%SystemRoot%\b", "Path": r"C:\b"},
    }
    windows.converge(windows.recipe(variables(**keys)))
    assert stored(windows, USER_VARIABLES) == before | {
        "KEPT": ("REG_SZ", r"C:\a;C:\b"),
        "RAISED": (EXPANDS, r"C:\a;%SystemRoot%\b"),
        "STAYS": (EXPANDS, "new"),
        "TEXT": ("REG_SZ", "5% é"),
        "HOME_OF": (EXPANDS, r"%SystemRoot%\kit"),
        "PATH": (EXPANDS, r"C:\b"),
    }
    windows.converge(windows.recipe(variables(**keys, state="absent")))
    del before["STAYS"]
    assert stored(windows, USER_VARIABLES) == before | {"RAISED": (EXPANDS, r"C:\a")}


def test_two_resources_can_both_put_folders_first(windows):
    both = [variables(name=name, prepend={"Path": rf"C:\{name}"}) for name in "ab"]
    windows.converge(windows.recipe(*both))
    assert rf"Path    {EXPANDS}    C:\b;C:\a" in windows.reg("query", USER_VARIABLES).stdout


@pytest.mark.parametrize(
    ("held", "said"),
    [
        ((EXPANDS, r"C:\a"), "Windows's limit is 32766"),
        ([r"C:\a", r"C:\b"], "it is not plain text"),
    ],
)
def test_a_path_that_cannot_be_edited_is_left_as_it_was(windows, held, said):
    windows.set_registry({USER_VARIABLES: {"Path": held}})
    before = windows.reg("query", USER_VARIABLES).stdout
    # Short as it would be stored, and too long once expanded and joined to the machine's.
    folders = [rf"%BIG%\{number}" for number in range(8)]
    recipe = windows.recipe(variables(set={"BIG": "C:\\" + "x" * 4085}, append={"Path": folders}))
    assert said in windows.refusal("apply", recipe)
    assert windows.reg("query", USER_VARIABLES).stdout == before


def test_a_value_that_changed_since_the_plan_stops_the_run(windows):
    # The guard runs while planning, after the Path was read.
    meddler = {"run": ["cmd"], "unless": [windows.write("meddle.bat", add_to_path(r"C:\theirs"))]}
    recipe = windows.recipe(variables(append={"Path": r"C:\ours"}), {"command": meddler})
    assert "the user's Path has changed since the plan" in windows.refusal("apply", recipe)
    assert stored(windows, USER_VARIABLES)["PATH"] == (EXPANDS, r"C:\theirs")


def test_a_change_in_the_middle_of_the_run_stops_an_exact_step(windows):
    validator = [windows.write("meddle.bat", add_to_path(r"C:\theirs")), "%s"]
    file = {"file": {"path": "~/a", "content": "a", "validate": validator}}
    failed = windows.json(
        "apply", windows.recipe(file, variables(append={"Path": r"C:\ours"})), exit=1
    )
    assert "the user's Path has changed since the plan" in error_text(failed)
    assert stored(windows, USER_VARIABLES)["PATH"] == (EXPANDS, r"C:\theirs")


def test_an_earlier_step_s_edit_is_kept_and_later_steps_see_both(windows):
    windows.write(windows.drive / "ours/tool.bat", r"echo %KIT%;%PATH%> C:\test\seen.txt")
    windows.set_registry({USER_VARIABLES: {"KIT": "old"}})
    recipe = windows.recipe(
        batch(windows, "vendor", add_to_path(r"C:\theirs")),
        variables(set={"KIT": "new"}, append={"Path": r"C:\ours"}),
        {"command": {"run": ["tool"], "creates": r"C:\test\seen.txt"}},
    )
    windows.run("apply", recipe)
    seen = windows.folder / "seen.txt"
    assert seen.read_text().strip().startswith("new;C:\\windows\\system32;")
    assert seen.read_text().strip().endswith(r";C:\theirs;C:\ours")

    # The terminal that ran it still has the old values, and a folder of its own.
    seen.unlink()
    windows.wrapper = [
        "cmd",
        "/c",
        windows.write("old.bat", "set KIT=old\r\nset PATH=C:\\own\r\n%*"),
    ]
    windows.run("apply", recipe)
    assert seen.read_text().strip().startswith("new;")
    assert seen.read_text().strip().endswith(r";C:\ours;C:\own")


def test_another_version_of_a_dll_in_an_earlier_folder_is_warned_of(windows):
    windows.set_registry({MACHINE_VARIABLES: {"Path": (EXPANDS, rf"{SYSTEM};C:\old")}})
    for name, text in {"CUDNN64_8.dll": "8.0", "same.dll": "same", "notes.txt": "a"}.items():
        windows.write(windows.drive / "old" / name, text)
    members = {"cudnn64_8.dll": "8.1", "same.dll": "same", "notes.txt": "b", "own.dll": "own"}
    kit = windows.write("kit.zip", archives.windows_zip(members))
    archive = {"archive": {"source": kit, "sha256": sha256(kit), "to": r"C:\new"}}

    behind = windows.recipe(variables(prepend={"Path": r"C:\new"}), archive)
    plan = windows.json("apply", behind)
    assert [step["kind"] for step in changes(plan)] == ["archive", "environment"]
    (warning,) = plan["warnings"]
    assert warning.startswith(r"C:\old comes before C:\new on the Path")
    assert "another version of cudnn64_8.dll;" in warning
    assert windows.json("plan", behind)["warnings"] == [warning]
    ahead = windows.recipe(variables(scope="machine", prepend={"Path": r"C:\new"}))
    assert windows.json("plan", ahead)["warnings"] == []


def test_the_change_is_announced_to_open_windows(windows):
    with windows.start(windows.puppet, "listen") as listener:
        try:
            assert listener.stdout.readline().strip() == b"listening"
            windows.run("apply", windows.recipe(variables(set={"KIT": "a"})))
            assert select.select([listener.stdout], [], [], windows.timeout)[0]
            assert listener.stdout.readline() == b"Environment\n"
        finally:
            listener.kill()


def test_only_the_machine_s_variables_need_an_administrator(windows):
    windows.drop_rights()
    everyone = windows.recipe(variables(scope="machine", set={"KIT": "a"}))
    assert "needs Administrator" in windows.refusal("apply", everyone)
    windows.run("apply", windows.recipe(variables(scope="user", set={"KIT": "a"})))
    assert variables_after(windows)["KIT"] == "a"


def test_cmd_activates_and_deactivates(windows):
    prefix = windows.write(windows.drive / "my env (x86)/conda-meta/history", "").parents[1]
    odd = 'a"b&c"d & 50% ^ !x! <y>|(z)'
    keys = {
        "set": {
            "ODD": odd,
            "OLD": "new",
            "WHERE": {"path": "$CONDA_PREFIX/lib", "format": "-x=%s"},
        },
        "prepend": {"PATH": ["$CONDA_PREFIX/kit", r"C:\second", r"C:\had"], "LIST": r"C:\only"},
        "append": {"Path": r"%SystemRoot%\last"},
    }
    windows.run("apply", windows.recipe(variables(scope="conda", env=prefix, **keys)))
    on, off = (prefix / f"etc/conda/{x}activate.d/provision-site.bat" for x in ("", "de"))
    start = {"CONDA_PREFIX": r"C:\my env (x86)", "OLD": "(old) & gone", "PATH": r"C:\a (b);C:\had"}

    before = variables_after(windows, **start)
    active = variables_after(windows, on, **start)
    assert {name: active[name] for name in ("ODD", "OLD", "WHERE", "LIST", "PATH")} == {
        "ODD": odd,
        "OLD": "new",
        "WHERE": r"-x=C:\my env (x86)\lib",
        "LIST": r"C:\only",
        "PATH": r"C:\my env (x86)\kit;C:\second;C:\a (b);C:\had;C:\windows\last",
    }
    assert variables_after(windows, on, off, **start) == before
    assert variables_after(windows, off, **start) == before
    assert variables_after(windows, on, on, off, **start) == before


def test_a_folder_that_is_named_in_another_spelling_is_not_pruned(windows):
    for folder in (r"C:\windows\kit", r"%SystemRoot%\KIT"):
        windows.run("apply", windows.recipe(variables(append={"Path": folder})), "--prune")
    assert stored(windows, USER_VARIABLES)["PATH"] == (EXPANDS, r"C:\windows\kit")


def test_pathext_lists_endings_and_no_folders(windows):
    windows.converge(windows.recipe(variables(scope="machine", append={"PATHEXT": ".PY"})))
    assert stored(windows, MACHINE_VARIABLES)["PATHEXT"][1].endswith(";.PY")
