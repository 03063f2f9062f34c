"""doctor --fix: with real apt, dpkg, ldconfig and pip, and stand-ins for the kernel's tools."""

import os
import shutil

import pytest
import yaml

from doctor_cases import ILL
from doctor_cases.packages import CENTOS
from rigs import conda, pip
from rigs.apt import Deb, Repository
from rigs.documents import changes, error_text, package_changes, validator
from rigs.nvidia_scripts import DKMS
from rigs.sickbed import CARD, KERNEL, LIB, Tree, ids
from rigs.tree import snapshot, touched
from rigs.web import WebServer

# Their plans need no package manager, so a small tree is enough to apply them.
BY_FILES = (
    *("condas_toolkit_off_the_path", "cudnn_off_the_path", "profiler_without_cupti"),
    *("tensorflow_2_16_1", "older_jit_linker_first", "libdevice_where_conda_puts_it"),
    *("kernel_of_the_systems_python", "centos_as_it_came", "cuda_source_twice"),
    "recipe_with_tensorrt_off_the_path",
)


@pytest.fixture
def tree(binary, scratch):
    return Tree(binary, scratch)


@pytest.fixture(scope="module")
def archive(session_scratch, keyring):
    repository = Repository(session_scratch / "doctor-apt", keyring, "doctor")
    headers = Deb(f"linux-headers-{KERNEL}", postinst=f"mkdir -p /lib/modules/{KERNEL}/build")
    names = ("tool", "libnvidia-ml1", "nvidia-driver", "unattended-upgrades", "gcc-99")
    repository.publish([headers, *map(Deb, names)], "stable")
    repository.publish([Deb("other")], "backports")
    repository.publish([Deb("flat")])
    with WebServer(repository.folder) as server:
        yield repository, server.url


@pytest.fixture
def debian(image, archive):
    archive[0].add_by_hand(image.root, archive[1])
    return image


def put(machine, path, text="", mode=0o644):
    return machine.write(machine.root / path.lstrip("/"), text, mode)


def fix(machine, *flags, exit=0):
    document = machine.json("doctor", "--fix", *flags, exit=exit)
    if document["run"]:
        validator("plan").validate(document["run"])
    return document


def fixed(machine, *flags):
    document = fix(machine, *flags)
    assert document["findings"] == []
    assert document["run"]["outcome"] == "changed"
    assert fix(machine, *flags)["run"] is None
    return document["mended"]


@pytest.mark.parametrize("name", BY_FILES)
def test_a_fault_that_files_fix_is_gone_afterwards(tree, as_root, name):
    ILL[name].make(tree)
    assert fixed(tree, *tree.subject) == [ILL[name].id]


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("added_and_never_built", "dkms install --force -m nvidia"),
        ("nouveau_has_the_card", "+blacklist nouveau"),
        ("module_not_loaded", "/etc/modules-load.d/provision-nvidia.conf"),
        ("wsl_without_the_bare_name", "/usr/lib/wsl/lib"),
    ],
)
def test_a_dry_run_shows_the_steps_and_changes_nothing(tree, name, step):
    ILL[name].make(tree)
    before = snapshot(tree.root)
    text = tree.run("doctor", "--fix", "--dry-run", exit=2).stdout
    assert step in text.partition("Plan for doctor-fix")[2]
    assert not touched(before, snapshot(tree.root))


def test_what_cannot_be_fixed_is_left_and_said(tree):
    tree.workstation().torch("2.4.1", None)
    assert fix(tree, exit=2)["run"] is None
    tree.put("/etc/yum.repos.d/a.repo", CENTOS + "# ${{ kept }} <path>\n")
    text = tree.run("doctor", "--fix", "--yes", exit=2).stdout
    assert "Fixed: centos-mirrorlist-gone" in text
    assert "1 fault left" in text
    assert "by hand: torch-cpu-build" in text
    vault = CENTOS.replace("mirrorlist=", "#mirrorlist=").replace("#baseurl", "baseurl")
    assert tree.at("/etc/yum.repos.d/a.repo").read_text() == (
        vault.replace("//mirror.", "//vault.") + "# ${{ kept }} <path>\n"
    )
    assert list(tree.state.rglob("journal.jsonl"))


def test_fix_takes_no_log(machine):
    assert "--log" in machine.refusal("doctor", "--fix", "--log", "-")


