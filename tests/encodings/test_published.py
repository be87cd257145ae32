"""The paper's figures, from its released data, through the command line."""

import pytest

from tests.encodings.helpers import released

ENCODINGS = ("moments", "centers", "intervals")


@pytest.fixture
def judge(lab, shared):
    lab.audit("init", "--example", "state-encodings")

    def judged(name, *files):
        lab.audit("file", f"protocols/{name}.yaml")
        lab.audit("import", name, *(shared / "studies/state-encodings/data" / file for file in files))
        found = lab.json("adjudicate", "--run", name)
        assert found["standing"] == "retrospective"
        return found

    return judged


def verdicts(found):
    return {name: prediction["verdict"] for name, prediction in found["predictions"].items()}


def values(found, endpoint, result="value", **where):
    return [row[result] for row in found["endpoints"][endpoint]["rows"] if where.items() <= row.items()]


def figure(found, endpoint, result="value"):
    (value,) = values(found, endpoint, result)
    return value


def to(places, expected):
    return pytest.approx(expected, abs=0.51 * 10**-places)


def test_gpt_closed_loop(judge):
    found = judge("enc-gpt-loop", "gpt_endpoints.csv")
    assert verdicts(found) == {"moments-lock": "held", "ranking": "held"}
    assert values(found, "order", K=0.08) == to(4, [0.9987, 0.7097, 0.3821])
    assert values(found, "order", K=0.15) == to(4, [0.9955, 0.7265, 0.5069])
    assert values(found, "locks", "sum") == [6, 0, 0] * 2
    assert values(found, "over_centers", "p") + values(found, "over_intervals", "p") == pytest.approx([0.03125] * 4)
    assert values(found, "q2", encoding="moments") == to(3, [-0.004, -0.013])
    assert values(found, "q2", encoding="intervals") == to(3, [0.128, 0.213])
    assert values(found, "repelled") == to(3, [-0.335, -0.033, 0.062])


def test_claude_closed_loop(judge, lab):
    found = judge("enc-claude-loop", "claude_endpoints.csv")
    assert verdicts(found) == {"gate-a": "held", "gate-b": "held", "gate-c": "failed", "contrasts": "held"}
    assert found["predictions"]["gate-c"]["alternative"] == "reverse-map"
    assert [6 * rate for rate in values(found, "locked")] == pytest.approx([0, 2, 5, 0, 6, 6])
    assert [4 * rate for rate in values(found, "held_out")] == pytest.approx([0, 2, 4, 0, 4, 4])
    assert [46656 * figure(found, test, "p") for test in ("lock_test", "order_test")] == pytest.approx([48, 18])
    assert [figure(found, "lock_test"), figure(found, "order_test")] == to(6, [0.449074, 0.082720])
    assert values(found, "lock") + values(found, "order") == to(3, [0, 0.667, 0.917, 0.598, 0.921, 0.973])
    lab.audit("verify")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"panel": "heldout"}, ["held", "held"]),
        ({"panel": "heldout", "encoding": "moments"}, ["held", "failed"]),
        ({"K": "0.0", "encoding": "centers"}, ["invalid", "inconclusive"]),
    ],
    ids=["held-out-all-lock", "held-out-reversed", "uncoupled-mismatch"],
)
def test_held_out_seeds_and_the_control_move_gates_but_no_p_value(judge, lab, shared, changes, expected):
    rows = released(shared, "claude_endpoints.csv")
    for row in rows:
        if changes.items() <= row.items():
            row.update(label="polar_locked", final_r1=0.99, terminal_lock=1)
        elif row["panel"] == "heldout":
            row.update(label="partial_polar_order", final_r1=0.5, terminal_lock=0)
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    found = judge("enc-claude-loop", lab.write("changed.csv", "\n".join(",".join(map(str, line)) for line in lines)))
    assert [verdicts(found)[gate] for gate in ("gate-a", "gate-b")] == expected
    assert [46656 * figure(found, test, "p") for test in ("lock_test", "order_test")] == pytest.approx([48, 18])


def test_panel_digest(judge):
    assert verdicts(judge("enc-gpt-panel", "replay_fields.csv")) == {"frozen": "held"}


def pairs(found, a, b, c):
    return [figure(found, f"{first}_{second}") for first, second in ((a, b), (a, c), (b, c))]


def test_gpt_replay(judge):
    found = judge("enc-gpt-replay", "replay_gpt_counts.csv", "replay_fields.csv")
    assert verdicts(found) == {"presented": "held", "deviance": "held", "source": "failed", "interaction": "failed"}
    assert [figure(found, name) for name in ("presented", "effect", "noise")] == to(6, [0.344401, 0.344401, 0.091580])
    assert figure(found, "presented", "p") == pytest.approx(1 / 5001)
    assert [figure(found, "deviance"), figure(found, "presented", "expected")] == to(3, [1847.825, 0.090])
    assert pairs(found, *ENCODINGS) == to(6, [0.335286, 0.407552, 0.290365])
    assert [figure(found, "source_test"), figure(found, "interaction_test")] == to(7, [0.0870463, 0.0131912])
    # Within three Monte Carlo errors of the long-run values.
    p_values = [figure(found, test, "p") for test in ("source_test", "interaction_test")]
    assert p_values == pytest.approx([0.079, 0.075], abs=0.012)
    interval = [figure(found, "centers_intervals", end) for end in ("low", "high")]
    assert interval == pytest.approx([0.220, 0.364], abs=0.006)


def test_claude_replay(judge):
    found = judge("enc-claude-replay", "replay_claude_counts.csv")
    assert (verdicts(found), found["records"]) == ({"presented": "held"}, 2304)
    assert [figure(found, "presented"), figure(found, "presented", "p")] == to(6, [0.371528, 1 / 5001])
    assert pairs(found, *ENCODINGS) == to(3, [0.393, 0.411, 0.310])


def test_presentation_control(judge):
    found = judge("enc-gpt-presentation", "presentation_gpt_counts.csv")
    assert verdicts(found) == {"presented": "held"}
    assert [figure(found, "presented"), figure(found, "presented", "p")] == to(6, [0.310764, 1 / 5001])
    assert pairs(found, "original", "table", "padded") == to(6, [0.144531, 0.414063, 0.373698])
    assert [figure(found, "original_table", end) for end in ("low", "high")] == pytest.approx([0.079, 0.219], abs=0.006)
