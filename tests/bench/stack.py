"""The real WSL2 stack, once it is installed."""

from contextlib import contextmanager
from pathlib import Path

from bench.arena import online, seconds
from rigs.site import cached, call

RECIPE = "wsl2-conda-cuda11.8-tf2.14"


def _command(binary, home, verb):
    flags = ["--skip-verify"] if verb == "apply" else []
    return ["env", f"HOME={home}", binary, verb, RECIPE, f"--state-dir={home}/state", *flags]


def installed(binary):
    """A home with the stack in it. Its libraries also fill the other parts' files."""

    def make(home):
        home.mkdir()
        call(*_command(binary, home, "apply"), f"--cache-dir={home}/cache", env=online())

    return cached("bench-wsl2-stack", make)


def environment(binary):
    return installed(binary) / "micromamba/envs/cuda"


@contextmanager
def _bound(folder, root):
    place = root / folder.relative_to("/")
    place.mkdir(parents=True)
    call("mount", "--bind", folder, place)
    try:
        yield
    finally:
        call("umount", place)


def rows_for(arena, work, commands):
    times = {verb: arena.median(*command, runs=50) for verb, command in commands.items()}
    # One of them is env's own start of provision.
    children = sum(arena.children_of(*each) - (each[0] == "env") for each in commands.values())
    said = ", ".join(f"`{verb}` {seconds(time)}" for verb, time in times.items())
    said += f", {children or 'no'} child processes"
    yield work, said, "Under 50 ms, and none", max(times.values()) < 0.05 and not children


def no_change(arena):
    home = installed(arena.binary)
    size = int(call("du", "--bytes", "--summarize", environment(arena.binary)).split()[0])
    with arena.running_root() as root, _bound(home, root):
        commands = {verb: _command(Path("provision"), home, verb) for verb in ("apply", "check")}
        yield from rows_for(arena, f"No change, the WSL2 stack of {size / 1e9:.1f} GB", commands)
