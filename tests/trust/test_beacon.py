"""Seeds from a beacon. No test reaches a public relay."""

import hashlib
import sys
import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from audit.beacon import chain, drawing, relay, waiting
from audit.errors import InputError
from audit.store import writer
from tests.trust.authority import serving
from tests.trust.scenes import EXTERNAL, assert_sound, forge, found, named, refused

pytest.importorskip("py_arkworks_bls12381")
from tests.trust.beacon import Beacon, relaying

REAL_ROUND = 657413
REAL_SIGNATURE = "b713718a38ae728dfd477991af2822e08d2f305e47718cef9f7848ce4050e7be41076862b98fad56e91a6b85b89cd97b"
SEEDED = ("replicates: 200", "replicates: 200, seed: beacon")


class Clock:
    """The researcher's clock and the true time. Sleeping moves both, so no test waits."""

    def __init__(self):
        self.skipped = self.slow_by = 0

    def true(self):
        return time.time() + self.skipped

    def time(self):
        return self.true() - self.slow_by

    monotonic = time

    def sleep(self, seconds):
        self.skipped += seconds


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(relay, "_PUBLIC", "the tests have no public relay")
    monkeypatch.delenv(relay.VARIABLE, raising=False)
    for module in (drawing, waiting):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(
        writer, "datetime", SimpleNamespace(now=lambda zone: datetime.fromtimestamp(clock.time(), zone))
    )
    return clock


@pytest.fixture
def beacon(monkeypatch, clock):
    beacon = Beacon()
    beacon.clock = clock.true
    with relaying(beacon) as url:
        monkeypatch.setenv(relay.VARIABLE, url)
        yield beacon


def witness(lab, authority):
    with serving(authority.reply) as (url, _):
        lab.study.witness(url)


def test_a_real_round_is_checked_offline():
    assert chain.is_signed(chain.QUICKNET, REAL_ROUND, REAL_SIGNATURE)
    assert not chain.is_signed(chain.QUICKNET, REAL_ROUND + 1, REAL_SIGNATURE)
    for other in (REAL_SIGNATURE.upper(), "9" + REAL_SIGNATURE[1:], REAL_SIGNATURE[:-2], "c0" + "00" * 47, "", "x"):
        assert not chain.is_signed(chain.QUICKNET, REAL_ROUND, other)
    assert chain.due(chain.QUICKNET, 1) == 1692803367
    assert [chain.current_round(chain.QUICKNET, 1692803367 + after) for after in (-1, 0, 2.9, 3)] == [0, 1, 1, 2]


def test_the_public_chain_is_filed_with_no_network_and_has_no_warning(lab, clock, monkeypatch):
    clock.skipped = chain.due(chain.QUICKNET, REAL_ROUND) - 62.5 - time.time()
    now = clock.true()
    monkeypatch.setattr(clock, "true", lambda: now)
    assert lab.study.file(lab.coin(SEEDED)).beacon.round == REAL_ROUND
    mirror = Beacon()
    mirror.answer = lambda asked: {"round": REAL_ROUND, "signature": REAL_SIGNATURE}
    monkeypatch.setattr(clock, "true", time.time)
    with relaying(mirror) as url:
        monkeypatch.setenv(relay.VARIABLE, url)
        assert lab.study.run("coin").labels == [f"seeds from beacon round {REAL_ROUND}"]
    randomness = hashlib.sha256(bytes.fromhex(REAL_SIGNATURE)).digest()
    document = hashlib.sha256((lab.root / "coin.yaml").read_bytes()).digest()
    assert lab.ledger.runs["coin"].start.seed == int(hashlib.sha256(randomness + document).hexdigest()[:12], 16)
    assert_sound(lab)
    assert lab.study.verify().beacons[0].public


def test_25_a_timestamp_before_the_round_proves_the_order(lab, beacon, authority):
    draw = lab.study.file(lab.coin(SEEDED)).beacon
    assert draw.round > beacon.latest + 50
    witness(lab, authority)
    assert lab.audit("run", "coin").stderr.count(f"Waiting for beacon round {draw.round}: ") > 2
    for shown in (lab.audit("adjudicate", "--run", "coin").stdout, lab.audit("status").stdout):
        assert "not the public beacon" in " ".join(shown.split())
    beacon.requests.clear()
    [order] = lab.study.verify(roots=[authority.root]).beacons
    assert order.proven
    assert not order.public
    assert "Order proven" in lab.audit("verify", "--roots", authority.root).stdout
    assert not lab.study.verify().beacons[0].proven
    assert lab.study.replay("coin").ok
    lab.study.report(roots=[authority.root])
    assert "Order proven" in lab.read("report.html")
    assert lab.read("report.html").count("not the public beacon") > 1
    assert beacon.requests == []


def test_25_a_clock_set_back_proves_nothing(lab, beacon, authority, clock):
    clock.skipped = -3600
    lab.study.file(lab.coin(SEEDED))
    witness(lab, authority)
    lab.study.run("coin")
    [order] = lab.study.verify(roots=[authority.root]).beacons
    assert not order.proven
    assert "no timestamp from before" in str(order)


def test_a_timestamp_that_only_the_reader_holds_serves_too(lab, beacon, authority):
    lab.study.file(lab.coin(SEEDED))
    held = lab.write("held.tsr", authority.stamp(lab.study.checkpoint().text.encode()))
    lab.study.run("coin")
    assert lab.study.verify(checkpoint=held, roots=[authority.root]).beacons[0].proven


