"""Signals, time limits and the programs that trials start, with real processes."""

import json
import os
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from audit.runner.program import was_told_to_stop
from tests.lab import posix_only, wait_until


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@posix_only
@pytest.mark.parametrize("kind", ["python", "command"])
def test_time_spent_suspended_does_not_count(lab, tmp_path, kind):
    code = f"""
        import time
        def toss(seed):
            open({str(tmp_path / "began")!r}, "w").close()
            for _ in range(30):
                time.sleep(0.01)
            return {{"heads": True}}
        if __name__ == "__main__":
            toss(0)
            print('{{"heads": true}}')
    """
    source = "python: coin.py:toss" if kind == "python" else f"command: [{json.dumps(sys.executable)}, coin.py]"
    limits = ("python: coin.py:toss", f"{source}, timeout: 2, on_error: missing")
    lab.study.file(lab.coin(("200", "2"), limits, ("columns:", "stopping: {max_seconds: 3}\ncolumns:"), code=code))
    with lab.spawn("run", "coin", "--workers", 1) as process:
        wait_until((tmp_path / "began").exists)
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        for member in family:
            member.suspend()
        time.sleep(3)
        for member in family:
            member.resume()
    assert [record["heads"] for record in lab.study.records("coin")] == [True, True]
    assert lab.ledger.run("coin").close.ending == "complete"


@posix_only
@pytest.mark.parametrize("ending", ["timeout", "ctrl-c", "kill", "crash"])
def test_programs_end_with_their_trial(lab, tmp_path, ending):
    noted = tmp_path / "pids"
    code = f"""
        import os, subprocess
        def toss(seed):
            quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            orphan = int(subprocess.check_output("sleep 50 >/dev/null 2>&1 & echo $!", shell=True))
            apart = subprocess.Popen(["sleep", "50"], start_new_session=True, **quiet)
            plain = subprocess.Popen(["sleep", "50"], **quiet)
            with open({str(noted)!r}, "w") as file:
                print(orphan, apart.pid, plain.pid, file=file)
            if {ending == "crash"}:
                os._exit(9)
            return {{"heads": plain.wait() == 0}}
    """
    limit = ("coin.py:toss", f"coin.py:toss, timeout: {1 if ending == 'timeout' else 40}")
    lab.study.file(lab.coin(limit, code=code))
    with lab.spawn("run", "coin", "--workers", 1, start_new_session=True) as process:
        wait_until(lambda: noted.exists() and noted.read_text())
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "kill":
            process.kill()
    wait_until(lambda: not any(is_alive(int(pid)) for pid in noted.read_text().split()))
    assert list(lab.study.records("coin")) == []


def test_a_command_that_hangs_passes_its_limit(lab):
    source = f"command: [{json.dumps(sys.executable)}, coin.py], timeout: 0.3, on_error: missing"
    lab.study.file(lab.coin(("200", "2"), ("python: coin.py:toss", source), code="import time\ntime.sleep(50)\n"))
    assert lab.study.run("coin").failed_trials == 2


def test_which_statuses_are_interruptions():
    assert all(map(was_told_to_stop, [-2, -15, 130, 143, 3221225786, -1073741510]))
    assert not any(map(was_told_to_stop, [0, 1, 2, 15, -9, -11, 137, 3221225477]))
