from harness import Failure, Outcome, attempt, confirm_placement, report, use_scratch_folder

import functools
import importlib
import os
from typing import Any, Dict, List

Globals = Dict[str, Any]

# The three sizes differ, so that a transposed answer cannot pass.
ROWS, DEPTH, COLUMNS = 24, 40, 16


def matrix(rows: int, columns: int, seed: int) -> List[List[float]]:
    """Small whole numbers lose nothing in TF32. Each GPU gets other ones."""
    return [
        [float((seed + y * y + 3 * x + x * y) % 9 - 4) for x in range(columns)] for y in range(rows)
    ]


class RowCheck:
    """Runs the `check` of a framework's row in the catalog, and judges its answers."""

    def __init__(self, title: str, module: str, source: str) -> None:
        self.title, self.module, self.source = title, module, source
        self.functions = {}  # type: Globals
        self.count = 0

    def survey(self) -> Outcome:
        importlib.import_module(self.module)
        exec(compile(self.source, "the catalog's check", "exec"), self.functions)
        for name in ("gpus", "product"):
            if not callable(self.functions.get(name)):
                raise Failure("the catalog's check of {} defines no {}()".format(self.title, name))
        self.count = count = int(self.functions["gpus"]())
        wanted = int(os.environ.get("PROVISION_GPUS") or 0)
        if count <= 0:
            raise Failure("no GPU in " + self.title)
        if count < wanted:
            raise Failure("{} sees {} of {} GPUs".format(self.title, count, wanted))
        return {
            "detail": "{} sees {} GPU{}".format(self.title, count, "s" * (count > 1)),
            "figures": {"gpus": count},
        }

    def multiply(self, gpu: int) -> Outcome:
        left, right = matrix(ROWS, DEPTH, gpu), matrix(DEPTH, COLUMNS, gpu + 1)
        expected = [
            [sum(a * b for a, b in zip(row, column)) for column in zip(*right)] for row in left
        ]
        answer = self.functions["product"](gpu, left, right)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise Failure("product() must return the rows, and the number of the GPU that has them")
        rows, place = answer
        confirm_placement(
            "GPU {}".format(place) if type(place) is int else place, "GPU " + str(gpu)
        )
        if [[round(float(value), 1) for value in row] for row in rows] != expected:
            raise Failure("the product is wrong")
        return {"detail": "a product agrees with the CPU's"}


def check_row(name: str, title: str, module: str, source: str) -> None:
    """provision appends the call of this function."""
    use_scratch_folder("HOME", "USERPROFILE", "XDG_CACHE_HOME", "CUDA_CACHE_PATH")
    check = RowCheck(title, module, source)
    attempt(name, check.survey, uses_gpu=True)
    for gpu in range(check.count):
        attempt("{}.gpu{}".format(name, gpu), functools.partial(check.multiply, gpu), uses_gpu=True)
    report({"end": True})
