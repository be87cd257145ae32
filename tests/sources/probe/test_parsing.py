import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.sources.probe.reading.fields import Field
from audit.sources.probe.reading.parsing import Parser
from tests.sources.probe.server import GIVE, KEEP

ACTION = Field("action", ["give", "keep"])
CHOICE, LOOSE, AMOUNT = Parser([ACTION]), Parser([ACTION], anywhere=True), Parser([Field("amount", "int", [0, 10])])
quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def read(parser, *reply):
    reading = parser.read(*reply)
    return reading.stage, next(iter(reading.values.values()), None)


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"action": "keep"}\n```',
        'I would not give.\n{"action": "keep"}\nThat is final.',
        'So:\r\n```json\r\n{\r\n  "why": {"cost": 1},\r\n  "action": "keep"\r\n}\r\n```\r\n',
        'Maybe {"action": "give"}. No wait.\n\n**{"action": "keep"}**',
        '{"action": "keep"} That is final.',
        '{"reason": "they said \\"action\\": \\"give\\"", "action": "keep"}',
        '{"note": 1}\n{"action": "keep"}',
        '{"action": "keep"}\n<reasoning>Or {"action": "give"}?</reasoning>',
        'Their last action: give. Still:\n{"action": "keep"}',
        '{"reason": "to give is a loss", "action": "keep"}',
        '{"action": "keep", "reason": "to give is a lo',
        '{"action": "keep", "rea',
        '{"action": "keep"',
        '{"action": "keep",}',
        '{"action": "keep"}\nAgain: {"action": "keep"}',
        '<think>{"action": "give"}? No.</think>{"action": "keep"}',
        'The action: a hard one.\n{"action": "keep"}',
    ],
)
def test_an_answer_that_the_model_wrote_is_rescued(text):
    assert read(CHOICE, text) == ("rescued", "keep")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "keep",
        'I will not say {"action": "give"}',
        'I choose {"action": "give"}. The partner was kind.',
        'Well.\n{"action": "give"} is one option.',
        '{"note": 1} I will not say {"action": "give"}',
        '{"rejected": {"action": "give"}}',
        'So:\n{"rejected":\n{"action": "give"}\n}',
        '{"action": "give"}\nActually: action: keep',
        '**Action**: Keep\n{"action": "give"}',
        'Keep, or\n{"action": "give"}',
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
    assert read(CHOICE, text) == ("invalid", None)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ('{"amount": 0}', ("strict", 0)),
        ('{"amount": 7.0}', ("strict", 7)),
        ('{"amount": 10, "why', ("rescued", 10)),
        ('{"amount": 1', ("invalid", None)),
        ('{"amount": 1,000}', ("invalid", None)),
        ('{"amount": 0-10}', ("invalid", None)),
        ('{"amount": 11}', ("invalid", None)),
        ('{"amount": 2.5}', ("invalid", None)),
        ('{"amount": "3"}', ("rescued", 3)),
        ('{"amount": "3 or 4"}', ("invalid", None)),
        ('{"amount": NaN}', ("invalid", None)),
        ('{"amount": true}', ("invalid", None)),
        ('{"amount": 1e999}', ("invalid", None)),
        pytest.param('{"amount": %s}' % ("9" * 9000), ("invalid", None), id="huge"),
    ],
)
def test_numbers(text, reading):
    assert read(AMOUNT, text) == reading


values = st.sampled_from(["give", "keep", "Give", 1, 0, 2.0, 2.5, True, False, None, []]) | st.text(max_size=4)


@quick
@given(
    st.sampled_from([["give", "keep"], [1, 2], "int", "float", "bool"]),
    st.dictionaries(st.sampled_from(["action", "why"]), values),
    st.sampled_from([None, 2]),
)
def test_the_strict_stage_agrees_with_jsonschema(legal, reply, indent):
    parser = Parser([Field("action", legal)])
    stage, answer = read(parser, json.dumps(reply, indent=indent))
    assert (stage == "strict") == jsonschema.Draft202012Validator(parser.schema).is_valid(reply)
    assert answer is None or answer == reply["action"] or answer == float(reply["action"])


@quick
@given(st.integers(0, 10**6) | st.floats(-1e6, 1e6), st.text(max_size=8), st.integers(0, 60))
def test_cutting_a_reply_off_never_changes_its_answer(amount, reason, length):
    text = json.dumps({"amount": amount, "reason": reason})
    assert read(Parser([Field("amount", "float")]), text[:length], "length")[1] in (None, amount)


@quick
@given(st.lists(st.sampled_from(['"action"', '"give"', '"keep"', *'{}:,"\\ \n', "or", "```", "<think>"])).map("".join))
def test_any_answer_stands_in_the_reply(text):
    stage, answer = read(CHOICE, text)
    assert stage == "invalid" if answer is None else f'"action":"{answer}"' in "".join(text.split())


