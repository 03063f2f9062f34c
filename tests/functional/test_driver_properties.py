"""Random requests for a driver, against random repositories. A seed gives the same case every time.

dpkg is the judge, and what a request means is worked out here without provision.
"""

import operator
import os
import random
from dataclasses import dataclass

import pytest

from rigs import driver_debs as debs
from rigs.drivers import driver_recipe, installed, module_of, release, releases
from rigs.package_requests import packages_of
from rigs.rehearsal import CUDA_LABEL
from rigs.tree import snapshot, touched

pytestmark = pytest.mark.tier("drivers")

CASES = int(os.environ.get("PROVISION_PROPERTY_CASES", "60"))
QUICK_CASES = 6
RELEASES = {
    "535": ["535.183.01", "535.261.03"],
    "570": ["570.86.15", "570.124.06", "570.195.03"],
    "580": ["580.65.06", "580.82.07", "580.95.05", "580.105.08"],
    "595": ["595.58.03", "595.91.07"],
    "610": ["610.43.02", "610.57.04"],
}
RETIRED = {"535": "535.309.01", "570": "570.211.01"}
# The first and last branch that supports each card, and the licence of the module that it needs.
CARDS = {
    "V100": (384, 580, "NVIDIA"),
    "H100": (520, 999, None),
    "T4": (400, 999, None),
    "B200": (565, 999, "Dual MIT/GPL"),
}
SIGNS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
}


def numbers(version):
    return tuple(map(int, version.split(".")))


@dataclass
class Request:
    branch: str
    sign: str  # Empty for the whole branch.
    bound: str
    card: str
    fabric_manager: bool

    @classmethod
    def draw(cls, rng, card, fabric_manager):
        branch = rng.choice(list(RELEASES))
        sign = rng.choice(["", "", "", *SIGNS])
        return cls(branch, sign, rng.choice(RELEASES[branch]), card, fabric_manager)

    def recipe(self, image):
        driver = {"": self.branch, "=": self.bound}.get(self.sign)
        driver = driver or f"{self.branch}, {self.sign} {self.bound}"
        return driver_recipe(image, driver, gpu=self.card, fabric_manager=self.fabric_manager)

    def is_met_by(self, version):
        first, last, _ = CARDS[self.card]
        return (
            version.startswith(f"{self.branch}.")
            and first <= int(self.branch) <= last
            and (not self.sign or SIGNS[self.sign](numbers(version), numbers(self.bound)))
        )


class Repositories:
    """Ubuntu's archive and NVIDIA's repository, each with some of what it could have."""

    def __init__(self, rng):
        every = [each for branch in RELEASES.values() for each in branch]
        self.nvidias = [each for each in every if rng.random() < 0.7]
        self.ubuntus = [rng.choice(RELEASES["580"]), *rng.sample(every[:5], rng.randint(0, 1))]
        self.managers = [each for each in every if rng.random() < 0.7]
        self.archive = [deb for each in self.ubuntus for deb in debs.suffixed(each, debs.UBUNTUS)]
        for retired in rng.sample(list(RETIRED.values()), rng.randint(0, 2)):
            self.archive += debs.transitional(retired, "580")
        self.cuda = [debs.fabric_manager(each) for each in self.managers]
        self.cuda += [debs.pinning(each) for each in list(RELEASES)[1:] if rng.random() < 0.5]
        for each in self.nvidias:
            self.cuda += debs.unsuffixed(each) if each > "590" else debs.suffixed(each)

    def can_serve(self, request):
        whole = {*self.nvidias, *self.ubuntus}
        whole &= set(self.managers) if request.fabric_manager else whole
        return any(map(request.is_met_by, whole))


def is_served(image, request):
    found = releases(image)
    has_manager = any("fabricmanager" in name for name in installed(image))
    return (
        len(found) == 1
        and request.is_met_by(*found)
        and has_manager == request.fabric_manager
        and CARDS[request.card][2] in (None, module_of(image)[1].removeprefix("license="))
    )


@pytest.mark.parametrize(
    "seed",
    [pytest.param(n, marks=[pytest.mark.real] * (n >= QUICK_CASES)) for n in range(CASES)],
)
def test_a_driver_is_refused_or_whole_and_can_be_taken_back(image, stage_for, seed):
    rng = random.Random(seed)
    repositories, stage = Repositories(rng), stage_for(image)
    stage.pose_as_ubuntu("24.04", *repositories.archive, cuda=repositories.cuda)
    card, fabric_manager = rng.choice(list(CARDS)), rng.random() < 0.4
    history = []
    for _ in range(4):
        request = Request.draw(rng, card, fabric_manager)
        recipe, was_served = request.recipe(image), is_served(image, request)
        print(request, sorted(releases(image)))
        before, files = packages_of(image), snapshot(image.root / "etc")
        assert (image.run("check", recipe, "--no-first-boot", exit=None).exit == 0) == was_served

        result = image.run("apply", recipe, "--no-first-boot", exit=None)

        can_be_met = was_served or repositories.can_serve(request)
        assert result.exit == (0 if can_be_met else 3), result.output
        if can_be_met:
            assert is_served(image, request)
            image.run("check", recipe, "--no-first-boot")
        if can_be_met and not was_served:
            history.append(before)
            drop(stage, repositories, rng, release(image))
        else:
            assert packages_of(image) == before
            assert touched(files, snapshot(image.root / "etc")) == set()

    with stage.switched_off():
        for before in reversed(history):
            image.run("undo")
            assert packages_of(image) == before
            assert len(releases(image)) <= 1


def drop(stage, repositories, rng, version):
    """Often a release is gone from the repositories by the time it is replaced."""
    if rng.random() < 0.5 and version not in repositories.ubuntus:
        stage.cuda.withdraw(f"*_{version}-*", **CUDA_LABEL)
        for offered in (repositories.nvidias, repositories.managers):
            offered[:] = [each for each in offered if each != version]
