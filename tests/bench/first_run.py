"""The two old Ubuntu stacks from nothing: by provision, by a shell script, and by Ansible.

The others get provision's own commands, and copies of the small files that it has written.
"""

import json
import shlex
import shutil
from contextlib import closing
from functools import partial

import yaml

from bench import heavy_vendors
from bench.arena import ANSIBLE, seconds, time_once
from bench.mirror import serving
from rigs import apt, conda, debian, nvidia_debs, pip
from rigs.rehearsal import NVIDIA, Stage
from rigs.site import call
from rigs.tree import sha256

HOME = f"/home/{debian.USER}"
AS_USER = f"runuser -u {debian.USER} -- env HOME={HOME} PIP_DISABLE_PIP_VERSION_CHECK=1 "
MICROMAMBA = f"{HOME}/.local/share/provision/bin/micromamba"


def _arguments(plan, program, kind):
    """What the plan's commands of that kind ask for, without their flags."""
    commands = [step["commands"][0] for step in plan["steps"] if step["kind"] == kind]
    return [
        [word for word in words[words.index("install") + 1 :] if word[0] not in "-$"]
        for words in commands
        if words[0].endswith(program)
    ]


class Race:
    def __init__(self, arena, recipe, url, keyring):
        self.arena, self.recipe, self.url = arena, recipe, url
        self.site, self.start = arena.folder / "site", arena.folder / "start"
        self.image = debian.Image(arena.binary, arena.folder / "image", arena.root)
        self.image.timeout = 3000
        self.image.flags += [f"--mirror={conda.ANACONDA}={url}/conda"]
        self.image.flags += [f"--mirror={pip.PYPI}={url}/pypi"]
        # pip wants this for any mirror without TLS, but for one on loopback, and caches only then.
        arena.put("/etc/pip.conf", "[global]\ntrusted-host = 127.0.0.1\n")
        self.stage = Stage(self.image, self.site, url, keyring)
        self.apply_flags = ["--no-first-boot", "--json"]
        self.piece = heavy_vendors.ballast(arena.binary)
        self.preview = json.loads(call(arena.binary, "plan", recipe, "--fresh", "--json"))

    def asked_of_pip(self):
        return _arguments(self.preview, "", "pip")

    def pip_commands(self, python, *flags):
        install = f"{AS_USER}{python} -m pip install --no-cache-dir --index-url {self.url}/pypi "
        return [install + shlex.join([*flags, *names]) for names in self.asked_of_pip()]

    def end_state(self, python):
        listing = self.arena.inside("dpkg-query", "-Wf", r"${Status} ${Package} ${Version}\n")
        wheels = self.arena.inside("sh", "-c", f"{AS_USER}{python} -m pip list --format=freeze")
        cudnn = self.arena.root.glob("usr/local/cuda-*/*/*cudnn*")
        files = [f"{path.name} {path.stat().st_size}" for path in cudnn]
        return {*listing.splitlines(), *wheels.splitlines(), *files}

    def small_files(self, document):
        """Commands that put them in place: those for apt, which come first, and the others."""
        commands = [], []
        for operation in (each for step in document["steps"] for each in step["operations"]):
            if operation["type"] in ("write", "link"):
                path = operation["path"]
                copy = self.start / "srv/kept" / path[1:]
                copy.parent.mkdir(parents=True, exist_ok=True)
                call("cp", "-a", self.arena.root / path[1:], copy)
                if path.endswith((".list", ".pref")):
                    text = copy.read_text().replace("https://", f"{self.url}/")
                    copy.write_text(text.replace(f'"{NVIDIA.split("/")[0]}"', '"127.0.0.1"'))
                late = not path.startswith("/etc/apt")
                commands[late].append(f"cd /srv/kept && cp -a --parents {path[1:]} /")
        return commands

    def run(self, python, rest):
        """`rest` has the commands that follow apt's."""
        arena, root = self.arena, self.arena.root
        call("cp", "-a", root, self.start)
        said = []
        apply = partial(self.image.run, "apply", self.recipe, *self.apply_flags)
        own = time_once(lambda: said.append(apply()))
        with debian.mounted("proc", root / "proc", "nosuid"):  # The loader needs it for $ORIGIN.
            wanted = self.end_state(python)
        early, late = self.small_files(json.loads(said[0].stdout))
        holds = " ".join(self.image.marked("hold"))
        names = [name for each in _arguments(self.preview, "apt-get", "package") for name in each]
        # The preview is for Ubuntu, whose old apt needs a package that Debian's does not.
        names = [name for name in names if name != "apt-transport-https"]
        rest = [f"apt-mark hold {holds}", *rest, *late]

        install = "apt-get install --yes --no-install-recommends " + shlex.join(names)
        script = "\n".join(["set -e", *early, "apt-get update", install, *rest])
        tasks = [
            {"shell": "\n".join(early)},
            {"apt": {"name": names, "update_cache": True, "install_recommends": False}},
            *({"shell": each} for each in (*rest[: -len(late)], "\n".join(late))),
        ]
        play = yaml.safe_dump([{"hosts": "all", "gather_facts": False, "tasks": tasks}])
        times = []
        for text, program in ((script, ["sh"]), (play, ANSIBLE)):
            with arena.running_root(self.start):
                times.append(time_once(partial(arena.inside, *program, arena.put("/srv/x", text))))
                assert not (other := self.end_state(python) ^ wanted), (program, sorted(other))
        said = f"{seconds(own)}: {own / times[0]:.2f} of the script's {seconds(times[0])}. "
        said += f"Ansible: {seconds(times[1])}"
        is_met = own <= 0.7 * times[0] and own < times[1]
        return f"First run of `{self.recipe}`", said, "0.7, and ahead of Ansible", is_met


