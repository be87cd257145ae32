"""Evidence that is less than it looks: borrowed estimates, copied trials, early stops and bare criteria."""

import numpy as np
import pytest
from scipy import stats

from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.sources.seed_use import function_ignores_seed, program_ignores_seed
from tests.judge.helpers import checked, judged, rows_of, table_of

RNG = np.random.default_rng(0)
T = np.arange(120) // 60
ROWS = rows_of(t=T, y=RNG.normal(size=120) + T, person=np.arange(120) % 60)
BASE = {"method": "mean", "of": "y", "where": "t == 0"}
LIFT = {"method": "mean", "of": "y - base", "where": "t == 1"}
GAP = {"method": "difference", "of": "y", "between": {"t": [1, 0]}, "test": "welch"}


def low(endpoint, base=BASE):
    return judged(ROWS, {"base": base, "it": endpoint}).endpoints["it"].rows[0]["low"]


def test_a_borrowed_estimates_error_is_carried_or_there_is_no_interval():
    assert low(LIFT) is None
    assert low(LIFT | {"method": "rate", "of": "y > base"}) is None
    assert low(LIFT | {"bootstrap": 1999}) == pytest.approx(low(GAP), abs=0.05)


def test_a_baseline_that_cancels_or_is_each_units_own_costs_nothing():
    assert low(GAP | {"of": "y - base"}) == pytest.approx(low(GAP))
    y = np.array([row["y"] for row in ROWS])
    own = judged(ROWS, {"base": BASE | {"by": "person"}, "it": LIFT}, unit="person").endpoints["it"].rows[0]
    assert own["se"] == pytest.approx(stats.sem(y[60:] - y[:60]))


HEAD = "import random, math, os\nimport numpy as np\nfrom numpy.random import default_rng\n"


@pytest.mark.parametrize(
    ("ignores", "code"),
    [
        (True, "def trial(seed): return default_rng(0).random()"),
        (True, "def trial(**given): return random.Random(42).random()"),
        (True, "def trial(seed): random.seed(1); return random.random()"),
        (True, "def trial(seed): np.random.seed(SEED); print(seed); return np.random.rand()"),
        (True, "def trial(seed): seed = 7; return np.random.RandomState(seed).rand()"),
        (True, "def trial(seed): np.random.seed(seed); return default_rng(0).random()"),
        (True, "def trial(seed): rng = default_rng(seed); return default_rng(0).random()"),
        (True, "def run(n, seed): return default_rng(n).random()\ndef trial(seed): return run(3, seed)"),
        (True, "import forest\ndef trial(seed): return forest.fit(random_state=0)"),
        (True, "def trial(seed): return math.pi"),
        (False, "def trial(seed): return default_rng(seed).random()"),
        (False, "def trial(seed): rng = default_rng(seed + 1); return rng.random() + default_rng(0).random()"),
        (False, "def trial(**given): return default_rng(given['seed']).random()"),
        (False, "def trial(seed): return random.random()"),
        (False, "def trial(seed): np.random.seed(seed); return np.random.rand()"),
        (False, "def trial(seed): s = seed + 1; random.seed(s); return random.random()"),
        (False, "def trial(seed): return default_rng().random()"),
        (False, "def trial(seed): return os.urandom(1)"),
        (False, "rng = default_rng(0)\ndef trial(seed): return rng.random()"),
        (False, "def run(s): return default_rng(s).random()\ndef trial(seed): return run(seed)"),
        (False, "def start(s): random.seed(s)\ndef trial(seed): start(seed); return random.random()"),
        (False, "import forest\ndef trial(seed): return forest.fit()"),
    ],
)
def test_a_trials_code_shows_whether_it_can_vary(ignores, code):
    assert function_ignores_seed("a.py", "trial", {"a.py": (HEAD + code).encode()}) is ignores


@pytest.mark.parametrize(
    ("ignores", "code"), [(True, "set.seed(42)"), (False, "set.seed(x$seed)"), (False, "runif(1)")]
)
def test_so_does_a_programs(ignores, code):
    assert program_ignores_seed({"a.R": code.encode()}) is ignores


