"""Evaluation measures against scikit-learn, statsmodels, their definitions, and the truth of simulated worlds."""

from itertools import combinations

import numpy as np
import pytest
from scipy import special
from statsmodels.stats.inter_rater import cohens_kappa

from audit.judge.context import Context
from audit.methods.contract import Method
from audit.testing.null_world import answers
from tests.judge.helpers import judged, results, rows_of

metrics = pytest.importorskip("sklearn.metrics")
RNG = np.random.default_rng(3)
TRUE = RNG.random(120) < 0.35
SCORE, RIVAL = ((TRUE * shift + RNG.normal(size=120)).round(1) for shift in (1.2, 0.6))
GRADE = RNG.integers(4, size=120)
GUESS = np.where(RNG.random(120) < 0.6, GRADE, RNG.integers(4, size=120))
WORDS = np.array(["w", "x", "y", "z"])
CHANCE = special.expit(SCORE)
ROWS = rows_of(
    true=TRUE.astype(int), score=SCORE, grade=GRADE, guess=GUESS, word=WORDS[GRADE], said=WORDS[GUESS], chance=CHANCE
)
ROWS = [{"label" if name == "true" else name: value for name, value in row.items()} for row in ROWS]


def calibration_error():
    place = np.ceil(CHANCE * 10)
    return sum((place == b).mean() * abs(TRUE[place == b].mean() - CHANCE[place == b].mean()) for b in set(place))


@pytest.mark.parametrize(
    ("method", "of", "against", "wanted"),
    [
        ("auroc", "score", "label", metrics.roc_auc_score(TRUE, SCORE)),
        ("average-precision", "score", "label", metrics.average_precision_score(TRUE, SCORE)),
        ("f1", "score > 0.5", "label", metrics.f1_score(TRUE, SCORE > 0.5)),
        ("f1", "guess", "grade", metrics.f1_score(GRADE, GUESS, average="macro")),
        ("f1", "said", "word", metrics.f1_score(GRADE, GUESS, average="macro")),
        ("kappa", "said", "word", metrics.cohen_kappa_score(GRADE, GUESS)),
        ("ece", "chance", "label", calibration_error()),
    ],
)
def test_the_value_and_an_error_like_the_jackknifes(method, of, against, wanted):
    keys = {"method": method, "of": of, "against": against}
    found = results(ROWS, keys)
    without = [row | {"gone": gone} for gone in range(120) for row in ROWS[:gone] + ROWS[gone + 1 :]]
    refits = [row["value"] for row in judged(without, {"it": keys | {"by": "gone"}}).endpoints["it"].rows]

    assert found["value"] == pytest.approx(wanted, abs=1e-12)
    assert found["se"] == pytest.approx(np.std(refits) * np.sqrt(119), rel=0.06)
    assert found["low"] < found["value"] < found["high"]


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_kappa_and_its_error_are_those_of_statsmodels(weights):
    theirs = cohens_kappa(metrics.confusion_matrix(GUESS, GRADE), wt=None if weights == "none" else weights)
    ours = results(ROWS, {"method": "kappa", "of": "guess", "against": "grade", "weights": weights})

    assert (ours["value"], ours["se"]) == pytest.approx((theirs.kappa, theirs.std_kappa), rel=1e-9)


def test_errors_of_auroc_and_of_a_paired_difference_are_delongs():
    wins = [(np.sign(own[TRUE, None] - own[~TRUE]) + 1) / 2 for own in (SCORE, RIVAL)]
    spread = sum(np.cov([own.mean(axis) for own in wins]) / wins[0].mean(axis).size for axis in (0, 1))
    rows = rows_of(
        item=np.tile(np.arange(120), 2), hit=np.tile(TRUE, 2), y=np.r_[SCORE, RIVAL], m=np.repeat([0, 1], 120)
    )
    keys = {"method": "auroc", "of": "y", "against": "hit", "unit": "item"}
    gap = results(rows, keys | {"between": {"m": [0, 1]}})

    assert results(rows[:120], keys)["se"] == pytest.approx(np.sqrt(spread[0, 0]), rel=1e-9)
    assert gap["value"] == pytest.approx(wins[0].mean() - wins[1].mean())
    assert gap["se"] == pytest.approx(np.sqrt([1, -1] @ spread @ [1, -1]), rel=0.005)


