import pytest

from audit.testing import check_method

EVENTS = {"family": "cox", "event": "hit"}
MODELS = [
    (1000, "y ~ x * arm", {"coding": "sum"}),
    (1000, "y ~ dose * arm", {"coding": {"dose": "treatment"}, "means": "arm"}),
    (500, "hit ~ x + arm", {"family": "binomial"}),
    (100, "y ~ x * arm", {"means": "arm", "weights": "dose"}),
    (100, "y ~ x | pair", {"unit": "pair"}),
    (100, "y ~ arm | x ~ dose", {}),
    (100, "y ~ dose + (1 | pair)", {}),
    (100, "count ~ x + arm", {"family": "poisson"}),
    (30, "hit ~ dose + (1 | pair)", {"family": "binomial"}),
    (30, "hit ~ x", {"family": "binomial", "link": "probit"}),
    (10, "y ~ arm", {"gee": "exchangeable", "unit": "pair"}),
    (10, "choice ~ x + arm", {"family": "ordinal"}),
    (10, "count ~ x + arm", EVENTS),
]


@pytest.mark.parametrize(("runs", "formula", "keys"), MODELS)
def test_each_kind_of_model_keeps_the_contract(runs, formula, keys):
    check_method("regression", {"formula": formula, **keys}, runs=runs)
