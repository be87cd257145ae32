"""A beacon's rounds: when each is due, whether a signature is genuine, and the seed that it gives."""

import hashlib
from datetime import UTC, datetime

from audit.errors import InputError, install
from audit.store.entries import Chain, Draw, Filing

QUICKNET = Chain(
    key="83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
    "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    genesis=1692803367,
    period=3,
)
_DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
_LAST_DATE = 253402300799


def due(chain: Chain, number: int) -> int:
    """When a round is published, in seconds since 1970."""
    return chain.genesis + (number - 1) * chain.period


def current_round(chain: Chain, moment: float) -> int:
    """The last that is published by then, or 0."""
    return max(0, int((moment - chain.genesis) // chain.period) + 1)


def published(draw: Draw) -> str:
    return f"{datetime.fromtimestamp(min(due(draw.chain, draw.round), _LAST_DATE), UTC):%Y-%m-%dT%H:%M:%SZ}"


def is_signed(chain: Chain, number: int, signature: str) -> bool:
    try:
        from py_arkworks_bls12381 import GT, G1Point, G2Point
    except ImportError:
        problem = "A beacon's signature cannot be checked without the `beacon` extra."
        raise InputError("missing-extra", problem, install("beacon")) from None
    try:
        point = G1Point.from_compressed_bytes(bytes.fromhex(signature))
        key = G2Point.from_compressed_bytes(bytes.fromhex(chain.key))
    except ValueError:
        return False
    # A round has one signature, and so one seed, only if each point has one spelling.
    if point == G1Point.identity() or bytes(point.to_compressed_bytes()).hex() != signature:
        return False
    message = G1Point.hash_to_curve(hashlib.sha256(number.to_bytes(8)).digest(), _DOMAIN)
    return GT.pairing_check([point, -message], [G2Point(), key])


def seed_from(filing: Filing, signature: str) -> int:
    """With the document mixed in, so that protocols which wait for one round do not share their seeds."""
    randomness = hashlib.sha256(bytes.fromhex(signature)).digest()
    return int(hashlib.sha256(randomness + bytes.fromhex(filing.document)).hexdigest()[:12], 16)


def beacon_labels(draw: Draw | None, attempt: int) -> list[str]:
    """What must be shown beside each result of a run."""
    if not draw:
        return []
    labels = {
        f"seeds from beacon round {draw.round}": True,
        "not the public beacon": draw.chain != QUICKNET,
        f"draw {draw.given_up + 1} of this protocol": draw.given_up,
        "seeds known before this repeat": attempt > 1,
    }
    return [label for label, applies in labels.items() if applies]
