"""conda, pip and Jupyter kernels with Windows's layouts, under Wine."""

import pytest

from rigs import wine_python
from rigs.documents import changes


@pytest.mark.parametrize(
    ("root", "env"),
    [
        ("users/user/miniconda3", {}),
        ("ProgramData/Anaconda3", {}),
        ("Tools/forge", {"CONDA_EXE": r"C:\Tools\forge\Scripts\conda.exe"}),
        ("Tools/forge", {"WINEPATH": r"C:\Tools\forge\condabin"}),
    ],
)
def test_a_conda_that_is_there_is_used(windows, root, env):
    for name in ("Scripts/conda.exe", "condabin/conda.bat", "envs/work/conda-meta/history"):
        windows.write(windows.drive / root / name, "")
    recipe = windows.recipe({"conda_env": {"name": "work", "packages": ["alpha"]}})
    (step,) = changes(windows.json("check", recipe, exit=2, env=env))
    program, verb, _, _, prefix, *_ = map(str.lower, step["commands"][0])
    top = windows.path(windows.drive / root).lower()
    assert (program, verb, prefix) == (rf"{top}\scripts\conda.exe", "install", rf"{top}\envs\work")


def test_the_user_s_site_and_a_virtual_environment_are_read(windows):
    for name in (
        "Python/python.exe",
        "Python/python3.dll",
        "Python/python311.dll",
        "Python/Lib/site-packages/base-1.0.dist-info/METADATA",
        "users/user/AppData/Roaming/Python/Python311/site-packages/own-1.0.dist-info/METADATA",
        "venv/Scripts/python.exe",
        "venv/Lib/site-packages/inner-1.0.dist-info/METADATA",
    ):
        windows.write(windows.drive / name, "")
    windows.write(windows.drive / "venv/pyvenv.cfg", "home = C:\\Python\r\n")
    names = ["base", "own", "inner"]
    recipe = windows.recipe(
        {"pip": {"python": r"C:\Python\python.exe", "user": True, "packages": names}},
        {"pip": {"python": r"C:\venv\Scripts\python.exe", "packages": names}},
    )
    assert [step["why"] for step in changes(windows.json("check", recipe, exit=2))] == [
        "inner is not installed",
        "base is not installed; own is not installed",
    ]


def test_a_kernel_sees_what_an_activated_terminal_sees(windows):
    work = wine_python.Environment(windows, windows.drive / "Größe (x86)/work")
    work.add("ipykernel", "6.0")
    windows.write(
        work.prefix / "etc/conda/activate.d/a package.bat", "echo hello\r\nset HOOK=yes\r\n"
    )
    windows.write(work.prefix / "conda-meta/state", '{"env_vars": {"STATED": "by conda"}}')
    changed = {"set": {"SITE": "here"}, "prepend": {"PATH": "$CONDA_PREFIX/kit"}}
    own = '"é" ${HOME} %PATH% \\n'
    recipe = windows.recipe(
        {"environment": {"name": "site", "scope": "conda", "env": work.prefix, **changed}},
        {
            "jupyter_kernel": {
                "name": "Work",
                "env": work.prefix,
                "scope": "system",
                "set": {"OWN": own},
            }
        },
    )
    windows.run("apply", recipe)
    spec = windows.drive / "ProgramData/jupyter/kernels/work/kernel.json"
    report = wine_python.start_kernel(windows, spec)
    prefix, seen = windows.path(work.prefix), report["env"]
    assert report["argv"] == ["-f", "{connection_file}"]
    assert [seen[name] for name in ("CONDA_PREFIX", "HOOK", "SITE", "OWN")] == [
        prefix,
        "yes",
        "here",
        own,
    ]
    assert seen["STATED"] == "by conda"
    folders = seen["PATH"].split(";")
    assert folders[:2] == [rf"{prefix}\kit", prefix]
    assert rf"{prefix}\Library\bin" in folders


def test_the_activation_line_lets_powershell_run_scripts(windows):
    for name in ("Scripts/conda.exe", "condabin/conda.bat", "envs/work/conda-meta/history"):
        windows.write(windows.home / "miniconda3" / name, "")
    recipe = windows.recipe({"conda_env": {"name": "work", "packages": []}})
    (line,) = windows.json("apply", recipe)["activate"]
    assert line.startswith("Set-ExecutionPolicy -Scope Process Bypass -Force; ")