def test_pass_at_k_is_the_share_of_all_choices_of_k_that_pass():
    passed = np.random.default_rng(1).random((30, 6)) < np.linspace(0, 0.9, 30)[:, None]
    rows = rows_of(item=np.arange(30).repeat(6), topic=np.arange(30).repeat(6) // 5, passed=passed.ravel())
    each = [np.mean([any(some) for some in combinations(own, 3)]) for own in passed]
    keys = {"method": "pass-at-k", "of": "passed", "k": 3, "unit": "item"}
    found, clustered = results(rows, keys), results(rows, keys | {"cluster": "topic"})

    assert (found["value"], found["se"], found["n"]) == pytest.approx((np.mean(each), np.std(each) / np.sqrt(29), 30))
    assert clustered["value"] == found["value"]
    assert clustered["se"] == pytest.approx(np.std(np.reshape(each, (6, 5)).mean(axis=1)) / np.sqrt(5))
    assert results(rows, keys | {"k": 7})["value"] is None


@pytest.mark.parametrize("method", ["auroc", "average-precision", "f1", "kappa"])
def test_a_perfect_score_is_believed_as_far_as_its_scarcer_class_goes(method):
    few, many = (
        results(rows_of(y=np.arange(1000) < count), {"method": method, "of": "y", "against": "y"}) for count in (4, 300)
    )

    assert few["low"] < 0.5
    assert many["low"] > 0.97


def world(runs, size, positive, shift, seed):
    rng, row = np.random.default_rng(seed), np.arange(size)[None]
    hit = rng.random((runs, size)) < positive
    # Each item is seen by two models, with the same skill, and its difficulty is shared.
    hit, shared = (own[:, row[0] // 2] for own in (hit, rng.normal(size=(runs, size))))
    y = hit * shift + (shared + rng.normal(size=(runs, size))) / np.sqrt(2)
    constant = dict.fromkeys(("x", "count", "choice", "site"), 0 * row)
    return {"y": y, "hit": hit, "arm": row % 2, "dose": 1 + 0 * row, "subject": row, "pair": row // 2, **constant}


MEASURES = {
    "auroc": {"of": "y", "against": "hit"},
    "average-precision": {"of": "y", "against": "hit"},
    "f1": {"of": "y > 1", "against": "hit"},
    "kappa": {"of": "y > 1", "against": "hit"},
    "ece": {"of": "1 / (1 + exp(2 - 2 * y))", "against": "hit"},
    "pass-at-k": {"of": "y > 1", "k": 1},
}


@pytest.mark.parametrize("method", MEASURES)
@pytest.mark.parametrize(("size", "positive", "shift"), [(60, 0.5, 2), (300, 0.1, 3)])
def test_neither_end_and_no_test_errs_too_often(method, size, positive, shift):
    def measured(records, **more):
        return answers(
            {"it": Method.read({"method": method, "unit": "pair", **MEASURES[method], **more})}, records, Context()
        )

    truth, records = measured(world(1, 200_000, positive, shift, 0))["value"], world(500, size, positive, shift, 1)
    alone, gap = measured(records), measured(records, between={"arm": ["a", "b"]})
    errors = [alone["low"] > truth, alone["high"] < truth, gap["low"] > 0, gap["high"] < 0]

    assert max(map(np.mean, errors)) <= 0.05
    assert np.isnan(alone["low"]).mean() < 0.01
    assert ((gap["p"] < 0.05) == (errors[2] | errors[3])).all()


@pytest.mark.parametrize("method", ["spearman", "correlation", "auroc"])
def test_loss_along_the_second_variable_is_uneven_loss(method):
    rng = np.random.default_rng(5)
    y, hit = rng.normal(size=400), rng.random(400) < 0.5
    endpoints = {"link": {"method": method, "of": "y", "against": "hit", "unit": "record"}}

    def verdict(lost):
        rows = rows_of(y=np.where(lost, None, y), hit=hit)
        return judged(rows, endpoints, ["link > -2"], missing="drop").predictions["claim"].verdict

    assert verdict(hit & (y < -0.6)) == "inconclusive"
    assert verdict(np.arange(400) % 8 == 7) == "held"


def test_a_rater_who_always_says_the_same_has_a_kappa_of_exactly_zero():
    found = results(ROWS, {"method": "kappa", "of": "score > -9", "against": "label", "bootstrap": 199})

    assert found["value"] == 0
    assert found["low"] < -0.05


def test_a_bootstrap_cannot_make_five_positive_cases_say_more():
    positive = np.arange(100) < 5
    rows = rows_of(score=np.random.default_rng(1).normal(size=100) + 2 * positive, harmful=positive)
    endpoint = {"method": "auroc", "of": "score", "against": "harmful"}

    assert results(rows, endpoint | {"bootstrap": 199})["low"] <= results(rows, endpoint)["low"]
