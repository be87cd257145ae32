"""Turns, examples, tools and concurrent closed loops. The providers' own SDKs are the reference for the wire."""

import json
import threading

import pytest

from audit.errors import BrokenOffError, InputError
from audit.sources.probe.journal_file import Message, Tool, ToolCall
from tests.lab import Lab
from tests.sources.probe import drafts
from tests.sources.probe.server import GIVE

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}


def turns(request):
    return [(turn["role"], turn["content"]) for turn in request.body["messages"]]


def test_messages_and_examples(lab, server):
    lab.write("last.jinja", "Now {{ arm }}?")
    messages = [
        {"system": "Be brief."},
        {"role": "user", "content": "Ready?"},
        {"assistant": "Yes"},
        {"user": "last.jinja"},
    ]
    keys = {"prompt": None, "messages": messages, "examples": [{"user": "2 + 2?", "assistant": 4}]}
    lab.judge(drafts.write(lab, server.block(), 1, **keys))
    opening = [
        ("system", "Be brief."),
        ("user", "2 + 2?"),
        ("assistant", "4"),
        ("user", "Ready?"),
        ("assistant", "Yes"),
    ]
    assert sorted(map(turns, server.requests)) == [[*opening, ("user", f"Now {arm}?")] for arm in "ab"]
    assert lab.study.replay("ask").ok


def test_examples_from_a_file_are_drawn_by_the_trials_seed(lab, server):
    lab.write("shots.jsonl", "".join(json.dumps({"values": n, "gold": 2 * n}) + "\n" for n in range(9)))
    examples = {"file": "shots.jsonl", "reply": "{{ item.gold }}", "count": 2}
    template = "Double {{ item.values if item is defined else arm }}."
    lab.judge(drafts.write(lab, server.block(), template=template, examples=examples))
    shown = [turns(request) for request in server.requests]
    assert all(len(each) == 5 and int(each[1][1]) == 2 * int(each[0][1][7]) for each in shown)
    assert len({each[0] for each in shown}) > 1
    assert lab.study.replay("ask").ok
    with pytest.raises(InputError, match="too few"):
        lab.study.check(drafts.write(lab, template=template, examples=examples | {"count": 10}))


def use_tool(x, arguments):
    """As each SDK's own types would write it."""
    from anthropic.types import Message as AnthropicMessage
    from openai.types.chat import ChatCompletion

    if x.path.endswith("/messages"):
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
        use = {"type": "tool_use", "id": "c1", "name": "double", "input": arguments}
        kind, body = AnthropicMessage, {"type": "message", "role": "assistant", "content": [thought, use]}
        body |= {"stop_reason": "tool_use", "usage": {"input_tokens": 50, "output_tokens": 10}}
    else:
        call = {"id": "c1", "type": "function", "function": {"name": "double", "arguments": json.dumps(arguments)}}
        message = {"role": "assistant", "content": None, "tool_calls": [call | {"extra_content": "signed"}]}
        kind, body = ChatCompletion, {"object": "chat.completion", "created": 0}
        body["choices"] = [{"index": 0, "finish_reason": "tool_calls", "message": message}]
        body["usage"] = {"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 60}
    written = kind.model_validate({"id": "1", "model": x.asked.body["model"], **body})
    x.raw(200, written.model_dump_json(exclude_unset=True).encode())


@both
def test_a_request_with_tools_is_the_one_that_the_sdk_sends(server, provider, monkeypatch):
    sdk = pytest.importorskip(provider)
    monkeypatch.setenv("LAB_ACCESS", "key-for-the-test")
    monkeypatch.setenv("no_proxy", "*")
    block = server.block(provider, api_key_env="LAB_ACCESS")
    conversation = [
        Message("user", "Go."),
        Message("assistant", "", [ToolCall("c1", "double", {"a": 2})]),
        Message("tool", "4", tool_call_id="c1"),
    ]
    drafts.send(block, prompt="", system="Be brief.", messages=conversation, tools=[Tool("double", "Doubles.", SCHEMA)])
    settings = {"api_key": "key-for-the-test", "base_url": block["base_url"]}
    if provider == "openai":
        call = {"id": "c1", "type": "function", "function": {"name": "double", "arguments": '{"a": 2}'}}
        rest = [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": "4", "tool_call_id": "c1"},
        ]
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}, *rest]
        tool = {"type": "function", "function": {"name": "double", "description": "Doubles.", "parameters": SCHEMA}}
        sdk.OpenAI(**settings).chat.completions.create(model="tiny", max_tokens=20, messages=messages, tools=[tool])
    else:
        use = {"type": "tool_use", "id": "c1", "name": "double", "input": {"a": 2}}
        result = {"type": "tool_result", "tool_use_id": "c1", "content": "4"}
        messages = [
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ]
        tool = {"name": "double", "description": "Doubles.", "input_schema": SCHEMA}
        sdk.Anthropic(**settings).messages.create(
            model="tiny", max_tokens=20, system="Be brief.", messages=messages, tools=[tool]
        )
    ours, theirs = server.requests
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for name in ("authorization", "x-api-key", "anthropic-version", "content-type"):
        assert ours.headers.get(name) == theirs.headers.get(name)


