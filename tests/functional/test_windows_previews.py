"""What resources mean on Windows, as far as a preview on any system shows it."""

import pytest

from rigs.documents import changes

WINDOWS = {"os": "windows", "release": 10}
SIGNED = {"url": "https://x.invalid/setup.exe", "signer": "Vendor Ltd", "installed": "Kit *"}


def preview(machine, *resources):
    return changes(machine.json("plan", "--fresh", machine.recipe(*resources, target=WINDOWS)))


def variables(**keys):
    return {"environment": {"name": "site", **keys}}


@pytest.mark.parametrize(
    ("resource", "said"),
    [
        ({"package": {"name": "htop"}}, "'package' has no meaning on Windows"),
        ({"repository": {"name": "a", "state": "absent"}}, "'repository' has no meaning"),
        ({"kernel_module": {"name": "a", "load": True}}, "'kernel_module' has no meaning"),
        ({"modulefile": {"name": "a", "set": {"A": "b"}}}, "'modulefile' has no meaning"),
        ({"service": {"name": "a", "enabled": True}}, "'service' has no meaning"),
        ({"link": {"path": "~/a", "to": "b"}}, "'link' has no meaning"),
        ({"file": {"path": "~/a", "content": "", "mode": "0600"}}, "'mode' has no meaning"),
        ({"directory": {"path": "~/a", "owner": "root"}}, "'owner' has no meaning"),
        ({"conda_env": {"name": "a", "shell_init": "bash"}}, "'shell_init' has no meaning"),
        ({"reboot": {"module": "nvidia"}}, "'module' has no meaning"),
        (variables(set={"A": "b"}, shells="zsh"), "'shells' has no meaning"),
        ({"directory": {"path": "/opt/a"}}, "'/opt/a' is not a path on Windows"),
        ({"directory": {"path": r"C:\a\nul.txt"}}, "device"),
        ({"directory": {"path": r"%NOWHERE%\a"}}, "is not set"),
        ({"directory": {"path": "C:\temp"}}, "a control character"),
        ({"command": {"run": ["a.bat", "%A%"], "creates": "~/a"}}, "cannot hold a %"),
        ({"installer": SIGNED | {"url": "https://x.invalid/a.ps1"}}, "an installer is an .exe"),
        (variables(set={"path": r"C:\a"}), "would take away all that Path holds"),
        (variables(prepend={"Path": r"C:\a;%PATH%"}), "Path cannot hold itself"),
        (variables(append={"Path": r'"C:\a"'}), "without quotes"),
        (variables(set={"A": "b\nc"}), "keep to one line"),
        (variables(set={"A": "b"}, append={"a": r"C:\a"}), "changed a second time"),
        (variables(state="absent"), "removes nothing"),
        ({"installer": {"url": SIGNED["url"], "creates": r"C:\a"}}, "`signer`"),
        ({"installer": {**SIGNED, "success_codes": 2**32}}, "cannot be an exit code"),
    ],
)
def test_validate_refuses_what_cannot_work_on_windows(machine, resource, said):
    assert said in machine.refusal("validate", machine.recipe(resource, target=WINDOWS))


@pytest.mark.parametrize(
    "resource", [{"installer": SIGNED}, variables(scope="user", set={"A": "b"})]
)
def test_what_is_for_windows_needs_it_as_target_or_condition(machine, resource):
    assert "has no meaning on Linux" in machine.refusal("validate", machine.recipe(resource))
    limited = {kind: {**keys, "when": {"os": "windows"}} for kind, keys in resource.items()}
    machine.run("validate", machine.recipe(limited))


def test_one_folder_cannot_be_both_added_and_removed(machine):
    added = variables(append={"Path": r"C:\a"})
    removed = variables(name="other", state="absent", append={"PATH": r"c:\A"})
    recipe = machine.recipe(added, removed, target=WINDOWS)
    assert "two resources claim" in machine.refusal("validate", recipe)


def test_each_edit_of_the_path_starts_from_the_one_before(machine):
    first = variables(scope="machine", prepend={"PATH": ["%ProgramFiles%/a", "~/b"]})
    second = variables(name="more", scope="system", append={"Path": "c:/c"})
    steps = preview(machine, first, second)
    assert [step["needs_root"] for step in steps] == [True, True]
    (edit,) = steps[1]["operations"]
    assert (edit["scope"], edit["variable"]) == ("machine", "Path")
    assert edit["entries"] == [r" %ProgramFiles%\a", r" C:\Users\user\b", r"+C:\c"]


def test_a_package_goes_through_msiexec_with_its_own_quoting(machine):
    keys = {**SIGNED, "url": "https://x.invalid/kit.msi", "args": [r"TO=C:\a b", "ALL=1"]}
    install, reboot = preview(machine, {"installer": keys})
    start = [r"C:\Windows\System32\msiexec.exe", "/i", r"$SCRATCH\kit.msi", "/qn", "/norestart"]
    assert install["commands"] == [[*start, r'TO="C:\a b"', "ALL=1"]]
    assert install["needs_root"]
    assert install["operations"][0]["signer"] == "Vendor Ltd"
    assert (reboot["kind"], reboot["exact"]) == ("reboot", False)


def test_python_has_windows_layouts(machine):
    steps = preview(
        machine,
        {"conda_env": {"name": "work", "packages": ["python"]}},
        {"pip": {"env": "work", "packages": "numpy"}},
        variables(scope="conda", env="work", set={"A": "b"}),
        {"jupyter_kernel": {"name": "work", "env": "work"}},
    )
    prefix = r"C:\Users\user\micromamba\envs\work"
    assert [command[0] for step in steps for command in step["commands"]] == [
        r"C:\Users\user\AppData\Local\provision\bin\micromamba.exe",
        rf"{prefix}\python.exe",
    ]
    assert {diff["path"] for step in steps for diff in step["diffs"]} == {
        *(rf"{prefix}\etc\conda\{x}activate.d\provision-site.bat" for x in ("", "de")),
        *(rf"{prefix}\etc\conda\{x}activate.d\provision-site.ps1" for x in ("", "de")),
        r"C:\Users\user\AppData\Roaming\jupyter\kernels\work\kernel.json",
        r"C:\Users\user\AppData\Roaming\jupyter\kernels\work\launch.py",
    }
