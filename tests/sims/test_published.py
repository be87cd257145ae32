"""Figures of "Predicting the scale limits of social mechanisms in agent societies", and closed forms.

Tolerances allow for a different random stream.
"""

from math import ceil

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from sims import board, cascades, consensus, counterexamples, gossip, punishment, reciprocity, reputation, routing


def means(trial, seeds, **cell):
    records = [trial(seed=seed, **cell) for seed in range(seeds)]
    return {
        name: np.mean(values) for name in records[0] if (values := [r[name] for r in records if r[name] is not None])
    }


def lift(trial, seeds, N, arm):
    treated = means(trial, seeds, N=N, arm=arm)
    return treated | {"lift": treated["gives"] - means(trial, seeds, N=N, arm="none")["gives"]}


def effect(trial, column, seeds, **cell):
    return means(trial, seeds, mechanism=True, **cell)[column] - means(trial, seeds, mechanism=False, **cell)[column]


@pytest.mark.parametrize(
    ("slots", "f", "tau", "response", "curve"),
    [
        (0, 1, 10, 0.8, {10: 0.338, 24: 0.1429, 48: 0.0663}),
        (0, 10, 10, 0.8, {10: 0.866, 58: 0.4641, 468: 0.0673}),
        (0, 3, 20, 0.8, {10: 0.818, 35: 0.47, 281: 0.0698}),
        (0, 3, 10, 0.4, {10: 0.5035, 35: 0.202, 140: 0.0595}),
        (20, 10, 10, 0.8, {10: 0.843, 40: 0.358, 320: 0.044}),
        (20, 3, 20, 0.8, {10: 0.8115, 48: 0.268, 192: 0.0637}),
        (20, 3, 10, 0.4, {10: 0.517, 24: 0.2794, 96: 0.0777}),
    ],
)
def test_gossip_coverage(slots, f, tau, response, curve):
    for N, published in curve.items():
        found = means(gossip.coverage, 4, f=f, tau=tau, N=N, response=response, slots=slots)["informed"]
        assert found == (approx(published, abs=0.08) if N <= 18 else approx(published, rel=0.15))


def test_gossip_past_the_range_of_small_integers_follows_the_mean_field():
    found = gossip.coverage(f=40, tau=4, N=40_000, response=0.35, seed=0, rounds=30, measured=10)

    assert found["informed"] == approx(0.35 * 40 * 3 / 40_000, rel=0.15)


@pytest.mark.parametrize(
    ("N", "remembered", "low", "high"), [(10, 0.82, 0.7, 1), (20, 0.64, 0.7, 1), (40, 0.38, 0, 0.1), (80, 0.19, 0, 0.1)]
)
def test_direct_reciprocity(N, remembered, low, high):
    found = means(reciprocity.direct, 20, N=N, matching="random")

    assert found["remembered"] == approx(remembered, abs=0.01)
    assert low <= found["cooperators"] <= high


def test_fixed_partners_restore_reciprocity():
    assert means(reciprocity.direct, 20, N=40, matching="fixed")["cooperators"] >= 0.9


def test_network_reciprocity_to_every_digit():
    found = [means(reciprocity.network, 3, N=10**power)["cooperators"] for power in range(1, 6)]

    assert found == approx([0.1, 0.12, 0.1107, 0.1363, 0.1413], abs=5e-5)


@pytest.mark.parametrize(
    ("N", "epsilon", "seeds", "low", "high"),
    [
        (10, 0, 40, 0.25, 0.8),
        (30, 0, 40, 0, 0.15),
        (100, 0, 40, 0, 0.02),
        (10, 1, 40, 0.95, 1),
        (100_000, 1, 3, 0.95, 1),
        (10_000, 0.05, 5, 0, 0),
        (10_000, 0.2, 5, 1, 1),
    ],
)
def test_consensus(N, epsilon, seeds, low, high):
    assert low <= means(consensus.majority, seeds, N=N, epsilon=epsilon)["unanimous"] <= high


@pytest.mark.parametrize(
    ("N", "independence", "exact"),
    [(11, 1, 0.7535), (101, 1, 0.9791), (11, 0, 0.69), (100_001, 0, 9 / 13), (10_001, 0.6, 0.7709), (10_001, 0.9, 1)],
)
def test_aggregation(N, independence, exact):
    assert cascades.vote(N, independence, seed=0, societies=20_000)["right"] == approx(exact, abs=0.01)


@pytest.mark.parametrize(
    ("chance", "strength", "gives"),
    [(0.2, 0.01, 0.7989), (0.2, 0.015, 0.8344), (0.2, 0.005, 0.7445), (0.5, 0.005, 0.8179)],
)
def test_punishment(chance, strength, gives):
    found = means(punishment.punish, 3, N=100, arm="punishment", chance=chance, effect=strength, reversion=0.01)

    assert found == approx({"gives": gives, "punished": chance}, abs=0.005)