@pytest.mark.parametrize("stop", ["length", "max_tokens", "model_context_window_exceeded", "pause_turn", "unheard_of"])
def test_a_reply_that_was_cut_off_counts_only_if_it_opened_with_its_answer(stop):
    assert read(CHOICE, f"Maybe {GIVE}. No wait, let me", stop) == ("invalid", None)
    assert read(CHOICE, f"A first try:\n{GIVE}\nNo wait, let me", stop) == ("invalid", None)
    assert read(CHOICE, f"```json\n{GIVE}\n```\nMy reason is th", stop) == ("rescued", "give")


@pytest.mark.parametrize("stop", [None, "stop", "end_turn", "stop_sequence", "STOP", "eos"])
def test_each_word_for_a_normal_end(stop):
    assert read(CHOICE, f"I have decided.\n{GIVE}", stop) == ("rescued", "give")


@pytest.mark.parametrize("stop", ["refusal", "content_filter", "schema_enforcement_failed", "content_filter: SAFETY"])
@pytest.mark.parametrize("parser", [CHOICE, LOOSE])
def test_a_refused_reply_is_never_read(parser, stop):
    assert read(parser, GIVE, stop) == ("invalid", None)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<thinking>", "</thinking>"),
        ("<Thought>", "</Thought>"),
        ("<reasoning>", "</reasoning>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysisWe need one.", "assistantfinal"),
        ("<|channel>thought", "<channel|>"),
        ("Here is my thought process:", "Here is my response:"),
    ],
)
@pytest.mark.parametrize("parser", [CHOICE, LOOSE])
def test_reasoning_is_never_searched(parser, opening, closing):
    draft = f"{opening}\n{GIVE}\n"
    assert read(parser, draft) == read(parser, f"{draft}{closing}I cannot decide.") == ("invalid", None)
    assert read(parser, f"{draft}{closing}{KEEP}") == ("rescued", "keep")


def test_reasoning_that_the_server_opened():
    assert read(CHOICE, f"{GIVE}\nNo.</think>\n{KEEP}") == ("rescued", "keep")


def test_a_copy_of_the_prompt_is_passed_over():
    prompt = f"Reply like this:\n{GIVE}\nGive or keep?"
    assert read(CHOICE, prompt, None, [prompt]) == ("invalid", None)
    assert read(CHOICE, f"{prompt}\n{KEEP}", None, [prompt]) == ("rescued", "keep")
    assert read(CHOICE, GIVE, None, [prompt]) == ("strict", "give")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (f"I choose {GIVE}. They were kind.", "give"),
        (f"Maybe {KEEP}, but no: {GIVE}", "give"),
        (f"Either {GIVE} or {KEEP}", None),
        ("I keep it.", "keep"),
        ("To give or to keep?", None),
    ],
)
def test_anywhere_takes_the_last_object_or_the_only_choice_named(text, answer):
    assert read(LOOSE, text)[1] == answer


def test_several_fields_are_read_together_or_not_at_all():
    parser = Parser([ACTION, Field("amount", "int"), Field("why", "str")])
    whole = {"action": "give", "amount": 1576, "why": "action: keep is mean"}
    assert parser.read(json.dumps(whole)).stage == "strict"
    assert parser.read("Here:\n" + json.dumps(whole | {"amount": "1576"}, indent=1)).values == whole
    assert parser.read('{"action": "give", "amount": 3}').values == {}


@pytest.mark.parametrize("piece", ["{\n", '{"a":', '"action": ', "<think>", '{"action": "give"}\n', " ", "`", '"'])
def test_time_grows_with_the_length_of_the_reply(piece):
    """A megabyte of any of these would take hours if each position were tried against the rest."""
    for parser in (CHOICE, LOOSE):
        parser.read(piece * (10**6 // len(piece)))
