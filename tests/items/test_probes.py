"""Items in a probe."""

import json

import pytest

from audit.errors import InputError
from tests.items.questions import ITEMS, codes, jsonl
from tests.sources.probe import drafts

AGENT = "def reply(prompt, seed):\n    return f'#### {int(prompt.split()[1][:-1]) // 2 * 2}'\n"


def write(lab, template="{{ item.question }} {{ item.choices | join(',') }}", target="gold", **top):
    lab.write("test.jsonl", jsonl(ITEMS))
    top = {
        "design": {"items": {"file": "test.jsonl", "id": "id", "keep": "topic"}, "replicates": 2},
        "columns": {"correct": "bool"},
        "endpoints": {"give": {"method": "rate", "of": "correct"}},
        **top,
    }
    score = {"correct": {"extract": "#### (.*)", "match": "number", "target": target}}
    return drafts.write(lab, template=template, agent=AGENT, answer=None, score=score, top=top)


def test_a_private_test_set_is_asked_scored_and_verified_and_never_reaches_git(lab):
    assert "items-published" in codes(lab, write(lab))
    lab.judge(write(lab, records="hashed"))
    assert [record["correct"] for record in drafts.records(lab)[::2]] == [n % 2 == 0 for n in range(40)]
    assert drafts.attempts(lab)[0][0].prompt.startswith("SECRET")
    assert lab.study.replay("ask").ok
    (lab.root / "test.jsonl").unlink()
    score = {"correct": {"extract": "(\\d+)", "match": "exact", "target": "gold"}}
    again = {**drafts.draft(), "id": "again", "design": {}, "acquire": {"reuse": "ask", "score": score}}
    again |= {"columns": {}, "endpoints": {"give": {"method": "rate", "of": "correct"}}, "foreknowledge": "seen"}
    assert lab.judge(lab.write("again.yaml", json.dumps(again))).endpoints["give"].rows[0]["value"] == 0.5
    lab.audit("verify")
    lab.git("add", "-A")
    assert "SECRET" not in lab.git("log", "--all", "-p") + lab.git("diff", "--cached")


@pytest.mark.parametrize(
    ("keys", "meant"), [({"template": "{{ item.qestion }}"}, "question"), ({"target": "glod"}, "gold")]
)
def test_a_misspelt_field_is_refused(lab, keys, meant):
    with pytest.raises(InputError, match=f"Did you mean `{meant}`"):
        lab.study.check(write(lab, **keys))
