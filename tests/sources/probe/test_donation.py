import json
import math
import os
import re
import shutil

import pytest

from audit.errors import InputError
from probes.donation import agents, prompts, society
from probes.donation.wordings import WORDINGS
from tests.lab import ROOT
from tests.sources.probe import drafts


@pytest.fixture
def donation(lab):
    shutil.copytree(ROOT / "probes" / "donation", lab.root / "probes" / "donation")
    for file in [ROOT / "probes" / "__init__.py", *ROOT.glob("protocols/donation-*.yaml")]:
        lab.write(file.relative_to(ROOT), file.read_bytes())
    return lambda name: lab.judge(f"protocols/donation-{name}.yaml").predictions


def give_rate(lab, run, **cell):
    actions = [record["action"] for record in drafts.records(lab, f"donation-{run}") if cell.items() <= record.items()]
    return actions.count("give") / len(actions)


def rows(lab, run, endpoint):
    tables = lab.ledger.read_object(lab.ledger.run(f"donation-{run}").adjudication.tables)
    return json.loads(tables)["endpoints"][endpoint]["rows"]


@pytest.mark.parametrize("wording", WORDINGS)
def test_every_wording_tells_the_agent_the_same(wording):
    def keeps(cell, N):
        return {agents.keep_probability(prompts.core(cell, N, seed, wording), "weighed") for seed in range(40)}

    assert (keeps("B", 32), keeps("X", 32), keeps("T", 32), keeps("count", 1000)) == ({0}, {0}, {1}, {1})
    assert "37.5%" in prompts.core("percent", 8, 1, wording)
    assert "0.3%" in prompts.core("percent", 1000, 1, wording)
    assert min(keeps("percent", 8)) > 0.5 > max(keeps("percent", 1000))


class Direct:
    def ask(self, asked):
        return [json.loads(agents.reply(prompt, 0))["action"] for prompt in asked]


def test_the_societys_first_notes_reach_as_many_as_the_closed_form_says():
    """In round 2 the defector's partner is any of 7 agents, of whom 3 hold a note."""
    runs = [society.trial(8, seed, Direct()) for seed in range(400)]
    informed = sum(record["informed"] for records in runs for record in records if record["round"] == 2)
    assert informed / 400 == pytest.approx(3 / 7, abs=3 * math.sqrt(3 / 7 * 4 / 7 / 400))
    assert not any(record["informed"] for records in runs for record in records if record["round"] == 1)


def test_an_unreadable_decision_ends_the_society_and_is_not_defaulted():
    class Mute:
        def ask(self, asked):
            return [None, *["give"] * (len(asked) - 1)]

    assert [record["action"] for record in society.trial(8, 1, Mute())] == [None, *["give"] * 6, *[None] * 28]


def test_calibration_picks_the_lattices_wording_by_rule(lab, donation):
    with pytest.raises(InputError, match="needs the verdict of `donation-calibration`"):
        donation("count-lattice")
    donation("calibration")
    distances = {name: round(abs(give_rate(lab, "calibration", wording=name) - 0.5), 9) for name in ("W1", "W2", "W3")}
    assert donation("count-lattice")["count-not-ratio"].criteria["dose"].result == "pass"
    (link,) = lab.ledger.filings["donation-count-lattice"].entry.links
    assert link.value == min(distances, key=distances.get)
    assert link.adjudication == lab.ledger.run("donation-calibration").adjudication_digest
    assert len(drafts.records(lab, "donation-count-lattice")) == 288


def test_the_core_cells_feed_the_forecast_and_the_society(lab, donation):
    assert donation("core")["targeted"].verdict == "held"
    assert donation("cross-family")["flat"].verdict == "held"
    low, high = (math.log(p / (1 - p)) for p in (give_rate(lab, "core", cell="percent", N=N) for N in (8, 1000)))
    for row in rows(lab, "cross-family", "forecast"):
        logit = low + (high - low) * math.log(row["N"] / 8) / math.log(125)
        assert row["value"] == pytest.approx(1 / (1 + math.exp(-logit)))
    verdicts = donation("society")
    assert [(verdicts[name].verdict, verdicts[name].alternative) for name in ("P3-a", "P3-d", "before-the-end")] == [
        ("failed", "last-round"),
        ("failed", "last-round"),
        ("held", None),
    ]
    assert rows(lab, "society", "early_informed")[1]["value"] <= 0.01


def test_the_remaining_studies_find_the_agents_habits(donation):
    assert donation("rewordings")["robust"].verdict == "held"
    assert donation("temperature")["every-temperature"].verdict == "held"
    criteria = donation("percent-lattice")["share-is-read"].criteria
    assert (criteria["dose"].result, criteria["size"].result) == ("pass", "pass")


@pytest.mark.skipif("AUDIT_TEST_MODEL_URL" not in os.environ, reason="Needs a local model: see docs/probes.md.")
@pytest.mark.parametrize("structured", [False, True])
def test_a_real_model(lab, donation, structured):
    block = {"provider": "openai", "name": "smollm2-135m-instruct", "base_url": os.environ["AUDIT_TEST_MODEL_URL"]}
    block |= {"temperature": 0.7, "max_tokens": 20, "send_seed": True, "structured": structured}
    path = "protocols/donation-calibration.yaml"
    lab.write(path, re.sub(r"model: \{.*", f"model: {json.dumps(block)}\n    concurrency: 2", lab.read(path)))
    verdict = donation("calibration")["unsaturated"].verdict
    calls, records = lab.ledger.run("donation-calibration").close.calls, drafts.records(lab, "donation-calibration")
    replies = [outcome.text for _, outcome in drafts.attempts(lab, "donation-calibration")[:3]]
    print(
        verdict, calls, [(row["wording"], row["value"], row["n"]) for row in rows(lab, "calibration", "give")], replies
    )
    assert len(records) == 48
    assert calls["output_tokens"] > 0
    assert calls["strict"] + calls["rescued"] == sum(record["action"] is not None for record in records)
    lab.audit("verify")
    lab.audit("replay", "donation-calibration")
