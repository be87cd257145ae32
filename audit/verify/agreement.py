"""Whether recomputed values agree with recorded ones."""

import math
from collections.abc import Collection, Iterator
from typing import Any

RELATIVE = 1e-8
# A difference that should be zero comes out as rounding noise, which no relative bound covers.
ABSOLUTE = 1e-13


def differences(recorded: Any, now: Any, at: str, skip: Collection[str] = (), tolerance: float = RELATIVE) -> list[str]:
    """Where two JSON values differ. Text under a key in `skip` is passed over."""
    return list(_differences(recorded, now, at, skip, tolerance))


def _differences(recorded: Any, now: Any, at: str, skip: Collection[str], tolerance: float) -> Iterator[str]:
    if isinstance(recorded, dict) and isinstance(now, dict):
        for key in {**recorded, **now}:
            old, new = recorded.get(key, "nothing"), now.get(key, "nothing")
            # A prediction or an endpoint may have such a name, too.
            if key not in skip or any(isinstance(each, dict | int | float) for each in (old, new)):
                yield from _differences(old, new, f"{at}, {key}", skip, tolerance)
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        for index, pair in enumerate(zip(recorded, now, strict=True)):
            yield from _differences(*pair, f"{at}[{index}]", skip, tolerance)
    elif recorded != now and not _close(recorded, now, tolerance):
        yield f"{at}: recorded {recorded!r:.80}, now {now!r:.80}"


def _close(recorded: Any, now: Any, tolerance: float) -> bool:
    numbers = type(recorded) in (int, float) and type(now) in (int, float) and float in (type(recorded), type(now))
    return numbers and math.isclose(recorded, now, rel_tol=tolerance, abs_tol=ABSOLUTE)
