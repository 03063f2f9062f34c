"""What the checks share. provision puts this text before a check's own, for `python -c`.

It must run on Python 3.5. Each line of the report is "[probe] " and one JSON object:
{"begin": ID}, then {"check": ID, "status", "detail", "figures"?, "busy"?}, and last {"end": true}.
"""

import sys

# Before any other import: a random.py in the current folder must not stand in for the real one.
sys.path = [folder for folder in sys.path if folder]
sys.dont_write_bytecode = True

import abc
import atexit
import json
import math
import os
import re
import shutil
import tempfile
import time
import traceback
from typing import Any, Callable, Dict, List, Optional, Tuple

Array = Any
Device = Any
Outcome = Dict[str, Any]

MARK = "[probe] "
# The checks need a few MB, so a card that has no room for them is held by someone else.
OCCUPIED = re.compile(
    r"out.of.memory|OOM when allocating|_STATUS_ALLOC_FAILED"
    r"|busy or unavailable|CUDA_ERROR_DEVICE_UNAVAILABLE",
    re.IGNORECASE,
)
LEARNING_RATE = 0.1
WARM_UP_STEPS = 3
TIMED_STEPS = 40


class Failure(Exception):
    """A finding whose text says it all."""


class Framework(abc.ABC):
    """Making one imports it. Images are NHWC, filters HWIO, and convolutions are not padded."""

    @abc.abstractmethod
    def describe(self) -> str:
        """Its version, and what it was built for."""

    @abc.abstractmethod
    def cpu(self) -> Device: ...

    @abc.abstractmethod
    def gpus(self) -> List[Device]:
        """May raise, where the framework has a reason to give for seeing none."""

    @abc.abstractmethod
    def product(self, device: Device, left: Array, right: Array) -> Array: ...

    @abc.abstractmethod
    def convolution(self, device: Device, images: Array, filters: Array) -> Array: ...

    def compiled_sine(self, device: Device, angles: Array) -> Optional[Array]:
        """Through XLA, which needs libdevice for it on a GPU. None where there is no XLA."""
        return None

    @abc.abstractmethod
    def trainer(
        self, device: Device, weights: List[Array], images: Array, labels: Array
    ) -> Callable[[], float]:
        """Gives a function that takes one step of gradient descent on LeNet and returns the loss.

        The weights are those of two convolutions, each with ReLU and 2x2 mean pooling, and of two
        dense layers with ReLU between them. The labels are one-hot.
        """


def report(message: Dict[str, Any]) -> None:
    sys.stderr.flush()
    sys.stdout.write(MARK + json.dumps(message, sort_keys=True) + "\n")
    sys.stdout.flush()


def summary(error: BaseException) -> str:
    """The one line that says most. Frameworks wrap it in pages of advice."""
    while isinstance(error, ImportError) and isinstance(error.__context__, ImportError):
        error = error.__context__
    lines = [line.strip() for line in str(error).splitlines()]
    lines = [line for line in lines if line and not line.startswith("[[")] or [""]
    line = lines[-1] if lines[0].endswith(":") else lines[0]
    if not isinstance(error, Failure):
        line = "{}: {}".format(type(error).__name__, line).rstrip(": ")
    return line if len(line) <= 300 else line[:297] + "..."


def attempt(check: str, action: Callable[[], Outcome], uses_gpu: bool = False) -> bool:
    """Reports one check, and says whether it passed."""
    report({"begin": check})
    outcome = {"check": check, "status": "pass"}  # type: Outcome
    try:
        outcome.update(action())
    except Exception as error:
        outcome.update(status="fail", detail=summary(error))
        if uses_gpu and OCCUPIED.search(str(error)):
            outcome.update(status="skipped", busy=True, detail="the GPU is busy: " + summary(error))
        elif not isinstance(error, Failure):
            traceback.print_exc()
    report(outcome)
    return bool(outcome["status"] == "pass")


def use_scratch_folder(*variables: str) -> str:
    """Points these variables and all temporary files at a folder that goes at exit."""
    folder = tempfile.mkdtemp(prefix="provision-")
    atexit.register(shutil.rmtree, folder, True)
    tempfile.tempdir = folder
    os.environ.update(dict.fromkeys(("TMPDIR", *variables), folder))
    return folder


