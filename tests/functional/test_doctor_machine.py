"""doctor on a machine: small trees, a real Debian root, and the machine that runs the tests."""

import fcntl
import os
import re

import pytest
import yaml

from doctor_cases import HEALTHY, ILL
from doctor_cases.packages import cuda_source
from rigs import binaries, cuda
from rigs.documents import parse
from rigs.sickbed import DRIVER, ENV, HOME, KERNEL, Tree, ids
from rigs.site import REPOSITORY
from rigs.tree import snapshot, touched


@pytest.fixture
def tree(binary, scratch):
    return Tree(binary, scratch)


@pytest.mark.parametrize("name", ILL)
def test_a_fault_is_found_alone_and_nothing_changes(tree, scratch, name):
    case = ILL[name]
    case.make(tree)
    before = snapshot(scratch)
    document = tree.doctor()
    assert ids(document) == [case.id], document
    (finding,) = document["findings"]
    assert case.says in "\n".join([*finding["evidence"], finding["fix"]])
    assert finding["cause"]
    assert finding["mendable"] is case.fixable
    assert not touched(before, snapshot(scratch))


@pytest.mark.parametrize("name", HEALTHY)
def test_a_near_miss_gives_no_finding(tree, name):
    HEALTHY[name](tree)
    document = tree.doctor(exit=0)
    assert document["findings"] == []
    assert not [
        note for note in document["notes"] if re.search("could be examined|Python was", note)
    ]


def test_the_table_in_the_docs_is_true():
    page = (REPOSITORY / "docs/doctor.md").read_text()
    unseen = re.search(r"^Only a log can show(.*?)^doctor finds every other", page, re.M | re.S)[1]
    fixing = page.partition("## Fixing")[2].partition("## Logs")[0]
    first_cells = "".join(re.findall(r"^\| (`[^|]*)", fixing, re.M))
    catalog = REPOSITORY / "catalog"
    known = [
        row["id"] for row in yaml.safe_load((catalog / "failures.yaml").read_text())["failures"]
    ]
    fixes = yaml.safe_load((catalog / "doctor.yaml").read_text())["mends"]
    assert set(known) ^ set(re.findall("`(.*?)`", unseen)) == {
        "dpkg-lock",  # It takes a process, and has a test of its own.
        "zlibwapi-missing",  # It takes Wine.
        *(case.id for case in ILL.values()),
    }
    fixable = set(re.findall("`(.*?)`", first_cells))
    assert fixable == {case.id for case in ILL.values() if case.fixable}
    assert fixable == {id for row in fixes for id in row["findings"]}


def test_a_held_lock_is_not_taken_for_an_interrupted_run(tree):
    tree.put("/var/lib/dpkg/updates/0001")
    with tree.at("/var/lib/dpkg/lock-frontend").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        document = tree.doctor()
    assert ids(document) == ["dpkg-lock"]
    assert f"process {os.getpid()}" in document["findings"][0]["evidence"][0]


def test_causes_come_first_and_the_text_says_what_fix_can_do(tree):
    tree.workstation(module=False).torch("2.2.2", None).wheel("numpy", "2.0.0")
    tree.remove(f"/lib/modules/{KERNEL}/build")
    found = ids(tree.doctor())
    assert found[0] == "kernel-headers-missing"
    assert set(found[1:]) == {"numpy2-abi", "torch-cpu-build"}
    text = tree.run("doctor", exit=2).stdout
    assert "can fix: kernel-headers-missing, numpy2-abi\n" in text
    assert "by hand: torch-cpu-build\n" in text


def test_notes_say_what_was_not_examined_or_is_harmless(tree):
    assert "no /proc or /sys" in tree.run("doctor").stdout
    tree.wsl().tensorflow().link("/proc/77/fd/3", "/dev/nvidia0")
    tree.put("/proc/77/comm", "Xorg\n")
    tree.put("/proc/77/status", "Uid:\t0\t0\t0\t0\n")
    text = tree.run("doctor").stdout
    assert "wsl-libcuda-not-symlink" in text
    assert "cudnn-init-failed" in text


def test_a_refused_recipe_is_a_note_and_a_broken_one_an_error(tree):
    tree.torch("2.2.2").wheel("numpy", "2.0.0")
    tree.wants(target={"os": "rocky"})
    document = tree.doctor()
    assert ids(document) == ["numpy2-abi"]
    assert "would refuse this recipe" in document["notes"][0]
    assert "stak" in tree.refusal("doctor", tree.recipe(stak={}))


def test_a_keyring_is_searched_for_the_catalogs_key(tree, apt_repository):
    cuda_source(tree)
    tree.put("/etc/apt/trusted.gpg.d/old.gpg", (apt_repository.folder / "key.gpg").read_bytes())
    assert ids(tree.doctor()) == ["apt-no-pubkey"]
    url = tree.at("/etc/apt/sources.list.d/cuda.list").read_text().split()[1]
    repository = apt_repository.resource(url)["repository"]
    row = {"group": "cuda", "repository": repository, "source": "this test"}
    site = tree.write("site/rows.yaml", yaml.safe_dump({"repositories": [row]}))
    tree.doctor("--catalog", site.parent, exit=0)


def test_unreadable_and_odd_files_leave_the_rest_examined(tree):
    tree.workstation().torch("2.2.2").wheel("numpy", "2.0.0")
    tree.put("/etc/ld.so.cache", b"glibc-ld.so.cache1.1" + b"\xff" * 90)
    tree.put("/etc/ld.so.conf.d/loop.conf", "include /etc/ld.so.conf\n")
    tree.link("/etc/apt/sources.list", "sources.list")
    tree.add(f"{HOME}/.bashrc", "A=" + '"${A:+' * 5000)
    document = tree.doctor()
    assert ids(document) == ["numpy2-abi"]
    assert any("sources.list" in note for note in document["notes"])


