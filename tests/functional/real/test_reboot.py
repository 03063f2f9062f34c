"""A Debian guest under QEMU goes through a real reboot, and finishes its recipe."""

import json

import pytest

from rigs import debian, systemd
from rigs.machine import recipe_text

pytestmark = pytest.mark.real

BOOT_ID = "/proc/sys/kernel/random/boot_id"

# The recipe and the binary lie in /tmp, which the reboot empties.
FIRST_BOOT = f"""#!/bin/sh
rm /etc/systemd/system/multi-user.target.wants/first.service
mv /srv/provision /srv/recipe.yaml /tmp
cd /tmp
cat {BOOT_ID} > /srv/first-boot
trap true TERM
./provision apply recipe.yaml --reboot --user {debian.USER} --set word=chosen --json \\
  > /srv/first.json
[ $? = 4 ] || systemctl poweroff
"""
# Whatever the resumed run comes to, the guest ends once its unit has gone.
LAST_BOOT = f"""#!/bin/sh
echo boot >> /srv/boots
[ "$(wc -l < /srv/boots)" = 1 ] && exit 0
while [ -e /{systemd.RESUME_UNIT} ] || systemctl -q is-active provision-resume
do sleep 1; done
systemctl is-failed provision-resume > /srv/unit-state
systemctl is-active own > /srv/own-state
ls /var/lib/provision > /srv/kept
cat /var/lib/provision/*/runs/*/log > /srv/logs
systemctl poweroff
"""
RECIPE = recipe_text(
    {"file": {"id": "options", "path": "/etc/modprobe.d/site.conf", "content": "blacklist pcspkr"}},
    {"reboot": {"id": "boot", "after_changes": "options"}},
    {"file": {"path": "~/late", "content": "${{ word }}", "after": "boot"}},
    {"command": {"run": ["cp", BOOT_ID, "/srv/next"], "creates": "/srv/next", "after": "boot"}},
    {"service": {"name": "own", "enabled": True, "running": True}},
    vars={"word": "default"},
    verify=[{"id": "late", "run": ["test", "-e", "~/late"]}],
)


def unit(command):
    return f"[Service]\nExecStart={command}\n[Install]\nWantedBy=multi-user.target\n"


def test_a_guest_reboots_once_and_finishes_its_recipe(binary, scratch, base_root):
    base = systemd.root_with(*systemd.BOOTING)
    with debian.overlay(base, scratch) as root:
        image = debian.Image(binary, scratch / "image", root)
        systemd.install(binary, root, "/srv/provision")
        image.write(root / "srv/recipe.yaml", RECIPE)
        image.write(root / "srv/first", FIRST_BOOT, 0o755)
        image.write(root / "srv/last", LAST_BOOT, 0o755)
        units = root / "etc/systemd/system"
        image.write(units / "first.service", unit("/srv/first"))
        image.write(units / "last.service", unit("/srv/last"))
        image.write(units / "own.service", unit("/bin/sleep infinity"))
        image.inside("systemctl", "--root=/", "enable", "first", "last")
        disk = systemd.Disk(root, scratch)

    disk.boot(base)
    read = disk.read
    first = json.loads(read("/srv/first.json"))
    assert (first["outcome"], first["reboot"]["started"]) == ("reboot_needed", True)
    assert read("/srv/boots") == "boot\nboot\n"
    assert read(f"/home/{debian.USER}/late") == "chosen"
    assert read("/srv/next") not in ("", read("/srv/first-boot"))
    assert (read("/srv/unit-state"), read("/srv/own-state")) == ("inactive\n", "active\n")
    assert ["pass", "late"] in [line.split()[2:4] for line in read("/srv/logs").splitlines()]
    assert "resume" not in read("/srv/kept").split()
