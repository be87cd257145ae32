"""The pages of error codes and caveats."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import audit
from audit.caveats import built_in_wordings

from .markdown import plain, table
from .messages import GAP, find_messages


def errors() -> Iterator[str]:
    yield "# Error codes"
    yield (
        "Each error, refusal, warning and fault shows its code in square brackets. Codes are stable, and the words may "
        f"change. Below each code are its messages, with the next step in italics. `{GAP}` stands for what depends on "
        "your study. [Commands](../commands.md#output-and-exit-status) lists the exit statuses."
    )
    lines = defaultdict(dict)
    for code, problem, remedy in find_messages(Path(audit.__file__).parent):
        line = " ".join(filter(None, [_telling(problem), _telling(remedy) and f"*{_telling(remedy)}*"]))
        lines[code][line] = None
    for code in sorted(lines):
        yield f"## `{code}`"
        yield "\n".join(f"- {line}" for line in lines[code] if line) or "The message depends on the cause."


def _telling(text: str) -> str:
    return plain(text) if re.search(r"\w\w", text) else ""


def caveats() -> Iterator[str]:
    yield "# Caveats"
    yield "A caveat stands beside a result. In `--json` it is a code with facts, whose names are in braces here."
    rows = ((f"`{code}`", plain(words)) for code, words in sorted(built_in_wordings().items()))
    yield table(("Code", "Says"), rows)
