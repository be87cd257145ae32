"""Prompts, order, closed loops and the checks on a probe's keys."""

from collections import Counter

import pytest
from scipy import stats

from audit.errors import BrokenOffError, InputError
from audit.protocol.design import Design, Trials
from audit.sources.probe.draws import Draw
from audit.sources.probe.sitting import shuffled
from tests.lab import Lab
from tests.sources.probe import drafts

LOOP = """\
    import os

    def reply(prompt, seed):
        if "FLAKY" in os.environ and prompt.startswith("2 1"):
            raise RuntimeError("out of order")
        return "no idea" if prompt.endswith("?") else '{"amount": %d}' % (seed % 1000)

    def society(arm, seed, model):
        total = 0
        for step in range(4):
            try:
                total += sum(model.ask([f"{step} {agent} {total} {os.environ.get('DRIFT')}" for agent in range(3)]))
            except BaseException:
                return {"total": -1, "action": None}
        return {"total": total, "action": model.ask(["Well?"])[0]}
"""
LOOP_KEYS = {"prompt": None, "trial": "agent.py:society", "answer": "amount", "allowed": "int", "agent": LOOP}
LOOP_KEYS["top"] = {"columns": {"total": "int", "action": ["give", "keep"]}}
OPENAI = {"provider": "openai", "name": "tiny"}


def test_a_closed_loop_resumes_mid_step_to_the_same_records(lab, tmp_path, monkeypatch):
    unbroken = Lab(tmp_path / "unbroken")
    for study in (lab, unbroken):
        drafts.file(study, replicates=1, **LOOP_KEYS)
    assert unbroken.study.run("ask").labels == ["scripted"]
    monkeypatch.setenv("FLAKY", "1")
    with pytest.raises(BrokenOffError, match="out of order"):
        lab.study.run("ask")
    monkeypatch.delenv("FLAKY")
    monkeypatch.setenv("DRIFT", "1")
    with pytest.raises(BrokenOffError, match="prompt-changed"):
        lab.study.run("ask")
    monkeypatch.delenv("DRIFT")
    lab.study.run("ask")

    assert drafts.records(lab) == drafts.records(unbroken)
    assert [(r["action"], r["strict"], r["invalid"]) for r in drafts.records(lab)] == [(None, 12, 3)] * 2
    seeds = [sent.seed for sent, outcome in drafts.attempts(lab) if outcome]
    assert len(seeds) == len(set(seeds)) == 30
    monkeypatch.setenv("FLAKY", "1")
    lab.audit("replay", "ask")


def test_calls_are_shuffled_in_balanced_blocks():
    trials = Trials(Design.model_validate({"factors": {"arm": [0, 1, 2]}, "replicates": 2000}), 7)
    order = list(shuffled(trials, range(6000)))
    assert sorted(order) == list(range(6000))
    assert Counter(index % 3 for index in order[:4098]) == dict.fromkeys(range(3), 1366)
    assert abs(stats.spearmanr(order[:4098], range(4098)).statistic) < 0.05
    left = set(order[100:])
    assert list(shuffled(trials, sorted(left))) == order[100:]


def test_draws_are_uniform_and_distinct():
    assert stats.chisquare(list(Counter(tuple(Draw(seed).sample(4, 2)) for seed in range(2400)).values())).pvalue > 0.01
    assert {Draw(seed).integer(8, 14) for seed in range(200)} == set(range(8, 15))
    assert all(sorted(Draw(seed).shuffle("abcd")) == list("abcd") for seed in range(50))


def test_sample_prompts_are_the_ones_that_are_sent(lab):
    lab.write("system.jinja", "You are {{ draw.choice(['Ann', 'Bo']) }}.")
    template = "{{ arm }} has {{ draw.integer(0, 999) }} & {{ range(1000) | random }}"
    path = drafts.write(lab, template=template, system="system.jinja")
    samples = lab.study.check(path, prompts=8).prompts
    assert not (lab.root / "ledger").exists()
    lab.judge(path)
    sent = [sent for sent, _ in drafts.attempts(lab)]
    assert [each.trial for each in sent] != list(range(8))
    assert samples == [f"{each.system}\n\n{each.prompt}" for each in sorted(sent, key=lambda each: each.trial)]
    assert len(set(samples)) == 8


def test_a_template_cannot_leave_its_sandbox(lab):
    with pytest.raises(InputError, match="unsafe"):
        lab.study.check(drafts.write(lab, template="{{ draw.__class__.__mro__ }}"), prompts=1)


def test_a_wording_that_fails_in_one_cell_leaves_no_run(lab):
    drafts.file(lab, template="{{ {'a': 'Give?'}[arm] }}")
    with pytest.raises(InputError, match="arm=b"):
        lab.study.run("ask")
    assert not lab.ledger.runs


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"template": "Hello.\n{{ arn }}"}, "ask.jinja:2.*Did you mean `arm`"),
        ({"template": "{% if %}"}, "ask.jinja:1"),
        ({"template": "{% include 'rules.txt' %}"}, "not pinned"),
        ({"answer": "choice"}, "which choices or numbers"),
        ({"range": [0, 1]}, "bounds an answer"),
        ({"top": {"columns": {"action": ["give", "keep"], "mood": "str"}}}, "Nothing fills `mood`"),
        ({"top": {"design": {"constants": {"arm": 1, "strict": 1}}}}, "uses the name `strict`"),
        ({"top": {"design": {"factors": {"arm": 1, "model": ["x", "y"]}}}}, "one model would answer"),
        ({"model": None, "models": {"x": OPENAI}}, "levels of the factor"),
        ({"model": OPENAI, "top": {"stopping": {"max_cost": 1}}}, "without this model's prices"),
        ({"model": {**OPENAI, "prices": {"output": 1}}}, "needs `max_tokens`"),
        ({"model": {**OPENAI, "temperature": "arm"}}, "other than temperatures"),
        ({"model": {**OPENAI, "options": {"n": 5}}}, "cannot set `n`"),
        ({"model": {**OPENAI, "api_key_env": "sk-pasted"}}, "never the key"),
        ({"model": {**OPENAI, "base_url": "http://me:pasted@127.0.0.1"}}, "no password"),
        ({"model": {"provider": "anthropic", "name": "tiny"}}, "needs `max_tokens`"),
    ],
)
def test_mistakes_show_before_filing(lab, keys, said):
    with pytest.raises(InputError, match=said) as error:
        lab.study.check(drafts.write(lab, **keys))
    assert "pasted" not in str(error.value)


def test_a_rule_on_unreadable_replies_stops_the_calls_at_a_look(lab):
    endpoints = {**drafts.draft()["endpoints"], "unreadable": {"method": "rate", "of": "invalid > 0"}}
    stopping = {"abort": {"replies": "unreadable.low > 0.7"}, "every": 3}
    top = {"endpoints": endpoints, "stopping": stopping}
    drafts.file(lab, replicates=30, agent="def reply(prompt, seed):\n    return 'give'\n", top=top)
    status = lab.study.run("ask")
    # Wilson's lower bound is 0.61 for 6 of 6, and 0.76 for 12 of 12.
    assert (status.state, status.records, status.calls["calls"]) == ("outside-rule", 12, 36)
    lab.audit("verify")
