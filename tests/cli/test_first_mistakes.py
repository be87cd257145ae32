"""Mistakes that a newcomer makes in a first plan. Each message says what to write."""

import pytest

from tests.docs.test_pages import blocks

PLAN = blocks("docs/how-to/repeated-measures.md")[0][1]
SOURCE = PLAN[PLAN.index("acquire:") : PLAN.index("records:")]
RULE = 'fit(term="prime[related]:word[rare]").high < 0'
SCENARIO = "{records: 60}\nrehearsal: {scenarios: {null: {columns: {rt: 1, correct: {bernoulli: 1}}}}}"


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("foreknowledge: none\n", "", "one of: none, related, unseen, seen"),
        ("    claim: A related", "    # A related", "The prediction, in words"),
        ("{units: {participant: 60}}", "60", "Its keys are: records, units"),
        ("{units: {participant: 60}}", SCENARIO, "`stopping: {units: {participant: N}}`"),
        ("      faster:", "      -", "Name each entry"),
        (SOURCE, "acquire: data.csv\n", "`acquire: external`"),
        (SOURCE, "acquire: {csv: data.csv}\n", "`acquire: external`"),
        ("rt: float", "key.rt: float", "`rename` under `external`"),
        ("[common, rare]", "common, rare", "square brackets"),
        ("method: regression", "method: t-test", "Did you mean `difference`?"),
        ("method: regression", "method: lmer", "Did you mean `regression`?"),
        ("    method: regression\n", "", "one of: "),
        ("(1 + prime * word | participant)", "Error(participant)", "`method: anova`"),
        (RULE, "fit.p < 0.05", '`fit(term="prime:word").p`'),
        (RULE, "fit.prime:word.p < 0.05", '`fit(term="a:b").p`'),
        ("rt < 0.1", "rt < 0.1 || rt > 3", "Write `and`, `or` and `not`"),
        ("< 0.6", "< 60%", "as a share"),
        ("by=participant", "participant", "`by=participant`"),
        ("{units: {participant: 60}}", "{units: 60}", "such as `{subject: 40}`"),
        ("rt < 0.1", "correct == FALSE", "Write `true` or `false`"),
        ("rt < 0.1", "rt ≤ 0.1", "Write `<=` for `≤`"),
        ("rt < 0.1", "rt == NA", "`missing(x)`"),
    ],
    ids=lambda text: text[:20],
)
def test_the_message_leads_to_the_fix(lab, old, new, advice):
    assert old in PLAN
    lab.write("plan.yaml", PLAN.replace(old, new))
    assert advice in " ".join(lab.audit("check", "plan.yaml", status=2).stderr.split())


def test_a_file_is_given_where_an_id_is_wanted(lab):
    lab.study.file(lab.coin())
    assert "filed under. Did you mean `coin`?" in lab.audit("run", "coin.yaml", status=3).stderr
    lab.write("a.csv", "heads\n1\n")
    assert "where an id is needed" in lab.audit("import", "a.csv", "a.csv", status=3).stderr


@pytest.mark.parametrize("typed", ["coin", "coin.yml", "con.yaml", "protocols/coin.yaml"])
def test_a_mistyped_draft_is_found(lab, typed):
    draft = lab.coin()
    if "/" in typed:
        lab.write(typed, draft.read_text())
        draft.unlink()
    meant = typed if "/" in typed else "coin.yaml"
    for command in "check", "rehearse":
        assert f"Did you mean {meant}?" in lab.audit(command, typed.removeprefix("protocols/"), status=2).stderr


def test_a_run_is_named_with_or_without_its_option(lab):
    lab.judge(lab.coin())
    assert lab.json("adjudicate", "coin") == lab.json("adjudicate", "--run", "coin")
    assert "Name one run" in lab.audit("adjudicate", status=2).stderr
    assert "Name one run" in lab.audit("adjudicate", "coin", "--run", "other", status=2).stderr


ARMS = """\
format: 1
id: arms
title: Two arms
foreknowledge: none
design: {factors: {arm: [new, old]}, replicates: 2}
acquire: external
columns: {cured: bool, subject: int}
unit: record
missing: {drop: 0.2}
endpoints:
  old: {method: rate, of: cured, where: arm == "old"}
  gap: {method: difference, of: cured, between: {arm: [new, old]}, margin: 0.05}
predictions:
  alike: {claim: The arms are alike., criteria: {close: gap.margin_p < 0.05}}
"""


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("drop: 0.2", "drop: 20", "For 20%, write 0.2."),
        ("margin: 0.05", "margin: 5", "For 5%, write 0.05."),
        ("{arm: [new, old]}, margin", "arm, margin", "`{column: [a, b]}`"),
        ('== "old"', "== old", 'Text goes in quotes: `"old"`'),
    ],
)
def test_one_mistake_gives_one_message(lab, old, new, advice):
    lab.study.check(lab.write("arms.yaml", ARMS))
    lab.write("arms.yaml", ARMS.replace(old, new))
    (problem,) = lab.json("check", "arms.yaml", status=2)["error"]["problems"]
    assert advice in problem["remedy"]


