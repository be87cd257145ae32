"""The manual's example of a method."""

import pytest
from scipy import stats

from audit.judge.context import Context
from audit.judge.verdicts import judge
from tests.judge.helpers import checked, rows_of, table_of
from tests.plugin.audit_example.poisson import Poisson


def result(counts, **keys):
    rows = rows_of(y=counts)
    protocol = checked(rows, {"it": {"method": "mean", "of": "y"}})
    endpoint = Poisson.model_validate({"method": "poisson", "of": "y", **keys})
    protocol = protocol.model_copy(update={"endpoints": {"it": endpoint}})
    return judge(protocol, table_of(rows, protocol), Context()).endpoints["it"].rows[0]


def test_each_end_leaves_its_tail():
    both, greater = result([1, 2, 3, 4]), result([1, 2, 3, 4], side="greater")
    assert stats.poisson.sf(9, 4 * both["low"]) == pytest.approx(0.025)
    assert stats.poisson.cdf(10, 4 * both["high"]) == pytest.approx(0.025)
    assert stats.poisson.sf(9, 4 * greater["low"]) == pytest.approx(0.05)
    assert greater["high"] is None
    assert result([1, -2, 3, 4])["value"] is None
