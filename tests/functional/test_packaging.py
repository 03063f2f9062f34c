"""`cmake --install`, and the packages that are made of a program that is already built."""

import hashlib
import os
import shutil

import pytest

from rigs import packages
from rigs.machine import Machine
from rigs.packages import FORMS, files_below
from rigs.site import REPOSITORY, call
from rigs.tree import sha256, snapshot

COMMITTED = 1_700_000_000
COLLECTION = "ansible_collections/provision/fleet"
LEFT_BY_RUNS = ("examples/fleet/review.md", f"ansible/{COLLECTION}/plugins/__pycache__/a.pyc")
PROGRAMS = ("bin/provision", "mkosi.postinst", "slurm-health-check")
NOTICES = {"curl.txt": b"curl's notice\n", "zlib/LICENSE": b"zlib's notice\n"}
WINDOWS = {"provision.exe": b"MZ program", "zlib.dll": b"MZ library"}


def below(prefix, files):
    return {f"{prefix}/{name}": data for name, data in files.items()}


def shipped(folder):
    found = files_below(REPOSITORY / folder, f"{folder}/")
    kept = [n for n in found if n not in LEFT_BY_RUNS and "__pyc" not in n and "/." not in n]
    return {name: found[name] for name in kept}


MANUAL = {"README.md": (REPOSITORY / "README.md").read_bytes(), **shipped("docs")}
MAN_PAGE = MANUAL.pop("docs/provision.1")
DATA = shipped("examples") | shipped("schemas")


def installed(binary):
    completions = shipped("completions")
    collection = {name.split("/", 1)[1]: data for name, data in shipped("ansible").items()}
    return {
        "bin/provision": binary.read_bytes(),
        "share/man/man1/provision.1": MAN_PAGE,
        "share/bash-completion/completions/provision": completions["completions/provision.bash"],
        "share/fish/vendor_completions.d/provision.fish": completions["completions/provision.fish"],
        "share/zsh/vendor-completions/_provision": completions["completions/provision.zsh"],
        "share/zsh/site-functions/_provision": completions["completions/provision.zsh"],
        **below("share/doc/provision", MANUAL),
        **below("share/provision", DATA),
        **below("share/ansible/collections", collection),
    }


class Builder(Machine):
    """Someone with a strict umask, in a checkout that runs have left files in."""

    def __init__(self, program, folder, uid=None):
        self.tree, self.out = folder / "home/tree", folder / "home/out"
        super().__init__(self.tree / "scripts/releasing/package", folder, uid)
        sources = MANUAL | DATA | shipped("ansible") | shipped("cmake")
        sources |= shipped("completions") | shipped("docs")
        sources |= dict.fromkeys(LEFT_BY_RUNS, b"left")
        sources["CMakeLists.txt"] = (REPOSITORY / "CMakeLists.txt").read_bytes()
        inputs = below("tree", sources) | below("windows", WINDOWS | below("licences", NOTICES))
        for name, data in (inputs | {"provision": program}).items():
            self.write(self.home / name, data, 0o600)
        for name in ("scripts/releasing/package", "scripts/lib/machine.sh"):
            self.write(self.tree / name, (REPOSITORY / name).read_bytes(), 0o700)

    def commit(self):
        git = ["git", "-C", self.tree, "-c", "user.name=A", "-c", "user.email=a@example.org"]
        self.execute(*git, "init")
        date = {"GIT_COMMITTER_DATE": f"{COMMITTED} +0000"}
        self.execute(*git, "commit", "--allow-empty", "--message=Start", env=date)

    def pack(self, *args, **options):
        return self.execute(self.binary, "out", *args, cwd=self.home, umask=0o077, **options)

    def pack_all(self, **options):
        self.pack("linux", "provision", "windows/licences", **options)
        self.pack("windows", "windows", **options)
        return self.out


@pytest.fixture(scope="module")
def out(binary, session_scratch, ordinary_uid):
    builder = Builder(binary.read_bytes(), session_scratch / "packaging", ordinary_uid)
    builder.commit()
    return builder.pack_all()


@pytest.fixture
def builder(scratch):
    return Builder(b"a small program", scratch)


def test_cmake_installs_below_destdir(binary, machine):
    build, stage = machine.folder / "build", machine.folder / "stage"
    prefix = machine.folder / "prefix"
    call("cmake", "-G", "Ninja", "-S", REPOSITORY, "-B", build, f"-DCMAKE_INSTALL_PREFIX={prefix}")
    shutil.copy(binary, build / "provision")  # In place of compiling it again.
    call("cmake", "--install", build, env={**os.environ, "DESTDIR": str(stage)})

    assert not prefix.exists()
    assert files_below(stage) == below(str(prefix)[1:], installed(binary))
    staged = stage / prefix.relative_to("/")
    for name, entry in snapshot(staged).items():
        is_searchable = entry.type == "d" or name.endswith(PROGRAMS)
        assert entry.mode == (0o755 if is_searchable else 0o644), name
    example = staged / "share/provision/examples/quickstart.yaml"
    machine.execute(staged / "bin/provision", "validate", example)


