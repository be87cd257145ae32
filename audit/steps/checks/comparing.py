"""Where recorded results and recomputed ones part."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from audit.store.judgement import PROSE

RELATIVE = 1e-8
# A sum that should be zero is rounding error, and none of its digits repeat on another machine.
ZERO = 1e-12


def differences(recorded: Any, recomputed: Any) -> Iterator[str]:
    """Both are compared as the JSON that the ledger would hold."""
    return _differences(*(msgspec.json.decode(msgspec.json.encode(each)) for each in (recorded, recomputed)), "")


def _differences(recorded: Any, recomputed: Any, at: str) -> Iterator[str]:
    if recorded == recomputed:
        return
    if isinstance(recorded, dict) and isinstance(recomputed, dict):
        for key in recomputed | recorded:
            pair = recorded.get(key, "nothing"), recomputed.get(key, "nothing")
            # A prediction or a column may have such a name, too.
            if not (key in PROSE and all(map(_is_text, pair)) and key in recorded and ".rows[" not in at):
                yield from _differences(*pair, f"{at}.{key}")
    elif isinstance(recorded, list) and isinstance(recomputed, list) and len(recorded) == len(recomputed):
        for index, pair in enumerate(zip(recorded, recomputed, strict=True)):
            yield from _differences(*pair, f"{at}[{index}]")
    elif not _close(recorded, recomputed, at):
        yield f"{at.removeprefix('.')} is recorded as {recorded!s:.60}, and comes to {recomputed!s:.60}"


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _close(recorded: Any, recomputed: Any, at: str) -> bool:
    floats = isinstance(recorded, float) and isinstance(recomputed, float)
    return floats and math.isclose(recorded, recomputed, rel_tol=RELATIVE, abs_tol=0 if at.endswith(".p") else ZERO)
