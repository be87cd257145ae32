"""Reads and writes checksum files: GNU lines, BSD lines, and JSON lists."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

_DIGITS = {"md5": 32, "sha1": 40, "sha224": 56, "sha256": 64, "sha384": 96, "sha512": 128}
_UNTAGGED = {digits: algorithm for algorithm, digits in _DIGITS.items()}
_DIGITS |= {"sha3_224": 56, "sha3_256": 64, "sha3_384": 96, "sha3_512": 128, "blake2b": 128, "blake2s": 64}
_DIGITS |= {f"blake2b_{bits}": bits // 4 for bits in (128, 160, 224, 256, 384)}
_OTHER_TAGS = {"blake2b_512": "blake2b", "blake2s_256": "blake2s"}

_GNU = re.compile(r"[ \t]*(?P<escaped>\\?)(?P<digest>[0-9a-fA-F]+)[ \t][ *]?+(?P<name>[^\0]+)")
_BSD = re.compile(r"[ \t]*(?P<escaped>\\?)(?P<tag>[\w-]+) ?\((?P<name>[^\0]+)\) ?= ?(?P<digest>[0-9a-fA-F]+)[ \t]*")
_ESCAPED = re.compile(r"(?:[^\\]|\\[\\nr])*+")
_ESCAPES = {"\\\\": "\\", "\\n": "\n", "\\r": "\r"}
_LONGEST_LINE = 1 << 16


class Listed(NamedTuple):
    names: list[str]
    digests: list[str]  # in lower case
    numbers: list[int]  # lines, or places in a JSON list


def decoded(data: bytes) -> str:
    """PowerShell writes UTF-16 with a byte-order mark. Names that are not UTF-8 keep their bytes."""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")


def lookalikes(algorithm: str) -> list[str]:
    """The other algorithms whose digests are as long. Only a tag tells them apart."""
    return [other for other, digits in _DIGITS.items() if digits == _DIGITS[algorithm] and other != algorithm]


class Manifest:
    def __init__(self, data: bytes | str) -> None:
        self.files: dict[str, Listed] = defaultdict(lambda: Listed([], [], []))  # by algorithm
        self.malformed: list[int] = []
        self.tagged: set[int] = set()  # the lines that name their algorithm
        text = data if isinstance(data, str) else decoded(data)
        self.is_json = text.lstrip().startswith(("[", "{"))
        if self.is_json:
            self._read_json(text)
        else:
            self._read_lines(text)

    def __iter__(self) -> Iterator[tuple[str, str, int]]:
        return (file for listed in self.files.values() for file in zip(*listed, strict=True))

    def _read_lines(self, text: str) -> None:
        lines = text.replace("\r\n", "\n").removesuffix("\n").removesuffix("\r").split("\n")
        if "\0" not in text and (plain := _plain(lines)):
            self.files["sha256"] = plain
            return
        for number, line in enumerate(lines, 1):
            if line.strip() and not line.lstrip().startswith(("#", ";")):
                self._read_line(line, number)

    def _read_line(self, line: str, number: int) -> None:
        found = len(line) <= _LONGEST_LINE and (_GNU.fullmatch(line) or _BSD.fullmatch(line))
        if not found or (found["escaped"] and not _ESCAPED.fullmatch(found["name"])):
            self.malformed.append(number)
            return
        name = re.sub(r"\\.", lambda escape: _ESCAPES[escape[0]], found["name"]) if found["escaped"] else found["name"]
        algorithm = _named(found["tag"]) if found.re is _BSD else _UNTAGGED.get(len(found["digest"]), "")
        if found.re is _BSD:
            self.tagged.add(number)
        self._add(algorithm, name, found["digest"], number)

    def _read_json(self, text: str) -> None:
        try:
            items = json.loads(text, object_pairs_hook=_unless_repeated)
        except (ValueError, RecursionError) as error:
            self.malformed.append(getattr(error, "lineno", 1))
            return
        items = items.get("files") if isinstance(items, dict) else items
        for number, item in enumerate(items if isinstance(items, list) else [None], 1):
            if not isinstance(item, dict) or _DIGITS.keys().isdisjoint(item):
                self.malformed.append(number)
                continue
            for algorithm in filter(_DIGITS.__contains__, item):
                self._add(algorithm, item.get("path"), item[algorithm], number)

    def _add(self, algorithm: str, name: Any, digest: Any, number: int) -> None:
        named = isinstance(name, str) and name and "\0" not in name
        hexadecimal = isinstance(digest, str) and re.fullmatch("[0-9a-fA-F]+", digest)
        if named and hexadecimal and len(digest) == _DIGITS.get(algorithm):
            listed = self.files[algorithm]
            listed.names.append(name)
            listed.digests.append(digest.lower())
            listed.numbers.append(number)
        else:
            self.malformed.append(number)


def _plain(lines: list[str]) -> Listed | None:
    """Lines that are all as `sha256sum` writes them can be cut by position, which is many times quicker."""
    names, digests = [line[66:] for line in lines], [line[:64] for line in lines]
    if not all(names) or not {line[64:66] for line in lines} <= {"  ", " *"} or max(map(len, lines)) > _LONGEST_LINE:
        return None
    if "".join(digests).encode("ascii", "replace").translate(None, b"0123456789abcdef"):
        return None
    return Listed(names, digests, list(range(1, len(lines) + 1)))


def _named(tag: str) -> str:
    name = re.sub("^sha2?_", "sha", tag.lower().replace("-", "_"))
    return _OTHER_TAGS.get(name, name)


def _unless_repeated(pairs: list[tuple[str, Any]]) -> dict[str, Any] | None:
    """With a key given twice, one value would go unchecked."""
    item = dict(pairs)
    return item if len(item) == len(pairs) else None


def checksum_line(name: str, digest: str) -> str:
    """As `sha256sum` writes it."""
    escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    return f"{digest}  {name}\n" if escaped == name else f"\\{digest}  {escaped}\n"
