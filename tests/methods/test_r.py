import json

import pytest

from audit.errors import InputError
from tests.r import needs_r

PROTOCOL = """\
format: 1
id: own
title: An analysis in R
foreknowledge: none
acquire: external
unit: record
stopping: {records: 6}
columns: {y: float, arm: [treated, control], town: str, hit: bool, day: datetime}
endpoints:
  fit: {method: r, function: analysis.R:fit, missing: keep, arguments: {shift: 0.1, names: [é, b]}}
predictions:
  higher:
    claim: The treated score higher.
    criteria: {gap: fit.gap > 0, test: fit.p.value < 0.05}
"""
DATA = """\
y,arm,town,hit,day
5.1,treated,Köln,true,2026-01-01
6.3,treated,"a ""b"" \\",false,2026-01-02
5.7,treated,NA,true,2026-01-03
1.2,control,x,,2026-01-04
0.30000000000000004,control,x,true,2026-01-05
,control,x,true,2026-01-06
"""
CODE = """\
fit <- function(data, shift, names) {
  print("Printing does no harm.")
  stopifnot(levels(data$arm) == c("treated", "control"), is.character(data$town), is.logical(data$hit))
  stopifnot(is.na(data$y[6]), !is.nan(data$y[6]), is.na(data$hit[4]), data$y[5] == 0.1 + 0.2, shift == 0.1)
  stopifnot(format(data$day[2]) == "2026-01-02", names == c("\\u00e9", "b"), nchar(data$town[1]) == 4)
  test <- t.test(y ~ arm, data)
  c(test, gap = -diff(unname(test$estimate)), town = data$town[1], odd = data$town[2], none = NA, broken = NaN,
    drawn = runif(1), version = class(MASS::fractions(1))[1])
}
"""


@pytest.fixture
def own(lab):
    lab.write("own.yaml", PROTOCOL)
    lab.write("analysis.R", CODE)
    lab.write("data.csv", DATA)
    return lab


def judged(lab):
    lab.audit("file", "own.yaml")
    lab.audit("import", "own", "data.csv")
    return lab.study.adjudicate("own")


def test_a_function_gets_a_data_frame_and_is_pinned_replayed_and_recorded(own, monkeypatch):
    needs_r("MASS")
    own.edit("own.yaml", "missing: keep", "missing: keep, results: [gap, p.value, town, odd, none, broken, drawn]")
    found = judged(own)
    row = found.endpoints["fit"].rows[0]
    assert found.predictions["higher"].verdict == "held"
    assert row["gap"] == pytest.approx(4.95, rel=1e-15)
    assert [row[name] for name in ("town", "odd", "none", "broken")] == ["Köln", 'a "b" \\', None, None]
    ledger = own.ledger
    packages = json.loads(ledger.read_object(ledger.run("own").adjudication.environment))["packages"]
    assert [name for name in packages if name.startswith("R")] == ["R", "R:MASS"]
    own.write("analysis.R", "stop('The frozen copy runs.')")
    replayed = own.json("replay", "own")
    assert (replayed["ok"], replayed["custom_calls"], replayed["versions"]) == (True, 1, {})
    own.write("analysis.R", CODE)
    monkeypatch.setattr("audit.methods.r.calling.subprocess", None)
    own.audit("verify")


def test_the_results_are_by_default_those_that_the_protocol_uses(own):
    needs_r("MASS")
    assert list(judged(own).endpoints["fit"].rows[0]) == ["gap", "p.value"]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("fit <- function(...) stop('No luck.')", "No luck."),
        ("fit <- function(...) 1", "no named list"),
        ("fit <- function(...) list(gap = 1:2, p.value = 1)", "returned a list as `gap`"),
        ("fit <- function(...) list(gap = 1)", "returned no `p.value`"),
        ("fit <- function(...) quit()", "before it returned"),
    ],
)
def test_a_function_that_fails_says_why(own, code, said):
    needs_r()
    own.write("analysis.R", code)
    with pytest.raises(InputError) as caught:
        judged(own)
    assert said in caught.value.problem


def test_filing_finds_an_absent_function_and_an_unpinned_source(own):
    own.write("analysis.R", "# source('old.R')\nsource('./helpers.R')\n")
    own.write("helpers.R", "fits <- function(data) list()\n")
    assert "`helpers.R`, which is not pinned" in own.audit("check", "own.yaml", status=2).output
    own.edit("own.yaml", "unit:", "pins: [helpers.R]\nunit:")
    assert "has no function `fit`" in own.audit("check", "own.yaml", status=2).output
    own.edit("helpers.R", "fits", "fit")
    own.audit("check", "own.yaml")


def test_without_r_filing_warns_and_judging_says_what_to_install(own, monkeypatch):
    import shutil

    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **keys: None if name == "Rscript" else which(name, **keys))
    assert "Rscript" in own.audit("check", "own.yaml").output
    with pytest.raises(InputError, match="Install R"):
        judged(own)
