"""The rehearsals' stand-ins at about their real sizes, and real Python packages beside them."""

import gzip
import re
import shutil
import tarfile
import tempfile

from bench import stack
from bench.arena import online
from rigs import conda
from rigs.site import cached, call

PIECE = 100 * 2**20


def ballast(binary):
    """A piece of a real CUDA library, compressed."""

    def make(folder):
        library = max(stack.environment(binary).glob("lib/libcublasLt*"), key=_size)
        folder.mkdir()
        with library.open("rb") as data:
            (folder / "piece.gz").write_bytes(gzip.compress(data.read(PIECE), 6))

    return (cached("bench-ballast-1", make) / "piece.gz").read_bytes()


def _size(path):
    return path.lstat().st_size


def weigh_down(tgz, piece, stem, count):
    """Puts so many files before its own. gzip streams can be joined, so this compresses nothing."""
    own = tgz.read_bytes()
    with tgz.open("wb") as file:
        for number in range(count):
            header = tarfile.TarInfo(f"{stem}.{number}")
            header.size = PIECE
            file.write(gzip.compress(header.tobuf(tarfile.GNU_FORMAT)))
            file.write(piece)
        file.write(own)


def weigh_down_debs(repository, piece, counts):
    """`counts` has the number of pieces by a glob on a package's file."""
    for glob, count in counts.items():
        (deb,) = (repository.folder / "pool/flat").glob(glob)
        with tempfile.TemporaryDirectory(dir=repository.folder) as folder:
            members = call("ar", "t", deb).split()
            call("ar", "x", deb, cwd=folder)
            weigh_down(repository.folder / folder / members[-1], piece, f"./opt/{deb.stem}", count)
            deb.unlink()
            call("ar", "qcS", deb, *members, cwd=folder)
    repository.publish([], Origin="NVIDIA", Label="NVIDIA CUDA")


def python_with_wheels(version, *requirements):
    """A real environment, and a folder with all that pip fetches for it."""
    prefix = conda.from_conda_forge(f"bench-python-{version}", f"python={version}", "pip")

    def make(folder):
        pip = [prefix / "bin/python", "-Bm", "pip", "wheel", "--no-cache-dir"]
        call(*pip, "--wheel-dir", folder, *requirements, env=online())

    return prefix, cached(f"bench-wheels-{version}", make)


def publish_python(site, prefix, wheels):
    forge = conda.Channel(site / "conda/conda-forge")
    forge.add_packages_of(prefix)
    forge.write_index()
    shutil.copy(
        conda.micromamba().parents[1] / "package.tar.bz2", site / "conda" / conda.MICROMAMBA
    )
    for wheel in wheels.iterdir():
        project = site / "pypi" / re.sub(r"[_.]+", "-", wheel.name.split("-")[0]).lower()
        project.mkdir(parents=True, exist_ok=True)
        (project / wheel.name).symlink_to(wheel)