@pytest.mark.parametrize(
    ("seed", "rule", "verdict"),
    [("0", "share.low > 0.5", "inconclusive"), ("0", "share > 0.5", "held"), ("seed", "share.low > 0.5", "held")],
)
def test_a_trial_that_ignores_its_seed_is_one_observation(lab, seed, rule, verdict):
    code = f"import random\n\n\ndef toss(seed):\n    return {{'heads': random.Random({seed}).random() < 2}}\n"
    found = lab.judge(lab.coin(("share.low > 0.5", rule), code=code))
    assert found.predictions["biased"].verdict == verdict


@pytest.mark.parametrize(
    ("rule", "look", "decision", "verdict"),
    [
        ("other.low > 0", 1, "rule met", "inconclusive"),
        ("other.p < 0.05", 1, "futility", "inconclusive"),
        ("other.low > 0", 5, "rule met", "failed"),
        ("other.low > 5", 1, "rule met", "failed"),
        ("gap.high < 0", 4, "rule met", "failed"),
        ("gap.low > 1", 1, "futility", "failed"),
    ],
)
def test_an_early_stop_fails_only_what_the_data_speak_against(rule, look, decision, verdict):
    rows = [row | {"w": row["y"] - 0.9 * row["t"]} for row in ROWS]
    context = Context(looks=[{"decision": decision}] * look)
    keys = {"design": {"factors": {"t": [0, 1]}, "replicates": 300}, "stopping": {"test": {"endpoint": "gap"}}}
    found = judged(rows, {"gap": GAP, "other": GAP | {"of": "w"}}, [rule], context, **keys)
    assert found.predictions["claim"].verdict == verdict


def test_a_bare_criterion_says_how_firmly_it_holds():
    y = np.array([row["y"] for row in ROWS])
    value, se = y[60:].mean() - y[:60].mean(), np.hypot(stats.sem(y[60:]), stats.sem(y[:60]))
    rules = [f"gap > {value - se / 2}", "gap > 0", "gap.low > 0", f"top - base > {value - se / 2}"]
    protocol = checked(ROWS, {"gap": GAP, "base": BASE, "top": BASE | {"where": "t == 1"}}, rules)
    close, clear, tested, apart = (
        judge(protocol, table_of(ROWS, protocol), Context(), firmly=True).predictions["claim"].criteria.values()
    )
    assert [close.holds_in, apart.holds_in] == pytest.approx([stats.norm.cdf(0.5)] * 2, abs=0.1)
    assert (clear.holds_in, tested.holds_in) == (1, None)
    assert clear.explanation.endswith("it holds in 100% of 200 redraws of the records")


def test_notes_agree_with_their_table():
    signs = {"method": "difference", "of": "y", "test": "sign"}
    found = judged(rows_of(y=[1.0] * 30), {"it": signs}).endpoints["it"]
    assert found.rows[0]["p"] < 1e-8
    assert list(map(str, found.caveats)) == ["Where all values are the same, there is no interval."]
    drawn = judged(ROWS, {"base": BASE, "it": LIFT | {"bootstrap": 199}}).endpoints["it"]
    assert str(drawn.caveats[-1]).startswith("There is no `se` where")


def test_a_large_study_reads_its_firmness_from_the_interval(monkeypatch):
    monkeypatch.setattr("audit.judge.firmness.MOST_WORK", 1000)
    y = np.array([row["y"] for row in ROWS])[:60]
    protocol = checked(ROWS, {"base": BASE}, [f"base > {y.mean() - stats.sem(y)}"])
    found = judge(protocol, table_of(ROWS, protocol), Context(), firmly=True).predictions["claim"].criteria["c0"]
    assert found.holds_in == pytest.approx(stats.norm.cdf(1), abs=0.01)


def test_check_warns_of_a_trial_that_ignores_its_seed(lab):
    def warned(seed):
        code = f"import random\n\n\ndef toss(seed):\n    return {{'heads': random.Random({seed}).random() < 0.5}}\n"
        return [warning["code"] for warning in lab.json("check", lab.coin(code=code))["warnings"]]

    assert (warned("0"), warned("seed")) == (["seed-ignored"], [])
