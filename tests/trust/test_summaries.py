"""No summary shows a cleaner study than `verify` finds."""

import pytest

from tests.trust.scenes import forge, found, named


@pytest.mark.parametrize("commits", ["HEAD~1..", "HEAD~3.."])
def test_a_reverted_run_is_not_left_out(failed, commits):
    summaries = [["status"], ["failures"], ["log"], ["table", "failures"]]
    before = [failed.audit(*command).stdout for command in summaries]
    failed.git("revert", "--no-edit", commits)
    for command in summaries:
        assert "audit repair" in failed.audit(*command, status=3).stderr
    failed.audit("report", status=1)
    failed.study.repair()
    assert [failed.audit(*command).stdout for command in summaries] == before


def test_the_report_recomputes_however_many_records_there_are(lab):
    lab.judge(lab.coin(("200", "50001"), code="def toss(seed):\n    return {'heads': seed % 3 == 0}\n"))
    forge(lab, adjudication=lambda entry: entry["predictions"]["biased"].update(verdict="held"))
    assert found(lab) == {"verdicts": {"verdict-differs"}}
    assert not lab.study.report().ok


def test_what_followed_a_failure_is_not_shown_as_held_once_it_is_void(failed):
    failed.judge(failed.coin(named("second"), ("columns:", "amends: {id: coin, reason: The other side.}\ncolumns:")))
    assert "void" not in failed.study.failures().failures[0].followed[0]
    failed.study.note("second", "The coin was swapped.", kind="void")
    assert "void" in failed.study.failures().failures[0].followed[0]


def test_the_failure_ledger_lists_a_run_that_is_void_through_the_one_it_reuses(judged):
    judged.judge(judged.coin(named("again"), ("python: coin.py:toss", "reuse: coin")))
    judged.study.note("coin", "A bug.", kind="void")
    assert [(each.run, each.outcome) for each in judged.study.failures().failures] == [
        ("coin", "void"),
        ("again", "void"),
    ]
