"""The cases, by the names of the functions that make them."""

from typing import NamedTuple


class Ill(NamedTuple):
    id: str
    says: str  # In its evidence or its fix.
    fixable: bool
    make: object


ILL = {}
HEALTHY = {}


def ill(id, says, *, fixable=False):
    return lambda make: ILL.setdefault(make.__name__, Ill(id, says, fixable, make))


def healthy(make):
    HEALTHY[make.__name__] = make
