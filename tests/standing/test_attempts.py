import pytest

from tests.standing.studies import amending, protocol

NOISE = "import random\n\n\ndef trial(seed):\n    return {'y': random.Random(seed).random()}\n"
DESIGN = {"design": {"replicates": 20}}


@pytest.fixture
def line(lab):
    """Two failures and then a success, by a chain and by a branch; and a protocol that stands alone."""
    lab.write("sim.py", NOISE)
    lab.judge(protocol(lab, "a", rule="m > 2", **DESIGN))
    lab.judge(protocol(lab, "b", rule="m > 1", **DESIGN, **amending("a")))
    lab.judge(protocol(lab, "alone", **DESIGN))
    lab.judge(protocol(lab, "c", **DESIGN, **amending("a")))
    return lab


def test_29_every_output_says_which_attempt_a_verdict_is(line):
    shown = line.json("adjudicate", "--run", "c")
    [caveat] = (each for each in shown["predictions"]["big"]["caveats"] if each["code"] == "attempt")
    assert (shown["attempt"], caveat["facts"]) == (3, {"number": 3, "earlier": {"failed": 2}, "first": "a"})
    for command in ("status", "failures", "log", "table criteria", "table macros", "table methods"):
        assert "attempt 3 after 2 failed" in " ".join(line.audit(*command.split()).stdout.split()), command
    assert "later attempt" in line.audit("table", "scoreboard").stdout
    line.audit("report")
    for text in (line.audit("adjudicate", "--run", "c").stdout, line.read("report.html")):
        assert "attempt 3 of the line that began with a. Earlier attempts: failed 2" in " ".join(text.split())
    assert "attempt" not in line.audit("adjudicate", "--run", "alone").stdout


def test_repeats_and_reuses_are_attempts_too(line):
    line.study.run("c", again="Once more.")
    assert line.study.adjudicate("c.2").predictions["big"].marks == ["attempt 4 after 2 failed and 1 held"]
    assert line.judge(protocol(line, "d", acquire={"reuse": "alone"})).attempt == 2
