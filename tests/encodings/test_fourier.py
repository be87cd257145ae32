import numpy as np
import pytest

from probes.encodings import agents, trials
from probes.encodings.fields import OFFSETS
from stats import fourier
from tests.encodings.helpers import acquire


def curve(offsets):
    return 0.05 + 0.4 * np.sin(offsets) - 0.2 * np.cos(offsets) + 0.1 * np.sin(2 * offsets)


def records(means, replies, rng=None, block=0, kappa=2):
    shares = np.column_stack([(0.8 - means) / 2, np.full(36, 0.2), (0.8 + means) / 2])
    counts = rng.multinomial(replies, shares) if rng else np.round(replies * shares)
    places = {"offset": list(range(36)), "block": [block] * 36, "kappa": [kappa] * 36}
    return places | dict(zip(("n_retard", "n_stay", "n_advance"), counts.T.tolist(), strict=True))


def joined(first, second):
    return {name: first[name] + second[name] for name in first}


def test_a_known_curve_is_recovered():
    fit = fourier.fit(records(curve(OFFSETS), 10**7), seed=1, draws=50)
    expected = {"a0": 0.05, "a1": 0.4, "b1": -0.2, "a2": 0.1, "b2": 0, "a1_shift": 0, "amplitude1": 0.2**0.5}
    assert {name: fit[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert fit["phase1"] == pytest.approx(np.arctan2(-0.2, 0.4), abs=1e-6)
    assert fit["phase2"] is None  # certain, but below the least amplitude


def test_a_scripted_agents_curve_is_recovered_through_its_prompts():
    from scipy.special import iv

    factors = {"encoding": ["intervals"], "kappa": [4], "offset": range(36), "block": [0, 1]}
    fit = fourier.fit(acquire(trials.sweep, agents.indifferent, factors, replies=40), seed=1, draws=200)
    assert (fit["a1"], fit["b1"], fit["a2"]) == pytest.approx((0.9 * iv(1, 4) / iv(0, 4), 0, 0), abs=0.05)


def test_intervals_cover_at_about_their_level():
    rng = np.random.default_rng(3)
    fits = [fourier.fit(records(curve(OFFSETS), 24, rng), seed, draws=200) for seed in range(150)]
    assert 0.88 <= np.mean([fit["a1_low"] <= 0.4 <= fit["a1_high"] for fit in fits]) <= 0.99


def test_blocks_are_averaged_before_the_polar_form():
    blocks = joined(records(0.5 * np.sin(OFFSETS), 10**6), records(-0.5 * np.sin(OFFSETS), 10**3, block=1))
    assert fourier.fit(blocks, 1, draws=50)["amplitude1"] == pytest.approx(0, abs=1e-3)


def test_no_phase_is_given_when_the_ellipse_holds_the_origin():
    cloud = np.random.default_rng(0).normal(size=(4000, 2)) * [0.1, 0.01]
    assert fourier.reported_phase(np.array([0.22, 0]), cloud) is None
    assert fourier.reported_phase(np.array([0.27, 0]), cloud) == 0
    assert fourier.reported_phase(np.array([0, 0.22]), cloud) == pytest.approx(np.pi / 2)
    assert fourier.reported_phase(np.array([0.22, 0]), np.zeros((9, 2))) == 0


def test_an_offset_without_a_valid_reply_leaves_no_fit():
    columns = records(curve(OFFSETS), 10)
    for action in ("n_retard", "n_stay", "n_advance"):
        columns[action][3] = 0
    assert set(fourier.fit(columns, 1, draws=20).values()) == {None}
    assert fourier.share_of_draws(columns, 1, draws=20, sharp_a1_most=0) == {"value": None}


@pytest.mark.parametrize(
    ("bounds", "share"),
    [
        ({"broad_a1_least": 0.4, "sharp_a1_least": -0.2, "sharp_a1_most": 0.2, "a2_rise_least": 0.1}, 1),
        ({"broad_a1_least": 0.6}, 0),
        ({"sharp_a1_least": 0.1}, 0),
        ({"a2_rise_least": 0.4}, 0),
        ({"sharp_a1_most": 0}, 0.5),
        ({"sharp_a1_most": 0, "broad_a1_least": 0.5}, 0.25),
    ],
)
def test_a_hypothesis_counts_the_draws_that_meet_all_its_bounds(bounds, share):
    sweep = joined(records(0.5 * np.sin(OFFSETS), 10**4), records(0.3 * np.sin(2 * OFFSETS), 10**4, kappa=12))
    assert fourier.share_of_draws(sweep, 1, draws=1000, **bounds)["value"] == pytest.approx(share, abs=0.05)


def test_a_hypothesis_needs_a_bound():
    with pytest.raises(ValueError, match="no bound"):
        fourier.share_of_draws(records(curve(OFFSETS), 10), 1)


def test_smoothing_gives_unanimous_replies_an_interval_and_leaves_the_estimate():
    columns = records(np.zeros(36), 4) | {"n_retard": [0] * 36, "n_stay": [4] * 36, "n_advance": [0] * 36}
    plain, smoothed = (fourier.fit(columns, 1, draws=200, smoothing=added) for added in (0, 0.5))
    assert plain["a1_low"] == plain["a1_high"] == smoothed["a1"] == 0
    assert smoothed["a1_low"] < -0.05 < 0.05 < smoothed["a1_high"]
