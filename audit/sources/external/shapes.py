"""Templates such as `{arm}/{subject}.json` and `rt_{trial}`, which take values from the name of a file or column."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field

from audit.protocol.base import ColumnType, Model, Name, Text

FIELD = re.compile(r"\{([^\W\d]\w*)\}")
_WHOLE = r"\d+"
_PART = re.compile(r"(\{\w+\}|\*+)")


def fields(template: str | None) -> list[str]:
    return list(dict.fromkeys(FIELD.findall(template or "")))


def _template(text: str) -> str:
    if not fields(text) or re.search("[{}]", FIELD.sub("", text)):
        raise ValueError("Put a column's name in braces, as in `rt_{trial}` or `{subject}.csv`.")
    if re.search(r"[}*]\{|\}\*", text):
        raise ValueError("Something must stand between a name in braces and the next, or a `*`.")
    return text.replace("\\", "/")


Template = Annotated[Text, AfterValidator(_template)]


class Long(Model):
    """Columns that hold one measure side by side."""

    columns: Template = Field(description="Their names, such as `rt_{trial}`. What is in braces becomes a column.")
    into: Name = Field(description="The declared column that takes their values.")


def readings(template: str, name: str, columns: Mapping[str, ColumnType]) -> list[dict[str, str]]:
    """The ways to read a template's fields from the end of a name: none, one, or two that differ.

    Declared levels are tried first, so that they settle where one field ends and the next begins.
    """
    declared = tuple((field, _spelling(columns.get(field))) for field in fields(template))
    for kinds in (declared, tuple((field, kind if kind == _WHOLE else "") for field, kind in declared)):
        if found := [match for form in _forms(template, kinds) if (match := form.search(name))]:
            first, last = (match.groupdict() for match in found)
            return [first] if first == last else [first, last]
    return []


def _spelling(declared: ColumnType | None) -> str:
    if isinstance(declared, list):
        return "|".join(re.escape(str(level)) for level in declared)
    return _WHOLE if declared == "int" else ""


@lru_cache(maxsize=64)
def _forms(template: str, kinds: tuple[tuple[str, str], ...]) -> list[re.Pattern[str]]:
    """With each field as short as it can be, and as long."""
    parts, forms = _PART.split(template), []
    for repeat in ("+?", "+"):
        pattern, seen = "(?:^|/)", set()
        for at, part in enumerate(parts):
            if not at % 2:
                pattern += "[ _-]".join(map(re.escape, re.split("[ _]", part)))
            elif part.startswith("*"):
                pattern += "[^/]*"
            elif (field := part[1:-1]) in seen:
                pattern += f"(?P={field})"
            else:
                # In `{subject}_*`, the star takes everything after the first `_`.
                free = "[^/]+?" if "".join(parts[at + 2 : at + 3]).startswith("*") else f"[^/]{repeat}"
                pattern += f"(?P<{field}>{dict(kinds)[field] or free})"
                seen.add(field)
        forms.append(re.compile(pattern + r"(?:\.gz)?$", re.IGNORECASE))
    return forms
