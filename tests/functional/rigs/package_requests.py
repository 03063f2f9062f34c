"""Short ways to ask for packages, and to see them."""


def package(name, **keys):
    return {"package": {"name": name, **keys}}


def environment(*packages):
    return {"conda_env": {"name": "work", "packages": list(packages)}}


def in_venv(*packages, **keys):
    return {"pip": {"python": "~/venv/bin/python", "packages": list(packages), **keys}}


def packages_of(image):
    """Versions, holds and apt's marks."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev} ${Package} ${Version}\\n"]
    lines = image.inside(*query).stdout.splitlines()
    there = [line for line in lines if line[1] not in "cn"]
    return there, image.marked("hold"), image.marked("auto")


def wanting(machine, name, **keys):
    return machine.recipe(package(name, **keys))
