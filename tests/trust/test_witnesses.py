"""Checkpoints and timestamps. The numbers are those of the table in docs/explanation/trust.md."""

import hashlib
import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import InputError
from audit.store import layout
from audit.verify.checkpoint import checkpoint_text, find_checkpoints
from audit.verify.timestamp import Timestamp, read_roots
from tests.lab import ROOT
from tests.trust.authority import Authority, serving
from tests.trust.scenes import copy_of, forge, found, named, store, unchecked

NOT_EXTENDED = {"witnesses": {"checkpoint-not-extended"}}
digests = st.text("0123456789abcdef", min_size=64, max_size=64)


def held_checkpoint(lab):
    file = lab.root.parent / "checkpoint.txt"
    file.write_text(lab.audit("checkpoint").stdout, encoding="ascii")
    return file


def witness(lab, authority, *options, **reply):
    with serving(lambda request: authority.reply(request, **reply)) as (url, _):
        return lab.audit("witness", "--url", url, *options).stdout


@pytest.fixture(scope="module")
def stranger(authority, tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("stranger"))


def test_the_bytes_of_a_checkpoint(judged):
    body = f"audit-checkpoint v1\nhead {judged.ledger.run('coin').adjudication_digest}\n"
    assert judged.audit("checkpoint").stdout == f"{body}check {hashlib.sha256(body.encode()).hexdigest()[:8]}\n"


def test_the_manuals_checkpoint_is_valid():
    manual = (ROOT / "docs/verify.md").read_text(encoding="utf-8")
    assert [pasted.intact for pasted in find_checkpoints(manual)] == [True]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(digests, min_size=1, max_size=3, unique=True), st.integers(10, 80), st.sampled_from(["\r\n> ", "-\n"]))
def test_a_checkpoint_survives_email_and_print(heads, width, joint):
    text = joint.join(textwrap.wrap(checkpoint_text(heads), width)).replace("ff", "\ufb00")
    [pasted] = find_checkpoints(f"Here is my audit checkpoint:\n{text}\nA decade ahead, 2027")
    assert pasted == (sorted(heads), True)


def test_a_ledger_extends_its_earlier_checkpoint(filed, tmp_path):
    checkpoint = held_checkpoint(filed)
    filed.judge("coin.yaml")
    assert "covers 1 of 4 entries" in filed.audit("verify", "--checkpoint", checkpoint, "--strict").stdout
    checkpoint.write_text(checkpoint.read_text(encoding="ascii"), encoding="utf-16")
    assert unchecked(copy_of(filed, tmp_path / "copy", history=False), checkpoint=checkpoint) == {"history"}
    filed.audit("verify", "--strict", status=1)


@pytest.mark.parametrize("means", ["reset", "rebuilt"])
@pytest.mark.parametrize("kind", ["checkpoint", "timestamp"])
def test_13_history_lost_since_a_witness(failed, authority, tmp_path, means, kind):
    held = held_checkpoint(failed)
    if kind == "timestamp":
        witness(failed, authority, "--output", held := tmp_path / "held.tsr")
    assert unchecked(failed, checkpoint=held, roots=[authority.root]) == set()
    if means == "reset":
        failed.git("reset", "-q", "--hard", "HEAD~3")
    else:
        forge(failed, filing=lambda entry: entry.update(time="2001-01-01T00:00:00.000Z"), witness=None)
    assert found(failed) == {}
    assert found(failed, checkpoint=held) == found(failed, checkpoint=held, hashes_only=True) == NOT_EXTENDED


def test_a_miscopied_checkpoint_is_not_blamed_on_the_ledger(judged):
    file = held_checkpoint(judged)
    text = file.read_text(encoding="ascii")
    file.write_text(re.sub("head (.)", lambda at: f"head {int(at[1] == '0')}", text), encoding="ascii")
    assert found(judged, checkpoint=file) == {"witnesses": {"checkpoint-damaged"}}
    for broken, code in {
        "": "bad-checkpoint",
        text[:60]: "bad-checkpoint",
        text.replace("v1", "v2"): "newer-format",
    }.items():
        file.write_text(broken, encoding="ascii")
        assert judged.json("verify", "--checkpoint", file, status=2)["error"]["code"] == code


def test_an_empty_ledger_has_no_checkpoint(lab):
    assert lab.json("checkpoint", status=2)["error"]["code"] == "empty-ledger"


