"""Tells which frameworks this Python has, and where wheels put CUDA, without importing any.

Each argument is NAME=MODULE of a framework.
"""

import sys

# As in harness.py: files in the current folder must not stand in for modules.
sys.path = [folder for folder in sys.path if folder]

import glob
import importlib.util
import json
import os

LIBRARY_FOLDERS = (
    "nvidia/*/bin" if os.name == "nt" else "nvidia/*/lib",
    "torch/lib",
    "tensorrt_libs",
)


def tell(**message: object) -> None:
    print("[probe] " + json.dumps(message))


def main() -> None:
    tell(fact="python", value=sys.executable)
    for argument in sys.argv[1:]:
        name, module = argument.split("=")
        spec = importlib.util.find_spec(module)
        # What an uninstaller leaves behind is a folder with no origin.
        if spec is not None and spec.has_location:
            tell(fact="framework", value=name)
    for site in filter(os.path.isabs, sys.path):
        for pattern in LIBRARY_FOLDERS:
            for folder in sorted(glob.glob(os.path.join(glob.escape(site), pattern))):
                tell(fact="libraries", value=os.path.normpath(folder))
    tell(end=True)


main()