def test_three_faults_of_a_real_debian_are_fixed_in_one_run(debian, archive):
    debian.apt("install", "--download-only", "tool")
    debian.inside("sh", "-c", "dpkg --unpack /var/cache/apt/archives/tool_*.deb")
    stanza = f"Types: deb\nURIs: {archive[1]}\nSuites: stable\nComponents: main\n"
    put(debian, "/etc/apt/sources.list.d/old.sources", stanza)
    assert "Conflicting values" in debian.inside("apt-get", "update", exit=100).stderr
    put(debian, f"/boot/vmlinuz-{KERNEL}")
    put(debian, f"/lib/modules/{KERNEL}/modules.dep")
    for name in ("dkms.conf", "module"):
        put(debian, f"/usr/src/nvidia-535.9/{name}")
    put(debian, "/usr/sbin/dkms", DKMS, 0o755)
    faults = {"kernel-headers-missing", "dpkg-interrupted", "apt-signed-by-conflict"}

    before = snapshot(debian.root / "etc")
    preview = fix(debian, "--dry-run", exit=2)
    assert (set(ids(preview)), len(changes(preview["run"]))) == (faults, 4)
    assert not touched(before, snapshot(debian.root / "etc"))

    assert set(fixed(debian)) == faults
    assert debian.version("tool") == debian.version(f"linux-headers-{KERNEL}") == "1.0-1"
    assert (debian.root / f"lib/modules/{KERNEL}/updates/dkms/nvidia.ko").exists()
    debian.inside("apt-get", "update")


def test_a_step_that_fails_exits_1_and_the_fault_is_left(apt_image):
    with pytest.raises(AssertionError, match="broken-says-no"):
        apt_image.apt("install", "broken")
    document = fix(apt_image, exit=1)
    assert (ids(document), document["mended"]) == (["dpkg-interrupted"], [])
    assert "broken-says-no" in error_text(document["run"])


def test_the_real_loader_forgets_a_stub(image):
    stub = put(image, "/usr/local/cuda/lib64/stubs/libcuda.so")
    shutil.copy(image.root / LIB[1:] / "libz.so.1", stub.with_name("libz.so.1"))
    put(
        image, "/etc/ld.so.conf.d/cuda.conf", "/usr/local/cuda/lib64\n/usr/local/cuda/lib64/stubs\n"
    )
    image.inside("ldconfig")
    assert "/stubs/" in image.inside("ldconfig", "-p").stdout
    assert fixed(image) == ["libcuda-stub-34"]
    assert "/stubs/" not in image.inside("ldconfig", "-p").stdout


def test_a_repository_gets_its_key(image, archive):
    repository, url = archive
    put(image, "/etc/apt/sources.list.d/cuda.list", f"deb {url}/ /\n")
    assert "NO_PUBKEY" in image.inside("apt-get", "update", exit=100).output
    row = {"group": "cuda", "source": "this test", **repository.resource(url)}
    site = image.write("site/rows.yaml", yaml.safe_dump({"repositories": [row]}))
    assert fixed(image, "--catalog", site.parent) == ["apt-no-pubkey"]
    image.inside("apt-get", "update")


def test_purging_a_driver_inside_wsl_is_destructive(debian):
    debian.apt("install", "nvidia-driver", "libnvidia-ml1", "tool")
    put(debian, "/proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n")
    assert "--allow-destructive" in debian.refusal("doctor", "--fix")
    assert debian.version("nvidia-driver")
    assert fixed(debian, "--allow-destructive") == ["wsl-linux-driver"]
    assert (debian.version("libnvidia-ml1"), debian.version("tool")) == (None, "1.0-1")


def test_an_upgraded_driver_is_held_and_asks_for_a_reboot(live, archive):
    archive[0].add_by_hand(live.root, archive[1])
    names = ["nvidia-driver", "libnvidia-ml1", "unattended-upgrades"]
    live.run("apply", live.recipe({"package": {"name": names}}))
    live.put("/etc/apt/apt.conf.d/20auto-upgrades", 'APT::Periodic::Unattended-Upgrade "1";\n')
    live.put("/usr/src/nvidia-535.9/dkms.conf", "")
    live.put("/sys/module/nvidia/version", "535.1\n")
    live.put("/sys/module/nvidia_uvm/version", "535.1\n")
    document = fix(live, exit=4)
    assert ids(document) == ["driver-library-mismatch"]
    held = live.execute(*live.wrapper, "apt-mark", "showhold").stdout.split()
    assert held == ["libnvidia-ml1", "nvidia-driver"]

    assert fix(live, "--reboot", exit=4)["run"]["reboot"]["started"]
    live.put("/sys/module/nvidia/version", "535.9\n")
    assert "doctor-fix" in live.resume().stdout


