"""The `published-*` protocols, on the counts that come with them."""

import pytest

from tests.published import tables
from tests.published.judging import failing, rows, typed, verdicts


def values(judgement, endpoint, **keys):
    return [row["value"] for row in rows(judgement, endpoint, **keys)]


def test_count_lattices(lab):
    found = typed(lab, "published-count-lattices")
    for engine, table in {"sonnet": "S6", "reasoner": "S7", "gemini": "S8", "gpt": "S9"}.items():
        tables.assert_lattice(found, table, engine=engine)
    assert {name: verdict for name, verdict in verdicts(found).items() if verdict != "held"} == {"reasoner": "failed"}
    assert failing(found, "reasoner") == ["dose"]
    assert found["standing"] == "retrospective"


def test_percent_lattices(lab):
    found = typed(lab, "published-percent-lattices")
    tables.assert_lattice(found, "S10", engine="sonnet")
    tables.assert_lattice(found, "S11", engine="reasoner")
    assert verdicts(found) == {"size-enters": "held"}


def test_cross_family(lab):
    found = typed(lab, "published-cross-family")
    tables.assert_rates(rows(found, "reasoner"), tables.S12)
    tables.assert_rates(rows(found, "sonnet"), tables.S13)
    assert verdicts(found) == {"graded": "held", "flat": "failed"}
    assert len(failing(found, "flat")) == 4


def test_temperature(lab):
    found = typed(lab, "published-temperature")
    tables.assert_rates(rows(found, "give"), tables.S14)
    assert verdicts(found) == {"every-temperature": "held"}


def test_engines(lab):
    found = typed(lab, "published-engines")
    for engine, printed in tables.S21.items():
        tables.assert_rates(rows(found, "give", engine=engine), printed, 2)
    assert verdicts(found) == {"opus": "failed", "gpt": "failed", "five-of-six": "held"}
    assert (failing(found, "opus"), failing(found, "gpt")) == (["targeted", "count"], ["percentage"])


def test_the_confirmatory_run_misses_its_baseline_by_one_decision(lab):
    found = typed(lab, "published-confirmatory")
    assert (verdicts(found), failing(found, "replicates")) == ({"replicates": "failed"}, ["baseline"])
    assert values(found, "give", cell="B") == pytest.approx([19 / 24])


def test_the_composed_society_loses_two_verdicts_to_its_last_round(lab):
    found = typed(lab, "published-composed")
    assert verdicts(found) == {"P3-a": "failed", "P3-b": "held", "P3-c": "held", "P3-d": "failed"}
    assert [found["predictions"][name]["alternative"] for name in ("P3-a", "P3-d")] == ["last-round"] * 2
    assert values(found, "uninformed_give") == pytest.approx([0.821, 0.801], abs=0.001)
    assert values(found, "residual") == pytest.approx([-0.162, -0.199], abs=0.001)


def test_the_area_gradient_changes_sign(lab):
    found = typed(lab, "published-areas")
    assert verdicts(found) == {"A2": "held", "both-halves": "failed"}
    assert values(found, "gradient") == pytest.approx([-0.491, 0.178], abs=0.001)
    assert [row["p"] for row in rows(found, "gradient")] == pytest.approx([0.150, 0.601], abs=0.001)


def test_routing_and_its_retest(lab):
    found = typed(lab, "published-routing-first")
    held = dict.fromkeys(("R5-P3", "R2-P2", "R2-P3"), "held")
    assert verdicts(found) == {"R5-P1": "inconclusive", "R5-P2": "failed", **held}
    assert values(found, "global_lift") == pytest.approx([-0.0016, 0.0238, 0.0004], abs=0.00011)
    assert values(found, "local_lift") == pytest.approx([-0.0120, -0.0764, -0.0852], abs=0.00011)
    assert verdicts(typed(lab, "published-routing-retest")) == {"R5-P2": "held"}
    lab.audit("verify")
