"""The units of examples/monitoring, read by systemd, and their files by node_exporter."""

import re
import shlex
import subprocess
import urllib.request
from string import Template

from prometheus_client.parser import text_string_to_metric_families

from rigs import debian, tools
from rigs.machine import recipe_text

SERVICE = "provision-metrics.service"


def test_systemd_accepts_the_units(systemd_image):
    tools.install_metrics_units(systemd_image.binary, systemd_image.root)
    # It exits 0 even for a key that it does not know.
    said = systemd_image.inside("systemd-analyze", "verify", SERVICE, "provision-metrics.timer")
    assert said.output == ""


def scrape(machine, folder):
    flags = ["--collector.disable-defaults", "--collector.textfile"]
    flags += [f"--collector.textfile.directory={folder}", "--web.listen-address=127.0.0.1:0"]
    with machine.start(tools.node_exporter(), *flags, stderr=subprocess.PIPE) as exporter:
        try:
            listening = next(line for line in exporter.stderr if b"Listening on" in line)
            (address,) = re.findall(r"address=(\S+)", listening.decode())
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"http://{address}/metrics", timeout=60) as answer:
                text = answer.read().decode()
        finally:
            exporter.kill()
    return {
        (each.name, *(value for _, value in sorted(each.labels.items()))): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


def test_node_exporter_serves_what_the_service_writes(image):
    tools.install_metrics_units(image.binary, image.root)
    unit = (tools.MONITORING / SERVICE).read_text()
    variables = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M), FLAGS="")
    folder = image.root / variables["FOLDER"][1:]
    folder.mkdir(parents=True)
    motd = {"file": {"id": "motd", "path": "/etc/motd", "content": "hello"}}
    checks = [{"id": "good", "run": ["true"]}, {"id": "bad", "run": ["false"]}]
    image.write(image.root / variables["RECIPE"][1:], recipe_text(motd, verify=checks))

    commands = re.findall(r"^ExecStart=-(.*)", Template(unit).substitute(variables), re.M)
    with debian.mounted("proc", image.root / "proc", "nosuid"):
        for command, exit in zip(commands, (2, 5), strict=True):
            image.inside(*shlex.split(command), exit=exit, env={"PATH": "/usr/local/bin:/usr/bin"})

    found = scrape(image, folder)
    assert found["node_textfile_scrape_error",] == 0
    assert found["provision_check_drift", "file", "test", "motd"] == 1
    assert [found["provision_verify_passed", each, "test"] for each in ("good", "bad")] == [1, 0]
