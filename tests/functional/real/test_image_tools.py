"""The files of examples/images, each run by the tool that it is for."""

import base64
import json
import shutil
from contextlib import ExitStack, closing
from string import Template

import pytest

from rigs import conda, debian, ssh_host, systemd, tools
from rigs.machine import recipe_text
from rigs.site import call
from rigs.ssh_host import SshHost
from rigs.tree import sha256
from rigs.web import WebServer
from rigs.world import VENDOR

pytestmark = pytest.mark.real

FIRST_BOOT = "etc/systemd/system/multi-user.target.wants/provision-first-boot-node.service"
# Other tests install drivers. Debian's takes minutes to build.
NO_DRIVER = "--set=driver=host"


def assert_built(root, *, machine):
    def inside(*argv):
        return call(debian.CHROOT, root, *argv, env={"PATH": debian.SYSTEM_PATH})

    assert inside("htop", "--version").startswith("htop ")
    assert inside("/opt/env/bin/python", "-Bc", "import numpy") == "stand-in\n"
    assert (root / FIRST_BOOT).is_symlink() == machine
    for pattern in ("var/*/provision*", "tmp/build", "mnt/*"):
        assert list(root.glob(pattern)) == []


def test_packer_provisions_a_guest_and_fails_with_it(machine, scratch, base_root, world):
    packer = conda.from_conda_forge("packer", "packer") / "bin/packer"
    tools.stock(world)
    tools.lay_out_images(machine.binary, scratch / "images")
    key = scratch / "key"
    call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    machine.env["CHECKPOINT_DISABLE"] = "1"
    with ExitStack() as stack:
        root = stack.enter_context(debian.overlay(ssh_host.base_root(), scratch))
        host = stack.enter_context(closing(SshHost("guest", root, machine.binary, key)))
        server = stack.enter_context(host.network.inside(lambda: WebServer(world.folder)))
        world.repository.add_by_hand(root, VENDOR)
        debian.add_authorities(root)

        def build(*flags, exit=0):
            flags = " ".join([*flags, *world.mirrors(server.url)])
            given = {"host": "127.0.0.1", "user": debian.USER, "key": key, "flags": flags}
            argv = [packer, "build", *(f"-var={name}={value}" for name, value in given.items())]
            return machine.execute(*host.network.enter, *argv, "images/node.pkr.hcl", exit=exit)

        assert "non-zero exit status: 3" in build("--set=driver=nowhere", exit=1).output
        shutil.rmtree(root / "tmp/build")
        build(NO_DRIVER)
        assert_built(root, machine=True)
        # Whoever logged in for the build may not exist on the machines.
        checklist = (root / "usr/local/lib/provision/checklists/node.json").read_text()
        assert debian.USER not in checklist


def test_buildah_builds_a_container_with_no_driver(binary, scratch, debian_root, world):
    tools.stock(world)
    world.repository.add_by_hand(debian_root, f"{world.server.url}/vendor")
    systemd.add_libraries(binary, debian_root)
    debian.add_authorities(debian_root)  # The stand-in for their package is empty.
    (scratch / "tool").mkdir()
    with debian.overlay(systemd.root_with("buildah", "mount"), scratch / "tool") as root:
        builder = tools.Builder(binary, scratch / "builder", root)
        builder.env["BUILDAH_ISOLATION"] = "chroot"
        storage = 'driver = "vfs"\nrunroot = "/run/store"\ngraphroot = "/var/lib/store"\n'
        builder.write(root / "etc/containers/storage.conf", f"[storage]\n{storage}")
        call("tar", "-C", debian_root, "-cf", root / "base.tar", ".")
        empty = builder.tool("buildah", "from", "scratch").stdout.strip()
        builder.tool("buildah", "add", empty, "/base.tar", "/")
        builder.tool("buildah", "commit", "--rm", empty, "base")

        given = ["--build-arg=BASE=localhost/base", f"--build-arg=FLAGS={' '.join(world.flags)}"]
        builder.tool("buildah", "build", "--pull-never", "--tag", "node", *given, ".")

        made = builder.tool("buildah", "from", "--pull-never", "node").stdout.strip()
        ran = builder.tool("buildah", "run", made, "python", "-Bc", "import numpy")
        assert ran.stdout == "stand-in\n"
        tree = root / builder.tool("buildah", "mount", made).stdout.strip()[1:]
        assert_built(tree, machine=False)
        assert not (tree / "etc/modprobe.d/provision-nouveau.conf").exists()


