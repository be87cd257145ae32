from collections import Counter

import numpy as np
import pytest

from probes.encodings import agents, panel, trials
from probes.encodings.fields import Field, panel_digest
from sims.oscillators import Trajectory, initial_phases, peer_counts, published_seed, retrace, simulate
from tests.encodings.helpers import acquire, released


@pytest.fixture(scope="module")
def runs():
    factors = {"encoding": panel.SOURCES, "K": [-0.15, 0.15], "seed_index": range(4)}
    return acquire(trials.closed_loop, agents.sensitive, factors, N=9, T=30)


def frame(digest, r1=0.2, source="moments", tags=("early_transient",), r2=0.0, mean_action=0.0):
    return panel.Frame(source, 0.0, 0, 0, [], digest, r1, r2, mean_action, frozenset(tags))


def picked(candidates, per_stratum=3):
    return [(made.stratum, made.taken_from, made.frame.digest) for made in panel.select(candidates, per_stratum)]


def test_the_panel_meets_its_quotas_with_fields_that_the_runs_showed(runs):
    frozen = panel.freeze(runs, seed=0)
    entries = panel.thaw(frozen["panel"])
    assert Counter(entry.stratum for entry in entries) == dict.fromkeys(panel.NEIGHBOURS, 8)
    assert Counter(entry.source for entry in entries) == dict.fromkeys(panel.SOURCES, 16)
    assert len({tuple(entry.counts) for entry in entries}) == frozen["fields"] == 48
    assert frozen["digest"] == panel_digest(Field.of(entry.counts) for entry in entries)
    cells = list(zip(runs["encoding"], runs["K"], runs["seed_index"], strict=True))
    for entry in entries:
        row = cells.index((entry.source, entry.K, entry.seed_index))
        phases = retrace(runs["init_seed"][row], entry.K, runs["actions"][row]).phases
        assert peer_counts(phases[entry.t])[0].tolist() == entry.counts


def test_neither_the_seed_nor_the_order_of_runs_moves_the_panel(runs):
    backwards = {name: values[::-1] for name, values in runs.items()}
    assert panel.freeze(backwards, seed=1)["digest"] == panel.freeze(runs, seed=0)["digest"]


def test_too_few_frames_give_no_panel(runs):
    frozen = panel.freeze({name: values[:8] for name, values in runs.items()}, seed=0)
    assert (frozen["fields"], frozen["panel"]) == (16, None)


def test_the_released_uncoupled_fields_carry_their_stratum(shared):
    rows = [row for row in released(shared, "replay_fields.csv") if float(row["K"]) == 0]
    assert {row["stratum"] for row in rows} == {"early_transient", "pre_onset", "post_onset"}
    for row in rows:
        start = initial_phases(17, published_seed(17, 0, int(row["seed_index"])))
        run = simulate(start, 0, 100, lambda fields: np.ones(17, dtype=int))
        (found,) = (f for f in panel.frames(run, "moments", 0, 0) if f.t == int(row["t"]))
        assert row["stratum"] in found.tags
        assert found.digest == row["physical_hash"]


def test_tags_along_a_run():
    # Two agents a gap apart have r1 = |cos(gap / 2)| and r2 = |cos(gap)|.
    r1 = np.array([0.1] * 20 + [0.6] * 3 + [0.85] * 4 + [0.6] + [0.85] * 5 + [0.6])
    run = Trajectory(np.column_stack([0 * r1, 2 * np.arccos(r1)]), np.ones((len(r1) - 1, 2), dtype=int))
    found = list(panel.frames(run, "moments", 0.1, 0))
    assert {tag: [f.t for f in found if tag in f.tags] for tag in panel.NEIGHBOURS} == {
        "early_transient": list(range(5, 16)),
        "pre_onset": list(range(10, 20)),
        "post_onset": list(range(21, 31)),
        "ordered_state": list(range(28, 33)),
        "negative_K": [],
        "high_r2": list(range(20)),
    }


def test_the_median_is_taken_anew_for_each_pick_and_ties_go_to_the_smaller_hash():
    pool = [frame(name, r1) for name, r1 in {"a": 0.1, "d": 0.2, "c": 0.21, "b": 0.3, "e": 0.34}.items()]
    assert [digest for _, _, digest in picked(pool)[:3]] == ["c", "b", "d"]


def test_two_strata_prefer_extremes():
    pool = [frame("a", tags=["negative_K"], mean_action=0.3), frame("b", tags=["negative_K"], mean_action=-0.5)]
    pool += [frame("c", 0.5, tags=["high_r2"], r2=0.9), frame("d", 0.1, tags=["high_r2"], r2=0.6)]
    assert picked(pool)[:2] == [("negative_K", "negative_K", "b"), ("high_r2", "high_r2", "d")]


def test_a_dry_stratum_borrows_from_its_first_neighbour_that_has_frames():
    pool = [frame(name, tags=["post_onset"]) for name in "ab"] + [frame(name, tags=["negative_K"]) for name in "cd"]
    assert picked(pool)[2:] == [("early_transient", "negative_K", "d"), ("early_transient", "post_onset", "b")]


def test_lone_fields_share_a_cell_within_their_stratum():
    cells = panel.shuffle_cells([("a", 0), ("a", 0), ("a", 0.08), ("a", 0.15), ("b", 0.08)])
    assert [cells.index(cell) for cell in cells] == [0, 0, 2, 2, 4]
