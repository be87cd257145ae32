"""Hashes many files on all cores.

Large files go to threads, since hashing them releases the interpreter's lock. Small ones do not, and threads make them
several times slower, so long lists are shared with bare interpreters that run this file as a script. It therefore
imports only the standard library.
"""

import hashlib
import marshal
import mmap
import os
import stat
import sys
from collections.abc import Callable
from functools import partial

MISSING = "missing"
UNREADABLE = "unreadable"  # a folder, a device, a pipe, or no permission
_LARGE = "large"

_LARGEST_SMALL_FILE = 128 << 10
_BLOCK = 1 << 19
_FILES_PER_PROCESS = 4000  # fewer do not repay starting one
# Opening a pipe would otherwise wait for a writer.
_OPEN = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def hasher(algorithm: str) -> "Callable[..., hashlib._Hash]":
    """`blake2b_256` is what `b2sum -l 256` computes."""
    name, _, bits = algorithm.partition("_")
    new: Callable[..., hashlib._Hash] = getattr(hashlib, name if name == "blake2b" else algorithm)
    return partial(new, digest_size=int(bits) // 8) if name == "blake2b" and bits else new


def hash_files(folder: str, names: list[str], algorithm: str = "sha256") -> list[str]:
    """Each file's digest in hexadecimal, or MISSING or UNREADABLE."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, 8, len(names) // _FILES_PER_PROCESS)
    digests = _share(folder, names, algorithm, processes) if processes > 1 else _hash_small(folder, names, algorithm)
    if large := [index for index, digest in enumerate(digests) if digest == _LARGE]:
        from concurrent.futures import ThreadPoolExecutor

        waiting = iter(large)  # shared by the threads

        def work() -> None:
            # Whole pages: AMD processors copy several times as slowly into the buffer of `hashlib.file_digest`.
            block = memoryview(mmap.mmap(-1, _BLOCK))
            for index in waiting:
                digests[index] = _hash_large(os.path.join(folder, names[index]), algorithm, block)

        with ThreadPoolExecutor(cores) as pool:
            try:
                for worker in [pool.submit(work) for _ in large[:cores]]:
                    worker.result()
            finally:
                large.clear()  # so that Ctrl-C waits only for the files in hand
    return digests


def _hash_small(folder: str, names: list[str], algorithm: str) -> list[str]:
    new, prefix, digests = hasher(algorithm), os.path.join(folder, ""), []
    for name in names:
        try:
            # os.path.join costs a fifth of the whole loop, so only names that may be absolute go through it.
            file = os.open(os.path.join(folder, name) if name[0] in "/\\" or ":" in name else prefix + name, _OPEN)
            try:
                status = os.fstat(file)
                size = status.st_size
                if not stat.S_ISREG(status.st_mode):
                    digests.append(UNREADABLE)
                elif size <= _LARGEST_SMALL_FILE and len(data := os.read(file, size + 1)) == size:
                    digests.append(new(data).hexdigest())
                else:
                    digests.append(_LARGE)
            finally:
                os.close(file)
        except (FileNotFoundError, NotADirectoryError):
            digests.append(MISSING)
        except (OSError, ValueError):
            digests.append(UNREADABLE)
    return digests


def _hash_large(path: str, algorithm: str, block: memoryview) -> str:
    digest = hasher(algorithm)()
    try:
        with open(path, "rb", buffering=0) as file:
            while size := file.readinto(block):
                digest.update(block[:size])
        return digest.hexdigest()
    except OSError:
        return UNREADABLE


def _share(folder: str, names: list[str], algorithm: str, processes: int) -> list[str]:
    import subprocess
    import tempfile
    from contextlib import ExitStack

    size = -(-len(names) // processes)
    own, *shares = (names[start : start + size] for start in range(0, len(names), size))
    with ExitStack() as stack:
        helpers = []
        for share in shares:
            # A pipe would hold this process up until the helper had started.
            request = stack.enter_context(tempfile.TemporaryFile())
            marshal.dump((folder, share, algorithm), request)
            request.seek(0)
            command = [sys.executable, "-I", "-S", __file__]
            helpers.append(stack.enter_context(subprocess.Popen(command, stdin=request, stdout=subprocess.PIPE)))
        digests = _hash_small(folder, own, algorithm)
        for helper, share in zip(helpers, shares, strict=True):
            reply = helper.communicate()[0]
            digests += _hash_small(folder, share, algorithm) if helper.returncode else reply.decode("ascii").split()
    return digests


if __name__ == "__main__":
    sys.stdout.buffer.write(" ".join(_hash_small(*marshal.loads(sys.stdin.buffer.read()))).encode("ascii"))
