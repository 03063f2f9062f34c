"""An environment has one set of pins, whichever steps install into it, and it keeps working."""

import pytest

from rigs import conda, pip
from rigs.documents import changes, package_changes
from rigs.package_requests import environment, in_venv
from rigs.tree import snapshot, touched
from rigs.web import WebServer

pytestmark = pytest.mark.tier("python")


@pytest.fixture(scope="module")
def index(session_scratch):
    folder = session_scratch / "frameworks/simple"
    pip.publish_frameworks(folder)
    return folder.as_uri()


@pytest.fixture
def lab(machine, venv, index):
    """Its recipes take torch from one index, and all else from a mirror of PyPI."""

    class Lab:
        def recipe(self, torch, *others):
            return machine.recipe(in_venv(torch, index=index), *([in_venv(*others)] * bool(others)))

        def pip(self, *arguments, exit=0):
            return machine.execute(venv.python, "-m", "pip", *arguments, exit=exit)

        def install(self, *requirements):
            self.pip("install", "--index-url", index, *requirements)

        def works(self, *modules):
            machine.execute(venv.python, "-c", f"import {', '.join(modules)}")
            self.pip("check")
            return pip.installed(venv.python)

    machine.flags += ["--mirror", f"{pip.PYPI}={index}/"]
    return Lab()


@pytest.mark.parametrize("installed", [[], ["torch==1.0"], ["vllm==1.0"]])
def test_a_clash_between_two_steps_is_refused_before_any_change(machine, lab, installed):
    if installed:
        lab.install(*installed)
    before = snapshot(machine.home)
    text = machine.refusal("apply", lab.recipe("torch==2.0", "vllm==1.0"))
    assert "vllm 1.0 depends on torch==1.0" in text
    assert touched(before, snapshot(machine.home)) == set()


def test_a_clash_is_refused_before_its_python_exists(conda_user, index):
    def recipe(vllm):
        return conda_user.recipe(
            environment("python=3.11", "pip"),
            {"pip": {"env": "work", "packages": ["torch==2.0"], "index": index}},
            {"pip": {"env": "work", "packages": [vllm], "index": index + "/"}},
        )

    before = snapshot(conda_user.home)
    assert "depends on torch==1.0" in conda_user.refusal("apply", recipe("vllm==1.0"))
    assert touched(before, snapshot(conda_user.home)) == set()
    assert package_changes(conda_user.json("apply", recipe("vllm")))["vllm"] == (None, "2.0")


def test_a_change_of_torch_moves_what_is_tied_to_it_and_undo_moves_it_back(machine, lab):
    machine.converge(lab.recipe("torch==2.0", "vllm"))
    first = lab.works("torch", "vllm")
    machine.converge(lab.recipe("torch==1.0", "vllm"))
    versions = lab.works("torch", "vllm")
    assert versions["vllm"] == "1.0"
    assert [name for name in versions if "nvidia" in name] == ["nvidia_cudnn_cu12"]
    machine.run("undo")
    assert lab.works("torch", "vllm") == first


def test_a_locked_change_removes_the_old_cuda_wheels_too(machine, lab):
    for torch in ("torch==2.0", "torch==1.0"):
        machine.run("lock", lab.recipe(torch))
        machine.converge(lab.recipe(torch), "--locked")
    assert "nvidia_cudnn_cu13" not in lab.works("torch")


def test_a_cuda_wheel_that_the_users_package_needs_stays(machine, venv, lab):
    machine.converge(lab.recipe("torch==2.0"))
    venv.add("mine", "1.0", 'nvidia-cudnn-cu13; extra == "gpu"')
    assert "nvidia-cudnn-cu13" not in package_changes(
        machine.json("plan", lab.recipe("torch==1.0"))
    )


def test_an_earlier_step_heeds_a_later_pin(machine, lab):
    run = machine.converge(lab.recipe("torch==2.0", "numlib<2"))
    assert len(changes(run)) == 1
    assert lab.works("torch")["numlib"] == "1.0"


def test_a_later_pin_that_the_earlier_index_lacks_is_no_obstacle(machine, lab, index):
    pip.publish(machine.folder / "other", "numlib", "1.5")
    other = in_venv("numlib==1.5", index=(machine.folder / "other").as_uri())
    machine.converge(machine.recipe(in_venv("torch==2.0", index=index), other))
    assert lab.works("torch")["numlib"] == "1.5"


def test_a_later_step_does_not_swap_the_build_of_torch(machine, lab):
    pip.publish(machine.folder / "cu126", "torch", "2.0+cu126")
    first = in_venv("torch", index=(machine.folder / "cu126").as_uri())
    assert "2.0+cu126" in machine.refusal("apply", machine.recipe(first, in_venv("vllm==1.0")))


def test_breaking_a_hand_installed_package_is_destructive(machine, lab):
    machine.converge(lab.recipe("torch==1.0"))
    lab.install("xformers==1.0")
    recipe = lab.recipe("torch==1.1")
    assert "xformers needs torch==1.0" in machine.run("apply", recipe, exit=3).output
    lab.works("xformers")
    machine.converge(recipe, "--allow-destructive")
    (warning,) = machine.json("check", recipe)["warnings"]
    assert "xformers needs torch==1.0" in warning


def test_a_solution_that_spares_a_hand_installed_package_is_preferred(machine, lab):
    lab.install("oldstats")
    machine.converge(machine.recipe(in_venv("plots")))
    assert lab.works("plots", "oldstats")["plots"] == "1.0"


def test_removing_what_a_hand_installed_package_needs_is_destructive(machine, lab):
    lab.install("plots")
    recipe = machine.recipe(in_venv("numlib", state="absent"))
    assert "plots needs numlib" in machine.run("apply", recipe, exit=3).output


