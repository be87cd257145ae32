import json
import keyword
from typing import get_args

import jsonschema
import pytest
from ruamel.yaml import YAML

from audit import Study
from audit.cli import COMMANDS
from audit.steps.starting import Template, examples
from tests.lab import COIN, ROOT, Lab


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_the_api_has_the_method(lab, name):
    text = lab.audit(name, "--help").stdout
    assert f"  audit {name}" in text.partition("Example")[2]
    assert max(map(len, text.splitlines())) <= 80
    assert hasattr(Study, f"{name}_" if keyword.iskeyword(name) else name)


def test_unknown_command_gets_a_suggestion(lab):
    assert "`adjudicate`" in lab.audit("adjudcate", status=2).stderr


def test_shell_completion(lab):
    words = {"_AUDIT_COMPLETE": "bash_complete", "COMP_WORDS": "audit adj", "COMP_CWORD": "1"}
    with lab.spawn(env=words) as process:
        assert process.communicate()[0].split() == ["plain,adjudicate"]


@pytest.mark.parametrize("template", get_args(Template))
def test_each_template_works_as_it_is(lab, template):
    draft = lab.json("new", "my-study", "--template", template)["files"][0]
    assert not lab.study.file(draft).warnings
    if template == "import":
        rows = (f"{page}{n},{page},{base + n % 7},yes" for n in range(40) for page, base in (("old", 30), ("new", 25)))
        lab.study.import_("my-study", lab.write("data.csv", "\n".join(["participant,page,seconds,attentive", *rows])))
    else:
        lab.study.run("my-study")
    verdicts = lab.study.adjudicate("my-study")
    assert {each.verdict for each in verdicts.predictions.values()} <= {"held", "failed"}
    assert ("scripted" in verdicts.labels) == (template in ("probe", "evaluation"))
    assert lab.json("new", "my-study", status=2)["error"]["code"] == "file-exists"


def test_schema_agrees_with_the_models(lab):
    schema = lab.json("schema")
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    load = YAML(typ="safe").load
    for file in [*ROOT.glob("protocols/*.yaml"), *ROOT.glob("audit/templates/*/protocol.yaml")]:
        assert [error.message for error in validator.iter_errors(load(file))] == [], file.name
    for old, new in (("title", "titel"), ("rate", "rat"), ("200", "0"), ("bool", "truth"), ("none", "nothing")):
        assert not validator.is_valid(load(COIN.replace(old, new)))
    for name, model in {"Protocol": schema, **schema["$defs"]}.items():
        keys = model.get("properties", {})
        assert [key for key, about in keys.items() if key != "method" and "description" not in about] == [], name


def test_init_copies_an_example_unfiled_and_wires_the_schema(tmp_path):
    lab = Lab(tmp_path, None)
    started = lab.json("init", "new study", "--example", "scale-limits")
    study = Lab(tmp_path / "new study", None)
    assert study.study.status().drafts == started["protocols"]
    assert study.study.file("protocols/R3.yaml").pins == ["sims/__init__.py", "sims/gossip.py"]
    (schema,) = json.loads(study.read(".vscode/settings.json"))["yaml.schemas"]
    assert json.loads(study.read(schema)) == Study.schema()


def test_every_protocol_is_in_one_example():
    listed = examples()
    assert sorted(listed["scale-limits"] + listed["state-encodings"]) == sorted(ROOT.glob("protocols/*.yaml"))


def test_demo(lab, tmp_path):
    text = lab.audit("demo", tmp_path / "demo").stdout
    assert max(len(line) for line in text.splitlines() if str(tmp_path) not in line) <= 80
    assert "\x1b" not in text
    assert text.index("refused:") < text.index("failed product-law") < text.index("held product-law")
    study = Study(tmp_path / "demo")
    first, second = study.adjudicate("R3"), study.adjudicate("R3prime")
    assert first.endpoints["law"].rows[0]["slope.value"] == pytest.approx(0.23, abs=0.08)
    assert second.endpoints["law"].rows[0]["slope.value"] == pytest.approx(1, abs=0.05)
    assert (second.levels, second.standing) == ({"1": "held", "2": "held"}, "prospective")
    assert first.predictions["product-law"].verdict == "failed"
    assert "lost" not in text
    assert "R3prime (held (attempt 2 after 1 failed)):" in study.failures().failures[0].followed[0]


