"""Scored replies and judges, in whole runs against the loopback server."""

import json
import os
import re

import pytest

from audit.errors import BrokenOffError, InputError
from audit.standing.old_files import old_files
from tests.docs.test_pages import follow
from tests.sources.probe import drafts
from tests.trust.scenes import forge, found, rewrite_records

CORRECT = {"extract": "#### (.*)", "match": "number", "target": "gold"}
GOLD = list(range(10, 20))


def write(lab, server, score, columns, *, of=None, top=(), **probe):
    models = {level: server.block(name=f"{level}-7b", prices={"input": 2, "output": 10}) for level in ("big", "small")}
    keys = {"models": models, "answer": None, "score": score, "template": "Say {{ gold }}.", **probe}
    top = {
        "design": {"factors": {"model": list(models), "gold": GOLD}},
        "columns": columns,
        "endpoints": {"give": {"method": "mean", "of": of or next(iter(columns))}},
        **dict(top),
    }
    return drafts.write(lab, None, top=top, **keys)


def gold(x):
    return int(x.asked.prompt[4:6])


def by_model(lab, column, run="ask"):
    records = drafts.records(lab, run)
    return {model: [each[column] for each in records if each["model"] == model] for model in ("big", "small")}


def troubled(x):
    """The small model is right on five of ten."""
    number = gold(x)
    if x.asked.body["model"] == "big-7b" or number >= 15:
        x.say(f"<think>#### 0</think>Easy.\n#### {number}")
    elif number == 10:
        x.fail(400, code="content_filter")
    elif number in (11, 12):
        x.say(f"#### {number}", cut=True)
    else:
        x.say("#### 0" if number == 13 else f"It is {number}.")


def test_a_reply_is_asked_for_once_and_a_useless_one_is_false_and_counted(lab, server):
    server.behave = troubled
    judged = lab.judge(write(lab, server, {"correct": CORRECT}, {"correct": "bool"}, top={"missing": "drop"}))
    assert len(server.requests) == 20
    assert by_model(lab, "correct") == {"big": [True] * 10, "small": [False] * 5 + [True] * 5}
    assert by_model(lab, "stop")["small"][:4] == ["content_filter", "length", "length", "stop"]
    used = drafts.records(lab)[0]
    assert (used["tokens_in"], used["tokens_out"], used["cost"]) == (50, 10, (50 * 2 + 10 * 10) / 1e6)
    counts = [each.facts for each in judged.predictions["gives"].caveats if each.code == "unusable-replies"]
    assert counts == [
        {"model": "big", "replies": 10, "unreadable": 0, "refused": 0, "cut_off": 0},
        {"model": "small", "replies": 10, "unreadable": 1, "refused": 1, "cut_off": 2},
    ]
    server.stop()
    assert lab.study.replay("ask").ok
    assert found(lab) == {}
    flip = lambda lines: [line.replace(b'"correct":false', b'"correct":true') for line in lines]  # noqa: E731
    forge(lab, close=lambda close: rewrite_records(lab, close, flip), adjudication=None)
    assert found(lab) == {"verdicts": {"journal-differs"}}


def test_fields_of_one_answer_and_a_function(lab, server):
    server.behave = lambda x: x.say(json.dumps({"total": str(gold(x)), "sure": gold(x) > 14}) if gold(x) > 10 else "?")
    lab.write("marks.py", "def near(text, wanted, model):\n    return abs(int(text) - wanted) + len(model)\n")
    score = {"correct": {"match": "number", "target": "gold"}, "off": {"function": "marks.py:near", "target": "gold"}}
    columns = {"correct": "bool", "off": "int", "total": "int", "sure": "bool"}
    lab.judge(write(lab, server, score, columns, answer=["total", "sure"]))
    assert by_model(lab, "total")["big"] == [None, *GOLD[1:]]
    assert by_model(lab, "sure")["big"] == [None, *[False] * 4, *[True] * 5]
    assert by_model(lab, "correct")["big"] == [False, *[True] * 9]
    assert by_model(lab, "off") == {"big": [None, *[3] * 9], "small": [None, *[5] * 9]}
    assert lab.study.replay("ask").ok


def judge(server, **keys):
    block = server.block(name="referee", prices={"call": 1})
    return {"judge": block, "prompt": "Grade {{ gold }}: {{ prompt }} -> {{ reply }}", "answer": "grade", **keys}


