"""What hashing by hand missed in the two studies that this tool grew from."""

import hashlib
import json

from tests.lab import COIN_CODE
from tests.trust.scenes import TAILS, assert_sound, found, named, refused


def test_a_lock_that_matches_only_the_crlf_form(judged):
    file = judged.root / "protocols/coin.yaml"
    crlf = file.read_bytes().replace(b"\n", b"\r\n")
    judged.write("lock.json", json.dumps([{"path": "protocols/coin.yaml", "sha256": hashlib.sha256(crlf).hexdigest()}]))
    assert [fault["code"] for fault in judged.json("verify", "lock.json", status=1)["faults"]] == ["line-endings"]
    file.write_bytes(crlf)
    judged.audit("verify", "lock.json")
    [fault] = judged.study.verify().faults
    assert (fault.code, "line endings" in fault.problem) == ("protocol-changed", True)


def test_stored_hashes_are_recomputed_and_never_copied(filed):
    frozen = filed.ledger.filings["coin"].entry.pins["coin.py"]
    for path in ("coin.py", f"ledger/objects/{frozen[:2]}/{frozen}"):
        filed.edit(path, "0.7", "0.9")
    assert refused(filed, filed.study.run, "coin") == "object-changed"
    assert refused(filed, filed.study.run, "coin", as_filed=True) == "object-changed"
    assert found(filed) == {"hashes": {"object-changed"}}


def test_endpoints_revised_after_the_outcome_are_not_prespecified(failed):
    revised = ("of: heads", "of: not heads")
    draft = failed.coin(TAILS, revised)
    assert refused(failed, failed.study.file, draft, amend="A better endpoint.") == "already-recorded"
    reuse = ("design: {replicates: 200}\nacquire: {python: coin.py:toss}", "acquire: {reuse: coin}")
    second = failed.judge(failed.coin(named("revised"), TAILS, revised, reuse))
    assert (second.held, second.standing) == (True, "post-hoc")
    assert not failed.study.adjudicate("coin").held


def test_held_out_cells_and_repeats_never_share_seeds(lab):
    design = "factors: [{panel: core, K: [0, 1, 2]}, {panel: held, K: [1, 2, 3]}], replicates: 30, seed: 1"
    lab.study.file(lab.coin(("replicates: 200", design), code=COIN_CODE.replace("(seed):", "(seed, panel, K):")))
    lab.study.run("coin")
    lab.study.run("coin", again="A replication.")
    lines = [line for run in lab.ledger.runs.values() for line in run.records.read_bytes().splitlines()]
    assert len({json.loads(line)["seed"] for line in lines}) == len(lines) == 360
    assert_sound(lab)


def test_a_bootstrap_redraws_fields_and_not_their_values(lab):
    def interval(name, copies):
        code = f"def toss(seed):\n    return [{{'heads': seed % 2 == 0}}] * {copies}\n"
        changes = ("replicates: 200", "replicates: 20, seed: 1"), ("rate, of: heads", "mean, of: heads, bootstrap: 200")
        row = lab.judge(lab.coin(named(name), *changes, code=code)).endpoints["share"].rows[0]
        return row["low"], row["high"]

    assert interval("one", 1) == interval("many", 40)
    assert_sound(lab)


def test_the_record_shows_that_predictions_came_first(judged):
    run = judged.ledger.run("coin")
    assert judged.ledger.precedes(run.filed.digest, run.digest)
    assert judged.git("log", "--reverse", "--format=%s").splitlines()[:2] == ["audit: file coin", "audit: start coin"]
    assert judged.study.verify().history.status == "passed"
