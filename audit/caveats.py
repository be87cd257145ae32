"""What a reader must know beside a result: a code and facts. Code matches on the code, and never on the words.

The words are templates in a `caveats.toml` beside the code that raises the caveat, or in a plug-in's package.
"""

from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from audit import registry
from audit.display.text import shown

_FILE = "caveats.toml"


class Caveat(Struct, frozen=True, omit_defaults=True):
    code: str
    facts: dict[str, Any] = {}  # JSON values

    @classmethod
    def of(cls, code: str, /, **facts: Any) -> "Caveat":
        return cls(code, facts)

    def __hash__(self) -> int:
        return hash(self.code)

    def __str__(self) -> str:
        facts = {name: _worded(value) for name, value in self.facts.items()}
        try:
            return (built_in_wordings().get(self.code) or _plugin_wordings()[self.code]).format_map(facts)
        except KeyError:
            # It comes from a plug-in that is not installed, or from a later version.
            return "; ".join([self.code, *(f"{name}: {value}" for name, value in facts.items())]) + "."


def _worded(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_worded(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_worded, value))
    return f"{value:,}" if type(value) is int else shown(value)


def _read(files: list[Path]) -> dict[str, str]:
    import tomllib

    return {code: words for file in files for code, words in tomllib.loads(file.read_text(encoding="utf-8")).items()}


@cache
def built_in_wordings() -> dict[str, str]:
    package = Path(__file__).parent
    return _read(sorted([*package.glob(f"*/{_FILE}"), *package.glob(f"*/*/{_FILE}")]))


@cache
def _plugin_wordings() -> dict[str, str]:
    return _read(registry.plugin_files(_FILE))
