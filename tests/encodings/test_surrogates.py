import json

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from probes.encodings import agents, standin
from probes.encodings.fields import Field, controlled
from probes.encodings.panel import Entry
from probes.encodings.prompts import encode
from sims.oscillators import initial_phases
from stats import compressibility, support
from stats.compressibility import Training
from stats.support import Neighbourhood
from stats.surrogates import KINDS, Surrogate, descriptors, row_losses, thaw
from tests.encodings import literal
from tests.encodings.helpers import Direct, training

PROFILES = ["peak:2", "anchor", "asymmetric", "imbalance:0.1", "imbalance:0.2", "sampled:9:7:0", "sampled:10:6:1"]


@pytest.fixture(scope="module")
def columns():
    return training(agents.indifferent, PROFILES)


@pytest.fixture(scope="module")
def rows(columns):
    return Training.of(columns)


def scaled(rows):
    inputs = descriptors(rows.masses, rows.peers)
    return (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)


def test_descriptors_of_a_field_in_two_opposite_bins():
    masses = 0.75 * np.eye(24)[[12]] + 0.25 * np.eye(24)[[0]]
    z = [size * np.exp(1j * m * np.pi / 24) for m, size in ((1, 0.5), (2, 1), (3, 0.5))]
    expected = [part for value in z for part in (value.real, value.imag, abs(value))]
    expected += [-0.75 * np.log(0.75) - 0.25 * np.log(0.25), 0.5, 0.5, 0.5, 1 / 8, 8]
    assert descriptors(masses, np.array([8.0]))[0] == pytest.approx(expected)
    assert descriptors(masses, np.array([8.0]), with_masses=True)[0] == pytest.approx([*expected, *masses[0]])


def test_the_loss_has_a_floor():
    assert row_losses(np.array([[2, 0, 1]]), np.array([[0.5, 0.5, 0]])) == pytest.approx([2 * np.log(2) + np.log(1e12)])


@pytest.mark.parametrize("kind", KINDS)
def test_a_frozen_surrogate_predicts_as_before_even_if_an_action_never_occurred(rows, kind):
    fitted = Surrogate.fit(kind, rows.masses, rows.peers, rows.counts * [1, 0, 1], with_masses=True)
    predicted = thaw(fitted.freeze()).predict(rows.masses, rows.peers)
    assert predicted == pytest.approx(fitted.predict(rows.masses, rows.peers), abs=1e-12)
    assert predicted.sum(axis=1) == pytest.approx(1)
    assert predicted[:, 1].mean() < 0.1


def test_exported_models_agree_with_scikit_learn_on_single_replies(rows):
    inputs = scaled(rows)
    row, action = (index.ravel().repeat(rows.counts.ravel().astype(int)) for index in np.indices(rows.counts.shape))

    def logistic(chosen, outcome):
        return LogisticRegression(max_iter=2000).fit(inputs[row][chosen], outcome[chosen]).predict_proba(inputs)

    stay, advance = logistic(action >= 0, action == 1)[:, 1], logistic(action != 1, action == 2)[:, 1]
    stumps = GradientBoostingClassifier(n_estimators=40, learning_rate=0.35, max_depth=1, init="zero", random_state=0)
    expected = {
        "logistic": logistic(action >= 0, action),
        "hurdle": np.column_stack([(1 - stay) * (1 - advance), stay, (1 - stay) * advance]),
        "stumps": stumps.fit(inputs[row], action).predict_proba(inputs),
    }
    for kind, probabilities in expected.items():
        assert rows.fit(kind).predict(rows.masses, rows.peers) == pytest.approx(probabilities, abs=0.01), kind


def test_the_kernel_agrees_with_its_definition(rows):
    inputs = scaled(rows)
    squared = ((inputs - inputs[100]) ** 2).sum(axis=1)
    nearest = np.argsort(squared)[:32]
    expected = np.average((rows.counts[nearest] + 0.5) / 13.5, axis=0, weights=np.exp(-squared[nearest] / 4.5))
    assert rows.fit("kernel").predict(rows.masses, rows.peers)[100] == pytest.approx(expected, abs=1e-5)


def test_the_baseline_pools_by_number_of_peers():
    masses = np.eye(24)[:3]
    baseline = Surrogate.fit("baseline", masses, np.array([8.0, 8, 16]), np.array([[1.0, 0, 0], [2, 1, 0], [0, 0, 4]]))
    expected = [np.array([3.5, 1.5, 0.5]) / 5.5, np.array([0.5, 0.5, 4.5]) / 5.5, np.array([3.5, 1.5, 4.5]) / 9.5]
    assert baseline.predict(masses, np.array([8.0, 16, 99])) == pytest.approx(np.array(expected))


def test_folds_hold_out_whole_groups(rows):
    def held(scheme, key):
        return [{getattr(rows.places[row], key) for row in np.flatnonzero(fold)} for fold in rows.folds(scheme)]

    assert held("family", "profile") == [set(PROFILES[:2]), {"asymmetric"}, set(PROFILES[3:5]), set(PROFILES[5:])]
    assert held("imbalance", "profile") == [{"imbalance:0.1"}, {"imbalance:0.2"}]
    assert held("realization", "profile") == [{"sampled:9:7:0"}, {"sampled:10:6:1"}]
    assert held("offset", "offset") == [{start, start + 3} for start in range(0, 36, 6)]
    assert held("block", "block") == [{0}, {1}]


