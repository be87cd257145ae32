"""Missing values and exclusions."""

import numpy as np
import pytest

from audit.protocol.unit_checks import unit_findings
from audit.steps.verdicts import exclusions_in_words
from tests.judge.helpers import checked, judged, rows_of
from tests.judge.worlds import verdicts_of

GAP = {"method": "difference", "of": "y", "between": {"t": [1, 0]}, "test": "welch"}
MEAN = {"method": "mean", "of": "y"}
T = np.arange(200) // 100
COMPARISONS = [
    ({"gap": GAP}, "gap.low > 0"),
    ({"fit": {"method": "ols", "of": "y", "terms": {"x": "t"}}}, "fit.x.low > 0"),
    ({"each": MEAN | {"by": "t"}}, "each(t=1).low > each(t=0).high"),
    ({"a": MEAN | {"where": "t == 1"}, "b": MEAN | {"where": "t == 0"}}, "a.low > b.high"),
    ({"each": MEAN | {"by": ["t", "person"]}, "gap": GAP | {"from": "each", "of": "value"}}, "gap.low > 0"),
]


def losing(control, treated):
    y = (np.random.default_rng(0).normal(size=200) + 2 * T).tolist()
    y[:control], y[100 : 100 + treated] = [None] * control, [None] * treated
    return rows_of(t=T, y=y, person=np.arange(200))


def claim(rows, endpoints, rule, missing="drop", **keys):
    return judged(rows, endpoints, [rule], missing=missing, **keys).predictions["claim"]


@pytest.mark.parametrize(("endpoints", "rule"), COMPARISONS)
@pytest.mark.parametrize(
    ("lost", "missing", "verdict"),
    [
        ((0, 12), "drop", "inconclusive"),
        ((9, 12), "drop", "held"),
        ((20, 20), "drop", "held"),
        ((21, 21), "drop", "inconclusive"),
        ((0, 40), {"drop": 0.4}, "held"),
        ((0, 41), {"drop": 0.4}, "inconclusive"),
    ],
)
def test_the_loss_rule_holds_however_groups_are_compared(endpoints, rule, lost, missing, verdict):
    assert claim(losing(*lost), endpoints, rule, missing).verdict == verdict


FILTERS = [
    {"exclude": {"blank": "missing(y)"}},
    {"exclude": {"gone": "any(missing(y), by=person)"}},
    {"where": "not missing(y)"},
    {"exclude": {"quit": "not finished"}},
    {"where": "finished"},
]


def filtered(rows, endpoints, rule, missing, keys):
    endpoints = {
        name: each | {"where": " and ".join(filter(None, (each.get("where"), keys["where"])))}
        if "where" in keys and "from" not in each
        else each
        for name, each in endpoints.items()
    }
    rows = [row | {"finished": row["y"] is not None} for row in rows]
    return claim(rows, endpoints, rule, missing, exclude=keys.get("exclude", {}))


@pytest.mark.parametrize(("endpoints", "rule"), COMPARISONS)
@pytest.mark.parametrize("keys", FILTERS)
def test_a_filter_hides_no_uneven_loss(endpoints, rule, keys):
    for lost, missing, verdict in [
        ((0, 12), "drop", "inconclusive"),
        ((0, 12), "undetermined", "inconclusive"),
        ((9, 12), "drop", "held"),
        ((0, 40), {"drop": 0.4}, "held"),
        ((0, 41), {"drop": 0.4}, "inconclusive"),
    ]:
        assert filtered(losing(*lost), endpoints, rule, missing, keys).verdict == verdict, (lost, missing)


@pytest.mark.parametrize("keys", FILTERS)
def test_filtered_records_stand_beside_the_verdict(keys):
    found = filtered(losing(0, 12), {"gap": GAP}, "gap.low > 0", "drop", keys)
    assert str(found.caveats[0]) == "12 of 200 records are lost to gap: 0 of 100 at t=0, 12 of 100 at t=1."


def test_an_even_half_is_lost_only_to_a_filter_on_the_outcome_itself():
    verdicts = [filtered(losing(50, 50), {"gap": GAP}, "gap.low > 0", "drop", keys).verdict for keys in FILTERS]
    assert verdicts == ["inconclusive"] * 3 + ["held"] * 2