def grading(x):
    if (model := x.asked.body["model"]) != "referee":
        x.say(f"<think>Secretly.</think>I am {model.upper()}, and it is {gold(x) if model == 'big-7b' else 0}.")
    elif x.asked.prompt.startswith("Grade 10"):
        x.say("Hard to say.")
    else:
        x.say(json.dumps({"grade": not x.asked.prompt.endswith(" 0.")}))


def test_a_judge_is_blind_journalled_labelled_and_replayed(lab, server):
    server.behave = grading
    judged = lab.judge(write(lab, server, {"fine": judge(server)}, {"fine": "bool"}))
    assert by_model(lab, "fine") == {"big": [None, *[True] * 9], "small": [None, *[False] * 9]}
    seen = [json.dumps(each.body).lower() for each in server.requests if each.body["model"] == "referee"]
    assert len(seen) == 20
    assert not any(word in body for body in seen for word in ("big", "small", "secretly"))
    assert re.fullmatch(r"model referee .*, as judge of fine", judged.labels[-1])
    assert (judged.calls["calls"], judged.calls["cost"]) == (40, pytest.approx(20 + 20 * 0.0002))
    assert by_model(lab, "cost")["big"] == [0.0002] * 10
    assert judged.calls["unusable"][-1] == {
        "model": "judge of fine",
        "replies": 20,
        "unreadable": 2,
        "refused": 0,
        "cut_off": 0,
    }
    server.stop()
    assert lab.study.replay("ask").ok
    assert found(lab) == {}


def test_a_judge_is_capped_and_resumed_like_any_model(lab, server):
    server.behave = lambda x: x.fail(401) if x.asked.body["model"] == "referee" and x.number > 6 else grading(x)
    top = {"stopping": {"max_cost": 12.5}}
    lab.study.file(write(lab, server, {"fine": judge(server)}, {"fine": "bool"}, top=top, concurrency=1))
    with pytest.raises(BrokenOffError, match="referee"):
        lab.study.run("ask")
    server.behave = grading
    status = lab.study.run("ask")
    assert (status.state, status.records) == ("outside-rule", 12)
    asked = [(sent.trial, sent.call) for sent, outcome in drafts.attempts(lab) if hasattr(outcome, "text")]
    assert len(asked) == len(set(asked))
    assert found(lab) == {}


@pytest.mark.parametrize(
    ("prefers", "shares"),
    [(lambda a, b: "A" if int(a) > int(b) else "B", (1, 0)), (lambda a, b: "A", (0.5, 0.5))],
    ids=["the better", "the first"],
)
def test_a_pairwise_judge_sees_both_orders(lab, server, prefers, shares):
    def behave(x):
        if (model := x.asked.body["model"]) != "referee":
            return x.say(str(gold(x) + 100 * (model == "big-7b")))
        a, b = x.asked.prompt.split()
        x.say("?" if a == "10" else f"Thinking.\nVERDICT: {prefers(a, b)}")

    server.behave = lambda x: x.fail(401) if x.number == 9 else behave(x)
    score = {"wins": judge(server, prompt="{{ a }} {{ b }}", answer=None, extract="VERDICT: (.*)", pairwise=True)}
    lab.study.file(write(lab, server, score, {"wins": "float"}))
    lab.audit("run", "ask", status=5)
    lab.study.run("ask")
    assert by_model(lab, "wins") == {"big": [None, *[shares[0]] * 9], "small": [None, *[shares[1]] * 9]}
    del server.requests[9]
    pairs = sorted(each.prompt for each in server.requests if each.body["model"] == "referee")
    assert pairs == sorted(pair for n in GOLD for pair in (f"{n} {n + 100}", f"{n + 100} {n}"))
    assert found(lab) == {}
    assert lab.study.replay("ask", sample=3).ok


@pytest.mark.parametrize(
    ("score", "keys", "said"),
    [
        (lambda s: judge(s, prompt="{{ model }}: {{ reply }}"), {}, "could tell the judge"),
        (judge, {"template": "You are {{ model }}."}, "`prompt` could tell the judge"),
        (lambda s: judge(s, prompt="Is {{ gold }} good?"), {}, "never shown a reply"),
        (lambda s: judge(s, pairwise=True), {}, "fine: float"),
        (judge, {"top": {"stopping": {"max_cost": 0.5}}}, "One call may cost 1,"),
        (lambda s: CORRECT, {"template": "word " * 2000, "top": {"stopping": {"max_cost": 0.01}}}, "One call may cost"),
        (lambda s: CORRECT | {"extract": "(a"}, {}, "not a pattern"),
        (lambda s: CORRECT | {"extract": "a"}, {}, "needs a group"),
        (lambda s: CORRECT | {"target": "glod"}, {}, "Did you mean `gold`"),
        (lambda s: CORRECT | {"ignore_case": True}, {}, "has no effect"),
        (lambda s: CORRECT, {"attempts": 2}, "asked for once"),
    ],
)
def test_mistakes_show_before_filing(lab, server, score, keys, said):
    with pytest.raises(InputError, match=said):
        lab.study.check(write(lab, server, {"fine": score(server)}, {"fine": "bool"}, **keys))


