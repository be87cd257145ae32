"""Protocols with no predictions, and analyses of an earlier run's records."""

import pytest

from audit.errors import InputError
from tests.standing.studies import assert_verifies, imported, protocol

PEOPLE = [{"who": n // 2, "y": n * n, "age": 20 + n, "email": f"{n}@example.org"} for n in range(20)]
PEOPLE[0]["y"] = ""
REUSE = {"acquire": {"reuse": "p"}, "columns": None}


@pytest.fixture
def first(lab):
    keys = {"derive": {"twice": "2 * y"}, "exclude": {"late": "who >= 8"}, "unit": "who", "missing": "drop"}
    source = {"external": {"private": ["email"], "where": "email != '3@example.org'"}}
    imported(lab, "p", PEOPLE, columns={"who": "int", "y": "float"}, acquire=source, stopping={"records": 19}, **keys)
    return lab


def test_32_an_exploration_has_tables_and_no_score(lab):
    imported(lab, "p", PEOPLE[1:], predictions=None)
    verdicts = lab.study.adjudicate("p")
    assert (verdicts.predictions, verdicts.held, verdicts.endpoints["m"].rows[0]["value"]) == ({}, False, 130)
    assert "value=130" in lab.audit("adjudicate", "--run", "p").stdout
    assert lab.study.failures().failures == lab.study.table("scoreboard").rows == lab.study.table("criteria").rows == []
    for command in ("status", "log", "table methods", "table macros", "export p", "report"):
        assert "held" not in lab.audit(*command.split()).stdout
    assert "every filed prediction held" not in lab.read("report.html")
    assert imported(lab, "q", PEOPLE[:0:-1]).standing == "post-hoc"
    assert lab.study.adjudicate("q").predictions["big"].marks == ["attempt 2 after 1 exploratory"]
    assert_verifies(lab)


def test_a_reuse_analyses_the_same_people_unless_it_says_otherwise(first):
    before = first.study.adjudicate("p")
    again = first.judge(protocol(first, "q", **REUSE, endpoints={"m": {"method": "mean", "of": "twice"}}))
    [old], [new] = before.endpoints["m"].rows, again.endpoints["m"].rows
    assert (new["n"], new["value"], again.excluded) == (8, 2 * old["value"], {"late": 4})
    assert first.judge(protocol(first, "r", **REUSE, exclude={})).endpoints["m"].rows[0]["n"] == 10
    assert_verifies(first)


def test_a_reuse_adds_a_column_from_the_same_file_and_from_no_other(first, tmp_path):
    keys = REUSE | {"columns": {"age": "int"}, "endpoints": {"m": {"method": "mean", "of": "age"}}}
    assert first.judge(protocol(first, "q", **keys)).standing == "post-hoc"
    assert [record["age"] for record in first.study.records("q")] == [20 + n for n in range(20) if n != 3]
    first.study.file(protocol(first, "r", **keys))
    (moved := tmp_path / "moved.csv").write_text(first.read("p.csv"))
    first.edit("p.csv", ",25,", ",52,")
    assert first.json("run", "r", status=2)["error"]["code"] == "missing-file"
    assert first.json("import", "r", "p.csv", status=2)["error"]["code"] == "other-file"
    assert first.json("import", "r", moved)["standing"] == "post-hoc"
    assert_verifies(first)
    with pytest.raises(InputError, match="unknown-column"):
        first.study.check(protocol(first, "s", **REUSE | {"columns": {"email": "str"}}))


def test_reuse_keeps_the_runs_design_and_its_void(lab):
    lab.judge(lab.coin())
    reuse = ("id: coin", "id: again"), ("python: coin.py:toss", "reuse: coin")
    assert "replicates" in lab.audit("file", lab.coin(*reuse, ("200", "500")), status=2).stderr
    lab.study.note("coin", "A bug.", kind="void")
    assert not lab.judge(lab.coin(*reuse)).held
