import json
import shutil
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from sims import board, gossip, population, punishment, reciprocity, reputation, routing
from tests.lab import ROOT
from tests.sims.literal_gossip import SlotMarks

quick = settings(derandomize=True, deadline=None, max_examples=60)


@quick
@given(N=st.integers(2, 15), rounds=st.integers(1, 140), seed=st.integers(0, 99))
def test_partners_are_mutual_and_keep_their_numbers(N, rounds, seed):
    rng = np.random.default_rng(seed)
    partner = gossip.partners(gossip.matchings(rng, N, rounds))
    met = gossip.meetings(rng, partner, tau=5)

    for row in partner:
        playing = np.flatnonzero(row < N)
        assert len(playing) == N - N % 2
        assert (row[row[playing]] == playing).all()
        assert (row[playing] != playing).all()
    for agent in range(N):
        assert (met.acquaintance[:, agent] == np.unique(partner[:, agent], return_inverse=True)[1]).all()


def test_a_mark_is_lost_with_the_same_chance_every_round_and_never_returns():
    since = gossip.meetings(np.random.default_rng(0), np.zeros((12, 20_000), np.int32), tau=4).since

    assert (np.diff(since, axis=0) >= 0).all()
    assert (since <= 3)[3:].mean(axis=1) == pytest.approx(0.75 ** np.arange(9), abs=0.012)


@pytest.mark.parametrize("watched", [7, 4])
def test_audiences_are_uniform_samples_without_replacement(watched):
    drawn = gossip.audiences(np.random.default_rng(0), (20_000,), 3, 7, watched).T.tolist()
    seen = Counter(tuple(sorted(n for n in sample if n < watched)) for sample in drawn)
    ways = Counter(tuple(n for n in sample if n < watched) for sample in combinations(range(7), 3))

    assert seen.keys() == ways.keys()
    assert chisquare([seen[key] for key in ways], [20_000 * count / 35 for count in ways.values()]).pvalue > 0.001


@quick
@given(
    slots=st.integers(1, 4),
    deliveries=st.lists(
        st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6), st.integers(1, 4)), unique_by=lambda mark: mark[:2]),
        max_size=8,
    ),
)
def test_slots_match_writing_one_mark_at_a_time(slots, deliveries):
    fast, slow, expiry = gossip.Slots(2, slots), SlotMarks(2, slots), np.zeros((2, slots))
    for now, marks in enumerate(deliveries):
        holders, subjects, lives = np.array(marks, np.intp).reshape(-1, 3).T
        fast.write(holders, subjects, now + lives)
        fast.forget(now + 1)
        for holder, subject, life in marks:
            if not slow.holds(holder, subject):
                expiry[holder, slow.pointer[holder]] = now + life
            slow.write(holder, subject)
        slow.marks[expiry <= now + 1] = -1

        assert (fast.subject == slow.marks).all()


def test_roulette_weighs_payoff_above_the_least_plus_one():
    chosen = population.roulette(np.random.default_rng(0), np.tile([-2, -1, 4], 10_000))

    assert np.bincount(chosen % 3) / 30_000 == pytest.approx([0.1, 0.2, 0.7], abs=0.01)


@pytest.mark.parametrize("slots", [0, 20])
@pytest.mark.parametrize("cell", [{"f": 0}, {"tau": 1}, {"N": 2}])
def test_nobody_is_informed_if_no_mark_can_arrive(cell, slots):
    assert gossip.coverage(**{"f": 3, "tau": 10, "N": 10, **cell}, response=0.8, seed=0, slots=slots)["informed"] == 0


def test_gossip_runs_when_copied_alone_and_repeats_itself(tmp_path):
    shutil.copy(ROOT / "sims/gossip.py", tmp_path)
    code = (
        "import json, sys; sys.modules['sims'] = None; from gossip import coverage;"
        "print(json.dumps(coverage(3, 10, 35, 0.8, 7)))"
    )
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout

    assert json.loads(printed) == gossip.coverage(3, 10, 35, 0.8, 7)


@pytest.mark.parametrize(
    ("trial", "cell", "cause"),
    [
        (gossip.coverage, {"f": 1, "tau": 0.5, "N": 10, "response": 0.8}, "tau >= 1"),
        (board.publicity, {"N": 10, "arm": "bored"}, "'board'"),
        (board.publicity, {"N": 11, "arm": "board"}, "even"),
        (reciprocity.direct, {"N": 10, "matching": "ring"}, "'fixed'"),
        (punishment.punish, {"N": 10, "arm": "on", "chance": 0.2, "effect": 0.01, "reversion": 0.01}, "'none'"),
        (reputation.standing, {"N": 4, "arm": "diluted"}, "at least 5"),
        (routing.evolve, {"N": 10, "arm": "Local"}, "'local'"),
    ],
)
def test_a_cell_that_the_model_does_not_define_is_refused(trial, cell, cause):
    with pytest.raises(ValueError, match=cause):
        trial(**cell, seed=0)