def test_a_target_that_nothing_could_match_leaves_no_run(lab, server):
    lab.study.file(write(lab, server, {"fine": {"match": "choice", "target": "gold"}}, {"fine": "bool"}))
    with pytest.raises(InputError, match="No reply could match `gold`"):
        lab.study.run("ask")
    assert (lab.ledger.runs, server.requests) == ({}, [])


def test_a_protocols_own_cost_stays_its_own(lab):
    lab.judge(drafts.write(lab, top={"design": {"factors": {"arm": ["a"], "cost": [3]}, "replicates": 2}}))
    assert [(record["cost"], record["stop"]) for record in drafts.records(lab)] == [(3, "stop")] * 2
    assert found(lab) == {}


def test_progress_shows_the_cost_and_no_score(lab, server, monkeypatch):
    monkeypatch.setattr("audit.cli.progress._LOG_SECONDS", 0)
    server.behave = lambda x: (server.released.wait(0.05), troubled(x))
    lab.study.file(write(lab, server, {"correct": CORRECT}, {"correct": "bool"}, concurrency=1))
    shown = lab.audit("run", "ask").output
    assert any(" of 20 trials, cost 0.00" in line and line.endswith("s left") for line in shown.splitlines())
    assert "correct" not in shown


def test_reuse_scores_the_journal_anew_without_a_call(lab, server):
    server.behave = troubled
    lab.judge(write(lab, server, {"correct": CORRECT}, {"correct": "bool"}))
    server.stop()
    lab.write("marks.py", "def length(text):\n    return len(text)\n")
    again = {key: value for key, value in drafts.draft().items() if key != "design"} | {
        "id": "again",
        "acquire": {
            "reuse": "ask",
            "score": {"correct": {"match": "number", "target": "gold"}, "length": "marks.py:length"},
        },
        "columns": {"length": "int"},
        "endpoints": {"give": {"method": "mean", "of": "correct"}},
    }
    judged = lab.judge(lab.write("again.yaml", json.dumps(again)))
    assert judged.standing == "post-hoc"
    assert by_model(lab, "correct", "again")["small"] == [False] * 4 + [True] * 6
    assert by_model(lab, "length", "again")["small"][:5] == [None, None, None, 6, 9]
    counts = [each.facts for each in judged.predictions["gives"].caveats if each.code == "unusable-replies"]
    assert counts[1] == {"model": "small", "replies": 10, "unreadable": 0, "refused": 1, "cut_off": 2}
    assert found(lab) == {}

    def flip(close):
        if "repeats" in close:
            rewrite_records(
                lab, close, lambda lines: [line.replace(b'"correct":false', b'"correct":true') for line in lines]
            )

    forge(lab, close=flip, adjudication=None)
    assert found(lab) == {"verdicts": {"reuse-differs"}}


@pytest.mark.parametrize(("hard", "verdict"), [(2, "inconclusive"), (40, "held")])
@pytest.mark.parametrize("keys", [{}, {"prompt": None, "trial": "agent.py:loop"}], ids=["call", "loop"])
def test_asking_again_cannot_turn_half_right_into_all_right(lab, server, hard, verdict, keys):
    agent = "def loop(number, seed, model):\n    return {'action': model.ask([str(number)])[0]}\n"
    server.behave = lambda x: x.say(
        "Hm." if not x.earlier and int(x.asked.prompt) % hard == 0 else '{"action": "give"}'
    )
    top = {"design": {"factors": {"number": list(range(40))}}}
    judged = lab.judge(drafts.write(lab, server.block(), template="{{ number }}", top=top, agent=agent, **keys))
    assert {record["action"] for record in drafts.records(lab)} == {"give"}
    assert judged.predictions["gives"].verdict == verdict


