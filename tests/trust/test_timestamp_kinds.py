"""Authorities differ in algorithm and status, and replies can be damaged on the way."""

import random

import pytest

from audit.verify.signed_data import check_signature, normalised
from tests.trust.authority import serving
from tests.trust.scenes import unchecked


def answer(authority, kind):
    if kind in ("pss", "pkcs1"):
        return lambda request: authority.rsa_reply(request, kind)
    return lambda request: authority.reply(request, chain=() if kind == "no-chain" else ("middle",))


@pytest.mark.parametrize(("padding", "left"), [("pss", {"witnesses"}), ("pkcs1", set())])
def test_an_algorithm_that_cannot_be_traced_is_not_checked(filed, authority, padding, left):
    with serving(answer(authority, padding)) as (url, _):
        assert ("RSA-PSS" in filed.audit("witness", "--url", url).stderr) == bool(left)
    assert unchecked(filed, roots=[authority.root]) == left
    assert bool(filed.study.verify(roots=[authority.root]).witnessed) != bool(left)


@pytest.mark.parametrize("kind", ["ecdsa", "no-chain", "pss", "pkcs1"])
@pytest.mark.parametrize("part", ["signature", "time"])
def test_a_corrupt_reply_is_not_stored(filed, authority, kind, part):
    def corrupt(request):
        reply = bytearray(answer(authority, kind)(request))
        reply[-1 if part == "signature" else reply.index(b"\x18\x0f20") + 15] ^= 1
        return bytes(reply)

    before = filed.snapshot()
    with serving(corrupt) as (url, _):
        assert "signature" in filed.json("witness", "--url", url, status=2)["error"]["problem"]
    assert filed.snapshot() == before


def test_granted_with_modifications(filed, authority):
    def modified(request):
        reply = authority.reply(request)
        assert reply[4:9] == bytes.fromhex("3003020100")
        return reply[:8] + b"\x01" + reply[9:]

    with serving(modified) as (url, _):
        assert (filed.root / filed.study.witness(url).token).read_bytes()[8] == 1
    assert unchecked(filed, roots=[authority.root]) == set()


@pytest.mark.filterwarnings("ignore")
def test_damage_anywhere_raises_only_the_documented_error(authority):
    reply, draw, refused = authority.stamp(b"message", chain=()), random.Random(1), 0
    for _ in range(500):
        at = draw.randrange(len(reply))
        try:
            check_signature(normalised(reply[:at] + draw.randbytes(1) + reply[at + 1 :]))
        except ValueError:
            refused += 1
    assert refused > 200
