"""An image that --root built boots under QEMU, and its first-boot check finds no GPU."""

import json

import pytest

from rigs import debian, systemd
from rigs.world import PREFIX

pytestmark = pytest.mark.real

UNIT = "provision-first-boot-test.service"
REPORT = f"""#!/bin/sh
systemctl show --property=ActiveState --property=ConditionResult {UNIT} >> /srv/unit
/usr/local/lib/provision/provision check /srv/recipe.yaml --user {debian.USER} >> /srv/check 2>&1
systemctl poweroff
"""
REPORT_UNIT = f"""[Unit]
After={UNIT}
[Service]
ExecStart=/srv/report
[Install]
WantedBy=multi-user.target
"""


def test_the_first_boot_reports_the_missing_gpu_and_so_does_the_next(
    world, new_image, base_root, scratch
):
    base = systemd.root_with(*systemd.BOOTING)
    image = new_image(*world.flags, "--user", debian.USER, base=base)
    recipe = image.recipe(
        *world.everything(),
        {"file": {"path": "/srv/report", "content": REPORT, "mode": "0755"}},
        {"file": {"path": "/etc/systemd/system/report.service", "content": REPORT_UNIT}},
        {"service": {"name": "report", "enabled": True}},
        stack={"gpu": "A100", "driver": {"from": "host"}},
        verify=[{"id": "python", "run": [f"{PREFIX}/bin/python", "-c", "import tinyapp"]}],
    )
    assert image.json("apply", recipe)["verified"] is False
    image.write(image.root / "srv/recipe.yaml", recipe.read_text())
    systemd.add_libraries(image.binary, image.root)
    disk = systemd.Disk(image.root, scratch, "2G")

    assert "Verify test at the first boot" in disk.boot(base)
    result = json.loads(disk.read("/var/lib/provision/first-boot/test.json"))
    checks = {each["id"]: each for each in result["checks"]}
    assert (result["verified"], checks[result["cause"]]["rung"]) == (False, "driver")
    assert "no GPU driver was found" in checks[result["cause"]]["detail"]
    assert checks["python"]["status"] == "pass"
    assert disk.read("/srv/check").startswith("No drift")

    disk.boot(base)
    assert disk.read("/srv/unit").split() == ["ActiveState=failed", "ConditionResult=yes"] * 2