def test_uvm_is_loaded_and_fabric_manager_started(live):
    live.put("/sys/module/nvidia/version", "535.9\n")
    live.put(f"{LIB}/libcuda.so.1", "")
    live.put("/usr/sbin/modprobe", "#!/bin/sh\nmkdir -p /sys/module/$1\n", 0o755)
    live.put(f"/lib/modules/{os.uname().release}/modules.dep", "")
    live.put("/dev/nvidia-nvswitch0", "")
    live.put("/usr/bin/nv-fabricmanager", "")
    unit = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
    live.put("/lib/systemd/system/nvidia-fabricmanager.service", unit)
    wanted = live.root / "etc/systemd/system/multi-user.target.wants"
    wanted.mkdir(parents=True, exist_ok=True)
    (wanted / "nvidia-fabricmanager.service").symlink_to(
        "/lib/systemd/system/nvidia-fabricmanager.service"
    )
    fix(live, exit=2)  # The stand-in for systemctl starts no process.
    assert (live.root / "sys/module/nvidia_uvm").exists()
    assert any(line.startswith("start nvidia-fabricmanager") for line in live.told())


def test_pip_lowers_numpy(machine, venv, scratch):
    for version in ("1.26.4", "2.1.0"):
        pip.publish(scratch / "index/simple", "numpy", version)
    venv.add("numpy", "2.1.0")
    venv.add("tensorflow_cpu", "2.14.0")
    machine.env["PATH"] = f"{venv.python.parent}{os.pathsep}{machine.env['PATH']}"
    with WebServer(scratch / "index") as server:
        document = fix(machine, "--mirror", f"{pip.PYPI}={server.url}/simple", exit=None)
    assert "numpy2-abi" in document["mended"]
    assert pip.installed(venv.python)["numpy"] == "1.26.4"


def test_the_kernels_gcc_is_installed(debian):
    put(debian, f"/boot/vmlinuz-{KERNEL}")
    put(debian, f"/lib/modules/{KERNEL}/build/.config", "CONFIG_GCC_VERSION=990100\n")
    put(debian, "/usr/src/nvidia-535.9/dkms.conf")
    put(debian, "/usr/bin/gcc")
    put(debian, "/usr/lib/gcc/x86_64-linux-gnu/11/crtbegin.o")
    assert package_changes(fix(debian, "--dry-run", exit=2)["run"]) == {"gcc-99": (None, "1.0-1")}


def test_dkmss_key_is_offered_for_enrolment(live):
    efi = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    live.put(efi, "\6\0\0\0\1")
    for name, text in (("vendor", "0x10de"), ("class", "0x030000"), ("device", "0x2204")):
        live.put(f"{CARD}/{name}", text)
    live.put(f"/lib/modules/{os.uname().release}/updates/nvidia.ko", "")
    live.put("/usr/src/nvidia-535.9/dkms.conf", "")
    live.put("/var/lib/dkms/mok.pub", "a certificate")
    steps = changes(fix(live, "--dry-run", exit=2)["run"])
    assert [step["kind"] for step in steps] == ["kernel_module", "reboot"]
    assert "mokutil --import" in " ".join(steps[0]["commands"][0])


def test_conda_lowers_what_conda_installed(conda_user, scratch):
    forge = conda.Channel(scratch / "channels/conda-forge")
    for version in ("2024.0", "2024.2"):
        forge.add("mkl", version)
    site = "lib/python3.11/site-packages/torch-1.13.1.dist-info/INSTALLER"
    forge.write_index()
    other = conda.Channel(scratch / "channels/pytorch")
    other.add("pytorch", "1.13.1", files={site: "conda", "bin/python": ""})
    other.write_index()
    prefix = conda_user.home / "env"
    environment = {"prefix": prefix, "channels": ["pytorch", "conda-forge"]}
    with WebServer(scratch / "channels") as server:
        conda_user.flags[-1] = f"{conda.ANACONDA}={server.url}"
        recipe = conda_user.recipe({"conda_env": {**environment, "packages": ["pytorch", "mkl"]}})
        conda_user.run("apply", recipe)
        conda_user.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
        assert "mkl-ijit-symbol" in fix(conda_user, exit=None)["mended"]
    records = sorted(file.name.rsplit("-", 1)[0] for file in prefix.glob("conda-meta/*.json"))
    assert records == ["mkl-2024.0", "pytorch-1.13.1"]
