"""`inspect` on a real environment of over 10 GB, beside cuobjdump and `import torch`."""

import dataclasses
import statistics
import subprocess
import time

from bench.arena import seconds
from rigs import real_wheels
from rigs.real_environments import WORKING, Store
from rigs.site import CACHE

RUNS = 9


def _run(*argv):
    """Gives the wall time, the peak megabytes and the exit code."""
    # A child of this process would inherit its peak, so a small program starts the command.
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--format=%M", *argv], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    peak = int(done.stderr.split()[-1]) * 1024 / 1e6
    return time.perf_counter() - start, peak, done.returncode


def _warm(*argv):
    """Gives the median time and the highest peak, after a first run that fills the page cache."""
    times, peaks, codes = zip(*[_run(*argv) for _ in range(RUNS + 1)][1:], strict=True)
    assert set(codes) == {0}, argv
    return statistics.median(times), max(peaks)


def _has_device_code(file):
    sections = subprocess.run(["readelf", "-SW", file], capture_output=True, text=True).stdout
    return " .nv_fatbin " in sections


def large_environment(arena):
    store = Store(CACHE / "real-environments")
    (vllm,) = (case for case in WORKING if case.name == "vllm-0.36")
    more = ["tensorflow-cpu==2.20.0", "onnxruntime-gpu==1.32.0"]
    prefix = store.environment(
        dataclasses.replace(vllm, name="large", no_deps=[*vllm.no_deps, *more])
    )
    files = [each for each in prefix.rglob("*") if each.is_file() and not each.is_symlink()]
    size = sum(each.stat().st_size for each in files)
    libraries = [each for each in files if ".so" in each.suffixes and _has_device_code(each)]

    command = [arena.binary, "inspect", prefix]
    taken, peak = _warm(*command)
    work = f"`inspect` of {size / 1e9:.1f} GB, for seven cards"
    yield work, f"{seconds(taken)}, {peak:.0f} MB", "Under 1 s and 100 MB", taken < 1 and peak < 100

    cuobjdump = real_wheels.cuobjdumps(store)[0]
    listing = sum(_run(cuobjdump, "--list-elf", "--list-ptx", each)[0] for each in libraries)
    work = f"cuobjdump on its {len(libraries)} libraries with device code"
    said = f"{seconds(listing)}, {listing / taken:.0f} times as long"
    yield work, said, "50 times", listing >= 50 * taken

    variables = ["env", f"PYTHONPYCACHEPREFIX={arena.folder}"]
    importing, _ = _warm(*variables, prefix / "bin/python", "-c", "import torch")
    yield "`import torch` there", seconds(importing), "Slower than `inspect`", importing > taken
