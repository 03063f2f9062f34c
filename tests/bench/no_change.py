"""Packages, folders, files and links that are already as they should be."""

import json
import shutil

import yaml

from bench.arena import ANSIBLE, seconds
from rigs.machine import recipe_text
from rigs.tree import shape

TOP = "/srv/bench"
PACKAGES = ["apt", "bash", "coreutils", "dash", "debconf", "diffutils", "dpkg", "findutils", "gpgv"]
PACKAGES += ["grep", "gzip", "hostname", "login", "mawk", "libc6", "passwd", "sed", "tar", "zlib1g"]
PACKAGES += ["util-linux"]


class Work:
    """100 resources, `times` over."""

    def __init__(self, times=1):
        self.stand_ins = [f"stand-in-{n}" for n in range(20 * (times - 1))]
        self.packages = PACKAGES + self.stand_ins
        self.folders = [f"{TOP}/d{n}" for n in range(20 * times)]
        self.files = {
            f"{self.folders[n % len(self.folders)]}/f{n}.conf": f"setting = {n}\n" * 5
            for n in range(50 * times)
        }
        self.links = {f"{TOP}/l{n}": list(self.files)[n] for n in range(10 * times)}


def provision(arena, work):
    recipe = recipe_text(
        *({"package": {"name": name}} for name in work.packages),
        *({"directory": {"path": path, "mode": "0750"}} for path in work.folders),
        *({"file": {"path": p, "content": text, "mode": "0640"}} for p, text in work.files.items()),
        *({"link": {"path": path, "to": to}} for path, to in work.links.items()),
    )
    return ["provision", "apply", arena.put("/opt/recipe.yaml", recipe)]


def ansible(arena, work):
    def looped(module, items, **keys):
        return {module: keys, "loop": [list(item) for item in items]}

    first, second = "{{ item.0 }}", "{{ item.1 }}"
    tasks = [
        {"apt": {"name": work.packages}},
        looped("file", zip(work.folders), path=first, state="directory", mode="0750"),
        looped("copy", work.files.items(), dest=first, content=second, mode="0640"),
        looped("file", work.links.items(), path=first, src=second, state="link"),
    ]
    play = [{"hosts": "all", "gather_facts": False, "tasks": tasks}]
    return [*ANSIBLE, arena.put("/opt/play.yaml", yaml.safe_dump(play))]


def puppet(arena, work):
    lines = [
        f"package {{ {work.packages}: ensure => installed, provider => apt }}",
        f"file {{ {work.folders}: ensure => directory, mode => '0750' }}",
        *(
            f"file {{ '{path}': content => {json.dumps(text)}, mode => '0640' }}"
            for path, text in work.files.items()
        ),
        *(f"file {{ '{p}': ensure => link, target => '{to}' }}" for p, to in work.links.items()),
    ]
    return ["puppet", "apply", "--no-report", arena.put("/opt/site.pp", "\n".join(lines))]


def cfengine(arena, work):
    """Without the packages, for which it would start a program."""
    lines = [
        'body common control { bundlesequence => { "main" }; }',
        'body perms folder { mode => "0750"; rxdirs => "false"; }',
        'body perms plain { mode => "0640"; rxdirs => "false"; }',
        'body link_from to(x) { source => "$(x)"; link_type => "symlink"; }',
        "bundle agent main { files:",
        *(f'"{path}/." create => "true", perms => folder;' for path in work.folders),
        *(
            f'"{path}" create => "true", content => "{text}", perms => plain;'
            for path, text in work.files.items()
        ),
        *(f'"{path}" link_from => to("{to}");' for path, to in work.links.items()),
        "}",
    ]
    return ["cf-agent", "--no-lock", "--file", arena.put("/opt/policy.cf", "\n".join(lines))]


def pyinfra(arena, work):
    lines = [
        "from io import StringIO",
        "from pyinfra.operations import apt, files",
        f"apt.packages(packages={work.packages})",
        *(f"files.directory(path={path!r}, mode='750')" for path in work.folders),
        *(
            f"files.put(src=StringIO({text!r}), dest={path!r}, mode='640', create_remote_dir=False)"
            for path, text in work.files.items()
        ),
        *(f"files.link(path={path!r}, target={to!r})" for path, to in work.links.items()),
    ]
    deploy = arena.put("/opt/deploy.py", "\n".join(lines))
    return ["/opt/pyinfra/bin/pyinfra", "--yes", "@local", deploy]


def converge(arena, command):
    top = arena.root / TOP[1:]
    shutil.rmtree(top, ignore_errors=True)
    top.mkdir()
    arena.inside(*command)
    return shape(top)


def beside_peers(arena):
    work = Work()
    peers = [
        ("Ansible", ansible, 1, 3000),
        ("Puppet", puppet, 3, 400),
        ("pyinfra", pyinfra, 3, None),
        ("CFEngine, files only", cfengine, 30, 10),
    ]
    with arena.running_root():
        command = provision(arena, work)
        wanted = converge(arena, command)
        own = arena.median(*command, runs=300)
        yield "No change, 100 resources", seconds(own), "", None
        reading = arena.median("cat", command[-1], "/var/lib/dpkg/status", *work.files, runs=300)
        ratio = own / reading
        said = f"{seconds(reading)}; provision takes {ratio:.1f} times that"
        yield "`cat` of the same files", said, "At most twice", ratio <= 2
        for name, peer, runs, goal in peers:
            command = peer(arena, work)
            assert converge(arena, command) == wanted, f"{name} has made something else"
            time = arena.median(*command, runs=runs)
            said = f"{seconds(time)}, {time / own:,.0f} times as long"
            yield name, said, f"{goal:,} times" if goal else "", goal and time / own >= goal


def at_scale(arena):
    first = None
    for times in (1, 10, 100):
        work = Work(times)
        with arena.running_root() as root:
            with (root / "var/lib/dpkg/status").open("a") as status:
                for name in work.stand_ins:
                    status.write(f"Package: {name}\nStatus: install ok installed\n")
                    status.write("Architecture: all\nVersion: 1\nDescription: none\n\n")
            command = provision(arena, work)
            converge(arena, command)
            time, memory = arena.median(*command, runs=10), arena.peak_megabytes(*command)
        first = first or (time, memory)
        if times > 1:
            growth = time / first[0], memory / first[1]
            said = f"{seconds(time)} and {memory:.0f} MB: "
            said += f"{growth[0]:.0f} and {growth[1]:.1f} times those of 100"
            is_met = max(growth) <= times and memory < 100
            goal = f"At most {times} times; under 100 MB"
            yield f"No change, {100 * times:,} resources", said, goal, is_met