@pytest.mark.parametrize("chain", [("middle",), ("middle", "root"), ("root", "middle")])
def test_a_timestamp_with_a_chain_in_any_order(filed, authority, tmp_path, chain):
    stamped = witness(filed, authority, "--output", tmp_path / "reply", chain=chain)
    assert unchecked(filed, roots=[authority.root]) == set()
    assert unchecked(filed) == {"witnesses"}
    (tmp_path / "message").write_bytes(stamped.encode())
    authority.openssl("ts", "-verify", "-data", tmp_path / "message", "-in", tmp_path / "reply", "-CAfile", "root.pem")


def test_a_timestamp_with_no_chain_needs_the_intermediate(filed, authority):
    witness(filed, authority, chain=())
    assert found(filed, roots=[authority.root]) == {"witnesses": {"timestamp-untrusted"}}
    assert unchecked(filed, roots=[authority.root, authority.middle]) == set()


def test_which_filings_were_witnessed_before_their_runs(closed, authority):
    closed.study.file(closed.coin(named("second")))
    witness(closed, authority)
    closed.study.run("second")
    closed.study.file(closed.coin(named("third")))
    assert closed.study.verify().witnessed == []
    listed = closed.json("verify", "--roots", authority.root)["witnessed"]
    assert [(each["protocol"], each["before"], each["after"]) for each in listed] == [
        ("coin", [], ["coin"]),
        ("second", ["second"], []),
    ]


def test_only_a_hash_leaves_and_no_address_stays(filed, authority):
    with serving(authority.reply) as (url, requests):
        stamped = filed.study.witness(url).checkpoint.text
        filed.study.verify(roots=[authority.root])
    [request] = requests
    assert hashlib.sha256(stamped.encode()).digest() in request
    assert len(request) < 80
    assert not any(b"127.0.0.1" in content for content in filed.snapshot()[0].values())


def test_the_roots_in_a_reply_are_not_trusted(filed, authority, stranger):
    witness(filed, stranger)
    assert found(filed, roots=[authority.root]) == {"witnesses": {"timestamp-untrusted"}}
    witness(filed, authority)
    assert unchecked(filed, roots=[authority.root]) == {"witnesses"}
    assert unchecked(filed, roots=[authority.root, stranger.root]) == set()


def test_19_a_valid_timestamp_of_another_ledger(filed, failed, authority):
    witness(filed, authority)
    other = authority.stamp(failed.study.checkpoint().text.encode())
    [head] = filed.ledger.heads
    entry = {**json.loads(filed.read(layout.entry_path(head))), "parents": [head], "token": store(filed, other)}
    filed.write(layout.entry_path(layout.sha256(json.dumps(entry).encode())), json.dumps(entry))
    filed.study.repair()
    assert found(filed) == found(filed, roots=[authority.root]) == {"witnesses": {"timestamp-foreign"}}


def test_a_backdated_timestamp(authority):
    reply, roots = authority.stamp(b"message"), read_roots([authority.root])
    assert Timestamp(reply).signed_under(roots)
    # The first GeneralizedTime is the stamped one. A second later or earlier, the certificates are still valid.
    at = reply.index(b"\x18\x0f20") + 14
    with pytest.raises(ValueError, match="signature"):
        Timestamp(
            reply[:at] + b"59" + reply[at + 2 :] if reply[at : at + 2] != b"59" else reply[:-1] + b"?"
        ).signed_under(roots)


@pytest.mark.parametrize("fault", ["page", "empty", "other", "replayed", "refused", "redirect"])
def test_a_bad_reply_records_nothing(filed, authority, fault):
    answers = {"page": b"<html>", "other": authority.stamp(b"other"), "refused": bytes.fromhex("30053003020102")}
    answers["replayed"] = authority.stamp(filed.study.checkpoint().text.encode())
    before = filed.snapshot()
    options = {"status": 307, "headers": [("Location", "/elsewhere")]} if fault == "redirect" else {}
    with serving(lambda _: answers.get(fault, b""), **options) as (url, requests), pytest.raises(InputError) as error:
        filed.study.witness(url)
    assert error.value.code == ("witness-failed" if options else "bad-timestamp")
    assert (len(requests), filed.snapshot()) == (1, before)


def test_bad_arguments(filed):
    assert filed.json("witness", "--url", "authority", status=2)["error"]["code"] == "bad-url"
    assert filed.json("verify", "--roots", "coin.py", status=2)["error"]["code"] == "bad-roots"
