import pytest

from audit.errors import InputError
from audit.rehearsal import sharing
from audit.runner.child import Child
from audit.runner.sitting import Observer

PROTOCOL = """\
format: 1
id: shared
title: A slow rehearsal
foreknowledge: none
design: {factors: {arm: [a, b]}, replicates: 24}
acquire: external
unit: subject
columns: {y: float, subject: int}
endpoints:
  fit: {method: regression, formula: y ~ arm + (1 | subject)}
  drawn: {method: mean, of: y, bootstrap: 99}
  own: {method: python, function: own.py:top, of: y, columns: [], results: [value]}
predictions:
  higher:
    claim: The second arm is higher.
    criteria: {fit: 'fit(term="arm[b]").low > 0', drawn: drawn.low > 0, own: own > 3}
rehearsal:
  runs: 40
  scenarios:
    some:
      columns:
        subject: replicate // 2
        level: {normal: {}, per: [subject]}
        y: {normal: {mean: level + 0.6 * (arm == "b")}}
"""


class Told(Observer):
    def __init__(self):
        self.steps = []

    def progress(self, done, total):
        self.steps.append((done, total))


@pytest.fixture
def draft(lab):
    lab.write("own.py", "def top(columns, seed):\n    return {'value': max(columns['of'])}\n")
    return lab.write("shared.yaml", PROTOCOL)


def share(monkeypatch, helper=Child):
    for name, value in {"WORTH_HELP": 0, "Child": helper, "cores": lambda: 2}.items():
        monkeypatch.setattr(sharing, name, value)
    monkeypatch.setattr(sharing.Company, "_size", lambda _: 3)


def test_helpers_change_no_result(lab, draft, monkeypatch):
    alone, answers, unpacked = lab.study.rehearse(draft), [], sharing._unpacked
    share(monkeypatch)
    monkeypatch.setattr(sharing, "_unpacked", lambda line: answers.append(unpacked(line)) or answers[-1])
    assert lab.study.rehearse(draft, observer=(told := Told())) == alone
    assert len(answers) > 1
    assert all(answers)
    assert told.steps == sorted(told.steps)
    assert told.steps[-1] == (40, 40)


def test_the_runs_of_a_helper_that_dies_are_played_here(lab, draft, monkeypatch):
    alone = lab.study.rehearse(draft)
    share(monkeypatch, lambda _, *rest: Child("audit.errors", *rest))
    assert lab.study.rehearse(draft) == alone


def test_an_error_is_raised_as_it_would_be_without_helpers(lab, draft, monkeypatch):
    lab.edit("own.py", "    return", "    assert max(columns['of']) < 4\n    return")
    share(monkeypatch)
    with pytest.raises(InputError, match="endpoint-failed"):
        lab.study.rehearse(draft)
