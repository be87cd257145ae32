import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

PROTOCOL = """\
format: 1
id: priming
title: Priming and age
foreknowledge: none
design: {replicates: 480}
acquire: external
columns: {subject: int, item: int, prime: [unrelated, related], age: float, correct: bool}
endpoints:
  fit:
    method: regression
    formula: correct ~ prime * age + (1 + prime | subject) + (1 | item)
    family: binomial
    fallback: [correct ~ prime * age + (1 | subject) + (1 | item)]
    means: prime
  tests: {method: family, tests: {prime: fit.prime.p, both: 'fit(term="prime[related]:age").p'}}
predictions:
  primed:
    claim: Related primes help.
    criteria:
      helps: fit(term="prime[related]").low > 0
      adjusted: tests(test="prime") < 0.05
rehearsal:
  runs: 6
  scenarios:
    strong:
      columns:
        subject: replicate // 20
        item: replicate % 20
        prime: '"related" if (subject + item) % 2 == 1 else "unrelated"'
        age: {normal: {}, per: [subject]}
        skill: {normal: {}, per: [subject]}
        correct: {bernoulli: 1 / (1 + exp(1 - skill - 2 * (prime == "related")))}
"""


@pytest.fixture
def priming(lab):
    rng, (subject, item) = np.random.default_rng(1), np.divmod(np.arange(480), 20)
    related = (subject + item) % 2
    odds = 2 * related - 1 + rng.normal(size=24)[subject] + rng.normal(size=20)[item]
    columns = {"subject": subject, "item": item, "age": rng.normal(size=24)[subject]}
    columns |= {"prime": np.where(related, "related", "unrelated"), "correct": rng.logistic(size=480) < odds}
    pl.DataFrame(columns).write_csv(lab.root / "data.csv")
    lab.write("priming.yaml", PROTOCOL)
    return lab


def test_a_mixed_model_from_its_rehearsal_to_the_report(priming):
    lab = priming
    rehearsed = lab.study.rehearse("priming.yaml").scenarios["strong"].predictions["primed"]
    assert rehearsed.verdicts["held"].value == 1
    lab.audit("file", "priming.yaml")
    lab.audit("import", "priming", "data.csv")
    assert lab.json("adjudicate", "--run", "priming")["predictions"]["primed"]["verdict"] == "held"
    lab.audit("verify")
    lab.audit("report", "--output", "report.html")
    assert "prime[related]:age" in lab.read("report.html")
    assert "a regression, correct ~ prime * age" in lab.audit("table", "methods").stdout.replace("\\", "")
    lines = lab.audit("table", "endpoint", "fit", "--run", "priming", "--format", "csv").stdout.splitlines()

    assert {"mean:prime[related]", "prime:age", "subject"} < {line.split(",")[0] for line in lines}


def test_checking_a_regression_loads_no_numerical_library(priming):
    code = "import json, sys, audit; audit.Study('.').check('priming.yaml'); print(json.dumps(list(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code], cwd=priming.root, capture_output=True, check=True)
    assert not {"numpy", "scipy", "glmm", "statsmodels", "pyfixest"} & set(json.loads(done.stdout))