def test_gaps_outside_a_subgroup_or_the_design_are_no_loss():
    def verdict(later, endpoint=GAP, rule="gap.low > 0", **keys):
        rows = [row | {"wave": wave} for wave, own in enumerate([losing(0, 0), later]) for row in own]
        found = claim(rows, {"gap": endpoint | {"where": "wave == 0"}}, rule, **keys)
        return found.verdict, found.caveats

    assert verdict(losing(0, 40)) == verdict(losing(100, 100)) == ("held", [])
    assert verdict(losing(40, 100), design={"factors": {"wave": [0, 1]}}) == ("held", [])
    by_wave = {"gap": GAP | {"by": "wave", "where": "not missing(y)"}}
    rows = [row | {"wave": wave} for wave in (0, 1) for row in losing(100 * wave, 100 * wave)]
    assert claim(rows, by_wave, "all(gap.low > 0)").verdict == "held"


def timed_trials(answered):
    """Twenty people in two groups, with twenty trials each. Only those that are `answered` have a time."""
    person, trial = np.divmod(np.arange(400), 20)
    y = np.random.default_rng(0).normal(size=400) + 2 * (person % 2) + 2 * (trial % 2)
    y = np.where(answered(person, trial), y, None)
    return rows_of(person=person, trial=trial, t=person % 2, cue=trial % 2, test=trial >= 8, y=y)


@pytest.mark.parametrize(
    ("score", "rule", "verdict"),
    [
        ("zscore(y, by=person)", "rank(trial, by=person) <= 8", "held"),
        ("zscore(y, by=[person, test])", "not test", "held"),
        ("y if test else -y", "not test", "held"),
        ("zscore(y, by=person)", "missing(y)", "inconclusive"),
        ("lag(trial, 8, by=person) + cue * 9", "missing(score)", "inconclusive"),
    ],
)
def test_a_condition_reads_the_outcome_only_through_a_column_with_gaps(score, rule, verdict):
    gap = {"gap": GAP | {"of": "score", "between": {"cue": [1, 0]}, "test": "paired-t"}}
    keys = {"unit": "person", "derive": {"score": score}, "exclude": {"practice": rule}}
    assert claim(timed_trials(lambda _, trial: trial >= 8), gap, "gap.low > 0", **keys).verdict == verdict


@pytest.mark.parametrize("keys", [{"where": "test"}, {"exclude": {"catch": "not test"}}])
def test_trials_that_everyone_has_as_many_of_are_left_out_by_design(keys):
    rows = timed_trials(lambda person, trial: trial >= 8 - 3 * (person % 2))
    gap = {"gap": GAP | {"unit": "person"}}
    assert filtered(rows, gap, "gap.low > 0", "drop", keys).verdict == "held"
    unequal = [row | {"test": row["y"] is not None} for row in rows]
    assert filtered(unequal, gap, "gap.low > 0", "drop", keys).verdict == "inconclusive"


def test_groups_that_a_prediction_does_not_read_are_not_listed():
    rows = [row | {"site": site} for site in "ab" for row in losing(3, 5)]
    found = claim(rows, {"gap": GAP | {"by": ["site"]}}, 'gap(site="b").low > 0')
    assert str(found.caveats[0]).endswith("gap: 3 of 100 at site=b and t=0, 5 of 100 at site=b and t=1.")


def test_each_groups_loss_stands_beside_the_verdict():
    found = claim(losing(3, 5), {"gap": GAP}, "gap.low > 0")
    assert list(map(str, found.caveats)) == ["8 of 200 records are lost to gap: 3 of 100 at t=0, 5 of 100 at t=1."]
    assert claim(losing(0, 0), {"gap": GAP}, "gap.low > 0").caveats == []


@pytest.mark.parametrize(
    ("lost", "requires", "verdict", "shown"),
    [
        (2, "total.n >= 9", "held", False),
        (2, "total.value > -9", "held", True),
        (6, "total.n >= 9", "inconclusive", True),
    ],
)
def test_a_required_number_of_earlier_results_needs_no_caveat(lost, requires, verdict, shown):
    curve, x = np.arange(40) // 2, np.arange(40) % 2
    rows = rows_of(curve=curve, x=x, y=x * (curve >= lost) * (1 + curve / 10))
    crossing = {"method": "crossing", "of": "y", "along": "x", "at": 0.5, "direction": "up", "by": "curve"}
    endpoints = {"each": crossing, "total": MEAN | {"from": "each", "of": "value"}}
    predictions = {"claim": {"claim": "So.", "requires": {"enough": requires}, "criteria": {"c": "total.low > 0"}}}
    found = claim(rows, endpoints, "True", predictions=predictions)
    assert (found.verdict, "records-lost" in [caveat.code for caveat in found.caveats]) == (verdict, shown)


def test_a_group_that_the_prediction_does_not_name_costs_it_nothing():
    endpoints = {"each": MEAN | {"by": "t"}}
    assert claim(losing(60, 0), endpoints, "each(t=1).low > 1").verdict == "held"
    assert claim(losing(0, 30), endpoints, "each(t=1).low > 1").verdict == "inconclusive"