def cudnn_release(number: int) -> str:
    """8907 is 8.9.7, and 91002 is 9.10.2."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return "{}.{}.{}".format(major, *divmod(rest, 100))


def confirm_placement(actual: object, wanted: object) -> None:
    if actual != wanted:
        raise Failure("the work was put on {}, but ran on {}".format(wanted, actual))


def compare(what: str, actual: Array, expected: Array, tolerance: float) -> None:
    if actual.shape != expected.shape:
        raise Failure("{} has the shape {}, not {}".format(what, actual.shape, expected.shape))
    wrong = ~(abs(actual - expected) <= tolerance)  # So that NaN is wrong.
    if wrong.any():
        raise Failure(
            "{} is wrong in {} of {} values, such as {:g} for {:g}".format(
                what, wrong.sum(), wrong.size, actual[wrong][0], expected[wrong][0]
            )
        )


def check_arithmetic(framework: Framework, device: Device) -> Outcome:
    import numpy as np

    # Small whole numbers lose nothing in TF32, and numpy multiplies them without a BLAS.
    random = np.random.RandomState(1)
    counting = np.arange(1, 7)
    for what, left, right in (
        ("the 2x3 by 3x2 product", counting.reshape(2, 3), counting.reshape(3, 2)),
        ("the large product", random.randint(-4, 5, (256, 384)), random.randint(-4, 5, (384, 128))),
    ):
        actual = framework.product(device, left.astype("float32"), right.astype("float32"))
        compare(what, actual, left.dot(right), 0.01)

    images, filters = random.randint(-4, 5, (4, 18, 18, 8)), random.randint(-4, 5, (3, 3, 8, 16))
    expected = sum(
        images[:, y : y + 16, x : x + 16].dot(filters[y, x]) for y in range(3) for x in range(3)
    )
    actual = framework.convolution(device, images.astype("float32"), filters.astype("float32"))
    # cuDNN may choose Winograd's method or an FFT, and those do round.
    compare("the convolution", actual, expected, 0.005 * np.abs(expected).max())

    angles = np.linspace(-3, 3, 1024).astype("float32")
    sines = framework.compiled_sine(device, angles)
    if sines is None:
        return {"detail": "products and a convolution agree with numpy"}
    compare("the sine compiled by XLA", sines, np.sin(angles), 0.001)
    return {"detail": "products, a convolution and a sine compiled by XLA agree with numpy"}


def training_set() -> Tuple[List[Array], Array, Array]:
    """LeNet's first weights, and noisy copies of ten blocky patterns with their labels."""
    import numpy as np

    random = np.random.RandomState(2)
    shapes = [(5, 5, 1, 6), (5, 5, 6, 16), (256, 120), (120, 10)]
    weights = [random.normal(0, np.prod(shape[:-1]) ** -0.5, shape) for shape in shapes]
    patterns = random.choice([-1, 1], (10, 7, 7, 1)).repeat(4, axis=1).repeat(4, axis=2)
    classes = np.arange(256) % 10
    images = patterns[classes] + random.normal(0, 0.5, (256, 28, 28, 1))
    return (
        [weight.astype("float32") for weight in weights],
        images.astype("float32"),
        np.eye(10, dtype="float32")[classes],
    )


def train(framework: Framework, device: Device) -> Tuple[float, float, float]:
    """The first loss, the last, and the seconds that the steps after the warm-up took."""
    step = framework.trainer(device, *training_set())
    losses = [step() for _ in range(WARM_UP_STEPS)]
    start = time.perf_counter()
    losses += [step() for _ in range(TIMED_STEPS)]
    seconds = time.perf_counter() - start
    first, last = losses[0], losses[-1]
    if not (math.isfinite(first) and 0 <= last < first / 4):
        raise Failure(
            "LeNet did not learn on {}: its loss went from {:.3g} to {:.3g}".format(
                device, first, last
            )
        )
    return first, last, seconds


def check_training(framework: Framework, gpus: List[Device]) -> Outcome:
    first, last, seconds = train(framework, gpus[0] if gpus else framework.cpu())
    cpu_seconds = train(framework, framework.cpu())[2] if gpus else seconds
    figures = {"first_loss": first, "last_loss": last, "cpu_seconds": cpu_seconds}
    fall = "LeNet's loss fell from {:.3g} to {:.3g}".format(first, last)
    if not gpus:
        return {"status": "fail", "detail": "no GPU; on the CPU, " + fall, "figures": figures}
    detail = "{}; {} steps took {:.3g} s on the GPU and {:.3g} s on the CPU"
    return {
        "detail": detail.format(fall, TIMED_STEPS, seconds, cpu_seconds),
        "figures": dict(figures, gpu_seconds=seconds),
    }


class Survey:
    """The first check. It keeps what it finds for the others."""

    def __init__(self, load: Callable[[], Framework]) -> None:
        self.load = load
        self.framework = None  # type: Optional[Framework]
        self.gpus = []  # type: List[Device]
        self.busy = False

    def check(self) -> Outcome:
        self.framework = framework = self.load()
        reason = ""
        try:
            self.gpus = framework.gpus()
        except Exception as error:
            if OCCUPIED.search(str(error)):
                self.busy = True
                raise
            traceback.print_exc()
            reason = ": " + summary(error)
        count, wanted = len(self.gpus), int(os.environ.get("PROVISION_GPUS") or 0)
        if count == 0:
            raise Failure("no GPU in {}{}".format(framework.describe(), reason))
        if count < wanted:
            raise Failure("sees {} of {} GPUs; {}".format(count, wanted, framework.describe()))
        return {
            "detail": "{} sees {} GPU{}".format(framework.describe(), count, "s" * (count > 1)),
            "figures": {"gpus": count},
        }


def check_devices(name: str, framework: Framework, gpus: List[Device], depth: str) -> None:
    def arithmetic_on(device: Device) -> Callable[[], Outcome]:
        return lambda: check_arithmetic(framework, device)

    # TensorFlow opens every card before its first operation, even one on the CPU.
    attempt(name + ".cpu", lambda: check_arithmetic(framework, framework.cpu()), bool(gpus))
    for index, gpu in enumerate(gpus):
        attempt("{}.gpu{}".format(name, index), arithmetic_on(gpu), uses_gpu=True)
    if depth == "full":
        attempt(name + ".training", lambda: check_training(framework, gpus), bool(gpus))


def check_framework(name: str, load: Callable[[], Framework]) -> None:
    use_scratch_folder("HOME", "USERPROFILE", "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "KERAS_HOME")
    survey = Survey(load)
    attempt(name, survey.check, uses_gpu=True)
    if survey.framework and not survey.busy:
        check_devices(name, survey.framework, survey.gpus, depth=sys.argv[1])
    report({"end": True})
