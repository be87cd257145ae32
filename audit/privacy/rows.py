"""Salted rows. Each imported row of a `hashed` run ends in random digits of its own, which leave with it.

So no digest in the ledger can confirm a guess at a row, even for someone who holds all the other rows.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

SALT = "#"  # no column can have this name
SALT_BYTES = 16
_SALT = re.compile(rb',"#":"[0-9a-f]{32}"\}$', re.MULTILINE)


def unsalted(lines: bytes) -> bytes:
    return _SALT.sub(b"}", lines)


def is_salted(records: Path) -> bool:
    with records.open("rb") as stream:
        return bool(_SALT.search(stream.readline()))


def numbered(lines: Iterable[bytes], erased: Mapping[int, str]) -> Iterator[tuple[int, bytes]]:
    """Each line with the place that it had at the close."""
    place = 0
    for line in lines:
        while place in erased:
            place += 1
        yield place, line
        place += 1


def rows_digest(records: Path, erased: Mapping[int, str]) -> str:
    """The digest of all rows' digests, in order. An erased row's own stands in its place, so this never changes."""
    whole, sha256 = hashlib.sha256(), hashlib.sha256
    with records.open("rb") as stream:
        place = 0
        for line in stream:
            while place in erased:
                whole.update(bytes.fromhex(erased[place]))
                place += 1
            whole.update(sha256(line).digest())
            place += 1
    for last in sorted(each for each in erased if each >= place):
        whole.update(bytes.fromhex(erased[last]))
    return whole.hexdigest()
