"""Words and units for a protocol's names. They are for readers, and change no result."""

from collections.abc import Iterator, Mapping
from typing import Any

from audit.display.text import shown
from audit.errors import suggest
from audit.protocol.base import Finding
from audit.protocol.model import Protocol


class Labels:
    """Keys are a name (`rt`), a level (`arm=B`), or a result or term of an endpoint (`fit.dose`)."""

    def __init__(self, words: Mapping[str, str]) -> None:
        self._words = {"=".join(map(str.strip, key.split("=", 1))): shown(text) for key, text in words.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._words

    def of(self, name: str) -> str:
        return self._words.get(name, name)

    def level(self, column: str, level: Any) -> str:
        spellings = (f"{column}={each}" for each in (level, shown(level)))
        return next((self._words[key] for key in spellings if key in self._words), shown(level))

    def cell(self, keys: Mapping[str, Any]) -> str:
        """A level that has its own words needs no column beside it."""
        return ", ".join(
            words if (words := self.level(column, level)) != shown(level) else f"{self.of(column)} = {words}"
            for column, level in keys.items()
        )


def label_findings(protocol: Protocol, labels: Mapping[str, str]) -> Iterator[Finding]:
    """A misspelt key would silently label nothing."""
    columns = {**protocol.columns, **protocol.record_columns}
    keys = (key for endpoint in protocol.endpoints.values() for key in endpoint.by)
    known = [*columns, *protocol.derive, *protocol.constants, *protocol.endpoints, *keys]
    for key in labels:
        path, is_level, level = map(str.strip, key.partition("="))
        name = path.partition(".")[0]
        if name not in known and not protocol.with_patterns:
            problem = f"`{name}` is not a column, factor, constant or endpoint."
            yield Finding(("labels", key), "unknown-name", problem, suggest(name, known))
        elif is_level and isinstance(levels := columns.get(name), list):
            spellings = [spelt for each in levels for spelt in (shown(each), str(each))]
            if level not in spellings:
                problem = f"`{level}` is not a level of `{name}`."
                yield Finding(("labels", key), "unknown-level", problem, suggest(level, dict.fromkeys(spellings)))
