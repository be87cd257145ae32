import json

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import power_proportions_2indep

from audit.errors import InputError
from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.rehearsal.keys import Scenario
from audit.rehearsal.playing import Billing, rehearsed
from audit.rehearsal.worlds import World
from audit.steps.drafting import read_draft
from audit.stopping.look_records import Layout
from audit.stopping.looks import replay, why_outside
from tests.stopping.drafts import CODE, TEST, WORLD, draft

LATTICE = """\
format: 1
id: lattice
title: Counts
foreknowledge: none
design: {factors: {k: [0, 1, 5, 25], N: [40, 200, 1000]}, replicates: 24}
acquire: external
columns: {action: [give, keep]}
unit: record
endpoints:
  fit: {method: logistic, where: k > 0, of: action == "keep", terms: {dose: log(k), size: log(N)}}
predictions:
  count-not-ratio:
    claim: Keeping does not depend on the population.
    criteria:
      size: fit.size.low <= 0 <= fit.size.high
    despite: {accepts-null: This is the published rule.}
rehearsal:
  runs: 4000
  scenarios:
    null:
      columns:
        odds: exp(-1.5 + 1.1 * log(max(k, 1)) - 0.3 * log(N / 200))
        action: {choice: {keep: odds, give: 1}}
"""


def rehearse(lab, stopping=None, *arguments, world=None, runs=4000, power=None, name="world", **keys):
    plan = {"scenarios": {name: world or {"columns": WORLD}}}
    summary = lab.study.rehearse(draft(lab, stopping or {}, *arguments, rehearsal=plan, **keys), runs=runs, power=power)
    return summary.scenarios[name]


def near(share, expected, slack=0.0):
    return abs(share.value - expected) <= 3.5 * share.se + slack


def held(scenario):
    return scenario.predictions["works"].verdicts["held"]


def test_power_of_a_t_test_matches_statsmodels(lab):
    found = rehearse(lab, effect=0.5, replicates=40, power=0.8)
    assert near(held(found), TTestIndPower().power(0.5, 40, 0.05))
    assert found.predictions["works"].needed == pytest.approx(
        TTestIndPower().solve_power(0.5, alpha=0.05, power=0.8), abs=3
    )
    assert found.trials.value == 80
    assert not lab.ledger.entries


def test_power_for_two_proportions_matches_statsmodels(lab):
    rates = {"method": "difference", "of": "good", "between": {"arm": ["treated", "control"]}, "test": "newcombe"}
    world = {"columns": {"score": 0, "good": {"bernoulli": '0.45 if arm == "treated" else 0.3'}}}
    found = rehearse(lab, {}, "rates.p < 0.05", world=world, replicates=150, endpoints={"rates": rates})
    assert near(held(found), power_proportions_2indep(0.15, 0.3, 150).power, slack=0.01)


def test_the_lattices_size_criterion_passes_often_under_a_real_slope(lab):
    k, n = np.log(np.meshgrid([1, 5, 25], [40 / 200, 1, 5])).reshape(2, -1)
    design, chance = np.column_stack([np.ones(9), k, n]), special.expit(-1.5 + 1.1 * k - 0.3 * n)
    se = np.linalg.inv(design.T * 24 * chance * (1 - chance) @ design)[2, 2] ** 0.5
    summary = lab.study.rehearse(lab.write("lattice.yaml", LATTICE))
    passes = summary.scenarios["null"].predictions["count-not-ratio"].criteria["size"]["pass"]
    assert near(passes, stats.norm.cdf(1.96 - 0.3 / se), slack=0.01)
    assert 0.3 < passes.value < 0.45
    assert len(summary.flags) == 1


def test_an_honest_test_is_not_flagged_and_a_loose_one_is(lab):
    plan = {"scenarios": {"null": {"columns": WORLD}}}
    assert not lab.study.rehearse(draft(lab, {}, rehearsal=plan)).flags
    assert "`works` holds in" in lab.audit("rehearse", draft(lab, {}, "gap > 0", rehearsal=plan)).stdout


@pytest.mark.parametrize("spending", ["obrien-fleming", "pocock"])
def test_a_sequential_rule_keeps_its_error_rate_and_saves_trials(lab, spending):
    stopping = {"test": {"endpoint": "gap", "spending": spending}}
    assert near(held(rehearse(lab, stopping, runs=10_000)), 0.05)
    found = rehearse(lab, stopping, effect=0.5, runs=1000)
    assert held(found).value == found.stops["rule met"].value > 0.85
    assert found.trials.value < 150


def test_valid_records_take_a_negative_binomial_number_of_trials(lab):
    world = {"columns": WORLD | {"score": {"normal": {}, "missing": 0.2}, "good": True}}
    found = rehearse(lab, {"valid": 20}, "gap.n == 40", world=world, runs=1000, missing={"drop": 1})
    assert near(found.trials, 2 * 20 / 0.8)
    assert held(found).value == 1