def test_a_column_that_only_the_names_of_files_hold(lab):
    lab.study.file(lab.write("arms.yaml", ARMS))
    for subject in 1, 2:
        lab.write(f"data/{subject}.csv", f"arm,cured\nnew,1\nold,{subject - 1}\n")
    assert "`from_path`" in lab.audit("import", "arms", "data", status=2).stderr


def test_an_item_s_field_is_named_bare_in_a_prompt(lab):
    lab.study.new("sums", template="evaluation")
    lab.edit(next(lab.root.rglob("*.jinja")), "item.question", "question")
    assert "Write `item.question`." in lab.audit("check", "protocols/sums.yaml", status=2).stderr


def test_a_factor_is_not_taken_for_a_slope_that_is_spelt_like_it(lab):
    fits = """endpoints:
  seen: {method: regression, formula: cured ~ arm + age, family: binomial}
  fit: {method: imputed, from: seen, impute: [age], using: [arm, cured]}
"""
    plan = ARMS.replace("subject: int", "age: float").replace("endpoints:\n", fits)
    lab.write("arms.yaml", plan.replace("gap.margin_p < 0.05", "fit.arm.high < 0"))
    assert '`fit(term="arm[old]").high`' in lab.audit("check", "arms.yaml", status=2).stderr


def test_a_pattern_in_double_quotes(lab):
    lab.write("plan.yaml", 'title: "#### (\\d+)"\n')
    assert "single quotes" in lab.audit("check", "plan.yaml", status=2).stderr


def test_a_refused_import_says_how_to_change_the_plan_and_that_an_edit_alone_does_not(lab):
    lab.study.file(lab.write("arms.yaml", ARMS))
    lab.write("a.csv", "arm,healed,subject\nnew,1,1\nnew,0,2\nold,0,3\nold,1,4\n")
    said = " ".join(lab.audit("import", "arms", "a.csv", status=2).stderr.split())
    assert "--amend REASON" in said
    assert "has changed" not in said
    lab.edit("arms.yaml", "acquire: external", "acquire: {external: {rename: {healed: cured}}}")
    assert "arms.yaml has changed since it was filed" in lab.audit("import", "arms", "a.csv", status=2).stderr
    lab.audit("file", "arms.yaml", "--amend", "The column's name")
    assert "has changed" not in lab.audit("import", "arms", "a.csv").stderr


def test_a_draft_like_a_file_takes_the_options_that_its_errors_ask_for(lab):
    lab.write("pilot.csv", "Patient ID;Größe\nA1;1,234\nA2;1,567\n".encode("cp1252"))
    assert "--encoding" in lab.audit("new", "trial", "--like", "pilot.csv", status=2).stderr
    lab.audit("new", "trial", "--like", "pilot.csv", "--encoding", "cp1252", "--decimal", ",")
    assert ": float" in lab.read("protocols/trial.yaml")
    assert "unit: Patient_ID" in lab.read("protocols/trial.yaml")


def test_a_draft_like_a_file_lists_a_level_once_whatever_its_case(lab):
    lab.write("pilot.csv", "arm,age\nNew,1\nnew ,2\nNew,3\nOld,4\nOld,5\n")
    lab.study.new("trial", like="pilot.csv")
    assert 'arm: ["New", "Old"]' in lab.read("protocols/trial.yaml")


def test_a_row_too_many(lab):
    lab.study.file(lab.write("arms.yaml", ARMS))
    lab.write("a.csv", "arm,cured,subject\nnew,1,1\nnew,0,2\nold,0,3\nold,1,4\nold,1,4\n")
    assert "`unique`" in lab.json("import", "arms", "a.csv", status=2)["error"]["remedy"]


def test_a_script_s_placeholder_without_quotes_and_its_unlisted_file(lab):
    lab.write("bias.txt", "0.7")
    script = "print('{\"heads\": %d}' % (float(open('bias.txt').read()) > 0.5))"
    lab.coin(("{python: coin.py:toss}", "{command: [python, coin.py, {seed}]}"), code=script)
    assert 'in quotes: "{seed}"' in lab.audit("check", "coin.yaml", status=2).stderr
    lab.edit("coin.yaml", "{seed}", '"{seed}"')
    (error,) = lab.json("try", "coin.yaml", status=5)["errors"]
    assert "list it under `pins`" in error["problem"]


def test_a_filed_package_that_is_not_installed(lab):
    lab.study.file(lab.coin(("columns:", "environment: {packages: {absent-here: 1.2.3}}\ncolumns:")))
    assert "pip install absent-here==1.2.3" in lab.json("run", "coin", status=3)["error"]["remedy"]


def test_a_repair_after_a_revert_names_each_file_once(lab):
    lab.judge(lab.coin())
    lab.git("revert", "--no-edit", "HEAD")
    rewritten = lab.study.repair().rewritten
    assert len(rewritten) == len(set(rewritten)) > 1
