"""Items, from the file to a verified run."""

import csv
import io
import json
import random
import sys

import polars as pl
import pytest
from scipy import stats

from audit.errors import InputError, RefusalError
from audit.protocol.design import Design, Trials
from tests.items.questions import ITEMS, codes, jsonl
from tests.trust.scenes import forge, found, rewrite_records

CODE = """\
def answer(model, item, seed):
    return {"correct": int(item["gold"]) % 5 < {"big": 4, "small": 2}[model]}
"""


def write(lab, items=None, design=(), **top):
    if not (lab.root / "test.jsonl").exists():
        lab.write("test.jsonl", jsonl(ITEMS))
    lab.write("model.py", CODE)
    keys = {"file": "test.jsonl", "id": "id", "keep": ["gold", "topic"], **(items or {})}
    protocol = {
        "format": 2,
        "id": "eval",
        "title": "Big is better",
        "foreknowledge": "none",
        "design": {"items": keys, "factors": {"model": ["big", "small"]}, **dict(design)},
        "acquire": {"python": "model.py:answer"},
        "columns": {"correct": "bool"},
        "endpoints": {"gap": {"method": "difference", "of": "correct", "between": {"model": ["big", "small"]}}},
        "predictions": {"better": {"claim": "Big is better.", "criteria": {"ahead": "gap.low > 0"}}},
        **top,
    }
    return lab.write(f"{protocol['id']}.yaml", json.dumps(protocol))


def ran(lab, draft):
    name = lab.study.file(draft).id
    lab.study.run(name)
    return list(lab.study.records(name))


def test_every_cell_gets_every_item_and_the_item_is_the_unit(lab):
    gap = {"method": "difference", "of": "correct", "between": {"model": ["big", "small"]}, "test": "paired-t"}
    judged = lab.judge(write(lab, design={"replicates": 3}, endpoints={"gap": gap}))
    records = list(lab.study.records("eval"))
    assert [(r["item"], r["gold"], r["topic"], r["replicate"], r["model"]) for r in records] == [
        (item["id"], item["gold"], item["topic"], replicate, model)
        for item in ITEMS
        for replicate in range(3)
        for model in ("big", "small")
    ]
    assert len({record["seed"] for record in records}) == 240
    expected = stats.ttest_rel([float(n % 5 < 4) for n in range(40)], [float(n % 5 < 2) for n in range(40)])
    assert judged.endpoints["gap"].rows[0]["p"] == pytest.approx(expected.pvalue)
    assert judged.predictions["better"].verdict == "held"
    assert lab.study.replay("eval").ok
    assert "SECRET" not in lab.git("log", "--all", "-p")
    (lab.root / "test.jsonl").unlink()
    lab.audit("verify")


@pytest.mark.parametrize("name", ["test.csv", "test.json", "test.parquet"])
def test_any_format_gives_the_same_items(lab, name):
    text = io.StringIO()
    writer = csv.DictWriter(text, ITEMS[0])
    writer.writeheader()
    writer.writerows(ITEMS)
    pl.DataFrame(ITEMS).write_parquet(packed := io.BytesIO())
    lab.write(name, {"csv": text.getvalue(), "json": json.dumps(ITEMS), "parquet": packed.getvalue()}[name[5:]])
    records = ran(lab, write(lab, {"file": name, "where": "gold >= 10 and topic == 'b'"}))
    assert [(r["item"], r["gold"]) for r in records[::2]] == [(f"q{n}", n) for n in range(11, 40, 2)]


def test_ids_that_differ_as_text_stay_apart_and_columns_can_type_a_kept_field(lab):
    lab.write("ids.csv", "id,gold,topic\n" + "".join(f"{'0' * n}1,{n}.0,a\n" for n in range(20)))
    columns = {"correct": "bool", "gold": "int", "topic": ["a", "b"]}
    records = ran(lab, write(lab, {"file": "ids.csv"}, columns=columns))
    assert [(r["item"], repr(r["gold"])) for r in records[:6:2]] == [("1", "0"), ("01", "1"), ("001", "2")]
    lab.audit("verify")


def test_a_sample_depends_on_its_seed_and_not_on_the_order_of_the_file(lab):
    def taken(name, **keys):
        return {record["item"] for record in ran(lab, write(lab, {"sample": 20, **keys}, id=name))}

    first = taken("a")
    lab.write("turned.jsonl", jsonl(ITEMS[::-1]))
    assert len(first) == 20
    assert first == taken("b", file="turned.jsonl") != taken("c", seed=1)
    assert first < taken("d", sample=30)


def test_a_command_gets_the_whole_item(lab):
    lab.write("say.py", "import json\nprint(json.dumps({'correct': json.loads(input())['item']['choices'][1] == 3}))")
    keys = {"acquire": {"command": [sys.executable, "say.py"]}, "predictions": {}}
    records = ran(lab, write(lab, {"id": None, "where": "gold < 4"}, **keys))
    assert [(r["item"], r["correct"]) for r in records[::2]] == [(1, False), (2, False), (3, True), (4, False)]


