"""A .tar.gz is taken or refused as gzip takes or refuses it."""

import gzip

import pytest

from rigs import archives
from rigs.tree import sha256

TEXT = "0123456789" * 100_000
TAR = archives.tar({"a": TEXT}, "")
WHOLE = gzip.compress(TAR, 0)  # Stored, so that only the CRC can tell of a wrong byte.


def flipped(at):
    data = bytearray(WHOLE)
    data[at] ^= 1
    return bytes(data)


FORMS = {
    "two members": (gzip.compress(TAR[:700]) + gzip.compress(b"") + gzip.compress(TAR[700:]), True),
    "padded": (WHOLE + bytes(300_000), True),
    "zeros after the tar": (gzip.compress(TAR + bytes(2_000_000)), True),
    "a wrong byte": (flipped(5000), False),
    "a wrong CRC": (flipped(-6), False),
    "a wrong CRC far past the tar": (gzip.compress(TAR + bytes(2_000_000))[:-8] + bytes(8), False),
    "no trailer": (WHOLE[:-8], False),
}


@pytest.mark.parametrize(("data", "is_whole"), FORMS.values(), ids=FORMS)
def test_the_verdict_is_gzips(machine, data, is_whole):
    kit = machine.write("kit.tgz", data)
    machine.execute("gzip", "--test", kit, exit=0 if is_whole else 1)
    recipe = machine.recipe({"archive": {"source": kit.name, "sha256": sha256(kit), "to": "~/k"}})
    if is_whole:
        machine.run("apply", recipe)
        assert (machine.home / "k/a").read_text() == TEXT
    else:
        assert "cannot read the archive: gzip" in machine.refusal("apply", recipe)
        assert not (machine.home / "k").exists()
