"""A seeded slice of benchmarks/_gauntlet: every method in the worlds where the textbook goes most wrong."""

import pytest

from audit import Study, registry
from benchmarks._gauntlet.entrants import EXEMPT, entrants
from benchmarks._gauntlet.running import is_batched, score
from benchmarks._gauntlet.worlds import POWER, WORLDS
from benchmarks.timing import scratch_study

# Each world, and the methods whose textbook form fails in it.
SLICE = {
    "lognormal, 30": ["mean"],
    "1% events, 100": ["rate"],
    "triple spread, 20 against 80": ["ols", "permutation", "spearman"],
    "spread grows with a lognormal predictor, 100": ["ols"],
    "20 clusters of 10, 5% events": ["rate", "mean"],
    "lognormal, 100, Pocock": ["mean"],
}
ENTRANTS = {each.label: each for each in entrants()}
NAMED = {world.name: world for world in WORLDS + POWER}


@pytest.fixture(scope="module")
def study():
    with scratch_study() as folder:
        yield Study(folder)


def test_every_method_makes_a_claim_in_the_gauntlet_or_says_why_not():
    entered = {each.keys["method"] for each in ENTRANTS.values() if each.claims and any(map(each.enters, WORLDS))}
    assert entered | set(EXEMPT) == set(registry.names("method"))


@pytest.mark.parametrize(
    ("world", "label"),
    [(name, label) for name in SLICE for label, each in ENTRANTS.items() if each.enters(NAMED[name])],
)
def test_false_claims_seldom_hold(study, world, label):
    entrant, limit = ENTRANTS[label], NAMED[world].limit
    runs = 600 if is_batched(entrant) or label in SLICE[world] else 60
    found = score(study, entrant, NAMED[world], runs)
    assert found is None or not found.exceeds(limit), found
    if label in SLICE[world]:
        assert score(study, entrant, NAMED[world], runs, textbook=True).exceeds(limit)


@pytest.mark.parametrize(
    ("world", "label"),
    [
        ("one mean, 30", "mean"),
        ("two groups of 50", "difference"),
        ("two groups of 50", "ols"),
        ("a normal predictor, 100", "ols"),
    ],
)
def test_little_power_is_lost_on_normal_data(study, world, label):
    ours, textbook = (score(study, ENTRANTS[label], NAMED[world], 2000, textbook).power for textbook in (False, True))
    assert ours > max(0.7, textbook - 0.03)
