"""What a judgement depends on besides the protocol and the records."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from audit.caveats import Caveat
from audit.errors import InputError
from audit.methods.samples import Call


def _unavailable(pinned: object, *_: object) -> NoReturn:
    raise InputError("pinned-file-unavailable", f"`{pinned}` is needed, and is not at hand here.", "File the protocol.")


@dataclass(frozen=True)
class Context:
    outside_rule: str | None = None  # how the run ended outside its stopping rule
    looks: Sequence[dict[str, Any]] = ()
    caveats: Sequence[Caveat] = ()  # of the records' source, for every verdict
    call: Call = _unavailable  # runs a custom endpoint on some requests, and returns one mapping for each
    read: Callable[[str], bytes] = _unavailable  # a pinned file's frozen bytes
    trial_code: Callable[[], Mapping[str, bytes]] = dict  # the pinned files under which the records were acquired
