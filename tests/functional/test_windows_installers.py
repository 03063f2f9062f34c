"""Vendors' installers under Wine: their signatures, exit codes, and what they leave behind."""

import pytest

from rigs.documents import changes, error_text
from rigs.tree import sha256
from rigs.web import WebServer
from rigs.wine import CURRENT_VERSION, USER_VARIABLES
from rigs.wine_software import CodeAuthority, build_package, build_setup, stored

VENDOR = "Kit Corporation"
UNINSTALL = r"Microsoft\Windows\CurrentVersion\Uninstall"


@pytest.fixture(scope="module")
def setup_exe(session_scratch):
    return build_setup(session_scratch)


@pytest.fixture(scope="module")
def authority(session_scratch):
    return CodeAuthority(session_scratch / "trusted")


@pytest.fixture
def site(windows, authority):
    authority.be_trusted_by(windows)
    (windows.folder / "site").mkdir()
    with WebServer(windows.folder / "site") as server:
        yield server


def installer(windows, **keys):
    return windows.recipe({"installer": {"creates": r"C:\Kit", **keys}})


def test_a_signature_stands_in_for_a_hash(windows, site, authority, setup_exe):
    windows.write("site/setup.exe", authority.sign(setup_exe, VENDOR))
    keys = {"url": f"{site.url}/setup.exe", "args": ["-s", "two words", r"/D=C:\Program Files\a"]}
    recipe = installer(windows, **keys, signer=VENDOR)
    assert f"signed by {VENDOR}" in windows.run("apply", recipe).stdout
    line = windows.drive / "Kit/line.txt"
    assert line.read_text().endswith(r' -s "two words" /D=C:\Program Files\a')

    site.requests.clear()
    line.unlink()
    line.parent.rmdir()
    windows.run(
        "apply", "--offline", installer(windows, **keys, signer=f"CN={VENDOR}, O={VENDOR}, C=US")
    )
    assert line.exists()
    assert site.requests == []


def test_nothing_runs_without_the_right_signature(windows, site, authority, setup_exe, scratch):
    genuine = authority.sign(setup_exe, VENDOR, through="authority")
    stranger, namesake = (CodeAuthority(scratch / name) for name in ("other", "trusted"))
    untrusted = "no authority that this machine trusts"
    recipe = installer(windows, url=f"{site.url}/setup.exe", signer=VENDOR)
    for served, said in [
        (genuine.replace(b"line.txt", b"lime.txt"), "has been changed since it was signed"),
        (authority.sign(setup_exe, f"{VENDOR} 2"), f"by '{VENDOR} 2', not by '{VENDOR}'"),
        (stranger.sign(setup_exe, VENDOR), untrusted),
        (stranger.sign(setup_exe, VENDOR, with_root=True), untrusted),
        (namesake.sign(setup_exe, VENDOR), untrusted),
        (authority.sign(setup_exe, VENDOR, through="customer"), untrusted),
        (authority.sign(setup_exe, VENDOR, use="serverAuth"), "not for signing programs"),
        (setup_exe.read_bytes(), "is not signed"),
        (b"<html>Please log in</html>", "is not a signed program"),
    ]:
        windows.write("site/setup.exe", served)
        assert said in windows.refusal("apply", recipe)
        assert not (windows.drive / "Kit").exists()

    # A right hash does not excuse a wrong signer, and what was refused is not kept.
    other = installer(windows, source=setup_exe, sha256=sha256(setup_exe), signer=VENDOR)
    assert "is not signed" in windows.refusal("apply", other)
    windows.write("site/setup.exe", genuine)
    windows.run("apply", installer(windows, url=f"{site.url}/setup.exe", signer=VENDOR))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("1618", "exit code 1618\nanother installation is running"),
        ("0x80070643", "exit code 0x80070643\nit met a fatal error"),
        ("0xE4000008", "exit code 0xE4000008\nno card was found"),
        ("256", "exit code 256\n"),
    ],
)
def test_a_failure_is_explained_and_not_taken_for_done(windows, setup_exe, code, said):
    recipe = installer(windows, source=setup_exe, failure_codes={"-469762040": "no card was found"})
    assert said in error_text(windows.json("apply", recipe, exit=1, env={"SETUP_EXIT": code}))
    assert "did not finish" in changes(windows.json("check", recipe, exit=2))[0]["why"]


@pytest.mark.parametrize(
    ("code", "keys", "exit"),
    [
        ("3010", {}, 4),
        ("1", {"reboot_codes": 1}, 4),
        ("0xC0000001", {"success_codes": 3221225473}, 0),
    ],
)
def test_a_code_can_mean_success_or_a_reboot(windows, setup_exe, code, keys, exit):
    windows.boot(1)
    recipe = installer(windows, source=setup_exe, **keys)
    windows.run("apply", recipe, exit=exit, env={"SETUP_EXIT": code})
    windows.boot(2)
    windows.run("check", recipe)


@pytest.mark.parametrize(
    "top", [r"HKEY_LOCAL_MACHINE\Software\Wow6432Node", r"HKEY_CURRENT_USER\Software"]
)
def test_what_is_installed_is_found_by_name_and_version(windows, setup_exe, top):
    entry = {"DisplayName": "KIT Driver 551.86", "DisplayVersion": "551.86 (x64)"}
    odd = {"DisplayName": 7}
    windows.set_registry({rf"{top}\{UNINSTALL}\kit": entry, rf"{CURRENT_VERSION}\Uninstall\a": odd})
    wanted = {
        "met": {"installed_version": ">= 551"},
        "old": {"installed_version": ">= 552"},
        "gone": {"creates": r"C:\Kit"},
        "other": {"installed": "Kit"},
    }
    keys = {"source": setup_exe, "installed": "Kit Driver *"}
    recipe = windows.recipe(*({"installer": {"id": n, **keys, **own}} for n, own in wanted.items()))
    steps = changes(windows.json("check", recipe, exit=2))
    assert {step["id"]: step["why"] for step in steps if step["kind"] == "installer"} == {
        "old": "KIT Driver 551.86 has the version '551.86 (x64)', which is not >= 552",
        "gone": r"C:\Kit is missing",
        "other": "no installed program is called 'Kit'",
    }


def test_a_package_is_installed_by_msiexec(windows):
    keys = {"source": build_package(windows.folder), "args": [r"INSTALLDIR=C:\Two Words"]}
    found = {"installed": "Kit Tools", "installed_version": "2.5"}
    windows.converge(windows.recipe({"installer": keys | found}))
    assert (windows.drive / "Two Words/kit.wxs").exists()


def test_variables_that_an_installer_overwrites_are_put_right_in_the_same_run(windows):
    windows.set_registry({USER_VARIABLES: {"KIT": "ours"}})
    script = windows.write(
        "setup.bat", f"reg add {USER_VARIABLES} /v KIT /d theirs /f\r\nmkdir C:\\Kit"
    )
    ours = {"environment": {"name": "site", "set": {"KIT": "ours"}}}
    windows.converge(windows.recipe({"installer": {"source": script, "creates": r"C:\Kit"}}, ours))
    assert stored(windows, USER_VARIABLES)["KIT"] == ("REG_SZ", "ours")
