"""Checksum files that are not lists of lines, rewritten as such. Every line keeps its number."""

import csv
import os
import re
from pathlib import Path, PureWindowsPath

_SIGNED = re.compile(
    r"^(-----BEGIN PGP SIGNED MESSAGE-----\n(?:\w+: .*\n)*)((?s:.*?))"
    r"^(-----BEGIN PGP SIGNATURE-----\n(?:\w+: .*\n|[A-Za-z0-9+/=]*\n)*-----END PGP SIGNATURE-----)$",
    re.MULTILINE,
)
_TABLE_HEAD = re.compile(r"Algorithm +Hash +Path *|-+ +-+ +-+ *|\"?Algorithm\"?([,;])\"?Hash\"?\1\"?Path\"?")
_TABLE_ROW = re.compile(r"(\w+) +([0-9A-Fa-f]+) +(.*\S) *")
_LIST_ITEM = re.compile(r"^Algorithm : (\w+)\nHash +: (\w+)\nPath +: (.*\S) *$", re.MULTILINE)


def without_armour(text: str) -> str:
    """A message that `gpg --clearsign` wrapped."""

    def opened(found: re.Match[str]) -> str:
        return "\n" * found[1].count("\n") + re.sub(r"(?m)^- ", "", found[2]) + "\n" * found[3].count("\n")

    return _SIGNED.sub(opened, text, count=1) if text.lstrip().startswith("-----BEGIN PGP SIGNED") else text


def from_lone_digest(text: str, manifest: Path) -> str:
    """`data.csv.sha256` may hold only the digest of `data.csv`. A digest of piped input has the name `-`."""
    found = re.fullmatch(r"(\s*[0-9a-fA-F]{32,128})(?: [ *]-)?\s*", text)
    return f"{found[1]}  {manifest.stem}\n" if found and manifest.suffix else text


def from_powershell(text: str) -> str:
    """What `Get-FileHash` gives, as a table, a list or CSV."""
    if not re.match(r'\s*(#TYPE .*\n)?"?Algorithm\b', text):
        return text
    lines = _LIST_ITEM.sub(r"\n\n\1 \2 \3", text).split("\n")
    rows = {number: row for number, line in enumerate(lines) if (row := _row(line))}
    paths = _portable([path for _, _, path in rows.values()])
    for (number, (algorithm, digest, _)), path in zip(rows.items(), paths, strict=True):
        lines[number] = f"{algorithm} ({path}) = {digest}"
    return "\n".join("" if _TABLE_HEAD.fullmatch(line) else line for line in lines)


def _row(line: str) -> tuple[str, ...] | None:
    if found := _TABLE_ROW.fullmatch(line):
        return found.groups()
    if found := re.match(r'"?\w+"?([,;])"?[0-9A-Fa-f]+"?\1', line):
        try:
            [cells] = csv.reader([line], delimiter=found[1])
        except csv.Error:
            return None
        return tuple(cells) if len(cells) == 3 else None
    return None


def _portable(paths: list[str]) -> list[str]:
    """PowerShell writes whole paths. Away from the machine that wrote them, they start from their common folder."""
    if not all(PureWindowsPath(path).root for path in paths) or any(map(os.path.exists, paths)):
        return paths
    parts = [PureWindowsPath(path).parts for path in paths]
    shared = len(os.path.commonprefix([each[:-1] for each in parts]))  # noqa: RUF071 (of tuples, not text)
    return ["/".join(each[shared:]) for each in parts] if shared else paths


def from_bagit(text: str) -> str:
    """RFC 8493 allows any space before the path, and writes `%`, CR and LF in it as percent codes."""

    def line(found: re.Match[str]) -> str:
        path = found[2].replace("\\", "\\\\")
        codes = {"%25": "%", "%0A": "\\n", "%0D": "\\r"}
        return f"\\{found[1]}  " + re.sub("(?i)%(25|0A|0D)", lambda code: codes[code[0].upper()], path)

    return re.sub(r"(?m)^(\w+)[ \t]+\*?(.+)$", line, text.replace("\r", "\n"))
