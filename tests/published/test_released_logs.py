"""The two papers' figures, from their authors' own files."""

import pytest

from tests.published import tables
from tests.published.judging import failing, judged, rows, verdicts, with_log

LATTICE = """\
design: {factors: {k: [0, 1, 5, 25], N: [40, 200, 1000]}, replicates: 24}
acquire: {external: {unique: {by: [k, N, i], keep: last}}}
columns: {action: [give, keep]}
unit: record
missing: drop
endpoints:
  give: {method: rate, of: action == "give", by: [k, N]}
  fit:
    method: logistic
    interval: wald
    where: k > 0
    of: action == "keep"
    terms: {dose: log(k), size: log(N)}
    contrasts: {ratio: dose + size}
  adjusted:
    method: logistic
    interval: wald
    of: action == "keep"
    terms: {report: k > 0, dose: log(k) if k > 0 else 0, size: log(N), report_size: (k > 0) * log(N)}
"""
CELLS = ["P1_B", "P1_T", "P1_X", "P2_count_1000", "P2_prop_8", "P2_prop_1000"]


def rates(factors, options="{}"):
    return f"""\
design: {{factors: {factors}, replicates: 24}}
acquire: {{external: {options}}}
columns: {{action: [give, keep]}}
unit: record
endpoints: {{give: {{method: rate, of: action == "give", by: {list(factors)}}}}}
"""


@pytest.fixture
def logs(shared):
    return shared / "studies" / "scale-limits" / "data"


@pytest.fixture
def extracts(shared):
    return shared / "studies" / "state-encodings" / "data"


@pytest.fixture
def example(lab, shared):
    def judge(name, data):
        """With the changelog's upgrade steps."""
        text = (shared / "examples" / f"{name}.yaml").read_text(encoding="utf-8") + "unit: record\n"
        if name == "count-lattice":
            text = text.replace(
                "    criteria:", "    despite: {accepts-null: This is the published rule.}\n    criteria:"
            )
        return judged(lab, lab.write(f"{name}.yaml", text), data)

    return judge


def test_cross_family_on_the_graded_arm(example, logs):
    found = example("cross-family", logs / "div1_reasoner_raw.jsonl")
    assert verdicts(found) == {"graded": "held", "flat": "failed"}
    assert found["standing"] == "retrospective"
    tables.assert_rates(rows(found, "give"), tables.S12)


def test_cross_family_on_the_flatness_arm(example, logs):
    found = example("cross-family", logs / "div1_sonnet_raw.jsonl")
    assert failing(found, "flat") == ["spread", "adjusted-spread", "sanctions", "end-to-end"]
    tables.assert_rates(rows(found, "give"), tables.S13)


def test_count_lattice_holds_on_gemini(example, logs):
    assert verdicts(example("count-lattice", logs / "p6c_gemini_raw.jsonl")) == {"count-not-ratio": "held"}


def test_count_lattice_fails_on_the_reasoner(example, logs):
    found = example("count-lattice", logs / "p6c_reasoner_raw.jsonl")
    assert (verdicts(found), failing(found, "count-not-ratio")) == ({"count-not-ratio": "failed"}, ["dose"])
    assert round(rows(found, "fit")[0]["dose.z"], 2) == 1.10


def test_replication_gates(example, extracts):
    found = example("replication-gates", extracts / "claude_endpoints.csv")
    assert verdicts(found) == {"gate-a": "held", "gate-b": "held", "gate-c": "failed"}
    assert found["predictions"]["gate-c"]["alternative"] == "reverse-map"
    [lock], [order] = rows(found, "lock_test"), rows(found, "order_test")
    assert (lock["p"], order["p"]) == pytest.approx((48 / 46656, 18 / 46656), rel=1e-12)
    assert (lock["value"], order["value"]) == pytest.approx((0.449074, 0.082720), abs=1e-6)


@pytest.mark.parametrize(
    ("table", "log"), [("S6", "p6_main"), ("S7", "p6c_reasoner"), ("S8", "p6c_gemini"), ("S10", "div1b_sonnet")]
)
def test_a_lattice_and_its_fits(lab, logs, table, log):
    tables.assert_lattice(with_log(lab, LATTICE, logs / f"{log}_raw.jsonl"), table)


def test_the_temperature_sweep(lab, logs):
    protocol = rates({"cell": ["P1_B", "P1_T", "P2_count_1000"], "temp": [0, 0.7, 1]})
    tables.assert_rates(rows(with_log(lab, protocol, logs / "t_sens_gemini_raw.jsonl"), "give"), tables.S14)


@pytest.mark.parametrize(
    ("engine", "log"),
    [
        ("sonnet", "p4_claude_sonnet"),
        ("opus", "p4_claude_opus"),
        ("gpt", "p4_codex_gpt-5.5"),
        ("gemini", "p5c_gemini"),
        ("chat", "p5c_deepseek-chat"),
        ("reasoner", "p5c_deepseek-reasoner"),
    ],
)
def test_the_core_cells_on_an_engine(lab, logs, engine, log):
    options = "{private: {variant: int}, where: (missing(variant) or variant == 1) and not missing(action)}"
    protocol = rates({"cell": CELLS[: len(tables.S21[engine])]}, options)
    tables.assert_rates(rows(with_log(lab, protocol, logs / f"{log}_raw.jsonl"), "give"), tables.S21[engine], 2)


def test_the_confirmatory_log_with_its_header_line(lab, logs):
    cells = ["P1_B", "P1_T", "P1_X", "P2_count_8", "P2_count_1000"]
    protocol = rates({"cell": cells}, "{private: {_header: bool}, where: missing(_header)}")
    found = with_log(lab, protocol, logs / "p1r_confirm_raw.jsonl")
    assert [row["value"] * 24 for row in rows(found, "give")] == pytest.approx([19, 1, 23, 0, 1])
