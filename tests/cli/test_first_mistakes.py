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
