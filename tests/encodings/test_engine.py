import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probes.encodings import agents, trials
from probes.encodings.standin import sampling_seed
from sims import oscillators
from sims.oscillators import WIDTH, frequencies, initial_phases, peer_counts, published_seed, simulate
from sims.oscillators_measures import label, lock_time, measure, order_parameters
from tests.encodings import literal
from tests.encodings.helpers import Direct, released

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
# Multiples of the bin width put peers exactly on edges, which is where binning goes wrong.
angles = st.one_of(st.integers(-96, 96).map(lambda k: k * WIDTH), st.integers(-25_000, 25_000).map(lambda k: k / 1000))
populations = st.lists(angles, min_size=2, max_size=20).map(np.array)


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda fields: rng.integers(-1, 2, len(fields))


def test_published_check_values():
    assert published_seed(17, 0, 0) == 2026089420
    start = initial_phases(17, 2026089420)
    assert start[:3] == pytest.approx([0.89235786, 2.64902730, -0.66321126], abs=5e-9)
    assert measure(simulate(start, 0, 100, at_random(1))).final_r1 == pytest.approx(0.340457103906173, abs=1e-15)
    assert published_seed(17, 0.08, 7) == published_seed(17, 0.15, 0) == published_seed(17, -0.15, 0)
    assert sampling_seed("mrc-replay-v0.1", "mrc_replay_f00", "moments_m1_m3", 0, 0) == 2140354383


def test_uncoupled_runs_match_the_released_endpoints(shared):
    rows = [row for row in released(shared, "gpt_endpoints.csv") if float(row["K"]) == 0]
    assert len(rows) == 18
    for row in rows:
        run = trials.closed_loop(
            Direct(agents.sensitive), 0, row["encoding"], 0, 17, 100, int(row["seed_index"]), published_starts=True
        )
        assert (run["init_seed"], run["label"]) == (int(row["init_seed"]), row["label"])
        assert (run["final_r1"], run["final_r2"]) == pytest.approx((float(row["final_r1"]), float(row["final_r2"])))


def test_released_fields_that_need_no_model_are_regenerated(shared):
    rows = [row for row in released(shared, "replay_fields.csv") if float(row["K"]) == 0 or row["t"] == "0"]
    assert len(rows) == 11
    for row in rows:
        start = initial_phases(17, published_seed(17, float(row["K"]), int(row["seed_index"])))
        phases = simulate(start, 0, int(row["t"]), at_random(0)).phases[-1]
        assert peer_counts(phases)[0].tolist() == [int(row[f"n{b:02}"]) for b in range(24)]


def test_released_labels_follow_from_the_order_parameters(shared):
    rows = released(shared, "gpt_endpoints.csv") + released(shared, "claude_endpoints.csv")
    assert [label(float(row["final_r1"]), float(row["final_r2"])) for row in rows] == [row["label"] for row in rows]


@pytest.mark.parametrize(("peer", "expected"), [(0, 12), (np.pi, 0), (-np.pi, 0), (-1e-9, 11), (-1e-14, 12), (3.1, 23)])
def test_a_peer_on_an_edge_falls_in_the_bin_above(peer, expected):
    assert np.flatnonzero(peer_counts(np.array([0.0, peer]))[0]).tolist() == [expected]


@quick
@given(populations)
def test_bins_agree_with_the_literal_rule(phases):
    assert peer_counts(phases).tolist() == [literal.counts_seen_by(phases.tolist(), i) for i in range(len(phases))]


@quick
@given(populations, st.floats(-30, 30))
def test_turning_everyone_changes_no_field(phases, turn):
    assert (peer_counts(phases + turn) == peer_counts(phases)).all()


@quick
@given(populations, st.randoms(use_true_random=False))
def test_the_order_of_peers_changes_no_field(phases, rng):
    order = rng.sample(range(len(phases)), len(phases))
    assert (peer_counts(phases[order]) == peer_counts(phases)[order]).all()


@quick
@given(populations, st.floats(-0.5, 0.5), st.integers(1, 30), st.integers(0, 99))
def test_torque_identity(start, coupling, steps, seed):
    run = simulate(start, coupling, steps, at_random(seed))
    speed = (run.phases[-1] - run.phases[0]).mean() / steps
    assert speed == pytest.approx(frequencies(len(start)).mean() + coupling * measure(run).torque, abs=1e-13)


def test_a_coupled_run_agrees_with_the_literal_engine():
    def act(masses):
        return int(np.sign(round(sum(masses[12:]) - sum(masses[:12]), 9)))

    start = initial_phases(17, 5)
    run = simulate(start, 0.15, 40, lambda fields: np.array([act(row) for row in fields]))
    assert run.phases == pytest.approx(np.array(literal.run(start, 0.15, 40, act)), abs=1e-12)
    assert (oscillators.retrace(5, 0.15, oscillators.spell(run.actions)).phases == run.phases).all()


def test_order_parameters_of_two_opposite_clusters():
    assert order_parameters(np.array([[1, 1, 1 + np.pi, 1 + np.pi]]))[0] == pytest.approx([0, 1, 0], abs=1e-12)


def test_labels_take_the_first_row_that_matches():
    cases = {(0.9, 0.95): "polar_locked", (0.1, 0.79): "high_r2_nonpolar", (0.5, 0.5): "partial_polar_order"}
    assert {case: label(*case) for case in cases} == cases
    assert label(0.34, 0.49) == "low_polar_active"


@pytest.mark.parametrize(("r1", "time"), [([0.1, 0.95, 0.9, 0.91], 3), ([0.95, 0.92], 0), ([0.95, 0.9], None)])
def test_a_lock_must_last_to_the_end(r1, time):
    assert lock_time(np.array(r1)) == time


def test_the_checksum_sees_any_coupling_and_no_uncoupled_action():
    def checksum(coupling, seed):
        return measure(simulate(initial_phases(9, 1), coupling, 20, at_random(seed))).orders_checksum

    assert checksum(0, 1) == checksum(0, 2) != checksum(1e-10, 1)


class Unanswering:
    """Advances, but leaves one call unanswered in each of the listed asks."""

    def __init__(self, *silent):
        self.silent, self.asked = silent, []

    def ask(self, prompts):
        self.asked.append(prompts)
        return ["advance"] * (len(prompts) - 1) + [None if len(self.asked) in self.silent else "retard"]


def test_a_step_with_an_unanswered_call_is_not_applied():
    answers = iter([np.ones(3, dtype=int), None])
    run = simulate(initial_phases(3, 1), 0.1, 5, lambda _: next(answers))
    assert (len(run.phases), len(run.actions)) == (2, 1)


def test_a_broken_run_begins_again_from_the_same_start():
    model = Unanswering(3)
    assert trials.closed_loop(model, 7, "centers", 0.3, 4, 5) == trials.closed_loop(
        Unanswering(), 7, "centers", 0.3, 4, 5
    )
    assert model.asked[3:6] == model.asked[:3]


def test_a_run_broken_twice_is_missing():
    record = trials.closed_loop(Unanswering(2, 4), 7, "centers", 0.3, 4, 5)
    assert {name: value for name, value in record.items() if value is not None} == {"init_seed": 7}


@pytest.mark.parametrize(("agents_", "steps", "named"), [(1, 5, "N is 1"), (4, 0, "T is 0")])
def test_impossible_sizes_are_named(agents_, steps, named):
    with pytest.raises(ValueError, match=named):
        trials.closed_loop(Unanswering(), 7, "centers", 0.3, agents_, steps)
