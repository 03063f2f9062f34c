"""Real packages for Windows from conda-forge and PyPI, under Wine; and a real PowerShell."""

import json

import pytest

from rigs import conda, wine_python
from rigs.documents import changes
from rigs.site import network_settings

pytestmark = pytest.mark.real


def test_provision_exe_makes_an_environment_whose_python_runs(windows):
    windows.env |= network_settings()
    windows.timeout = 1800
    recipe = windows.recipe(
        {"conda_env": {"name": "work", "packages": ["python=3.11", "pip"]}},
        {"pip": {"env": "work", "packages": ["markupsafe==3.0.2"]}},
    )
    with wine_python.microsoft_runtime(windows):
        windows.converge(recipe)

    script = (
        "import platform, sqlite3, ssl, sys, markupsafe._speedups as built;"
        "print(sys.platform, *platform.python_version_tuple()[:2], built.__file__)"
    )
    prefix = windows.home / "micromamba/envs/work"
    module = prefix / "Lib/site-packages/markupsafe/_speedups.cp311-win_amd64.pyd"
    said = windows.execute(prefix / "python.exe", "-c", script).stdout
    assert said.split() == ["win32", "3", "11", windows.path(module)]
    assert conda.records(prefix)["python"]["subdir"] == "win-64"


def test_powershell_activates_and_deactivates(machine):
    """Linux's PowerShell, on the scripts of a preview: Wine has none."""
    odd = "a\"b” '$HOME' `n $(exit) 50% é"
    keys = {
        "set": {"ODD": odd, "OLD": "new", "WHERE": r"%CONDA_PREFIX%\lib"},
        "prepend": {"PATH": ["$CONDA_PREFIX/kit", r"C:\$second", r"C:\HAD"], "LIST": r"C:\only"},
        "append": {"Path": r"C:\last"},
    }
    resource = {"environment": {"name": "site", "scope": "conda", "env": "work", **keys}}
    recipe = machine.recipe(resource, target={"os": "windows"})
    (step,) = changes(machine.json("plan", "--fresh", recipe))
    diffs = [each["diff"] for each in step["diffs"] if each["path"].endswith(".ps1")]
    for name, diff in zip(("on", "off"), diffs, strict=True):
        machine.write(f"{name}.ps1", "\n".join(line[1:] for line in diff.split("\n")[3:]))

    show = "[Environment]::GetEnvironmentVariables() | ConvertTo-Json -Compress"
    steps = [r"$env:PATH = 'C:\a;C:\had'", ". ./on.ps1", ". ./on.ps1", ". ./off.ps1", ". ./off.ps1"]
    script = machine.write("all.ps1", "".join(f"{each}\n{show}\n" for each in steps))
    shell = conda.from_conda_forge("powershell", "powershell")
    env = {"CONDA_PREFIX": r"C:\my env", "OLD": "old", "DOTNET_ROOT": shell / "lib/dotnet"}
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": 1, "POWERSHELL_UPDATECHECK": "Off"}
    result = machine.execute(shell / "bin/pwsh", "-NoProfile", "-File", script, env=env | quiet)
    before, active, twice, after, again = map(json.loads, result.stdout.splitlines())
    assert result.stderr == ""
    assert {name: active[name] for name in ("ODD", "OLD", "WHERE", "LIST", "PATH")} == {
        "ODD": odd,
        "OLD": "new",
        "WHERE": r"C:\my env\lib",
        "LIST": r"C:\only",
        "PATH": r"C:\my env\kit;C:\$second;C:\a;C:\had;C:\last",
    }
    assert twice == active
    assert after == again == before
