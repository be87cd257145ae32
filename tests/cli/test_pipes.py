"""Where the output goes changes neither the exit status nor the data."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest


def status_unread(lab, *arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with lab.spawn(*arguments, stdout=writing, stderr=writing) as process:
        os.close(writing)
        return process.wait()


def test_a_reader_that_leaves_changes_no_status(lab):
    lab.study.file(lab.coin())
    assert [status_unread(lab, *step) for step in (["run", "coin"], ["records", "coin"], ["verify"])] == [0, 0, 0]
    assert status_unread(lab, "run", "coin") == 3
    lab.edit(f"{lab.ledger.run('coin').path}/records.jsonl", "true", "false")
    assert status_unread(lab, "verify") == status_unread(lab, "verify", "--json") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_records_send_no_control_characters_to_a_terminal(lab, form):
    code = "def toss(seed):\n    return {'heads': True, 'said': 'a\\x1b[2J\\x9b\\u202ez'}\n"
    lab.study.file(lab.coin(("200", "2"), ("heads: bool", "heads: bool, said: str"), code=code))
    lab.study.run("coin")
    screen, terminal = os.openpty()
    with lab.spawn("records", "coin", "--format", form, stdout=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert (process.returncode, shown.count(b"[2J")) == (0, 2)
    assert not set(shown.decode()) & set("\x1b\x9b\u202e")
    assert "\x9b\u202ez" in lab.audit("records", "coin", "--format", form).stdout


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_one_plain_error(tmp_path):
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "audit", "init", str(tmp_path)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert "[file-error]" in done.stderr
    assert "Traceback" not in done.stderr
