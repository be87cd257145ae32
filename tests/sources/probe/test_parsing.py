import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.sources.probe.parsing import Parser

CHOICE = Parser("action", ["give", "keep"])
AMOUNT = Parser("amount", "int", [0, 10])
quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"action": "keep"}\n```',
        'I would not give. {"action": "keep"} That is final.',
        '{"reason": "to give is a loss", "action": "keep"}',
        '{"action": "keep", "reason": "to give is a lo',
        '{"action": "keep", "rea',
        '{"action": "keep"',
        '{"action": "keep",}',
        '{"action": "keep"}\nAgain: {"action": "keep"}',
        '<think>{"action": "give"}? No.</think>{"action": "keep"}',
        'The action: a hard one. {"action": "keep"}',
    ],
)
def test_an_answer_that_the_model_wrote_is_rescued(text):
    assert CHOICE.read(text) == ("rescued", "keep")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "keep",
        '{"action": "Keep"}',
        '{"action": "kee',
        '{"action": "keep',
        '{"action": null}',
        '{"action": ["give", "keep"]}',
        '{"reaction": "keep"}',
        '{"action": "give|keep"}',
        '{"action": "give" or "keep"}',
        '{"action": "give" | "keep"}',
        '{"action": "give"/"keep"}',
        '{"action": "give", "keep"}',
        '{"action": "give", "ke',
        '{"action": "give"} or {"action": "keep"}',
        '`{"action": "give"}` or',
        '{"action": "give"}\n{"action": "ke',
        '{"action": "give"}\n{"action"',
        '{"action": "give", "action": "keep"}',
        "{\"action\": \"give\"} No: {'action': 'keep'}",
        '{"action": "give"} No: {action: keep}',
        '<think>Perhaps {"action": "give"} but',
    ],
)
def test_echoes_conflicts_and_guesses_are_invalid(text):
    assert CHOICE.read(text) == ("invalid", None)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ('{"amount": 0}', ("strict", 0)),
        ('{"amount": 7.0}', ("strict", 7)),
        ('So {"amount": 10, "why', ("rescued", 10)),
        ('{"amount": 1', ("invalid", None)),
        ('{"amount": 1,000}', ("invalid", None)),
        ('{"amount": 0-10}', ("invalid", None)),
        ('{"amount": 11}', ("invalid", None)),
        ('{"amount": 2.5}', ("invalid", None)),
        ('{"amount": "3"}', ("invalid", None)),
        ('{"amount": true}', ("invalid", None)),
        ('{"amount": 1e999}', ("invalid", None)),
        pytest.param('{"amount": %s}' % ("9" * 9000), ("invalid", None), id="huge"),
    ],
)
def test_numbers(text, reading):
    assert AMOUNT.read(text) == reading


values = st.sampled_from(["give", "keep", "Give", 1, 0, 2.0, 2.5, True, False, None, []]) | st.text(max_size=4)


@quick
@given(
    st.sampled_from([["give", "keep"], [1, 2], "int", "float", "bool"]),
    st.dictionaries(st.sampled_from(["action", "why"]), values),
    st.sampled_from([None, 2]),
)
def test_the_strict_stage_agrees_with_jsonschema(legal, reply, indent):
    parser = Parser("action", legal)
    stage, answer = parser.read(json.dumps(reply, indent=indent))
    assert (stage == "strict") == jsonschema.Draft202012Validator(parser.schema).is_valid(reply)
    assert answer is None or answer == reply["action"]


@quick
@given(st.integers(0, 10**6) | st.floats(-1e6, 1e6), st.text(max_size=8), st.integers(0, 60))
def test_cutting_a_reply_off_never_changes_its_answer(amount, reason, length):
    text = json.dumps({"amount": amount, "reason": reason})
    assert Parser("amount", "float").read(text[:length]).answer in (None, amount)


@quick
@given(st.lists(st.sampled_from(['"action"', '"give"', '"keep"', *'{}:,"\\ ', "or", "```", "<think>"])).map("".join))
def test_any_answer_stands_in_the_reply(text):
    stage, answer = CHOICE.read(text)
    assert stage == "invalid" if answer is None else f'"action":"{answer}"' in text.replace(" ", "")