def test_a_dependency_of_the_wrong_version_is_drift(machine, lab):
    recipe = machine.recipe(in_venv("plots==2.0"))
    machine.converge(recipe)
    lab.install("numlib==1.0")
    assert "plots needs numlib>=2" in machine.run("check", recipe, exit=2).stdout
    machine.converge(recipe)
    lab.works("plots")


def test_a_lost_library_is_drift_and_comes_from_its_own_index(machine, venv, lab):
    recipe = lab.recipe("torch==2.0", "vllm")
    machine.converge(recipe)
    (venv.site / "nvidia/cudnn/lib/libcudnn.so.9").unlink()
    assert "libcudnn.so.9" in machine.run("check", recipe, exit=2).stdout
    (step,) = changes(machine.converge(recipe))
    assert "--index-url" in str(step["commands"])
    lab.works("vllm")


def test_a_package_with_an_edit_is_replaced_only_with_a_backup(machine, venv, lab):
    machine.converge(machine.recipe(in_venv("numlib==1.0")))
    (venv.site / "numlib.py").write_text("my_patch = 1\n")
    recipe = machine.recipe(in_venv("numlib==2.0"))
    assert "numlib.py" in machine.run("apply", recipe, exit=3).output
    machine.converge(recipe, "--allow-destructive")
    files = [file for file in machine.state.rglob("*") if file.is_file()]
    assert b"my_patch = 1\n" in [file.read_bytes() for file in files]


def test_a_package_that_the_user_built_is_not_replaced_unasked(machine, lab, index):
    lab.pip("install", f"{index}/numlib/numlib-1.0-py3-none-any.whl")
    machine.run("apply", machine.recipe(in_venv("numlib==2.0")), exit=3)
    assert lab.works("numlib")["numlib"] == "1.0"


@pytest.mark.parametrize("comes_first", [True, False])
def test_the_user_site_does_not_hide_the_environment(conda_user, index, comes_first):
    python = conda_user.home / "micromamba/envs/work/bin/python"
    packages = {"pip": {"env": "work", "packages": ["numlib==2.0"], "index": index}}
    recipe = conda_user.recipe(environment("python=3.11", "pip"), packages)
    if not comes_first:
        conda_user.converge(recipe)
    for name in ("numlib", "mine"):
        for path, text in pip.distribution(name, "1.0").items():
            conda_user.write(f"home/.local/{conda.SITE_PACKAGES}/{path}", text)
    if not comes_first:
        assert "hides" in conda_user.run("check", recipe, exit=2).stdout
    conda_user.converge(recipe)
    conda_user.execute(python, "-c", "import mine, numlib; assert numlib.version == '2.0'")


def test_the_user_site_does_not_hide_condas_packages(conda_user):
    python = conda_user.home / "micromamba/envs/work/bin/python"
    recipe = conda_user.recipe(environment("python=3.11", "tinylib"))
    conda_user.converge(recipe)
    for path, text in pip.distribution("tinylib", "0.1").items():
        conda_user.write(f"home/.local/{conda.SITE_PACKAGES}/{path}", text)
    conda_user.run("check", recipe, exit=2)
    conda_user.converge(recipe)
    conda_user.execute(python, "-c", "import tinylib; assert tinylib.version == '1.0'")


@pytest.mark.parametrize("setting", ["target", "prefix", "root"])
def test_pips_own_destination_is_ignored_and_its_index_is_not(machine, venv, index, setting):
    text = f"[global]\nindex-url = {index}\n[install]\n{setting} = {machine.folder}/elsewhere\n"
    machine.write("home/.config/pip/pip.conf", text)
    machine.converge(machine.recipe(in_venv("numlib")))
    assert pip.installed(venv.python)["numlib"] == "2.0"
    assert not (machine.folder / "elsewhere").exists()


def test_a_python_without_pip_is_named_as_the_cause(machine):
    machine.execute("python3", "-m", "venv", "--without-pip", machine.home / "venv")
    assert "ensurepip" in machine.refusal("apply", machine.recipe(in_venv("numlib")))


def test_a_free_threaded_python_has_its_own_folder(machine):
    """conda-forge's python-freethreading has bin/python3.14 and lib/python3.14t."""
    machine.write("home/free/bin/python3.14", "", 0o755)
    machine.write("home/free/lib/python3.14t/os.py", "")
    for path, text in pip.distribution("numlib", "1.0").items():
        machine.write(f"home/free/lib/python3.14t/site-packages/{path}", text)
    body = {"python": "~/free/bin/python3.14", "packages": ["numlib"]}
    machine.run("check", machine.recipe({"pip": body}))


@pytest.mark.parametrize("key", ["index", "extra_indexes", "find_links"])
def test_a_password_is_not_on_pips_command_line(machine, venv, index, session_scratch, key):
    log = machine.folder / "arguments"
    hook = f"import sys; open({str(log)!r}, 'a').write(open('/proc/self/cmdline').read())\n"
    (venv.site / "watch.pth").write_text(hook)
    with WebServer(session_scratch / "frameworks") as server:
        url = server.url.replace("//", "//me:invented7Qx93@") + "/simple"
        keys = {"index": (machine.folder / "tmp").as_uri()}
        keys[key] = url + "/numlib/" if key == "find_links" else url
        machine.run("apply", machine.recipe(in_venv("numlib", **keys)))
    assert pip.installed(venv.python)["numlib"] == "2.0"
    assert "--no-deps" in log.read_text()
    assert "invented7Qx93" not in log.read_text()