def test_the_first_candidate_near_the_best_is_chosen():
    assert compressibility.choose({"kernel": 1.03, "hurdle": 1.01, "stumps": 1}, constant=2) == "hurdle"
    assert compressibility.choose({"kernel": 1.01, "stumps": 1}, constant=1.005) == "stumps"
    assert compressibility.choose({"kernel": 1.01, "stumps": 1}, constant=1) == "baseline"


def test_an_agent_that_reads_the_field_is_compressible_and_one_that_ignores_it_is_not(columns):
    def blind(prompt, seed):
        return agents.reply(("retard", "stay", "advance")[seed % 3])

    found = compressibility.assess(columns, seed=1, draws=300)
    assert 0 < found["low"] < found["value"] < found["high"]
    assert compressibility.assess(training(blind, PROFILES), seed=1, draws=300)["low"] <= 0


def test_records_without_two_blocks_give_no_surrogate(columns):
    assert set(compressibility.assess({name: values[::2] for name, values in columns.items()}, 1).values()) == {None}


def test_transport_distance_of_a_shifted_point_mass():
    # Moving all mass by k bins carries 1 across k of the 24 edges: the mean distance from k / 24 is 2k(24 - k) / 576.
    assert support.transport_distances(np.eye(24)[0], np.eye(24)[[0, 1, 12, 23]]) == pytest.approx(
        [0, 46 / 576, 0.5, 46 / 576]
    )


def test_a_neighbourhood_holds_only_rows_with_as_many_peers():
    counts = np.array([[4.0, 0, 0], [0, 4, 0], [2, 2, 0], [0, 0, 4]])
    rows = Training([], np.eye(24)[[1, 2, 3, 0]], np.array([8.0, 8, 8, 16]), counts, False)
    assert support.neighbourhood(Field(np.eye(24)[0], 8), rows) == pytest.approx((3, 46 / 576, 2 / 3, 1 / 3, 1 / 3))
    assert support.neighbourhood(Field(np.eye(24)[0], 16), rows) is None


@pytest.mark.parametrize(
    ("near", "intervals", "centers"),
    [
        (None, "no_neighbour", "no_neighbour"),
        (Neighbourhood(4, 0.4, 0.1, 0.5, 0.5), "no_neighbour", "no_neighbour"),
        (Neighbourhood(16, 0.4, 0.1, 0.5, 0.5), "no_neighbour", "supported"),
        (Neighbourhood(16, 0.1, 0.35, 0.2, 0.5), "not_compressible", "feature_gap"),
        (Neighbourhood(16, 0.1, 0.35, 0.25, 0.5), "not_compressible", "not_compressible"),
        (Neighbourhood(16, 0.1, 0.3, 0.25, 0.5), "supported", "mixed"),
        (Neighbourhood(16, 0.1, 0.1, 0.2, 0.5), "feature_gap", "feature_gap"),
        (Neighbourhood(16, 0.1, 0.1, 0.2, 0.4), "mixed", "mixed"),
    ],
)
def test_support_classes(near, intervals, centers):
    assert (support.classify(near, "intervals"), support.classify(near, "centers")) == (intervals, centers)


def test_a_panel_field_with_untrained_peer_count_has_no_neighbour(columns):
    fields = [controlled("sampled:9:7:0", 0), *[controlled("sparse-peak", 0)] * 3]
    entries = [Entry("moments", "", "", "", 0, 0, 0, (f.masses * f.peers).tolist())._asdict() for f in fields]
    shares = support.assess(columns, 0, json.dumps(entries))
    assert (shares["no_neighbour"], sum(shares.values())) == (0.75, 1)


def test_a_frozen_surrogate_answers_prompts_at_its_own_rates(rows):
    frozen, field = rows.fit("logistic").freeze(), controlled("sampled:10:6:1", 27)
    model = Direct(lambda prompt, seed: standin.agent(prompt, seed, frozen, peers=16))
    answers = model.ask(encode(field.masses[None], "centers") * 1000)
    rates = [answers.count(action) / 1000 for action in ("retard", "stay", "advance")]
    assert rates == pytest.approx(thaw(frozen).predict(field.masses[None], 16)[0], abs=0.05)
    with pytest.raises(ValueError, match="whole field"):
        model.ask(encode(field.masses[None], "moments"))


def test_a_surrogate_run_agrees_with_a_loop_over_agents(rows):
    frozen, start, rng = rows.fit("hurdle").freeze(), initial_phases(17, 2), np.random.default_rng(9)

    def act(masses):
        return rng.choice([-1, 0, 1], p=thaw(frozen).predict(np.array([masses]), 16)[0])

    expected = np.array(literal.run(start, 0.15, 10, act))
    assert standin.surrogate_run(frozen, start, 0.15, 10, seed=9).phases == pytest.approx(expected)