def test_shared_luck_makes_records_dependent(lab):
    columns = {"own": {"normal": {}, "per": ["arm", "replicate"]}, "score": {"normal": {"mean": "own"}}, "good": True}
    world = {"columns": columns, "records": 5}
    assert near(held(rehearse(lab, world=world, replicates=20, runs=2000)), 0.05)
    naive = {"method": "mean", "of": "score", "unit": "record"}
    found = rehearse(lab, {}, "naive.low > 0", world=world, replicates=50, runs=2000, endpoints={"naive": naive})
    assert near(held(found), stats.norm.sf(1.96 / np.sqrt(3)), slack=0.005)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        ({"poisson": 3}, stats.poisson(3)),
        ({"binomial": {"n": 8, "p": 0.3}}, stats.binom(8, 0.3)),
        ({"uniform": {"low": 1, "high": 4}}, stats.uniform(1, 3)),
        ({"lognormal": {"mean": 1, "sd": 0.5}}, stats.lognorm(0.5, scale=np.e)),
        ({"choice": {"1": 1, "2": 2, "5": 1}}, stats.rv_discrete(values=([1, 2, 5], [0.25, 0.5, 0.25]))),
    ],
)
def test_distributions(lab, draw, law):
    first = {"method": "mean", "of": "score", "where": 'arm == "treated" and replicate == 0'}
    world = {"columns": {"score": draw, "good": True}}
    found = rehearse(lab, {}, "first <= 2", world=world, replicates=2, endpoints={"first": first})
    assert near(held(found), law.cdf(2))


def test_groups_that_are_left_to_chance(lab):
    columns = {"arm": {"choice": {"treated": 1, "control": 1}}, "score": {"normal": {"mean": '3 * (arm == "treated")'}}}
    keys = {
        "design": {},
        "acquire": "external",
        "unit": "record",
        "columns": {"arm": ["treated", "control"], "score": "float", "good": "bool"},
    }
    found = rehearse(lab, {"records": 40}, world={"columns": columns | {"good": True}}, runs=30, **keys)
    assert (held(found).value, found.trials.value) == (1, 40)


@pytest.mark.parametrize("acquire", ["external", {"python": "arms.py:trial"}])
def test_a_function_as_a_scenario(lab, acquire):
    lab.write("imagined.py", CODE)
    found = rehearse(
        lab,
        world={"function": "imagined.py:trial"},
        effect=0.7,
        replicates=15,
        runs=400,
        acquire=acquire,
        unit="record",
    )
    assert near(held(found), TTestIndPower().power(0.7, 15, 0.05))
    assert "imagined.py" not in lab.study.file(lab.root / "arms.yaml").pins


def test_custom_endpoints_are_run(lab):
    lab.write("own.py", "def top(columns, seed):\n    return {'value': max(columns['score'])}\n")
    own = {"method": "python", "function": "own.py:top", "results": ["value"]}
    found = rehearse(lab, {}, "own < 1", replicates=2, runs=300, endpoints={"own": own})
    assert near(held(found), stats.norm.cdf(1) ** 4)


def test_calls_cost_and_caps(lab):
    lab.write("ask.jinja", "Arm {{ arm }}?")
    model = {"provider": "openai", "name": "m", "base_url": "http://127.0.0.1:9/v1", "prices": {"call": 0.01}}
    keys = {
        "acquire": {"probe": {"model": model, "prompt": "ask.jinja", "answer": "score"}},
        "columns": {"score": "float"},
        "endpoints": {"share": {"method": "mean", "of": "score"}},
        "world": {"columns": {"score": WORLD["score"]}},
    }
    found = rehearse(lab, {}, effect=3.0, runs=50, **keys)
    assert (found.calls.value, found.cost.value, held(found).value) == pytest.approx((200, 2, 1))
    found = rehearse(lab, {"max_calls": 150}, effect=3.0, runs=50, **keys)
    assert (found.calls.value, held(found).value, found.stops["cap"].value) == (150, 0, 1)


def test_a_summary_is_filed_only_with_its_own_draft(lab):
    path = draft(lab, {}, effect=0.5)
    worlds = lab.write("worlds.yaml", json.dumps({"scenarios": {"hoped": {"columns": WORLD}}, "power": 0.9}))
    assert "Power of 90% needs" in lab.audit("rehearse", path, "--scenarios", worlds, "--out", "why.json").stdout
    assert json.loads(lab.read("why.json")) == lab.json("rehearse", path, "--scenarios", worlds)
    assert "bad-rationale" in lab.audit("file", path, "--rationale", worlds, status=2).output
    lab.edit("arms.yaml", "100", "10")
    assert "stale-rationale" in lab.audit("file", path, "--rationale", "why.json", status=2).output
    lab.audit("file", draft(lab, {}, effect=0.5), "--rationale", "why.json")
    assert lab.ledger.read_object(lab.ledger.filings["arms"].entry.rationale).decode() == lab.read("why.json")
    lab.audit("verify")


