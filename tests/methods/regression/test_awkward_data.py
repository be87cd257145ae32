"""Small, tied, constant and badly scaled data give an answer or none, and never an error."""

import os
import random

import numpy as np
import pytest

from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.protocol.typecheck import analysis_findings, with_defaults
from tests.judge.helpers import protocol_of, rows_of, table_of

COLUMNS = dict.fromkeys(("y", "x", "z", "w"), "float") | {"hit": "bool", "g": "int", "h": "str", "arm": ["a", "b", "c"]}
FIXED = ["1", "x", "arm", "arm * x", "0 + arm + z", "x + z + h", "arm / x"]
MORE = ["", "", " + (1 | g)", " + (1 + x | g)", " + (1 | g/h)", " + (arm || g)", " | g", " | g + h", " | w ~ z"]
KEYS = {
    "family": ["gaussian", "gaussian", "binomial", "poisson", "negative-binomial", "gamma", "ordinal", "cox"],
    "errors": [None, None, "classical", "robust", "hc1", "hc3"],
    "weights": [None, None, None, "abs(z)"],
    "offset": [None, None, None, "z"],
    "unit": ["record", "record", "g", ["g", "h"]],
    "gee": [None] * 7 + ["exchangeable"],
    "means": [None, None, "arm"],
    "side": ["both", "greater"],
}


def column(rng, size):
    kinds = (rng.exponential(size=size), rng.integers(3, size=size), np.ones(size), 1e9 + rng.normal(size=size))
    return kinds[rng.choice(4, p=[0.55, 0.3, 0.1, 0.05])] * 1.0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("AUDIT_TEST_ROUNDS", "1"))))
def test_no_model_fails_with_an_error(seed):
    pick, rng, answers = random.Random(seed).choice, np.random.default_rng(seed), 0
    for _ in range(150):
        keys = {key: value for key, options in KEYS.items() if (value := pick(options))}
        keys |= {"event": "hit"} if keys["family"] == "cox" else {}
        formula = f"{'hit' if keys['family'] == 'binomial' else 'y'} ~ {pick(FIXED)}{pick(MORE)}"
        if formula.count("z") > 1:
            continue
        protocol = protocol_of({"fit": {"method": "regression", "formula": formula, **keys}}, columns=COLUMNS)
        if any(not finding.warning for finding in analysis_findings(protocol)):
            continue
        size = pick([1, 2, 4, 7, 12, 30, 30])
        data = {name: column(rng, size) for name in "yxzw"} | {"hit": rng.random(size) < pick([0, 0.5, 0.5, 1])}
        data |= {"g": rng.integers(pick([1, 3, 6]), size=size), "h": rng.choice(["p", "q", "r"], size)}
        rows, protocol = rows_of(**data, arm=rng.choice(["a", "b", "c"], size)), with_defaults(protocol)
        (row,) = judge(protocol, table_of(rows, protocol), Context()).endpoints["fit"].rows
        for name, value in row.items():
            if name.endswith(".p") and value is not None:
                answers += 1
                assert 0 <= value <= 1, (formula, keys)
    assert answers > 10
