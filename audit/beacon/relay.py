"""Asking a relay for a chain's rounds. Nothing that it says is believed without a signature."""

import os
from typing import TypeVar

import msgspec
from msgspec import Struct

from audit.beacon.chain import QUICKNET, is_signed
from audit.errors import InputError
from audit.store.entries import Chain
from audit.web import fetch

VARIABLE = "AUDIT_BEACON_URL"
_PUBLIC = "https://api.drand.sh/52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
_LARGEST_REPLY = 1 << 16
_REMEDY = f"Nothing was recorded. Try again, or name another relay of this chain in {VARIABLE}."

Reply = TypeVar("Reply")


class Round(Struct):
    round: int
    signature: str


class _Info(Struct):
    public_key: str
    genesis_time: int
    period: int


def named_relay() -> str | None:
    return os.environ.get(VARIABLE, "").rstrip("/") or None


def relay_for(chain: Chain) -> str:
    if url := named_relay() or (_PUBLIC if chain == QUICKNET else None):
        return url
    raise InputError("no-relay", "This was filed on another beacon than the public one.", f"Name it in {VARIABLE}.")


def chain_at(url: str) -> Chain:
    info = _ask(f"{url}/info", _Info)
    try:
        return msgspec.convert({"key": info.public_key, "genesis": info.genesis_time, "period": info.period}, Chain)
    except msgspec.ValidationError:
        problem = "This relay's chain is not of quicknet's kind, which signs each round by itself on G1."
        raise InputError("bad-beacon", problem, f"Name another chain in {VARIABLE}, or unset it.") from None


def signed_round(url: str, chain: Chain, number: int | None = None) -> Round:
    """The round with this number, or the latest."""
    found = _ask(f"{url}/public/{number or 'latest'}", Round)
    if number not in (None, found.round):
        raise InputError("bad-beacon", f"The relay gave round {found.round} in place of round {number}.", _REMEDY)
    if not (0 < found.round < 1 << 53 and is_signed(chain, found.round, found.signature)):
        raise InputError("bad-beacon", f"The relay's round {found.round} is not signed by the chain's key.", _REMEDY)
    return found


def _ask(url: str, shape: type[Reply]) -> Reply:
    try:
        return msgspec.json.decode(fetch(url, _LARGEST_REPLY), type=shape)
    except OSError as error:
        raise InputError("beacon-failed", f"The beacon's relay gave no answer: {error}.", _REMEDY) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InputError("bad-beacon", "The relay's reply is not a drand beacon's.", _REMEDY) from None
