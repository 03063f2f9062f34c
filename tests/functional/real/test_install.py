"""Each way to install, and then the shipped example, applied from outside any checkout."""

import os
import re
import shutil
from pathlib import Path

import pytest

from rigs import conda, debian, packages, rpm
from rigs.machine import Machine
from rigs.site import CACHE, REPOSITORY, call
from rigs.tree import snapshot

pytestmark = pytest.mark.real

EXAMPLE = "share/provision/examples/quickstart.yaml"
LINKED_IN = {"curl", "fmtlib", "libarchive", "libcli11", "libdtl", "nlohmann-json3", "spdlog"}
LINKED_IN |= {"bzip2", "gcc-runtime", "liblzma", "libtomlplusplus", "libutfcpp", "yaml-cpp", "zstd"}


def apply_example(user, prefix, home, server):
    user.flags = ["--mirror", f"{conda.ANACONDA}={server.url}"]
    user.converge(prefix / EXAMPLE)
    assert conda.installed(home / "micromamba/envs/quickstart")["python"].startswith("3.11.")
    assert 'export DATA="$HOME/data"' in (home / ".bashrc").read_text()
    assert (home / ".local/share/jupyter/kernels/quickstart/kernel.json").is_file()


def apply_example_inside(image, server):
    """As the root's ordinary user, with the provision on that user's PATH."""
    debian.add_authorities(image.root)  # The packages recommend them, and this root has no source.
    user = Machine(Path("provision"), image.folder / "user")
    user.env |= {"HOME": f"/home/{debian.USER}", "TMPDIR": None}
    user.wrapper = [debian.CHROOT, f"--userspec={debian.USER}:{debian.USER}", image.root]
    with debian.mounted("proc", image.root / "proc", "nosuid"):
        apply_example(user, Path("/usr"), image.user_home, server)


def bring(image, package):
    shutil.copy(package, image.root / "srv")
    return f"/srv/{package.name}"


def test_from_the_deb(dist, image, conda_server):
    before = snapshot(image.root / "usr").keys()
    image.apt("install", bring(image, packages.find(dist("linux"), "deb")))
    assert image.inside("dpkg", "--verify", "provision").output == ""
    apply_example_inside(image, conda_server)
    image.apt("remove", "provision")
    assert snapshot(image.root / "usr").keys() == before


def test_from_the_rpm(dist, rocky, conda_server, scratch):
    package = bring(rocky, packages.find(dist("linux"), "rpm"))
    # The root's glibc is Debian's, which rpm has no record of.
    too_old, oldest = (
        bring(rocky, rpm.Rpm("glibc", version, files={}).build(scratch / "glibc"))
        for version in ("2.12-1", "2.17-1")
    )
    assert "glibc >= 2.17" in rocky.dnf("install", too_old, package, exit=1).output
    rocky.dnf("install", oldest, package)
    assert rocky.inside("rpm", "--verify", "provision").output == ""
    apply_example_inside(rocky, conda_server)
    rocky.dnf("remove", "provision")
    assert list(rocky.root.glob("usr/*/provision")) == []
    assert list(rocky.root.glob("usr/share/*/provision")) == []
    assert not (rocky.root / "usr/share/ansible").exists()


def test_from_the_tarball(dist, ordinary, conda_server):
    prefix = ordinary.home / ".local"
    tarball = packages.find(dist("linux"), "tar.gz")
    ordinary.execute("mkdir", prefix)
    ordinary.execute("tar", "-xf", tarball, "-C", prefix, "--strip-components=1")
    ordinary.binary = prefix / "bin/provision"
    apply_example(ordinary, prefix, ordinary.home, conda_server)
    collections = {"ANSIBLE_COLLECTIONS_PATH": prefix / "share/ansible/collections"}
    manual = ordinary.execute("ansible-doc", "provision.fleet.apply", env=collections).stdout
    assert f"{prefix}/share/ansible" in manual


def test_from_a_clone(ordinary, conda_server, scratch):
    clone, prefix = scratch / "clone", scratch / "prefix"
    # Root may be reading a developer's repository.
    settings = ordinary.write("gitconfig", "[safe]\ndirectory = *\n")
    ordinary_git = {**os.environ, "GIT_CONFIG_GLOBAL": str(settings)}
    call("git", "clone", "--depth=1", REPOSITORY.as_uri(), clone, env=ordinary_git)
    # With the flags of scripts/test, ccache has the objects.
    call("cmake", "-G", "Ninja", "-S", ".", "-B", "build", "-DPROVISION_WERROR=ON", cwd=clone)
    call("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=clone)
    call("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    shutil.rmtree(clone)
    ordinary.binary = prefix / "bin/provision"
    apply_example(ordinary, prefix, ordinary.home, conda_server)


def test_from_the_zip(dist, windows):
    shutil.unpack_archive(packages.find(dist("windows"), "zip"), windows.home / "unpacked")
    (windows.binary,) = windows.home.glob("unpacked/*/provision.exe")
    version = windows.run("--version").stdout.split()[1]
    assert windows.binary.parent.name == f"provision-{version}-windows-x86_64"
    assert "windows10-cuda11.2-tf2.6" in windows.run("list").stdout
    assert windows.json("plan", "windows10-cuda11.2-tf2.6", "--fresh")["steps"]
    windows.converge(windows.recipe({"file": {"path": "~/note", "content": "applied"}}))
    assert (windows.home / "note").read_text() == "applied"


@pytest.mark.parametrize("form", packages.FORMS)
def test_a_package_has_its_notices_and_no_folder_of_the_builder(dist, form):
    folder = dist("windows" if form == "zip" else "linux")
    call("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=folder)
    files = packages.files(packages.find(folder, form))
    notices = {name.split("licences/")[1]: files[name] for name in files if "licences/" in name}
    own = {"glibc", "libopenssl", "zlib"}
    if form == "zip":
        own = {"libzlib", "mingw-w64", "openssl", "vc14_runtime"}
    libraries = {name.split("/")[0].removesuffix(".txt") for name in notices if notices[name]}
    assert libraries == LINKED_IN | own | {"common-licenses"}
    cited = re.findall(rb"/usr/share/(common-licenses/[\w.-]*\w)", b"\n".join(notices.values()))
    assert {name.decode() for name in cited} <= notices.keys()
    for place in (folder.parent, CACHE.parent):
        assert [name for name, data in files.items() if bytes(place) in data] == []