def test_the_packages_are_named_for_the_programs_version(out, binary):
    version = call(binary, "--version").split()[1]
    assert set(os.listdir(out)) == {
        "SHA256SUMS",
        f"provision_{version}-1_amd64.deb",
        f"provision-{version}-1.x86_64.rpm",
        f"provision-{version}-linux-x86_64.tar.gz",
        f"provision-{version}-windows-x86_64.zip",
    }
    deb, rpm = packages.find(out, "deb"), packages.find(out, "rpm")
    fields = "--showformat=${Package} ${Version} ${Architecture}"
    assert call("dpkg-deb", "--show", fields, deb) == f"provision {version}-1 amd64"
    assert packages.query_rpm(rpm, "%{NEVRA}") == f"provision-{version}-1.x86_64"


@pytest.mark.parametrize("form", ["deb", "rpm", "tar.gz"])
def test_a_linux_package_holds_what_cmake_installs_and_the_notices(out, binary, form):
    found = packages.files(packages.find(out, form))
    if form == "deb":
        assert b"/usr/share/provision/licences" in found.pop("share/doc/provision/copyright")
    assert found == installed(binary) | below("share/provision/licences", NOTICES)


def test_the_zip_holds_the_windows_folder_and_the_manual(out):
    expected = WINDOWS | below("licences", NOTICES) | MANUAL | DATA
    assert packages.files(packages.find(out, "zip")) == expected


@pytest.mark.parametrize("form", FORMS)
def test_members_are_roots_readable_and_as_old_as_the_commit(out, form):
    owner = "" if form == "zip" else "root:root 0:0"
    for name, member in packages.members(packages.find(out, form)).items():
        mode = "-rwxr-xr-x" if name.endswith(PROGRAMS) else "-rw-r--r--"
        assert member[:3] in ((mode, owner, COMMITTED), ("drwxr-xr-x", owner, COMMITTED)), name


def test_sha256sums_lists_each_package(out):
    expected = {f"{sha256(file)}  {file.name}" for file in out.glob("provision*")}
    assert set((out / "SHA256SUMS").read_text().splitlines()) == expected


def test_the_deb_lists_the_hash_of_each_file(out):
    deb = packages.find(out, "deb")
    files = packages.files(deb).items()
    expected = {f"{hashlib.md5(data).hexdigest()}  usr/{name}" for name, data in files}
    assert set(call("dpkg-deb", "--info", deb, "md5sums").splitlines()) == expected


def test_the_rpm_does_not_name_the_builder(out):
    rpm = packages.find(out, "rpm")
    assert packages.query_rpm(rpm, "%{BUILDHOST} %{BUILDTIME}") == f"localhost {COMMITTED}"
    assert bytes(out.parents[1]) not in rpm.read_bytes()


def test_another_builder_makes_the_same_bytes(out, binary, scratch):
    other = Builder(binary.read_bytes(), scratch / "another place")
    other.env["TMPDIR"] = tmp = scratch / "tmp"  # rpmbuild takes no space in its own paths.
    tmp.mkdir()
    again = other.pack_all(env={"SOURCE_DATE_EPOCH": COMMITTED, "TZ": "JST-9"})
    assert (again / "SHA256SUMS").read_text() == (out / "SHA256SUMS").read_text()
    assert os.listdir(tmp) == []


def test_a_new_version_replaces_the_old_packages_of_its_system_only(builder):
    zip_name = packages.find(builder.pack_all(), "zip").name
    builder.write(builder.tree / "CMakeLists.txt", "project(provision VERSION 9.8 LANGUAGES CXX)\n")
    builder.pack("linux", "provision", "windows/licences")
    listed = (builder.out / "SHA256SUMS").read_text().split()[1::2]
    assert sorted(os.listdir(builder.out)) == sorted(["SHA256SUMS", *listed])
    assert (len(listed), [name for name in listed if "9.8" not in name]) == (4, [zip_name])


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["linux", "provision"], "usage:"),
        (["macos", "windows"], "usage:"),
        (["linux", "missing", "windows/licences"], "missing is no program"),
        (["linux", "provision", "../state"], "holds no licences"),
        (["windows", "tree"], "tree holds no provision.exe"),
    ],
)
def test_bad_input_makes_no_package(builder, args, complaint):
    assert complaint in builder.pack(*args, exit=1).stderr
    assert not builder.out.exists()
