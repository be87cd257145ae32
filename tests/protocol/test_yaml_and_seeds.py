import itertools
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from audit import InputError
from audit.protocol.design import Design, Trials
from audit.protocol.model import Protocol
from audit.protocol.parsing import parse
from audit.protocol.yaml_reader import Document
from tests.lab import COIN

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
words = st.text(st.characters(max_codepoint=0xD7FF), max_size=8)
scalars = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e20, 1e20) | words
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=12)


@quick
@given(st.dictionaries(words.filter(lambda key: key != "<<"), values))
def test_json_reads_as_json_does(data):
    assert Document(json.dumps(data).encode(), "x").data == data


@quick
@given(st.integers(0, len(COIN)), st.integers(0, 12), st.text("{}[]:,-&*!#'\"\n\t a1%|>?<", max_size=6))
def test_a_damaged_protocol_parses_or_is_an_input_error(start, length, noise):
    try:
        assert parse(Protocol, (COIN[:start] + noise + COIN[start + length :]).encode(), "x").format == 1
    except InputError as error:
        assert all(problem.line for problem in error.problems)  # noqa: PT017


@quick
@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 30), st.integers(0, 2**64), st.booleans())
def test_seeds_are_distinct_except_where_paired(rows, arms, replicates, root, paired):
    factors = {"row": list(range(rows)), "arm": list(range(arms))}
    design = Design.model_validate({"factors": factors, "replicates": replicates, "paired": ["arm"] * paired})
    trials = [(attempt, trial) for attempt in (1, 2, 3) for trial in Trials(design, root, attempt)]
    slots = {(attempt, t["row"], None if paired else t["arm"], t["replicate"], t["seed"]) for attempt, t in trials}
    assert len(slots) == len({trial["seed"] for _, trial in trials}) == 3 * rows * replicates * (1 if paired else arms)
    assert all(0 <= trial["seed"] < 2**31 for _, trial in trials)


def test_a_million_seeds_do_not_collide():
    trials = Trials(Design.model_validate({"replicates": 10**6}), 1)
    assert len({trials.place(index)[2] for index in range(10**6)}) == 10**6


def test_blocks_are_crossed_and_joined():
    design = Design.model_validate({"factors": [{"a": [1, 2], "b": ["x", "y"]}, {"b": "z", "a": 3}]})
    assert [tuple(cell.values()) for cell in design.cells] == [*itertools.product([1, 2], "xy"), (3, "z")]
