"""`audit verify MANIFEST` against rhash and sha256sum, start-up included, on a warm cache."""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.timing import AUDIT, Row, cost, run

# What to check, the number and size of its files, and the targets against rhash and sha256sum.
CASES = [
    ("2 x 500 MB", [500_000_000] * 2, 1.7, None),
    ("5,000 x 4 KB", [4096] * 5_000, 0.8, None),
    ("50,000 x 4 KB", [4096] * 50_000, None, 2),
    ("2,000 files of 100 B to 2 MB", [int(100 * 20_000 ** (index / 1999)) for index in range(2000)], None, None),
]


def write_files(folder, sizes):
    block = os.urandom(1 << 20)
    for index, size in enumerate(sizes):
        path = folder / f"{index // 500}" / f"{index}.bin"
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            file.write(index.to_bytes(4))
            for start in range(4, size, len(block)):
                file.write(block[: size - start])


def seconds(folder, *command):
    return cost(lambda: run(*command, "SUMS", cwd=folder), repeats=5).wall


def measure():
    # Not told the algorithm, rhash computes every one with 256 bits.
    for name, sizes, *targets in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_files(folder, sizes)
            run(*AUDIT, "manifest", ".", "--output", "SUMS", cwd=folder)
            ours = seconds(folder, *AUDIT, "verify")
            for command, target in zip(["rhash --sha256 -c --skip-ok", "sha256sum -c --quiet"], targets, strict=True):
                program, *options = command.split()
                if shutil.which(program):
                    yield Row(f"Check {name}", ours, program, seconds(folder, program, *options), target, "s")