@pytest.mark.parametrize(
    ("arm", "N", "expected", "tolerance"),
    [
        ("diluted", 10, -0.45, 0.06),
        ("diluted", 100, 0, 0.005),
        ("per-event", 10, -0.45, 0.06),
        ("per-event", 1000, -0.45, 0.02),
    ],
)
def test_reputation(arm, N, expected, tolerance):
    assert lift(reputation.standing, 5, N, arm)["lift"] == approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("arm", "informed", "expected"),
    [
        ("local", approx(0.895, abs=0.01), approx(-0.083, abs=0.025)),
        ("global", approx(0.03, abs=0.003), approx(0, abs=0.03)),
        ("refusal", approx(0.006, abs=0.001), approx(0, abs=0.03)),
    ],
)
def test_routing_in_a_large_population(arm, informed, expected):
    found = lift(routing.evolve, 3, 1000, arm)

    assert (found["informed"], found["lift"]) == (informed, expected)


@pytest.mark.parametrize(
    ("arm", "mean", "sd"), [("local", -0.056, 0.043), ("global", -0.024, 0.076), ("refusal", 0.358, 0.35)]
)
def test_routing_among_ten_against_an_independent_run_of_45_seeds(arm, mean, sd):
    assert lift(routing.evolve, 30, 10, arm)["lift"] == approx(mean, abs=3 * sd * (1 / 30 + 1 / 45) ** 0.5)


@pytest.mark.parametrize(
    ("arm", "N", "expected", "informed"),
    [
        ("organic", 10, approx(-0.3868, abs=0.08), approx(0.7544, abs=0.03)),
        ("organic", 100, approx(-0.0709, abs=0.02), approx(0.1345, abs=0.01)),
        ("organic", 1000, approx(-0.0066, abs=0.002), approx(0.0132, abs=0.001)),
        ("board", 10, approx(-0.4768, abs=0.08), approx(0.9291, abs=0.01)),
        ("board", 1000, approx(-0.4852, abs=0.01), approx(0.9286, abs=0.01)),
    ],
)
def test_board(arm, N, expected, informed):
    found = lift(board.publicity, 5, N, arm)

    assert (found["lift"], found["informed"]) == (expected, informed)


@pytest.mark.parametrize(("N", "rounds"), [(10, 3.08), (100, 5.6), (1000, 7)])
def test_branching(N, rounds):
    expected = (1 - 1 / N) * (1 - 3 / N) ** 25

    assert effect(counterexamples.branching, "informed", 40, N=N) == approx(expected, abs=0.03)
    assert means(counterexamples.branching, 40, N=N, mechanism=True)["saturated_at"] == approx(rounds, abs=0.6)


@pytest.mark.parametrize(
    ("trial", "column", "cell", "expected", "tolerance"),
    [
        (counterexamples.type_density, "cooperates", {"N": 10}, 0.25, 0.11),
        (counterexamples.type_density, "cooperates", {"N": 1000}, 0.25, 0.012),
        (counterexamples.selection, "fixed", {"N": 1000, "societies": 25}, 1 / 3, 0.05),
        (counterexamples.voter, "unanimous", {"N": 10}, 1, 0.1),
        (counterexamples.voter, "unanimous", {"N": 100}, 0.2, 0.2),
        (counterexamples.voter, "unanimous", {"N": 1000}, 0, 0.03),
        (counterexamples.unanimity, "everyone", {"N": 10, "societies": 25}, 0.9**10 - 0.5**10, 0.05),
        (counterexamples.unanimity, "complies", {"N": 1000}, 0.4, 0.01),
        (counterexamples.noisy_majority, "order", {"N": 10}, 0.61, 0.2),
        (counterexamples.noisy_majority, "order", {"N": 100}, 0.4715, 0.17),
        (counterexamples.noisy_majority, "order", {"N": 1000}, 0.203, 0.09),
    ],
)
def test_counterexample_lifts(trial, column, cell, expected, tolerance):
    assert effect(trial, column, 40, **cell) == approx(expected, abs=tolerance)


def test_time_restores_what_a_short_horizon_took():
    assert means(counterexamples.voter, 40, N=1000, mechanism=True)["needed"] == approx(1311, rel=0.4)
    assert means(counterexamples.noisy_majority, 30, N=1000, mechanism=True, rounds=50)["order"] >= 0.9


@pytest.fixture(scope="module")
def round_robin():
    pytest.importorskip("axelrod")
    from sims.tournament import round_robin

    return round_robin


@pytest.mark.parametrize("pool", ["tit-for-tat", "grudger", "win-stay"])
@pytest.mark.parametrize(("N", "arm", "turns"), [(6, "budget", 12), (24, "budget", 3), (12, "fixed", 6)])
def test_axelrod_follows_the_closed_form(round_robin, pool, N, arm, turns):
    n, duped = N / 2, ceil(turns / 2) if pool == "win-stay" else 1

    assert round_robin(N, pool, arm, budget=60, length=6, seed=0) == approx(
        {
            "turns": turns,
            "advantage": (N - 2 - 5 * N * duped / (2 * turns)) / (N - 1),
            "cooperation": (n * (n - 1) * turns + n * n * duped) / (N * (N - 1) * turns),
        },
        abs=1e-9,
    )


@pytest.mark.parametrize(("N", "expected"), [(6, approx(0.62, abs=0.05)), (40, approx(0.7538, abs=0.02))])
def test_axelrod_mixed_pool(round_robin, N, expected):
    assert means(round_robin, 3, N=N, pool="mixed", arm="budget", budget=50, length=10)["cooperation"] == expected
