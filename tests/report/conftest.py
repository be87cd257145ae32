import pytest

from tests.lab import Lab
from tests.report.hostile import HOSTILE

PROTOCOL = f"""\
format: 1
id: grid
title: {HOSTILE!r}
foreknowledge: none
design:
  factors: {{k: [1, 5, 25], N: [10, 100, 1000], word: [{HOSTILE!r}, plain]}}
  replicates: 6
  seed: 1
acquire: {{python: grid.py:trial}}
columns: {{y: float}}
endpoints:
  lattice: {{method: mean, of: y, by: [k, N]}}
  curve: {{method: mean, of: y, by: [word, N]}}
  words: {{method: mean, of: y, by: [word]}}
  fit: {{method: ols, of: y, terms: {{dose: log(k), size: log(N)}}}}
predictions:
  rises:
    claim: {HOSTILE!r}
    criteria:
      dose: 0.9 <= fit.dose <= 1.1
      spread: spread(lattice) > 1
  flat:
    claim: Size and wording make no difference.
    criteria:
      size: all(within(curve, 1.6, 0.2))
      word: words(word="plain").high < 0
"""
CODE = """
    import math, random
    def trial(k, N, word, seed):
        return {"y": math.log(k) + random.Random(seed).gauss(0, 0.1)}
"""


@pytest.fixture(scope="package")
def judged(tmp_path_factory):
    """A study with one prediction that held and one that failed. Tests leave its ledger alone."""
    lab = Lab(tmp_path_factory.mktemp("judged"))
    lab.write("grid.py", CODE)
    lab.judge(lab.write("grid.yaml", PROTOCOL.replace("\\\\", "\\")))
    deviation = {"type": "analysis", "reason": "oversight", "original": HOSTILE, "effect": "Slight."}
    lab.study.note("grid", HOSTILE, kind="deviation", fields=deviation)
    lab.study.note("grid", "Added a plot.", kind="unregistered")
    return lab
