"""The reference is current, and leaves nothing out."""

import re

import pytest

from audit.cli import COMMANDS
from audit.protocol.schema import protocol_schema
from docs import _reference
from tests.docs.codes import find_codes
from tests.lab import ROOT

# What each code with a computed part can come to.
COMPUTED = {
    "bad-{}": ["bad-bootstrap", "bad-cluster"],
    "object-{}": ["object-changed", "object-missing"],
    "unknown-{}": [f"unknown-{kind}" for kind in ("method", "format", "source", "section")],
    "{}-changed": [f"{kind}-changed" for kind in ("protocol", "object", "records", "artefact")],
    "{}-missing": [f"{kind}-missing" for kind in ("protocol", "object", "records", "artefact", "hashes")],
}
# The hashing of checksum files returns these in place of a digest.
UNHASHED = {"missing", "unreadable"}


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", _reference.PARTS)
def test_the_generated_parts_are_current(page):
    assert text_of(page) == _reference.regenerated(page), "Run `python -m docs._reference`."


def test_every_command_is_listed(tmp_path):
    _reference.write(tmp_path)
    assert all(f"Usage: audit {name} " in (tmp_path / "commands.md").read_text(encoding="utf-8") for name in COMMANDS)
    assert "adjudicate(run" in (tmp_path / "python.md").read_text(encoding="utf-8")


def test_every_key_of_every_model_is_listed_with_a_description():
    schema, rows = protocol_schema(), (text_of("keys.md") + text_of("methods.md")).replace("\\", "").splitlines()
    lacking = []
    for name, model in {"Protocol": schema, **schema["$defs"]}.items():
        for key, value in model.get("properties", {}).items():
            words = value.get("description", "")
            listed = any(row.startswith(f"| `{key}` |") and row.endswith(f"| {words} |") for row in rows)
            if key != "method" and not (listed and re.fullmatch(r"\S+ .*\.", words)):
                lacking.append(f"{name}.{key}")
    assert lacking == []


def test_only_what_a_protocol_needs_is_required():
    assert protocol_schema()["required"] == ["format", "id", "title", "foreknowledge", "acquire", "endpoints"]


def error_rows():
    """Each code with its cause and remedy. A table without remedies has the one that stands above it."""
    for section in text_of("errors.md").split("\n## "):
        common = re.findall(r"The remedy is the same for all: (.*?\.)", section, re.S)
        for line in re.findall(r"^\| (`.*) \|$", section, re.M):
            codes, *words = line.split(" | ")
            yield from ((code, [*words, *common]) for code in re.findall("`(.*?)`", codes))


def test_the_page_of_errors_has_exactly_the_codes_of_the_source():
    raised = {code for found in find_codes(ROOT / "audit") for code in COMPUTED.get(found, [found])} | UNHASHED
    assert sorted(code for code, _ in error_rows()) == sorted(raised), "Give each code one row in docs/errors.md."


def test_every_code_has_a_cause_and_a_remedy():
    assert [code for code, words in error_rows() if [each.endswith(".") for each in words] != [True, True]] == []


def test_every_code_that_a_test_meets_is_listed():
    """These were seen at run time, so they check the reading of the source."""
    tests = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("tests/**/test_*.py"))
    met = set(re.findall(r'(?:value\.code|problem\.code|\["error"\]\["code"\]) == "([\w-]+)"', tests))
    assert len(met) > 30
    assert met - dict(error_rows()).keys() == set()


def test_codes_are_read_from_the_source(tmp_path):
    (tmp_path / "module.py").write_text(
        "class Fault:\n"
        "    def __init__(self, at, code, problem): ...\n"
        "class Refusal(Fault): ...\n"
        "TABLE = {'in-table': ('It is wrong.', 'Mend it.')}\n"
        "def refuse(problem, code='by-default'): ...\n"
        "def check(name, big):\n"
        "    print('no-error', 'Nor this.')\n"
        "    kind, remedy = 'no-code', 'Mend it.'\n"
        "    yield 'breach', f'{name} is wrong.'\n"
        "    yield Fault(0, code=f'bad-{name}')\n"
        "    raise Refusal('no-place', 'too-big' if big else 'too-small', '')\n"
    )
    assert find_codes(tmp_path) == {"in-table", "by-default", "breach", "bad-{}", "too-big", "too-small"}
