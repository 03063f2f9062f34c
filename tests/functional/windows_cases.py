"""For test_every_kind.py: the cases of kind_cases.py, for provision.exe under Wine."""

import shutil
from functools import partial

from kind_cases import CONDA, MARKED, Case, absent, removal_of, text_of
from kind_cases import case as any_case
from rigs import archives, conda, wine_python
from rigs.tree import sha256
from rigs.wine import MACHINE_VARIABLES, USER_VARIABLES
from rigs.wine_software import variables_after

WINDOWS_CASES = {}
case = partial(any_case, cases=WINDOWS_CASES)


@case("file")
def file(use):
    path = use("windows").home / "new/Größe/file"
    return Case(
        use("windows"),
        {"file": {"path": r"~\new\Größe\file", "content": "wanted\n"}},
        holds=lambda: text_of(path) == "wanted\n",
        damage=lambda: path.write_text("wonted\n"),
    )


@case("directory")
def directory(use):
    path = use("windows").home / "a/b"
    resource = {"directory": {"path": r"%USERPROFILE%\a\b"}}
    return Case(use("windows"), resource, path.is_dir, path.rmdir)


@case("directory")
def directory_absent(use):
    path = use("windows").home / "folder"
    path.mkdir()
    resource = absent({"directory": {"path": "~/folder"}})
    return Case(use("windows"), resource, lambda: not path.exists(), path.mkdir)


@case("block")
def block(use):
    path = use("windows").write(use("windows").home / "profile.ps1", "mine\r\n")
    return Case(
        use("windows"),
        {"block": {"path": "~/profile.ps1", "name": "data", "content": "export DATA=/srv"}},
        holds=lambda: path.read_bytes() == MARKED.replace("\n", "\r\n").encode(),
        damage=lambda: path.write_bytes(path.read_bytes().replace(b"/srv", b"/tmp")),
    )


@case("block")
def block_absent(use):
    path = use("windows").write(use("windows").home / "profile.ps1", MARKED)
    resource = absent({"block": {"path": "~/profile.ps1", "name": "data"}})
    holds, damage = (lambda: path.read_text() == "mine\n"), (lambda: path.write_text(MARKED))
    return Case(use("windows"), resource, holds, damage)


@case("archive")
def archive(use):
    windows = use("windows")
    source = windows.write(
        "kit.zip", archives.windows_zip({"top/bin/a.dll": "one", "top/b": "two"})
    )
    return Case(
        windows,
        {"archive": {"source": source, "sha256": sha256(source), "to": "~/kit", "strip": 1}},
        holds=lambda: text_of(windows.home / "kit/bin/a.dll") == "one",
        damage=lambda: (windows.home / "kit/bin/a.dll").write_text("eno"),
    )


@case("command")
def command(use):
    made = use("windows").home / "made"
    resource = {"command": {"run": ["cmd", "/c", "mkdir", r"~\made"], "creates": "~/made"}}
    return Case(use("windows"), resource, made.exists, made.rmdir, delegated=("made",))


@case("installer")
def installer(use):
    made = use("windows").home / "made"
    keys = {
        "source": use("windows").write("setup.bat", "mkdir %1\r\n"),
        "success_codes": [0, 3010, 1641],
    }
    resource = {"installer": {**keys, "args": [r"~\made"], "creates": "~/made"}}
    return Case(use("windows"), resource, made.exists, made.rmdir, delegated=("made",))


def on_the_path(use, scope, key, state="present"):
    windows = use("windows")

    def spoil():
        more = "" if state == "present" else r";c:\KIT"
        windows.set_registry({key: {"Path": ("REG_EXPAND_SZ", rf"%SystemRoot%\system32{more}")}})

    def holds():
        folders = variables_after(windows)["PATH"].lower().split(";")
        return (r"c:\kit" in folders) == (state == "present")

    spoil()
    keys = {"name": "site", "scope": scope, "prepend": {"Path": r"C:\kit"}, "state": state}
    return Case(windows, {"environment": keys}, holds, spoil, registry={scope: key})


@case("environment")
def environment_machine(use):
    return on_the_path(use, "machine", MACHINE_VARIABLES)


@case("environment")
def environment_user_absent(use):
    return on_the_path(use, "user", USER_VARIABLES, "absent")


@case("environment")
def environment_conda(use):
    windows = use("windows")
    windows.write(windows.home / "work/conda-meta/history", "")
    script = windows.home / "work/etc/conda/activate.d/provision-site.bat"
    keys = {"name": "site", "scope": "conda", "env": "~/work", "set": {"SITE": "here"}}
    return Case(
        windows,
        {"environment": keys},
        holds=lambda: script.exists() and variables_after(windows, script)["SITE"] == "here",
        damage=script.unlink,
    )


@case("conda_env")
def conda_env(use):
    windows = use("windows_conda")
    prefix = windows.home / "micromamba/envs/work"
    return Case(
        windows,
        {"conda_env": {"name": "work", "packages": ["alpha=1", "beta"]}},
        holds=lambda: conda.installed(prefix) == {"alpha": "1.1", "beta": "1.0", "gamma": "1.0"},
        damage=lambda: [each.unlink() for each in prefix.glob("*/gamma*")],
        delegated=(*CONDA, "AppData/Local/conda", "AppData/Roaming/.mamba"),
    )


@case("conda_env")
def conda_env_absent(use):
    windows = use("windows")
    history = windows.write(windows.home / "micromamba/envs/work/conda-meta/history", "")
    windows.flags.append("--allow-destructive")
    return Case(
        windows,
        absent({"conda_env": {"name": "work"}}),
        holds=lambda: not history.parents[1].exists(),
        damage=lambda: windows.write(history, ""),
    )


@case("pip")
def pip_packages(use):
    work = use("windows_python")
    return Case(
        use("windows"),
        {"pip": {"env": "work", "packages": ["tinyapp<2"]}},
        holds=lambda: work.imported("tinyapp") == "1.0",
        damage=lambda: [
            shutil.rmtree(each) if each.is_dir() else each.unlink()
            for each in work.prefix.glob("Lib/site-packages/tinyapp*")
        ],
        delegated=("micromamba/envs/work/Lib",),
    )


@case("pip")
def pip_absent(use):
    work = use("windows_python")
    work.add("tinylib", "1.0")
    return Case(
        use("windows"),
        absent({"pip": {"python": work.python, "packages": ["tinylib"]}}),
        holds=lambda: work.imported("tinylib") is None,
        damage=lambda: work.add("tinylib", "2.0"),
        delegated=("micromamba/envs/work/Lib",),
    )


@case("jupyter_kernel")
def jupyter_kernel(use):
    windows, work = use("windows"), use("windows_python")
    work.add("ipykernel", "6.0")
    spec = windows.home / "AppData/Roaming/jupyter/kernels/work/kernel.json"
    return Case(
        windows,
        {"jupyter_kernel": {"name": "work", "env": "work"}},
        holds=lambda: (
            wine_python.start_kernel(windows, spec).get("prefix") == windows.path(work.prefix)
        ),
        damage=lambda: spec.write_text("{}"),
    )


removal_of(file, "new/*/file", WINDOWS_CASES)
removal_of(archive, "kit/b", WINDOWS_CASES)
removal_of(jupyter_kernel, "AppData/Roaming/jupyter/kernels/work/kernel.json", WINDOWS_CASES)