def test_a_slow_clock_is_overruled_by_the_relay_and_by_the_ledger(lab, beacon, clock, authority, monkeypatch):
    clock.slow_by = 86400
    assert lab.study.file(lab.coin(SEEDED)).beacon.round > beacon.latest
    lab.study.run("coin")
    witness(lab, authority)
    monkeypatch.delenv(relay.VARIABLE)
    draw = lab.study.file(lab.coin(SEEDED, named("public"))).beacon
    assert chain.due(draw.chain, draw.round) > time.time()
    assert found(lab) == {}


def test_a_round_that_was_out_at_filing_is_refused(lab, beacon, clock):
    clock.skipped = -3600
    lab.study.file(lab.coin(SEEDED))
    clock.skipped, clock.slow_by = 0, 3600
    assert refused(lab, lab.study.run, "coin") == "clock-behind"


@pytest.mark.parametrize(
    ("distort", "code"),
    [
        (lambda reply: None, "beacon-failed"),
        (lambda reply: {"round": 5, "signature": Beacon().sign(5)}, "bad-beacon"),
        (lambda reply: {**reply, "signature": Beacon(secret=8).sign(reply["round"])}, "bad-beacon"),
        (lambda reply: {**reply, "round": -1}, "bad-beacon"),
        (lambda reply: b"<html>", "bad-beacon"),
    ],
    ids=["dead", "old-round", "other-key", "no-round", "not-json"],
)
def test_26_a_dead_or_lying_relay_records_nothing(lab, beacon, clock, distort, code):
    number = lab.study.file(lab.coin(SEEDED)).beacon.round
    clock.sleep(100)
    before = lab.snapshot()
    beacon.distort = lambda reply: distort(reply) if reply["round"] == number else reply
    assert lab.json("run", "coin", status=2)["error"]["code"] == code
    assert lab.snapshot() == before
    beacon.distort = lambda reply: reply
    assert lab.study.run("coin").state == "complete"


def test_a_relay_that_has_stopped_is_not_waited_for_for_ever(lab, beacon, monkeypatch):
    lab.study.file(lab.coin(SEEDED))
    now = beacon.clock()
    beacon.clock = lambda: now
    assert lab.json("run", "coin", status=2)["error"]["code"] == "beacon-failed"
    monkeypatch.delenv(relay.VARIABLE)
    assert lab.json("run", "coin", status=2)["error"]["code"] == "no-relay"


def test_the_gate_refuses_before_the_wait(lab, beacon, clock):
    lab.study.file(lab.coin(SEEDED))
    lab.edit("coin.py", "0.7", "0.8")
    assert refused(lab, lab.study.run, "coin") == "changed-since-filing"
    assert clock.skipped == 0


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"start": lambda entry: entry.update(seed=1)}, "wrong-seed"),
        ({"start": lambda entry: entry.update(signature=Beacon().sign(5))}, "bad-beacon"),
        ({"start": lambda entry: entry.pop("signature")}, "bad-beacon"),
        ({"filing": lambda entry: entry.pop("beacon")}, "filing-differs"),
        ({"filing": lambda entry: entry["beacon"].update(round=5)}, "round-not-new"),
    ],
)
def test_26_other_seeds_than_the_rounds_are_found(lab, beacon, changes, code):
    lab.judge(lab.coin(SEEDED))
    assert_sound(lab)
    forge(lab, **changes)
    assert code in found(lab)["verdicts"]


def test_27_an_amendment_for_new_seeds_is_labelled(lab, beacon, clock):
    first = lab.study.file(lab.coin(SEEDED)).beacon
    assert lab.study.file(lab.coin(SEEDED, ("favours", "likes")), amend="A word.").beacon == first
    clock.sleep(100)
    assert lab.study.file(lab.coin(SEEDED), amend="Again.").beacon.round > beacon.latest
    assert "draw 2 of this protocol" in lab.study.run("coin").labels
    assert_sound(lab)
    forge(lab, filing=lambda entry: entry["beacon"].pop("given_up", None))
    assert found(lab) == {"verdicts": {"filing-differs"}}


def test_27_a_repeat_is_labelled_and_needs_no_relay(lab, beacon):
    first = lab.judge(lab.coin(SEEDED))
    beacon.requests.clear()
    assert lab.study.run("coin", again="To see.").labels == [*first.labels, "seeds known before this repeat"]
    seeds = [{record["seed"] for record in lab.study.records(run)} for run in ("coin", "coin.2")]
    assert seeds[0].isdisjoint(seeds[1])
    assert beacon.requests == []
    reuse = ("{python: coin.py:toss}", "{reuse: coin}"), ("design: {replicates: 200}\n", ""), named("later")
    assert lab.judge(lab.coin(*reuse)).labels == first.labels
    assert_sound(lab)


def test_without_the_extra_a_signature_is_not_checked(lab, beacon, authority, monkeypatch):
    lab.study.file(lab.coin(SEEDED))
    witness(lab, authority)
    lab.study.run("coin")
    monkeypatch.setitem(sys.modules, "py_arkworks_bls12381", None)
    result = lab.study.verify(roots=[authority.root])
    assert (result.ok, result.verdicts.status, result.beacons[0].proven) == (True, "not checked", False)


@pytest.mark.parametrize(
    "changes",
    [
        (SEEDED, EXTERNAL[0]),
        [("200", "200, beacon_wait: 5")],
        [("200", "200, seed: bacon")],
        [("200", "200, seed: -1")],
    ],
)
def test_a_beacon_that_could_prove_nothing_is_a_mistake(lab, changes):
    with pytest.raises(InputError) as error:
        lab.study.check(lab.coin(*changes))
    assert [problem.code for problem in error.value.problems] == ["bad-value"]
