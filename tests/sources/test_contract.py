import pytest

from audit.testing.sources import check_source
from tests.lab import COIN_CODE

PROGRAM = (
    "import json, random\nprint(json.dumps({'heads': random.Random(json.loads(input())['seed']).random() < 0.7}))\n"
)
AGENT = "def answer(prompt, seed):\n    return '{\"heads\": %s}' % ('true' if seed % 2 else 'false')\n"
PROBE = {"model": {"provider": "scripted", "function": "agent.py:answer"}, "prompt": "ask.jinja", "answer": "heads"}


@pytest.mark.parametrize(
    ("acquire", "files"),
    [
        ({"python": "coin.py:toss"}, {"coin.py": COIN_CODE}),
        ({"command": ["python", "coin.py"]}, {"coin.py": PROGRAM}),
        ({"probe": PROBE}, {"agent.py": AGENT, "ask.jinja": "Heads?"}),
    ],
    ids=["python", "command", "probe"],
)
def test_the_built_in_sources_pass(acquire, files):
    check_source(acquire, {"heads": "bool"}, files)


def test_trials_that_ignore_their_seeds_do_not_pass():
    code = "import os\n\ndef draw(seed):\n    return {'x': int.from_bytes(os.urandom(4))}\n"
    with pytest.raises(AssertionError, match="other records for the same seeds"):
        check_source({"python": "draw.py:draw"}, {"x": "int"}, {"draw.py": code})


@pytest.mark.parametrize("cap", ["max_calls", "max_cost"])
def test_a_cap_that_the_source_would_ignore_is_refused(lab, cap):
    draft = lab.coin(("columns:", f"stopping: {{{cap}: 5}}\ncolumns:"))
    assert lab.json("file", draft, status=2)["error"]["code"] == "unkept-cap"
    lab.study.file(lab.coin(("columns:", "stopping: {max_seconds: 500}\ncolumns:")))


def test_a_key_of_another_source_is_refused(lab):
    draft = lab.coin(("coin.py:toss}", "coin.py:toss, batch: 5}"))
    assert lab.json("file", draft, status=2)["error"]["code"] == "unknown-key"
