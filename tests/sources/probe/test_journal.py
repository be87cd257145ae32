import gzip
import json

import pytest

from audit.errors import RefusalError
from audit.protocol.design import Trials
from audit.runner.executor import Job
from audit.sources.probe.journal_file import Fault, Journal, Reply, Sent
from audit.sources.probe.keys import REVISION
from audit.sources.probe.reading.reader import Reader
from audit.sources.probe.summary import has_replies, is_named_model, summarise
from audit.sources.probe.verification import journal_faults
from tests.sources.probe import drafts
from tests.sources.probe.server import GIVE, KEEP

MODEL = {"provider": "openai", "name": "tiny", "max_tokens": 20, "prices": {"input": 2, "output": 10}}
READER = Reader(drafts.protocol().acquire.probe, drafts.protocol().columns)


def sit(folder, *outcomes, compressed=False):
    """One sitting, of (trial, outcome) pairs."""
    journal = Journal(folder, compressed)
    list(journal.attempts())
    for trial, outcome in outcomes:
        journal.add_request(sent := Sent(trial=trial, prompt="Give?\n"))
        if isinstance(outcome, Reply) and not outcome.read:
            outcome.read, outcome.revision = READER.read(sent, outcome), REVISION
        if outcome:
            journal.add_outcome(sent, outcome)
    journal.close()


def texts(folder):
    return [outcome and outcome.text for _, outcome in Journal(folder).attempts()]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_journal_cut_at_any_byte_keeps_its_whole_lines_and_goes_on(tmp_path, compressed):
    sit(tmp_path, (0, Reply(text="a")), (1, Reply(text="b")), compressed=compressed)
    (file,) = tmp_path.iterdir()
    whole, seen = file.read_bytes(), []
    for length in range(len(whole) + 1):
        file.write_bytes(whole[:length])
        if (found := texts(tmp_path)) not in seen:
            seen.append(found)
    assert seen == [[], [None], ["a"], ["a", None], ["a", "b"]]
    file.write_bytes(whole[:-25])
    sit(tmp_path, (1, Reply(text="c")), compressed=compressed)
    assert texts(tmp_path) == ["a", None, "c"]


def test_gzip_and_json_read_it(tmp_path):
    sit(tmp_path, (0, Reply(text="é\u2028")), compressed=True)
    (file,) = tmp_path.iterdir()
    sent, reply = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    assert (sent["prompt"], reply["text"], reply["n"]) == ("Give?\n", "é\u2028", sent["n"])


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [line.replace(b"give", b"keep") for line in lines],
        lambda lines: lines[2:],
        lambda lines: lines[:2],
        lambda lines: lines[2:] + lines[:2],
        lambda lines: [*lines, lines[-1]],
        lambda lines: [b"\n", *lines],
        lambda lines: [],
    ],
)
def test_an_edit_is_refused(tmp_path, edit):
    sit(tmp_path, (0, Reply(text=GIVE)), (1, Reply(text=KEEP)))
    (file,) = tmp_path.iterdir()
    sit(tmp_path, (2, Reply(text=KEEP)))
    file.write_bytes(b"".join(edit(file.read_bytes().splitlines(keepends=True))))
    with pytest.raises(RefusalError, match="journal-edited"):
        texts(tmp_path)


def test_totals_span_sittings_and_charge_unknown_outcomes_in_full(tmp_path):
    sit(tmp_path, (0, Fault(kind="refused", error="401")), (0, Fault(kind="rate-limit", error="429")), (0, None))
    assert not has_replies(tmp_path)
    sit(tmp_path, *((0, Reply(text=text, model="tiny", usage=(100, 7))) for text in ("", f"So:\n{GIVE}")))
    assert has_replies(tmp_path)
    calls = summarise(tmp_path, drafts.protocol(MODEL)).calls
    assert [calls[key] for key in ("calls", "strict", "rescued", "invalid", "interrupted")] == [4, 0, 1, 1, 1]
    assert calls["faults"] == {"refused": 1, "rate-limit": 1}
    assert calls["cost"] == pytest.approx((2 * (100 * 2 + 7 * 10) + (106 * 2 + 20 * 10)) / 1e6)


def test_a_change_of_model_is_labelled(tmp_path):
    sit(tmp_path, *((0, Reply(text=GIVE, model=name)) for name in ("tiny-2026-01-01", "huge", None)))
    labels, calls = summarise(tmp_path, drafts.protocol(MODEL))
    day = calls["models"][0]["first"][:10]
    assert labels[0] == f"model tiny-2026-01-01 ({day})"
    assert labels[1].startswith("another model: asked for tiny, answered by huge")
    assert labels[2].startswith("model unconfirmed")
    assert labels[3] == "model changed during the run: tiny-2026-01-01, huge"


@pytest.mark.parametrize(
    ("asked", "answered", "same"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", True),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", True),
        ("llama3", "llama3:latest", True),
        ("/opt/smol.gguf", "smol.gguf", True),
        ("gpt-4o", "gpt-4o-mini", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("claude-sonnet-4", "claude-sonnet-4-6", False),
    ],
)
def test_only_a_dated_snapshot_passes_for_its_alias(asked, answered, same):
    assert is_named_model(asked, answered) == same


def test_records_are_checked_against_the_replies(tmp_path):
    protocol = drafts.protocol(MODEL)
    trials, path = Trials(protocol.design, 1), tmp_path / "records.jsonl"
    sit(tmp_path, (3, Reply(text="?", model="tiny")), (3, Reply(text=GIVE, model="tiny")))
    honest = {**trials.label(3), "action": "give", "strict": 1, "rescued": 0, "invalid": 1, "answered_by": "tiny"}
    honest |= {"stop": "stop", "tokens_in": None, "tokens_out": None, "cost": None}

    def faults(**changes):
        path.write_text(json.dumps(honest | changes) + "\n", encoding="utf-8")
        return " ".join(journal_faults(Job(protocol, trials, tmp_path, tmp_path, tmp_path)))

    assert not faults()
    assert "the journal gives 'give'" in faults(action="keep")
    assert "invalid = 0" in faults(invalid=0)
    assert "no finished call" in faults(replicate=0)
    assert "no trial" in faults(arm="z")
    assert "cost = 0.5" in faults(cost=0.5)
    sit(tmp_path, (3, Reply(text=KEEP, model="tiny")))
    assert "asked again" in faults(action="keep", strict=2)
