"""Which of the processes that hold a card keep a driver change or a reboot waiting."""

import subprocess
from contextlib import ExitStack

import pytest

MONITORS = ["dcgm-exporter", "nv-hostengine", "nvidia_gpu_exporter", "nvidia-smi", "nvtop"]
# The kernel cuts the first two to the same 15 characters as a daemon's name.
JOBS = ["nvidia_gpu_exporter_bench", "nvidia-persistent-kernel", "dcgm-exporter2", "nvtop-train"]


@pytest.fixture
def recipe(live):
    early = {"file": {"id": "early", "path": "/srv/early", "content": "x"}}
    return live.recipe(early, {"reboot": {"id": "boot", "after_changes": "early"}})


def busy(live, recipe):
    return [each["program"] for each in live.json("plan", recipe)["gpu_processes"]]


def test_monitors_do_not_hold_up_a_reboot(live, recipe):
    with ExitStack() as running:
        for name in MONITORS:
            running.enter_context(live.on_gpu(name))
        (live.root / "opt/nvidia_gpu_exporter").unlink()  # As by an upgrade.
        assert busy(live, recipe) == []
        live.run("apply", recipe, "--reboot", exit=4)
    assert live.told() == ["reboot"]


def test_jobs_with_similar_names_still_do(live, recipe):
    with ExitStack() as running:
        for name in (*MONITORS, *JOBS):
            running.enter_context(live.on_gpu(name))
        assert busy(live, recipe) == [name[:15] for name in JOBS]
        assert "in use" in live.refusal("apply", recipe)


def test_a_monitor_that_is_a_script_is_known_by_its_name(live, recipe):
    live.put("/dev/nvidia0", "")
    script = "#!/bin/sh\nexec 7</dev/nvidia0; echo open; read -r _\n"
    live.put("/opt/nvitop-exporter", script, 0o755)
    with live.start(*live.wrapper, "/opt/nvitop-exporter", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"open\n"
        assert busy(live, recipe) == []
