"""No summary shows a cleaner study than `verify` finds."""

import pytest

from tests.trust.scenes import forge, found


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