@pytest.mark.parametrize(
    ("keys", "rows", "code", "said"),
    [
        ({"file": "nothing.jsonl"}, ITEMS, "missing-file", "nothing.jsonl"),
        ({"keep": ["glod"]}, ITEMS, "unknown-column", "Did you mean `gold`"),
        ({"where": "topic > 3"}, ITEMS, "wrong-type", "where"),
        ({"where": "gold >"}, ITEMS, "bad-expression", "where"),
        ({"where": "gold > 99"}, ITEMS, "bad-items", "Only 0 items pass"),
        ({"sample": 41}, ITEMS, "bad-items", "Only 40 items"),
        ({}, [*ITEMS, ITEMS[3]], "duplicate-item", "Items 4 and 41"),
        ({}, [*ITEMS, {"gold": 1}], "bad-items", "Item 41 has no `id`"),
        ({"keep": ["model"]}, [{**item, "model": "x"} for item in ITEMS], "name-taken", "`model`"),
        ({}, [ITEMS[0], 3], "not-a-record", "test.jsonl"),
    ],
)
def test_mistakes_are_refused_before_filing(lab, keys, rows, code, said):
    lab.write("test.jsonl", jsonl(rows))
    with pytest.raises(InputError) as caught:
        lab.study.file(write(lab, keys))
    assert code in caught.value.code
    assert said in str(caught.value)
    assert "SECRET" not in str(caught.value)


def test_a_changed_file_blocks_the_run(lab):
    lab.study.file(write(lab))
    lab.edit("test.jsonl", "SECRET 3", "EASIER 3")
    with pytest.raises(RefusalError, match=r"test\.jsonl"):
        lab.study.run("eval")


def test_a_sealed_file_allows_one_protocol(lab):
    draft = write(lab)
    lab.audit("seal", "test", "test.jsonl")
    ran(lab, draft)
    with pytest.raises(RefusalError):
        ran(lab, write(lab, {"sample": 20}, id="again"))


def test_the_user_is_told_before_a_test_set_reaches_git(lab):
    assert "items-published" in codes(lab, write(lab))
    assert "items-published" not in codes(lab, write(lab, {"keep": []}))
    assert "items-published" not in codes(lab, write(lab, records="stored"))
    assert "items-in-git" in codes(lab, draft := write(lab, records="hashed"))
    lab.write(".gitignore", "test.jsonl\n")
    assert not codes(lab, draft) & {"items-in-git", "items-published"}
    lab.git("add", "-f", "test.jsonl")
    lab.git("commit", "-m", "Add the test set")
    assert "items-in-git" in codes(lab, draft)


def test_a_reuse_has_the_items_columns_without_the_file(lab):
    lab.judge(write(lab))
    (lab.root / "test.jsonl").unlink()
    endpoints = {"share": {"method": "rate", "of": "correct", "by": ["model", "topic"]}}
    keys = {"format": 2, "id": "topics", "title": "By topic", "foreknowledge": "seen", "endpoints": endpoints}
    judged = lab.judge(lab.write("topics.yaml", json.dumps({**keys, "acquire": {"reuse": "eval"}})))
    assert [row["value"] for row in judged.endpoints["share"].rows] == [0.8, 0.8, 0.4, 0.4]
    lab.audit("verify")


def test_verify_finds_records_that_were_moved_to_another_item(lab):
    ran(lab, write(lab))

    def move(lines):
        return [lines[0].replace(b"q00", b"q01"), *lines[1:]]

    forge(lab, close=lambda close: rewrite_records(lab, close, move))
    assert "wrong-items" in set().union(*found(lab).values())


def test_an_import_must_hold_every_filed_item_and_gains_the_kept_fields(lab):
    rows = [
        f"{model},q{n:02},{n % 5 < right}" for model, right in (("big", 4), ("small", 2)) for n in range(39, -1, -1)
    ]
    whole = lab.write("all.csv", "\n".join(["model,item,correct", *rows]))
    # The total is right, but one item stands in for another.
    swapped = lab.write("some.csv", whole.read_text().replace("small,q07", "small,q05"))
    draft = write(lab, {"where": "gold < 30"}, acquire="external", foreknowledge="unseen")
    assert lab.json("try", draft, whole)["size"] == 60
    lab.study.file(draft)
    with pytest.raises(InputError, match="`q05` does not have its planned records"):
        lab.study.import_("eval", swapped)
    assert lab.study.import_("eval", whole).left_out == {"not a filed item": 20}
    assert list(lab.study.records("eval"))[3] == {
        "model": "small",
        "item": "q01",
        "gold": 1,
        "topic": "b",
        "correct": True,
    }
    assert lab.study.adjudicate("eval").endpoints["gap"].rows[0]["value"] == pytest.approx(0.4)
    lab.audit("verify")


def test_a_rehearsal_counts_items(lab):
    world = {"correct": {"bernoulli": "0.8 if model == 'big' else 0.6"}}
    rehearsed = lab.json("rehearse", write(lab, rehearsal={"scenarios": {"gap": {"columns": world}}}), "--power", 0.8)
    # Two independent shares of 0.8 and 0.6 need about 80 each.
    assert 60 < rehearsed["scenarios"]["gap"]["predictions"]["better"]["needed"] < 110


def test_a_tryout_takes_other_items_before_another_replicate(lab):
    tried = lab.json("try", write(lab, design={"replicates": 3}), "--limit", 6)
    assert [record["item"] for record in tried["records"]] == ["q00", "q00", "q01", "q01", "q02", "q02"]


def test_a_record_names_its_trial_without_the_items():
    chance = random.Random(1)
    for _ in range(200):
        facts = {"count": chance.randrange(1, 10**6), "fields": [], "columns": {}, "filtered": {}, "labels": ""}
        keys = {
            "items": {"file": "x", "found": {**facts, "last_draw": None}},
            "factors": {"a": [1, 2, 3], "b": ["x", "y"]},
            "replicates": chance.randrange(1, 4),
            "paired": chance.sample(["a", "b"], chance.randrange(3)),
        }
        trials = Trials(Design.model_validate(keys), chance.randrange(10**9), chance.randrange(4))
        for index in (0, trials.count - 1, chance.randrange(trials.count)):
            assert trials.index_of(trials.label(index)) == index