def test_the_real_loaders_cache_decides(image):
    """A listed folder counts only once ldconfig has run."""
    assert image.json("doctor")["findings"] == []
    site = image.root / "opt/env/lib/python3.11/site-packages"
    runtime = binaries.library(image.root / "opt/cuda/libcudart.so.12")
    binaries.library(site / f"fast{binaries.SUFFIX}", needs=[runtime])
    image.write(image.root / "opt/env/bin/python", "")
    image.write(image.root / "opt/env/pyvenv.cfg", "")
    image.write(image.root / "etc/environment", "PATH=/opt/env/bin\n")
    image.write(image.root / "etc/ld.so.conf.d/cuda.conf", "/opt/cuda\n")
    assert ids(image.json("doctor", exit=2)) == ["cudart-missing"]
    image.inside("ldconfig")
    assert image.json("doctor")["findings"] == []


def found_here(machine, *args, **options):
    """On the machine that runs the tests, whose apt may be at work meanwhile."""
    result = machine.execute(*machine.command("doctor", "--json", *args), exit=None, **options)
    return [id for id in ids(parse("doctor", result.stdout)) if id != "dpkg-lock"]


@pytest.mark.parametrize("who", ["machine", "ordinary"])
def test_this_machine_is_healthy_and_stays_as_it_is(request, who):
    machine = request.getfixturevalue(who)
    before = snapshot(machine.folder)
    assert found_here(machine) == []
    assert not touched(before, snapshot(machine.folder))


def test_a_user_who_cannot_see_the_lock_takes_no_running_dpkg_for_a_wreck(ordinary, as_root, tree):
    tree.put("/var/lib/dpkg/updates/0001")
    tree.put("/var/lib/dpkg/lock-frontend", mode=0o640)
    assert ids(ordinary.json("doctor", "--root", tree.root, exit=2)) == ["dpkg-interrupted"]
    tree.put("/proc/90/comm", "dpkg\n")
    assert "dpkg is running" in ordinary.run("doctor", "--root", tree.root).stdout


@pytest.mark.parametrize(
    ("code", "expected"),
    [(0, []), (34, ["libcuda-stub-34"]), (802, ["fabric-manager-802"])],
)
def test_a_real_start_of_cuda_is_diagnosed(machine, code, expected):
    cuda.install_driver(machine)
    env = {"STANDIN_CUDA_FAULT": code, "STANDIN_CUDA_FAULT_CALL": "cuInit"} if code else {}
    assert found_here(machine, env=env) == expected


def test_a_recipes_environment_is_activated(machine):
    prefix = machine.home / "env"
    machine.write(prefix / "stubs/libcuda.so", "")
    script = 'if true; then export LD_LIBRARY_PATH="$(echo "$CONDA_PREFIX")/stubs"; fi\n'
    machine.write(prefix / "etc/conda/activate.d/stubs.sh", script)
    recipe = machine.recipe(stack={"python": {"version": "3.11", "prefix": prefix}})
    assert found_here(machine) == []
    assert found_here(machine, recipe) == ["libcuda-stub-34"]


SECRETS = ("mallory", "trent", "gpubox", "corp.example", "hunter2", "sesame", "/home/", "lab-node")


@pytest.fixture
def private(tree):
    tree.workstation().torch("2.2.2").wheel("numpy", "2.0.0")
    tree.name_card("NVIDIA GeForce RTX 3090")
    tree.deb("nvidia-driver-535", f"{DRIVER}-0ubuntu1", "hold ok installed")
    tree.put("/etc/hostname", "gpubox.corp.example\n")
    tree.add("/etc/passwd", "trent:x:1207:1207::/data/trent:/bin/sh")
    tree.export("LD_LIBRARY_PATH=/scratch/Mallory/lib:/data/trent/lib:/net/gpubox/lib")
    tree.export("HF_TOKEN=sesame\nexport XLA_FLAGS=--password=sesame")
    url = "https://bot:hunter2@apt.corp.example/cuda"
    tree.put("/etc/apt/sources.list", f"deb [signed-by=/k.gpg] {url} /\ndeb {url} /\n")
    return tree


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_report_has_the_facts_and_names_nobody(private, flags):
    output = private.run("doctor", "--report", *flags, exit=2).output
    version = private.run("--version").stdout.split()[1]
    for fact in (version, "ubuntu 22.04", KERNEL, "RTX 3090", f"{DRIVER}-0ubuntu1 held", "2.2.2"):
        assert fact in output
    assert ENV.replace(HOME, "~") in output
    assert "numpy2-abi" in output
    assert "apt-signed-by-conflict" in output
    assert [secret for secret in SECRETS if secret in output.lower()] == []


def test_a_report_of_a_log_hides_the_names_of_another_machine(private):
    log = (
        "Mar  3 10:00:01 lab-node kernel: NVRM: API mismatch: the client has the version 550.1\n"
        "/home/peggy/run.py: token=sesame peggy: libcudnn.so.8: cannot open shared object file\n"
        "victor@10.1.2.3 C:\\Users\\walter\\a.py: Torch not compiled with CUDA enabled\n"
    )
    document = private.json("doctor", "--report", "--log", "-", input=log, exit=2)
    assert {"driver-library-mismatch", "cudnn-missing", "torch-cpu-build"} == set(ids(document))
    assert document["report"]["driver"]["loaded"] == DRIVER
    hidden = ("lab-node", "peggy", "sesame", "victor", "10.1.2.3", "walter", "mallory")
    assert [name for name in hidden if name in str(document)] == []