@pytest.mark.parametrize(
    ("world", "words"),
    [
        ({"columns": {"good": True}}, "uses `score`"),
        ({"columns": WORLD | {"arm": '"treated"'}}, "itself sets"),
        ({"columns": WORLD | {"score": {"normal": {"mean": "efect"}}}}, "Did you mean `effect`"),
        ({"columns": WORLD | {"score": {"normal": {"sd": -1}}}}, "`sd` of 0 or more"),
        ({"columns": WORLD | {"score": {"normal": {}, "poisson": 1}}}, "exactly one"),
        ({"columns": WORLD | {"score": {"normal": {}, "per": ["site"]}}}, "`site`"),
        ({"columns": WORLD | {"score": "log(0) * 0"}}, "no value"),
        ({"columns": WORLD | {"score": '"high"'}}, "gives text"),
        ({"columns": WORLD | {"good": {"bernoulli": 1.2}}}, "between 0 and 1"),
        ({"columns": WORLD | {"good": {"normal": {}}}}, "type `bool`"),
        ({"columns": WORLD, "refutes": ["work"]}, "Did you mean `works`"),
        ({"function": "arms.py:trial"}, "real acquisition"),
        ({"function": "absent.py:trial"}, "absent.py"),
        ({"function": "broken.py:trial"}, "ZeroDivisionError"),
    ],
)
def test_mistakes_in_a_scenario(lab, world, words):
    lab.write("broken.py", "def trial(**given):\n    return 1 / 0\n")
    with pytest.raises(InputError, match=words):
        rehearse(lab, world=world, runs=2)


@pytest.mark.parametrize(("gain", "verdict"), [(1, "held"), ("unknown", "unidentified")])
def test_the_scale_audit_takes_part(lab, gain, verdict):
    claim = {"claim": "It lasts.", "level": 2, "curve": "flat", "range": {"N": [10, 100]}, "codes": ["A2"]}
    path = {
        "input": "E1",
        "q": 1,
        "q_source": "code",
        "gain": gain,
        "gain_source": "code",
        "stable": True,
        "codes": ["A2"],
    }
    found = rehearse(
        lab,
        TEST,
        runs=5,
        design={
            "factors": {"arm": ["treated", "control"], "N": [10, 100]},
            "constants": {"effect": 3, "lost": 0},
            "replicates": 20,
        },
        checklist="scale-v1",
        paths={"direct": path},
        interactions="negligible",
        predictions={"works": claim | {"weakest_assumption": "None.", "criteria": {"main": "gap.low > 0"}}},
    )
    assert found.predictions["works"].verdicts[verdict].value == 1


@pytest.mark.parametrize("stopping", [TEST, {"valid": 30}, {"anytime": {"endpoint": "share", "against": 0.5}}])
def test_a_batch_is_judged_as_its_runs_are_one_by_one(lab, stopping):
    world = Scenario.model_validate({"columns": WORLD | {"score": WORLD["score"] | {"missing": 0.3}}})
    protocol = read_draft(lab.root, draft(lab, stopping, effect=0.6, replicates=45)).protocol
    batch, expected = World(protocol, "world", world, 0).records(range(30)), []
    for run in map(batch.data_set, range(30)):
        found = replay(protocol, run, Context())
        seen, stop = Layout(protocol, run).seen(found.looks[-1]["size"]), found.looks[-1]["decision"]
        judged = judge(protocol, seen, Context(outside_rule=why_outside(stop), looks=found.looks))
        expected.append((seen.size, stop, judged.predictions["works"].verdict))
    outcomes = rehearsed(protocol, batch, Context(), Billing())
    assert sorted(zip(outcomes["trials",], outcomes["stop",], outcomes["verdict", "works"], strict=True)) == sorted(
        expected
    )
    assert len(set(expected)) > 3


@pytest.mark.parametrize(
    ("stopping", "keys"),
    [
        (TEST, {}),
        ({"valid": 10}, {"replicates": 20}),
        ({"records": 20}, {"replicates": None, "acquire": "external", "unit": "record"}),
    ],
)
def test_the_search_for_power_scales_the_rule(lab, stopping, keys):
    needed = rehearse(lab, stopping, effect=0.8, power=0.8, runs=1000, **keys).predictions["works"].needed
    assert needed / (2 if "records" in stopping else 1) == pytest.approx(26, abs=3)
