"""A few lines that commit to a whole ledger, and survive being pasted into an email or a paper."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from audit.errors import InputError, newer_format

VERSION = "1"
_OPENING = re.compile(r"auditcheckpointv([0-9]{1,4})(?=head)")
_BODY = re.compile(r"((?:head[0-9a-f]{64})+)check([0-9a-f]{8})")


class Pasted(NamedTuple):
    heads: list[str]
    intact: bool  # tells a slip in copying from a ledger that has changed


def checkpoint_text(heads: Iterable[str]) -> str:
    body = f"audit-checkpoint v{VERSION}\n" + "".join(f"head {head}\n" for head in sorted(heads))
    return f"{body}check {hashlib.sha256(body.encode('ascii')).hexdigest()[:8]}\n"


def find_checkpoints(text: str) -> list[Pasted]:
    """Every checkpoint in a text. Only letters and digits count, so wrapping, quoting and ligatures do no harm."""
    letters = re.sub(r"[^0-9a-z]+", "", unicodedata.normalize("NFKC", text).lower())
    found = []
    for opening in _OPENING.finditer(letters):
        if opening[1] != VERSION:
            raise newer_format("This checkpoint", opening[1], VERSION)
        if not (body := _BODY.match(letters, opening.end())):
            problem = "A checkpoint in this file is incomplete."
            raise InputError("bad-checkpoint", problem, "Copy it again, from `audit-checkpoint` to the `check` line.")
        heads = body[1].split("head")[1:]
        found.append(Pasted(heads, checkpoint_text(heads).endswith(f" {body[2]}\n")))
    if not found:
        raise InputError("bad-checkpoint", "This file holds no checkpoint.", "Give what `audit checkpoint` printed.")
    return found