def _racing(recipe, stock):
    def part(arena):
        (arena.folder / "site").mkdir()
        keyring = apt.Keyring(arena.folder / "gnupg")
        with closing(keyring), serving(arena.folder / "site") as url:
            arena.fresh_root()
            race = Race(arena, recipe, url, keyring)
            yield race.run(*stock(race))

    return part


def _stock_bionic(race):
    counts = {"libnvidia-compute-525_*": 8, "cuda-nvcc-10-1_*": 22, "libcublas10_10.2.1*": 3}
    heavy_vendors.weigh_down_debs(race.stage.pose_as_ubuntu("18.04"), race.piece, counts)
    path = f"{NVIDIA}/machine-learning/repos/ubuntu1804/x86_64"
    learning = race.stage.apt(path, "7fa2af80.pub", nvidia_debs.machine_learning())
    counts = {"libcudnn7_7.6.4*": 4, "libcudnn7-dev_7.6.4*": 4}
    counts |= {"libnvinfer6_*10.1_*": 2, "libnvinfer-dev_*10.1_*": 2}
    heavy_vendors.weigh_down_debs(learning, race.piece, counts)
    prefix, wheels = heavy_vendors.python_with_wheels("3.7", *race.asked_of_pip()[0])
    heavy_vendors.publish_python(race.site, prefix, wheels)

    environment = f"{HOME}/micromamba/envs/tf-gpu"
    folder = MICROMAMBA.removesuffix("/bin/micromamba")
    return f"{environment}/bin/python", [
        f"{AS_USER}mkdir -p {folder}",
        f"curl -fsS {race.url}/conda/{conda.MICROMAMBA} -o /tmp/m.tar.bz2",
        f"{AS_USER}python3.11 -m tarfile --extract /tmp/m.tar.bz2 {folder}",
        f"{AS_USER}{MICROMAMBA} create --yes --prefix {environment} --override-channels"
        f" --channel {race.url}/conda/conda-forge python=3.7 pip",
        *race.pip_commands(f"{environment}/bin/python"),
    ]


def _stock_xenial(race):
    # This TensorFlow links against libraries that the stand-in toolkit lacks, so it cannot verify.
    race.apply_flags.append("--skip-verify")
    counts = {"nvidia-418_*": 4, "cuda-nvcc-9-0_*": 20}
    heavy_vendors.weigh_down_debs(race.stage.pose_as_ubuntu("16.04"), race.piece, counts)
    tarball = race.stage.cudnn_tarball(
        "7.3.0.29", lambda tgz: heavy_vendors.weigh_down(tgz, race.piece, "cuda/lib64/libcudnn", 7)
    )
    wanted = [name for names in race.asked_of_pip() for name in names]
    prefix, wheels = heavy_vendors.python_with_wheels("3.5", *wanted)
    heavy_vendors.publish_python(race.site, prefix, wheels)
    # In place of Ubuntu's own Python 3.5.
    root = race.arena.root
    shutil.copytree(prefix, root / "opt/python", symlinks=True)
    (root / "usr/bin/python3").unlink()
    (root / "usr/bin/python3").symlink_to("/opt/python/bin/python3.5")

    return "/usr/bin/python3", [
        f"curl -fsS {race.url}/{tarball.relative_to(race.site)} -o /tmp/cudnn.tgz",
        f"echo '{sha256(tarball)}  /tmp/cudnn.tgz' | sha256sum --check",
        "tar -xf /tmp/cudnn.tgz -C /usr/local/cuda-9.0 --strip-components=1 -h",
        *race.pip_commands("/usr/bin/python3", "--user"),
    ]


bionic = _racing("ubuntu1804-cuda10.1-tf2.1", _stock_bionic)
xenial = _racing("ubuntu1604-cuda9.0-tf1.x", _stock_xenial)
