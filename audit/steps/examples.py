"""The example studies that come with the tool, as protocols/examples.toml lists them."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from audit.protocol.bundled import BUNDLED
from audit.store import layout


class _Addition(Struct, forbid_unknown_fields=True):
    protocols: list[str]
    line: str
    predictions: list[str] = []
    beside: str | None = None  # a key and its value, as a pattern

    def made_to(self, text: str) -> str:
        if self.beside:
            text = re.sub(rf"^( +){self.beside}$", rf"\g<0>\n\1{self.line}", text, flags=re.M)
            return re.sub(rf"\b{self.beside}(?=[,}}])", rf"\g<0>, {self.line}", text)
        if not self.predictions:
            return text.replace("\nendpoints:", f"\n{self.line}\nendpoints:", 1)
        head, key, claims = text.partition("\npredictions:")
        for name in self.predictions:
            claims = re.sub(
                rf"^  {re.escape(name)}:\n", lambda found: f"{found[0]}    {self.line}\n", claims, flags=re.M
            )
        return head + key + claims


class _Listing(Struct, forbid_unknown_fields=True):
    examples: dict[str, list[str]]
    additions: list[_Addition]


def _listing() -> _Listing:
    return msgspec.toml.decode((BUNDLED / "protocols" / "examples.toml").read_bytes(), type=_Listing)


def examples() -> dict[str, list[Path]]:
    return {
        name: sorted({file for pattern in patterns for file in (BUNDLED / "protocols").glob(f"{pattern}.yaml")})
        for name, patterns in _listing().examples.items()
    }


def example_text(file: Path) -> bytes:
    """A bundled protocol, as filing accepts it today."""
    text = file.read_bytes().decode()
    for addition in _listing().additions:
        if any(Path(file.stem).match(pattern) for pattern in addition.protocols):
            text = addition.made_to(text)
    return text.encode()


def example_files(protocols: Iterable[Path]) -> dict[str, bytes]:
    """Bundled protocols, with the files that they pin and the counts that they import."""
    from audit.protocol.model import Protocol
    from audit.protocol.parsing import parse
    from audit.protocol.pins import Pins

    files = {}
    for file in protocols:
        content = files[f"protocols/{file.name}"] = example_text(file)
        files.update(Pins(BUNDLED, parse(Protocol, content, file.name)).files)
        if counts := layout.read_file(BUNDLED, f"protocols/data/{file.stem}.csv"):
            files[f"protocols/data/{file.stem}.csv"] = counts
    return files
