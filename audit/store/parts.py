"""Files that git holds as parts: objects that give the file when joined in order.

That is how it holds a file too large for a hosting site, and the files of an open run, which git must not touch while
they grow. A run's folder never holds a part: each file there is whole, or absent.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from audit.errors import RefusalError
from audit.store import disk, layout
from audit.store.entries import Progress
from audit.store.graph import RESTORE

COPY_CHANGED = "Move the files out of the run's folder. `audit repair` then writes them as the ledger has them."


def read_part(root: Path, digest: str) -> bytes:
    data = layout.read_file(root, layout.object_path(digest))
    if data is None or layout.sha256(data) != digest:
        state = "missing" if data is None else "changed"
        raise RefusalError(f"object-{state}", f"The frozen file {layout.object_path(digest)} is {state}.", RESTORE)
    return data


def joined(root: Path, digest: str, parts: Sequence[str]) -> Iterator[bytes]:
    """Each part in turn. It raises at the end if they do not make up the file with this digest."""
    whole, size = hashlib.sha256(), 0
    for part in parts:
        whole.update(data := read_part(root, part))
        # A stranger's entry could name one part without end.
        if (size := size + len(data)) > 4 * layout.LARGEST_RUN:
            break
        yield data
    else:
        if whole.hexdigest() == digest:
            return
    raise RefusalError("parts-differ", f"The parts of the file {digest[:12]} do not make it up.", "See `audit verify`.")


def outdated(root: Path, path: str, states: Sequence[Progress]) -> list[str]:
    """The last state's files in parts of which the folder `path` has no copy, or one from an earlier sitting."""
    names = []
    for name, file in states[-1].files.items() if states else ():
        if file.sha256 not in states[-1].parts:
            continue
        if copy := layout.plain_file(root, f"{path}/{name}"):
            size = copy.stat().st_size
            earlier = {was.sha256 for state in states if (was := state.files.get(name)) and was.size == size}
            if size >= file.size or not earlier or layout.file_sha256(copy) not in earlier:
                continue
        names.append(name)
    return names


def join_into(folder: Path, root: Path, state: Progress, names: Sequence[str]) -> None:
    for name in names:
        digest, draft = state.files[name].sha256, folder / f".{name}.{os.getpid()}"
        try:
            with draft.open("xb") as stream:
                stream.writelines(joined(root, digest, state.parts[digest]))
            disk.replace(draft, folder / name)
        finally:
            draft.unlink(missing_ok=True)


def gather_into(folder: Path, root: Path, path: str, state: Progress, to_join: Sequence[str]) -> None:
    """All of a run's files: some joined, and the others as they are in its own folder."""
    join_into(folder, root, state, to_join)
    for name in state.files.keys() - set(to_join):
        if file := layout.plain_file(root, f"{path}/{name}"):
            shutil.copyfile(file, folder / name)
