"""The manual's examples and links. UPDATE_GOLDEN=1 rewrites the pages that are generated."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from rigs import binaries, conda, pip, sources
from rigs.machine import recipe_text
from rigs.site import REPOSITORY
from rigs.tree import sha256

CATALOG = REPOSITORY / "catalog"
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# These need real downloads, another tool or a GPU, and have tests of their own.
RUN_ELSEWHERE = ("development.md", "images.md")
FAULT = "ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory\n"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def pages_with(language, words=""):
    pages = [page for page in PAGES if any(words in each for each in blocks(page, language))]
    return [pytest.param(page, id=page.name) for page in pages]


def troubleshooting():
    catalog = yaml.safe_load((CATALOG / "failures.yaml").read_text())
    text = """\
# Troubleshooting

[`provision doctor`](doctor.md) names each fault by one of these ids. The page is made from
[`catalog/failures.yaml`](../catalog/failures.yaml), whose rows are model-compiled from the reports
that they cite.
"""
    for row in sorted(catalog["failures"], key=lambda row: row["id"]):
        text += "\n## {id}\n\n{cause}\n\n**Fix:** {fix}\n\nSource: {source}\n".format(**row)
    return text


@pytest.mark.parametrize("name", ["compatibility.md", "provision.1", "troubleshooting.md"])
def test_a_generated_page_is_current(machine, name):
    words = {"compatibility.md": "versions --format markdown", "provision.1": "help --format man"}
    text = machine.run(*words[name].split()).stdout if name in words else troubleshooting()
    page = REPOSITORY / "docs" / name
    if os.environ.get("UPDATE_GOLDEN") == "1":
        page.write_text(text)
    assert page.read_text() == text


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_each_link_leads_somewhere_and_each_page_has_one():
    linked = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
            linked.add(target)
    assert set(PAGES[1:]) <= linked


def manifest():
    """A stand-in for NVIDIA's, with each part that the catalog asks of one."""
    names = re.findall(r"\b(?:cuda_|lib)\w+", "".join(map(Path.read_text, CATALOG.glob("*.yaml"))))
    files = {
        name: {"relative_path": f"{name}.tar.xz", "sha256": sha256(name.encode())} for name in names
    }
    parts = {name: {"version": "12.8.90", "linux-x86_64": file} for name, file in files.items()}
    return {"release_label": "12.8.1", **parts}


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_yaml_examples_are_accepted(machine, page):
    for text in blocks(page, "yaml"):
        keys = yaml.safe_load(text)
        if isinstance(keys, list) and "hosts" in keys[0]:
            machine.env["ANSIBLE_COLLECTIONS_PATH"] = REPOSITORY / "ansible"
            machine.execute("ansible-playbook", "--syntax-check", machine.write("play.yml", text))
        elif "mirrors" in keys:
            machine.run("list", env={"PROVISION_CONFIG": machine.write("config.yaml", text)})
        elif {"derivatives", "failures", "frameworks", "tensorflow"} & set(map(str, keys)):
            machine.run("versions", "--catalog", machine.write("site/rows.yaml", text).parent)
        else:
            start = "" if "version" in keys else "version: 1\nname: example\n"
            start += "target: {os: windows}\n" if page.name == "windows.md" else ""
            start += "resources:\n" if isinstance(keys, list) else ""
            secrets = re.findall(r"secret: true, env: (\w+)", text)
            recipe = machine.write("r.yaml", start + text)
            for name in re.findall(r"manifest: (\S+\.json)", text):
                machine.write(name, json.dumps(manifest()))
            machine.run("validate", recipe, env=dict.fromkeys(secrets, "a-long-secret"))


def test_the_readmes_plan_is_real(machine):
    (recipe,), (sample,) = blocks(PAGES[0], "yaml"), blocks(PAGES[0], "console")
    machine.write("recipe.yaml", recipe)
    command, *lines = sample.splitlines()
    shown = iter(machine.run(*command.split()[2:]).stdout.splitlines())
    for line in lines:
        start = line.removesuffix("...")
        assert not start.strip() or any(each.startswith(start) for each in shown), line


@pytest.fixture
def reader(conda_user, pypi_server, conda_server):
    """provision on the PATH, the files that the examples name, and four runs to look back on."""
    user, folder = conda_user, conda_user.folder
    mirrors = {conda.ANACONDA: conda_server.url, pip.PYPI: f"{pypi_server.url}/simple"}
    mirrors |= dict.fromkeys(sources.VENDORS, f"{pypi_server.url}/none")
    files = {
        "site.yaml": yaml.dump({"mirrors": mirrors, "state_dir": "state", "cache_dir": "cache"}),
        "environment.yml": "dependencies: [alpha]\n",
        "requirements.txt": "tinylib\n",
        "pyproject.toml": '[project]\nname = "a"\noptional-dependencies.train = ["tinylib"]\n',
        "new.yaml": recipe_text(name="new"),
        "node.yaml": recipe_text(name="node", vars={"driver": "580"}),
        "bin/sudo": '#!/bin/sh\nexec "$@"\n',
        "bin/journalctl": "#!/bin/sh\ncat error.txt\n",
        **dict.fromkeys(("error.txt", "train.log"), FAULT),
        **dict.fromkeys(
            ("base/etc/os-release", "tree/etc/os-release"), Path("/etc/os-release").read_text()
        ),
    }
    for name, text in files.items():
        user.write(name, text, 0o755)
    binaries.Environment(folder / ".venv").module("fast", code=["sm_70 compute_70:8.0"])
    user.env["PATH"] = f"{folder}/bin:{user.binary.parent}:/usr/bin:/bin"
    user.env["PROVISION_CONFIG"] = folder / "site.yaml"
    for number, name in enumerate(["a", "old", "b", "test"]):
        made = {"file": {"path": folder / f"made-{number}", "content": "x"}}
        user.run("apply", user.recipe(made, name=name))
    user.recipe({"file": {"path": folder / "made-later", "content": "x"}}, file="lab.yaml")
    return user


def follow(reader, line):
    """With no GPU verification fails, and doctor finds the fault that it is given."""
    for written, meant in {
        "--out recipe.yaml": "--out written.yaml",  # Its stack is gigabytes.
        "/usr/share/provision": str(REPOSITORY),
        "/var/lib/prometheus/node-exporter": ".",
    }.items():
        line = line.replace(written, meant)
    (reader.folder / "written.yaml").unlink(missing_ok=True)
    result = reader.execute("bash", "-o", "pipefail", "-c", line, exit=None)
    allowed = {0} | ({5} if "verify" in line else set()) | ({2} if "doctor" in line else set())
    assert result.exit in allowed, f"{line}\n{result.output}"


@pytest.mark.parametrize(
    "page", [each for each in pages_with("sh", "provision ") if each.id not in RUN_ELSEWHERE]
)
def test_shell_examples_run(reader, page):
    for block in blocks(page, "sh"):
        for line in block.splitlines():
            if re.search(r"(^|\| |\./)provision |^tar ", line):
                follow(reader, line)


def test_the_examples_in_the_help_run(reader, venv):
    reader.env["VIRTUAL_ENV"] = venv.folder
    for command in reader.execute(reader.binary, "__complete", ":").stdout.split()[1:]:
        page = reader.run("help", command).stdout.partition("Examples:")[2].partition("Flags")[0]
        # The tests of projects cover `run`, which needs an environment.
        for line in re.findall(r"^  (provision (?!run ).*?)  ", page, re.M):
            follow(reader, line)
