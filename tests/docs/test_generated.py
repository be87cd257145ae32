"""The generated reference leaves nothing out."""

import re

import pytest

from audit.caveats import built_in_wordings
from audit.cli import COMMANDS
from audit.protocol.model import Protocol
from docs import _reference
from docs._reference.messages import find_messages
from tests.lab import ROOT


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    _reference.write(folder)
    return {page.stem: page.read_text(encoding="utf-8") for page in folder.iterdir()}


def test_every_command_and_key_is_listed(pages):
    assert all(f"Usage: audit {name} " in pages["commands"] for name in COMMANDS)
    assert all(f"| `{key}` |" in pages["keys"] for key in Protocol.model_fields.keys() - {"sections"})
    assert "| `max_tokens` |" in pages["keys"]
    assert "adjudicate(run" in pages["python"]


def test_every_code_that_a_test_expects_is_listed(pages):
    listed = [code.replace("…", ".+") for code in re.findall(r"^## `(.*)`", pages["errors"], re.M)]
    known = re.compile("|".join([*listed, *built_in_wordings()]))
    tests = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    expected = set(re.findall(r'(?:value\.code|\["error"\]\["code"\]) == "([\w-]+)"', tests))
    assert len(expected) > 30
    assert [code for code in expected if not known.fullmatch(code)] == []


def test_messages_are_read_from_the_source(tmp_path):
    (tmp_path / "module.py").write_text(
        "class Fault:\n"
        "    def __init__(self, code, problem, remedy): ...\n"
        "class Refusal(Fault): ...\n"
        "def other():\n"
        "    problem = 'Not this one.'\n"
        "def check(name, big):\n"
        "    problem = f'{name} is wrong.'\n"
        "    print('no-error', 'Nor this.')\n"
        "    raise Refusal('too-big' if big else 'too-small', problem, 'Shrink it.' if big else 'Grow it.')\n"
    )
    assert list(find_messages(tmp_path)) == [
        ("too-big", "… is wrong.", "Shrink it."),
        ("too-small", "… is wrong.", "Grow it."),
    ]
