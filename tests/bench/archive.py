"""A gigabyte of real libraries and headers, as one archive."""

import os
import shutil
from functools import partial

from bench import stack
from bench.arena import seconds, time_once
from bench.mirror import serving
from rigs.machine import recipe_text
from rigs.site import cached, call

COMPRESSORS = {"kit.tgz": "gzip -1", "kit.tar.xz": "xz -1 -T0"}
HEADERS = 1000


def archives(binary):
    def make(folder):
        prefix = stack.environment(binary)
        files = sorted(path for path in prefix.glob("include/**/*") if path.is_file())[:HEADERS]
        room = 1e9 - sum(path.lstat().st_size for path in files)
        for path in sorted(prefix.glob("lib/lib*.so*"), key=lambda each: -each.lstat().st_size):
            if 1e6 < path.lstat().st_size <= room:
                files.append(path)
                room -= path.lstat().st_size
        folder.mkdir()
        names = [path.relative_to(prefix) for path in files]
        for name, compressor in COMPRESSORS.items():
            call("tar", "-C", prefix, "-I", compressor, "-cf", folder / name, *names)

    return cached("bench-archives-1", make)


def fetch_and_check(arena):
    folder = archives(arena.binary)
    with arena.running_root() as root, serving(folder, speed=1e12) as url:
        for name in COMPRESSORS:
            digest = call("sha256sum", folder / name)[:64]
            script = f"curl -fsSo /srv/{name} {url}/{name} && mkdir /opt/by-hand"
            script += f" && echo '{digest}  /srv/{name}' | sha256sum --check"
            script += f" && tar -xf /srv/{name} -C /opt/by-hand"
            by_hand = time_once(partial(arena.inside, "sh", "-c", script))
            flushed = by_hand + time_once(os.sync, is_settled=True)

            kit = {"archive": {"url": f"{url}/{name}", "sha256": digest, "to": "/opt/kit"}}
            recipe = arena.put("/srv/kit.yaml", recipe_text(kit))
            apply = ["provision", "apply", recipe, "--skip-verify"]
            memory = []
            own = time_once(lambda: memory.append(arena.peak_megabytes(*apply)))  # noqa: B023
            call("diff", "--recursive", "--no-dereference", root / "opt/kit", root / "opt/by-hand")
            said = f"{seconds(own)} and {memory[0]:.0f} MB. `curl`, `sha256sum` and `tar`: "
            said += f"{seconds(by_hand)}, or {seconds(flushed)} until it is on the disk"
            work = f"Fetch, verify and unpack 1 GB as `{name[3:]}`"
            yield work, said, "Ahead; under 64 MB", own < by_hand and memory[0] < 64

            if name.endswith(".xz"):
                commands = {"apply": apply, "check": ["provision", "check", recipe]}
                count = sum(path.is_file() for path in (root / "opt/kit").rglob("*"))
                yield from stack.rows_for(arena, f"No change, those {count:,} files", commands)
            for made in ("opt/kit", "opt/by-hand", "var/lib/provision", "var/cache/provision"):
                shutil.rmtree(root / made)