def test_the_manuals_evaluation_takes_25_lines(lab):
    follow(lab, "docs/how-to/evaluate-language-models.md")
    assert len(lab.read("protocols/sums.yaml").splitlines()) <= 25
    assert len(drafts.records(lab, "sums")) == 120
    assert lab.git("ls-files", "-co", "--exclude-standard", "ledger/runs", "sums_private/items.jsonl") == ""
    assert found(lab) == {}
    assert lab.study.replay("sums").ok


@pytest.mark.parametrize("guard", ["", " or 'none'"])
def test_an_item_that_lacks_a_printed_field_shows_before_any_call(lab, server, guard):
    items = [{"id": n, "hint": "Add.", "gold": n} for n in range(30)] + [{"id": 30, "gold": "?"}]
    lab.write("items.jsonl", "".join(json.dumps(item) + "\n" for item in items))
    top = {"design": {"items": {"file": "items.jsonl", "id": "id"}, "factors": {"model": ["big", "small"]}}}
    template = f"Say {{{{ item.gold }}}}. Hint: {{{{ item.hint{guard} }}}}"
    lab.study.file(write(lab, server, {"correct": CORRECT}, {"correct": "bool"}, top=top, template=template))
    if guard:
        lab.study.run("ask")
        assert by_model(lab, "correct")["big"] == [False] * 30 + [None]
    else:
        with pytest.raises(InputError, match=r"(?s)item=30.*this item lacks"):
            lab.study.run("ask")
        assert (lab.ledger.runs, server.requests) == ({}, [])


@pytest.mark.skipif("AUDIT_TEST_MODEL_URL" not in os.environ, reason="Needs a local model; see docs/probes.md.")
def test_an_evaluation_of_a_real_model(lab):
    path = lab.json("new", "sums", "--template", "evaluation")["files"][0]
    local = {"provider": "openai", "name": "smollm2-135m-instruct", "base_url": os.environ["AUDIT_TEST_MODEL_URL"]}
    local |= {"send_seed": True, "max_tokens": 16}
    blocks = iter([{"temperature": 0}, {"temperature": 1.5}, {"temperature": 0, "structured": True}])
    text = re.sub(r"\{provider: scripted.*?\}", lambda _: json.dumps(local | next(blocks)), lab.read(path))
    text = re.sub(r'prompt: "\{\{.*', 'prompt: "{{ item.question }} Give only the number."\n    concurrency: 2', text)
    lab.write(path, text.replace('extract: "#### (.*)", ', ""))
    lab.write("sums_private/items.jsonl", "".join(lab.read("sums_private/items.jsonl").splitlines(keepends=True)[:10]))
    judged = lab.judge(path)
    print(judged.predictions["better"].verdict, judged.labels, judged.calls, by_model(lab, "correct", "sums"))
    print(by_model(lab, "working", "sums"), [reply.text for _, reply in drafts.attempts(lab, "sums")])
    assert judged.calls["calls"] == 40
    assert all(record["tokens_out"] > 0 for record in drafts.records(lab, "sums"))
    assert found(lab) == {}
    assert lab.study.replay("sums").ok


@pytest.mark.parametrize(("name", "most"), [("referee", 4), ("big-7b", 2)])
def test_a_judge_has_lanes_of_its_own_unless_it_is_a_model_under_study(lab, server, name, most):
    flying, peaks = [], []

    def behave(x):
        flying.append(x)
        peaks.append(len(flying))
        server.released.wait(0.1)
        flying.remove(x)
        x.say('{"grade": true}')

    server.behave = behave
    score = {"fine": judge(server) | {"judge": server.block(name=name)}}
    lab.study.run(lab.study.file(write(lab, server, score, {"fine": "bool"}, concurrency=2)).id)
    assert max(peaks) == most


@pytest.mark.parametrize(("score", "searched"), [(CORRECT, False), ("marks.py:mark", True)])
def test_closing_reads_the_test_set_again_only_if_study_code_could_have_copied_it(lab, server, score, searched):
    lab.write("items.jsonl", "".join(json.dumps({"id": n, "gold": n}) + "\n" for n in range(12)))
    lab.write("marks.py", "def mark(text):\n    return True\n")
    top = {"design": {"items": {"file": "items.jsonl", "id": "id"}, "factors": {"model": ["big", "small"]}}}
    lab.judge(write(lab, server, {"correct": score}, {"correct": "bool"}, top=top, template="{{ item.gold }}?"))
    assert ("items.jsonl" in [file.path for file in old_files(lab.ledger.run("ask"))]) == searched