def test_mkosi_builds_a_tree(binary, scratch, base_root, world):
    tools.stock(world)
    with debian.overlay(tools.mkosi_root(), scratch) as root:
        builder = tools.Builder(binary, scratch / "builder", root)
        systemd.add_libraries(binary, root)
        for name in ("hosts", "resolv.conf"):
            shutil.copy(f"/etc/{name}", root / "etc")
        flags = [f"--environment=FLAGS='{' '.join([NO_DRIVER, *world.flags])}'"]
        for folder in ("keyrings", "sources.list.d"):
            (root / "site/etc/apt" / folder).mkdir(parents=True)
        world.repository.add_by_hand(root / "site", VENDOR)
        # mkosi would list Debian's archives here.
        builder.write(root / "site/etc/apt/sources.list.d/bookworm.sources", "")
        flags += ["--skeleton-tree=/site"]
        if mirror := debian.mirror():
            flags += [f"--local-mirror={mirror}"]
        builder.tool("mkosi", *flags, "build")
        assert_built(root / "srv/mkosi.output/image", machine=True)


# The guest has no network card, and cloud-init no source but a folder.
ONLY_LOCAL = "datasource_list: [NoCloud]\nnetwork: {config: disabled}\nresize_rootfs: false\n"
# If provision reboots, that cuts the wait short.
REPORT = f"""#!/bin/sh
echo boot >> /srv/boots
until [ -e /run/cloud-init/result.json ]; do sleep 1; done
[ "$(wc -l < /srv/boots)" = 1 ] && [ -e /{systemd.RESUME_UNIT} ] && sleep 120
while systemctl show -P ActiveState provision-resume | grep -q ^activ; do sleep 1; done
cp /var/lib/cloud/data/result.json /srv
cat /var/lib/provision/*/runs/*/log > /srv/logs
systemctl poweroff
"""
REPORT_UNIT = "[Service]\nExecStart=/srv/report\n[Install]\nWantedBy=multi-user.target\n"
REBOOTING = recipe_text(
    {"file": {"id": "options", "path": "/etc/modprobe.d/site.conf", "content": "blacklist pcspkr"}},
    {"reboot": {"id": "boot", "after_changes": "options"}},
    {"file": {"path": "/srv/late", "content": "${{ word }}", "after": "boot"}},
    vars={"word": "default"},
)


def boot_with_user_data(binary, scratch, checksum):
    base = systemd.root_with(*systemd.BOOTING, "cloud-init", "curl")
    user_data = Template((tools.IMAGES / "user-data.in").read_text()).safe_substitute(
        url="file:///srv/provision",
        sha256=checksum,
        recipe_base64=base64.b64encode(REBOOTING.encode()).decode(),
        flags="--set word=chosen",
    )
    with debian.overlay(base, scratch) as root:
        image = debian.Image(binary, scratch / "image", root)
        systemd.install(binary, root, "/srv/provision")
        image.write(root / "etc/cloud/cloud.cfg.d/99-local.cfg", ONLY_LOCAL)
        seed = "var/lib/cloud/seed/nocloud"
        image.write(root / seed / "meta-data", "instance-id: test\n")
        image.write(root / seed / "user-data", user_data)
        validate = ["cloud-init", "schema", "--config-file", f"/{seed}/user-data"]
        image.execute("unshare", "--net", debian.CHROOT, root, *validate)
        image.write(root / "srv/report", REPORT, 0o755)
        image.write(root / "etc/systemd/system/report.service", REPORT_UNIT)
        image.inside("systemctl", "--root=/", "enable", "report")
        disk = systemd.Disk(root, scratch, "2G")
    disk.boot(base)
    return disk, json.loads(disk.read("/srv/result.json"))["v1"]["errors"]


def test_cloud_init_provisions_a_machine_across_a_reboot(binary, scratch, base_root):
    disk, errors = boot_with_user_data(binary, scratch, sha256(binary))
    assert (disk.read("/srv/boots"), errors) == ("boot\nboot\n", [])
    assert disk.read("/srv/late") == "chosen"


def test_cloud_init_runs_no_program_with_another_hash(binary, scratch, base_root):
    disk, errors = boot_with_user_data(binary, scratch, sha256(b"another program"))
    assert "scripts-user" in str(errors)
    assert "did NOT match" in disk.read("/var/log/cloud-init-output.log")
    assert (disk.read("/usr/local/bin/provision"), disk.read("/srv/logs")) == ("", "")
