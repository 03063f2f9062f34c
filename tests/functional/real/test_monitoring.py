"""The files of examples/monitoring under a real systemd and a real Slurm."""

import re
import subprocess
import time

import pytest

from rigs import cuda, debian, systemd, tools
from rigs.machine import PATIENCE_SECONDS, recipe_text
from rigs.namespaces import Network
from rigs.site import call

pytestmark = pytest.mark.real

FOLDER = "/var/lib/prometheus/node-exporter"
REPORT = f"""#!/bin/sh
for _ in $(seq 300); do [ -e {FOLDER}/provision-verify.prom ] || sleep 1; done
sleep 5
systemctl show -P ActiveState provision-metrics.service > /srv/state
systemctl show -P SubState provision-metrics.timer >> /srv/state
systemctl poweroff
"""
REPORT_UNIT = "[Service]\nExecStart=/srv/report\n[Install]\nWantedBy=multi-user.target\n"


def test_the_timer_writes_both_files_after_a_boot(new_image, scratch):
    base = systemd.root_with(*systemd.BOOTING)
    image = new_image(base=base)
    root = image.root
    tools.install_metrics_units(image.binary, root)
    (root / FOLDER[1:]).mkdir(parents=True)
    missing = {"file": {"path": "~/${{ name }}", "content": "a"}}
    recipe = recipe_text(missing, vars={"name": {}}, stack=cuda.HOST_DRIVER)
    image.write(root / "srv/lab.yaml", recipe)
    settings = f"RECIPE=/srv/lab.yaml\nFLAGS=--user {debian.USER} --set name=chosen\n"
    image.write(root / "etc/default/provision-metrics", settings)
    image.write(root / "srv/report", REPORT, 0o755)
    image.write(root / "etc/systemd/system/report.service", REPORT_UNIT)
    image.inside("systemctl", "--root=/", "enable", "report", "provision-metrics.timer")
    disk = systemd.Disk(root, scratch)

    disk.boot(base)
    assert re.search(
        "^provision_check_drift{.*chosen", disk.read(f"{FOLDER}/provision-check.prom"), re.M
    )
    verified = disk.read(f"{FOLDER}/provision-verify.prom")
    assert 'provision_verify_passed{check="driver",recipe="test"} 0' in verified
    assert disk.read("/srv/state").split() == ["inactive", "waiting"]


SCRIPT = "/usr/local/sbin/slurm-health-check"
SLURM_CONF = f"""
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
ProctrackType=proctrack/pgid
GresTypes=gpu
HealthCheckProgram={SCRIPT}
HealthCheckInterval=3
HealthCheckNodeState=IDLE
NodeName=gpu1 NodeAddr=127.0.0.1 Gres=gpu:1
NodeName=gpu2 NodeAddr=127.0.0.1 Port=7002 Gres=gpu:1
NodeName=cpu1 NodeAddr=127.0.0.1 Port=7003
PartitionName=all Nodes=ALL
SlurmdTimeout=0
"""
# Slurm gives the script no variables, so the stand-in driver's come from a file for each node.
WRAPPER = """#!/bin/sh
set -a
. "/srv/$SLURMD_NODENAME"
LD_LIBRARY_PATH=/srv exec /srv/provision "$@"
"""
BOOT = """
export HWLOC_SYNTHETIC="package:1 core:1 pu:1"  # The tree has no real /sys.
mkdir -p /run/munge && munged --force && slurmctld && slurmd -N gpu1 && echo up && exec cat
"""
FAULT = {"fault": "wrong"}


class Cluster:
    """Only gpu1 has a slurmd. For the others, `check` runs the script."""

    def __init__(self, live):
        self.live = live

    def scontrol(self, *words):
        return self.live.execute(*self.live.wrapper, "scontrol", *words).stdout

    def cards(self, node, **settings):
        lines = [f"{name}={value}\n" for name, value in cuda.settings(**settings).items()]
        self.live.put("/srv/new", "".join(lines)).rename(self.live.root / "srv" / node)

    def check(self, node, exit=0, **settings):
        self.cards(node, **settings)
        self.live.execute(*self.live.wrapper, SCRIPT, env={"SLURMD_NODENAME": node}, exit=exit)
        return self.drained(node)

    def drained(self, node):
        """The reason, or None."""
        record = self.scontrol("show", "node", node)
        return re.findall(r"Reason=(.*) \[", record)[0] if "+DRAIN" in record else None

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.5)


@pytest.fixture
def cluster(binary, scratch, base_root):
    network = Network()
    # Slurm resolves no name on a host whose only address is 127.0.0.1.
    call(*network.enter, "ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    with debian.overlay(systemd.root_with("slurmctld", "slurmd", "jq"), scratch) as root:
        live = systemd.Live(binary, scratch / "live", root)
        (root / "usr/local/bin/provision").rename(root / "srv/provision")
        live.put("/usr/local/bin/provision", WRAPPER, 0o755)
        live.write(root / "srv/libcuda.so.1", cuda.built("libcuda.so.1"))
        live.put(SCRIPT, (tools.MONITORING / "slurm-health-check").read_text(), 0o755)
        live.put("/etc/hosts", "127.0.0.1 localhost\n")
        live.put("/etc/slurm/slurm.conf", SLURM_CONF)
        live.put("/etc/slurm/gres.conf", "Name=gpu File=/dev/zero\n")
        live.put("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")  # There is none to detect.
        live.put("/srv/gpu1", "")
        live.boot()
        live.wrapper = [*network.enter, *live.wrapper]
        argv = [*live.wrapper, "unshare", "--uts", "sh", "-c", f"hostname localhost; {BOOT}"]
        with live.start(*argv, stdin=subprocess.PIPE) as daemons:
            try:
                assert daemons.stdout.readline() == b"up\n", daemons.communicate()
                yield Cluster(live)
            finally:
                live.shut_down()
                network.close()


def test_slurm_drains_a_failing_node_and_takes_it_back(cluster):
    cluster.wait_for(lambda: "State=IDLE " in cluster.scontrol("show", "node", "gpu1"))
    cluster.cards("gpu1", devices=2, fault_device=1, **FAULT)
    cluster.wait_for(lambda: cluster.drained("gpu1"))
    assert re.match(r"provision-health: gpu1\.\w+: \w", cluster.drained("gpu1"))
    cluster.cards("gpu1", devices=2)
    cluster.wait_for(lambda: not cluster.drained("gpu1"))


def test_a_busy_card_neither_drains_nor_resumes(cluster):
    assert cluster.check("gpu2", free=5) is None
    reason = cluster.check("gpu2", **FAULT)
    assert reason
    assert cluster.check("gpu2", free=5) == reason


def test_what_someone_else_drained_keeps_its_reason(cluster):
    cluster.scontrol("update", "NodeName=gpu2", "State=DRAIN", "Reason=provision")
    assert cluster.check("gpu2", **FAULT) == "provision"
    assert cluster.check("gpu2") == "provision"


def test_a_hung_card_drains_within_slurms_minute(cluster):
    began = time.monotonic()
    assert "cuLaunchKernel" in cluster.check("gpu2", fault="hang")
    assert time.monotonic() - began < 60


def test_no_drain_for_a_node_without_gpus_or_without_provision(cluster):
    assert cluster.check("cpu1", **FAULT) is None
    (cluster.live.root / "usr/local/bin/provision").unlink()
    assert cluster.check("gpu2", exit=127) is None
