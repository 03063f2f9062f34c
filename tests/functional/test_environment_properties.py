"""Seeded walks through the life of a Python environment, judged by Python and pip themselves.

Whenever `check` exits 0, the recipe's packages import and `pip check` has nothing against them.
Without --allow-destructive, no run loses or breaks anything of the user's.
$PROVISION_WALKS sets how many seeds are tried.
"""

import json
import os
import random
import re

import pytest

from rigs import pip
from rigs.package_requests import in_venv

pytestmark = pytest.mark.tier("python")

TORCHES = ["torch==1.0", "torch==1.1", "torch==2.0"]
OTHERS = ["vllm", "vllm==1.0", "plots", "plots==2.0", "numlib<2"]
BY_HAND = ["xformers", "oldstats"]
MOVES = 10

# Prints the packages that the named ones need, themselves included.
CLOSURE = """
import importlib.metadata as metadata, json, re, sys
names = sys.argv[1:]
for name in names:
    needs = [re.match(r"[\\w-]+", each)[0] for each in metadata.requires(name) or []]
    names += [each for each in needs if each not in names]
print(json.dumps(names))
"""


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0].replace("_", "-")


class Walk:
    def __init__(self, machine, venv, index, seed):
        self.machine, self.venv, self.index = machine, venv, index
        self.random = random.Random(seed)
        self.by_hand, self.patches, self.log = set(), {}, []
        self.edit()

    def python(self, *arguments, exit=None):
        return self.machine.execute(self.venv.python, "-B", *arguments, exit=exit)

    def pip_install(self, *arguments):
        self.python("-m", "pip", "install", "--index-url", self.index, *arguments, exit=0)

    def faults(self):
        return self.python("-m", "pip", "check").stdout.splitlines()

    def edit(self):
        self.pins = [self.random.choice(TORCHES), self.random.choice(OTHERS)]
        steps = (
            in_venv(self.pins[0], index=self.index),
            in_venv(self.pins[1], index=self.index + "/"),
        )
        self.recipe = self.machine.recipe(*steps)
        return self.pins

    def install_by_hand(self):
        name = self.random.choice(BY_HAND)
        self.pip_install(name)
        self.by_hand.add(name)
        return name

    def change_by_hand(self):
        requirement = self.random.choice([*TORCHES, "numlib==1.0", "numlib==2.0"])
        self.pip_install("--no-deps", requirement)
        return requirement

    def modules(self):
        names = [*map(name_of, TORCHES[:1] + OTHERS[::2])]
        return [file for name in names if (file := self.venv.site / f"{name}.py").exists()]

    def delete_by_hand(self):
        if files := self.modules() + list(self.venv.site.glob("nvidia/cudnn/lib/*")):
            file = self.random.choice(files)
            file.unlink()
            return file.name
        return None

    def patch_by_hand(self):
        if files := self.modules():
            file = self.random.choice(files)
            self.patches[file] = file.read_text() + f"# Patch {len(self.log)}.\n"
            file.write_text(self.patches[file])
            return file.name
        return None

    def intact_patches(self):
        return {f for f, text in self.patches.items() if f.exists() and f.read_text() == text}

    def provision(self, *arguments):
        patches, faults = self.intact_patches(), self.faults() if self.by_hand else []
        versions = pip.installed(self.venv.python)
        result = self.machine.execute(*self.machine.command(*arguments), exit=None)
        assert result.exit in (0, 3), result.output
        after = pip.installed(self.venv.python)
        assert result.exit == 0 or after == versions
        assert self.intact_patches() == patches
        assert {n: after.get(n) for n in self.by_hand} == {n: versions[n] for n in self.by_hand}
        if self.by_hand:
            broken = {name_of(line) for line in self.faults()} - set(map(name_of, faults))
            assert not broken & self.by_hand, result.output
        return result.exit

    def apply(self):
        if (code := self.provision("apply", self.recipe)) == 0:
            self.machine.run("check", self.recipe)
        return code

    def prune(self):
        return self.provision("apply", self.recipe, "--prune")

    def undo(self):
        return self.provision("undo")

    def judge(self):
        if self.machine.execute(*self.machine.command("check", self.recipe), exit=None).exit == 0:
            names = [name_of(pin) for pin in self.pins]
            self.python("-c", f"import {', '.join(names)}", exit=0)
            needed = json.loads(self.python("-c", CLOSURE, *names, exit=0).stdout)
            assert not set(map(name_of, self.faults())) & set(needed)

    def step(self):
        moves = {self.apply: 6, self.edit: 4, self.undo: 3, self.prune: 1, self.install_by_hand: 1}
        moves |= {self.change_by_hand: 1, self.delete_by_hand: 1, self.patch_by_hand: 0.5}
        (move,) = self.random.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        print(move.__name__, move())
        self.judge()


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROVISION_WALKS", "3"))))
def test_no_drift_means_that_it_works_and_nothing_is_lost(machine, venv, seed):
    pip.publish_frameworks(machine.folder / "simple")
    walk = Walk(machine, venv, (machine.folder / "simple").as_uri(), seed)
    print(walk.pins, "apply", walk.apply())
    for _ in range(MOVES):
        walk.step()