def test_check_gives_status_4_unless_everything_held(lab):
    lab.judge(lab.coin(("> 0.5", "> 0.9")))
    head = lab.git("rev-parse", "HEAD")
    assert "is not above 0.9" in " ".join(lab.audit("adjudicate", "--run", "coin").stdout.split())
    lab.audit("adjudicate", "--run", "coin", "--check", status=4)
    assert lab.git("rev-parse", "HEAD") == head


def test_notes_enter_the_failure_ledger_and_erase_nothing(lab):
    lab.judge(lab.coin())
    lab.audit("note", "coin", "Too easy.", "--kind", "inadequate", "--criterion", "above-half")
    lab.audit("note", "coin", "The coin was bent.", "--kind", "void")
    lab.audit("note", "coin", "Bought a new coin.")
    failures = lab.study.failures().failures
    assert [(each.outcome, each.criterion) for each in failures] == [("inadequate", "above-half"), ("void", None)]
    assert all(each.followed == ["Bought a new coin."] for each in failures)
    assert lab.json("adjudicate", "--run", "coin")["predictions"]["biased"]["verdict"] == "held"
    assert lab.json("note", "coin", "x", "--criterion", "above", status=2)["error"]["code"] == "unknown-criterion"


def test_withdrawn_protocol_is_listed_and_cannot_run(lab):
    lab.study.file(lab.coin())
    lab.study.note("coin", "No time.", kind="withdrawal")
    assert [each.outcome for each in lab.study.failures().failures] == ["withdrawn"]
    assert lab.json("run", "coin", status=3)["error"]["code"] == "withdrawn"


def test_log_shows_what_an_amendment_changed(lab):
    lab.study.file(lab.coin())
    lab.coin(("200", "300"))
    lab.edit("coin.py", "0.7", "0.8")
    lab.audit("file", "coin.yaml", "--amend", "More tosses.")
    changes = lab.study.log("coin").events[1].changes
    assert changes[:4] == ["protocol:", "-design: {replicates: 200}", "+design: {replicates: 300}", "coin.py:"]


def test_custom_endpoint_runs_frozen_and_replays(lab):
    lab.write("mine.py", "def share(columns, seed, scale):\n    return {'value': scale * sum(columns['heads'])}\n")
    custom = "{method: python, function: 'mine.py:share', arguments: {scale: 0.005}, results: [value]}"
    lab.study.file(lab.coin(("{method: rate, of: heads}", custom), ("share.low", "share")))
    lab.study.run("coin")
    lab.write("mine.py", "raise SystemExit")
    value = lab.study.adjudicate("coin").endpoints["share"].rows[0]["value"]
    assert value == pytest.approx(sum(row["heads"] for row in lab.study.records("coin")) / 200)
    assert lab.study.verify().ok
    replayed = lab.study.replay("coin", sample=7)
    assert (replayed.ok, replayed.trials, replayed.custom_calls) == (True, 7, 1)


def test_status_of_a_large_ledger_follows_its_entries(lab, monkeypatch):
    monkeypatch.setattr("audit.steps.status._CACHED_ABOVE", 0)
    lab.study.file(lab.coin())
    assert lab.study.status() == lab.study.status()
    lab.study.run("coin")
    assert lab.study.status().protocols[0].next == "audit adjudicate --run coin"
    lab.git("reset", "-q", "--hard", "HEAD~2")
    assert lab.study.status().protocols[0].next == "audit run coin"


def test_a_draft_is_rehearsed_in_its_own_study_from_another_folder(lab):
    world = "rehearsal: {scenarios: {fair: {columns: {heads: {bernoulli: 0.5}}}}}\ncolumns:"
    lab.write("protocols/coin.yaml", lab.coin(("columns:", world)).read_text(encoding="utf-8"))
    outside = Lab(lab.root.parent / "elsewhere", None)
    assert outside.json("rehearse", "../study/protocols/coin.yaml", "--runs", 20)["runs"] == 20


def test_an_edit_of_the_draft_is_pointed_out(lab):
    lab.study.file(lab.coin())
    lab.edit("coin.yaml", "0.5", "0.9")
    assert "coin.yaml has changed since it was filed" in lab.audit("run", "coin").stderr