AGENT = """\
    def solve(arm, seed, model):
        messages = [{"role": "system", "content": "Use tools."}, {"role": "user", "content": arm}]
        tools = [{"name": "double", "parameters": {"type": "object"}}]
        first = model.chat(messages, tools=tools, model="solver")
        (call,) = first.tool_calls
        messages += [first.message, {"role": "tool", "tool_call_id": call.id, "content": str(2 * call.arguments["a"])}]
        second = model.chat(messages, tools=tools, model="solver")
        third = model.chat(second.text, model="critic-1")
        seen = [first.stop, first.usage.tokens_in, first.cost, second.text, third.model, third.stop]
        return {"action": "give", "seen": " ".join(map(str, seen))}
"""


@both
def test_a_closed_loop_calls_tools_and_a_second_model(lab, server, provider):
    def behave(x):
        if x.asked.body["model"] == "critic-1":
            x.say("Too lo", cut=True)
        elif x.asked.prompt in ("a", "b"):
            use_tool(x, {"a": 21})
        else:
            x.say("42" if "42" in json.dumps(x.asked.prompt) and "signed" in json.dumps(x.asked.body) else "lost")

    server.behave = behave
    models = {
        "solver": server.block(provider, prices={"output": 1000}),
        "critic": server.block(provider, name="critic-1", prices={"call": 1}),
    }
    top = {"columns": {"action": ["give", "keep"], "seen": "str"}, "stopping": {"max_calls": 6}}
    lab.judge(
        drafts.write(
            lab, None, 1, agent=AGENT, models=models, prompt=None, answer=None, trial="agent.py:solve", top=top
        )
    )
    wanted = {
        "seen": "tool_calls 50 0.01 42 critic-1 length",
        "tokens_out": 30,
        "cost": 1.02,
        "stop": "length",
        "invalid": 1,
    }
    assert [{key: record[key] for key in wanted} for record in drafts.records(lab)] == [wanted] * 2
    server.stop()
    assert lab.study.replay("ask").ok
    assert lab.study.verify().ok


DRAWING = """\
    import random

    import numpy

    OWN = random.Random()

    def talk(arm, seed, model):
        said = [model.chat(f"{random.random()} {numpy.random.rand()} {OWN.random()}").text for _ in range(3)]
        return {"action": "give", "seen": " ".join(said)}
"""
TALK = {"agent": DRAWING, "prompt": None, "answer": None, "trial": "agent.py:talk"}
TALK["top"] = {
    "columns": {"action": ["give", "keep"], "seen": "str"},
    "design": {"factors": {"arm": ["a", "b"]}, "replicates": 4, "seed": 1},
}


def test_trials_run_concurrently_to_the_records_that_they_give_one_at_a_time(lab, server, tmp_path):
    server.behave = lambda x: x.say(x.asked.prompt)
    drafts.file(alone := Lab(tmp_path / "alone"), server.block(), interleave=False, **TALK)
    alone.study.run("ask")
    # No request is answered until all eight trials have one in flight.
    together = threading.Barrier(8, timeout=30)
    server.behave = lambda x: (together.wait(), x.fail(401) if 32 <= x.number < 36 else x.say(x.asked.prompt))
    drafts.file(lab, server.block(), retries=0, **TALK)
    with pytest.raises(BrokenOffError, match="401"):
        lab.study.run("ask")
    server.behave = lambda x: x.say(x.asked.prompt)
    lab.study.run("ask")
    assert drafts.records(lab) == drafts.records(alone)
    assert len(server.requests) == 24 + 24 + 4
    assert lab.study.replay("ask").ok


def test_trials_whose_steps_fill_the_lanes_are_not_all_left_unfinished_by_a_cap(lab, server):
    agent = "def loop(arm, seed, model):\n    return {'action': [model.ask([arm] * 8) for _ in range(3)][0][0]}\n"
    server.behave = lambda x: x.say(GIVE)
    drafts.file(
        lab, server.block(), agent=agent, prompt=None, trial="agent.py:loop", top={"stopping": {"max_calls": 50}}
    )
    assert lab.study.run("ask").records == 2