def test_a_person_who_leaves_counts_once():
    rows = [row | {"person": row["person"] // 10} for row in losing(0, 20)]
    assert claim(rows, {"gap": GAP}, "gap.low > 0", unit="person").verdict == "held"
    spread = [row | {"person": row["person"] % 10 + 10 * row["t"]} for row in losing(0, 20)]
    assert claim(spread, {"gap": GAP}, "gap.low > 0", unit="person").verdict == "inconclusive"


ANOVA = {"method": "anova", "formula": "y ~ t * cue", "within": "cue", "unit": "person"}


def cued(lacking=(), **shared):
    person, cue = np.divmod(np.arange(120), 3)
    y = cue + np.random.default_rng(1).normal(size=120)
    rows = rows_of(person=person, t=np.array(list("uv"))[person % 2], cue=np.array(list("abc"))[cue], y=y)
    return [row | shared | ({"y": None} if row["cue"] == "a" and row["person"] in lacking else {}) for row in rows]


@pytest.mark.parametrize(
    ("lacking", "missing", "verdict"),
    [
        ([], "drop", "held"),
        ([0, 1], "drop", "held"),
        (range(0, 16, 2), "drop", "inconclusive"),
        (range(8), {"drop": 0.1}, "inconclusive"),
        (range(0, 16, 2), {"drop": 0.5}, "held"),
    ],
)
def test_a_cell_of_an_anova_that_has_no_row_is_lost_as_a_blank_one_is(lacking, missing, verdict):
    blank = cued(lacking)
    for rows in (blank, [row for row in blank if row["y"] is not None]):
        found = claim(rows, {"it": ANOVA}, 'it(term="cue").p < 0.05', missing)
        assert (found.verdict, "records-lost" in [each.code for each in found.caveats]) == (verdict, bool(lacking))


def test_an_anova_expects_only_the_cells_of_a_units_own_group():
    rows = cued(task=1) + [row | {"cue": row["cue"].upper()} for row in cued(task=2)]
    found = claim(rows, {"it": ANOVA | {"by": "task"}}, 'all(it(term="cue").p < 0.05)')
    assert (found.verdict, found.caveats) == ("held", [])


def test_half_a_pair_that_has_no_row_is_lost():
    def verdict(absent):
        rows = [row | {"person": row["person"] % 100} for row in losing(0, absent) if row["y"] is not None]
        return claim(rows, {"gap": GAP | {"test": "paired-t"}}, "gap.low > 0", unit="person").verdict

    assert (verdict(2), verdict(15)) == ("held", "inconclusive")


@pytest.mark.parametrize(("endpoints", "rule"), COMPARISONS[:4])
def test_a_batch_is_judged_as_its_data_sets_are_and_even_loss_is_seldom_doubted(endpoints, rule):
    rng = np.random.default_rng(1)
    y = np.where(rng.random((1000, 200)) < 0.1, np.nan, rng.normal(size=(1000, 200)) + 2 * T)
    verdicts = verdicts_of({"t": T, "y": y}, endpoints, rule, missing="drop")
    assert 0 < (verdicts != "held").mean() < 0.05
    for index in [0, 1, *np.flatnonzero(verdicts != "held")[:2]]:
        rows = rows_of(t=T, y=[None if np.isnan(value) else value for value in y[index].tolist()])
        assert claim(rows, endpoints, rule).verdict == verdicts[index]


@pytest.mark.parametrize("missing", ["drop", "undetermined"])
def test_a_rule_excludes_only_where_it_is_true(missing):
    rows = rows_of(y=[1.0, 2.0, 6.0, 100.0], problem=[None, None, "slow", "crash"])
    found = judged(rows, {"it": MEAN}, exclude={"crashed": 'problem == "crash"'}, missing=missing)
    assert (found.endpoints["it"].rows[0]["value"], found.endpoints["it"].dropped) == (3, 0)
    assert found.excluded == {"crashed": 1}
    assert "2 by `crashed`" in str(found.endpoints["it"].caveats[0])


def test_counts_of_rules_that_can_overlap_say_so():
    assert exclusions_in_words({"slow": 3, "wrong": 0}) == "Records excluded: slow 3, wrong 0."
    assert "One can meet several" in exclusions_in_words({"slow": 3, "wrong": 2})


def test_check_says_when_one_missing_value_would_leave_no_answer():
    def warned(**keys):
        return [each.code for each in unit_findings(checked(losing(0, 0), {"gap": GAP}, ["gap > 0"], **keys))]

    assert warned() == ["one-missing-value"]
    assert warned(missing="drop") == warned(missing="undetermined") == []
