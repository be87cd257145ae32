"""Text that an author pastes must be true, and each format is rendered by the program that it is for."""

import shutil
import subprocess
from typing import Literal, get_args, get_origin

import docx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from audit import registry
from audit.display.table import Table
from audit.report import apa
from audit.report.words import words_for
from tests.lab import Lab
from tests.report.hostile import HOSTILE

LONG_RULE = " or ".join(f"rt == {value}" for value in range(9001, 9030))
PLAN = f"""\
format: 2
id: rt
title: Training speeds answers
foreknowledge: none
acquire: {{external: {{where: consent, private: {{consent: bool}}}}}}
stopping: {{units: {{subject: 43}}}}
columns: {{subject: str, arm: [control, trained], age: float, rt: float}}
unit: subject
labels: {{gap: Gain}}
exclude: {{codes: {LONG_RULE}}}
endpoints:
  gap: {{method: difference, of: rt, between: {{arm: [control, trained]}}, test: welch, where: age < 60}}
  fit: {{method: regression, formula: rt ~ arm * age}}
predictions:
  faster: {{claim: {HOSTILE!r}, criteria: {{above: gap.low > 0}}}}
"""


@pytest.fixture(scope="module")
def data():
    """44 people with five trials each. One has not consented, three are over 60, and two trials have an error code."""
    person = np.arange(44).repeat(5)
    rt = np.random.default_rng(2).normal(500 - 30 * (person % 2), 40)
    rt[[7, 30]] = 9001
    arm, age = np.where(person % 2, "trained", "control"), 20 + person
    return pd.DataFrame({"subject": person, "arm": arm, "age": age, "rt": rt, "consent": person != 43})


@pytest.fixture(scope="module")
def study(tmp_path_factory, data):
    lab = Lab(tmp_path_factory.mktemp("rt"))
    for name in "rt", "later", "dropped":
        lab.study.file(lab.write(f"{name}.yaml", PLAN.replace("id: rt", f"id: {name}").replace("\\\\", "\\")))
    lab.study.note("dropped", "No funds.", kind="withdrawal")
    data.to_csv(lab.root / "data.csv", index=False)
    lab.audit("import", "rt", "data.csv")
    lab.study.adjudicate("rt")
    return lab


@pytest.fixture(scope="module")
def line(data):
    means = data.query("age < 60 and rt < 9000").groupby(["arm", "subject"]).rt.mean()
    test = stats.ttest_ind(means["control"], means["trained"], equal_var=False)
    return f"t({test.df:.2f}) = {test.statistic:.2f}, p {apa.p_value(test.pvalue)}, d = "


def test_the_methods_paragraph_names_test_unit_sizes_exclusions_and_software(study):
    text = study.study.methods("rt")
    for fact in (
        "the mean difference in rt (arm: control minus trained), by Welch's t test",
        "Rows left out of the files were 5 (where is false)",
        "The run gave 215 records and 43 units of subject",
        f"excluded, in turn, 2 records as codes ({LONG_RULE})",
        "only the records where age < 60",
        "It leaves out 15 records and 3 units of subject, and rests on 198 records and 40 units of subject",
        "The unit of analysis is the subject; n = 40",
        f"numpy {np.__version__}",
    ):
        assert fact in text


@pytest.mark.parametrize("form", ["aspredicted", "osf"])
def test_a_form_gives_every_way_of_leaving_records_out_in_full(study, form):
    (answer,) = (each.answer[0] for each in study.study.export("rt", form=form).answers if "xclusion" in each.question)

    assert all(rule in answer for rule in (LONG_RULE, "where: consent", "where age < 60"))


def test_every_built_in_method_and_each_of_its_tests_has_words():
    for name in registry.names("method"):
        model, words = registry.load("method", name), words_for(name)
        assert "is" in words or not model.__module__.startswith("audit."), name
        if (field := model.model_fields.get("test")) and words:
            choices = field.annotation if get_origin(field.annotation) is Literal else get_args(field.annotation)[0]
            assert set(get_args(choices)) == set(words["test"]), name


def test_a_regression_has_a_row_for_each_term(study):
    table, (row,) = study.study.table("endpoint", endpoint="fit"), study.study.adjudicate("rt").endpoints["fit"].rows
    terms = table.to_pandas().set_index("term")

    assert {"intercept", "arm[trained]", "age", "arm[trained]:age"} <= set(terms.index)
    assert terms.p["arm[trained]:age"] == row["arm[trained]:age.p"]
    assert "Note. " in table.render("markdown")


def test_a_latex_table_may_have_no_columns():
    assert Table("Nothing", [], []).render("latex").endswith("\\end{tabular}\n")


def test_no_latex_column_has_a_negative_width():
    assert "{-" not in Table("Wide", [f"column {n}" for n in range(60)], [[1.5] * 60]).render("latex")


@pytest.mark.parametrize(
    ("p", "written"), [(0.0214, "= .021"), (0.0009, "< .001"), (0.001, "= .001"), (0.9999, "> .999"), (0.5, "= .500")]
)
def test_p_values_in_apa_style(p, written):
    assert apa.p_value(p) == written


def test_no_prediction_goes_unreported(study, line):
    rows = study.study.table("hypotheses", style="apa").to_pandas().set_index("Run")

    assert rows.Standing.to_dict() == {"rt": "declared", "later": "not yet run", "dropped": "withdrawn"}
    assert set(rows.Rule) == {"above: gap.low > 0"}
    assert rows.Observed["rt"].startswith("Gain: difference = ")
    assert line in rows.Observed["rt"]


def test_word_reads_the_document_and_a_users_file_is_safe(study, line, tmp_path):
    file = tmp_path / "paper.docx"
    study.audit("table", "hypotheses", "--format", "docx", "--output", file)
    assert " ".join(HOSTILE.split()) in [cell.text for cell in docx.Document(file).tables[0].rows[1].cells]
    study.audit("table", "methods", "--style", "apa", "-o", file)
    results = docx.Document(file).paragraphs[-1]
    assert line in results.text
    assert {"t", "p", "d"} <= {run.text for run in results.runs if run.italic}

    file.write_bytes(b"My own manuscript.")
    assert study.json("table", "methods", "-o", file, status=2)["error"]["code"] == "file-exists"
    assert file.read_bytes() == b"My own manuscript."
    assert "--output" in study.audit("table", "methods", "--format", "docx", status=2).output


def rendered(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return " ".join((folder / "out.md").read_text(encoding="utf-8").replace("\\", "").split())


@pytest.mark.skipif(not shutil.which("quarto"), reason="needs Quarto")
def test_quarto_renders_the_values(study, line, tmp_path):
    study.audit("table", "macros", "-o", tmp_path / "_variables.yml")
    study.audit("table", "hypotheses", "-o", tmp_path / "table.docx")
    names = ["gap.apa", "excluded.codes.records", "used.gap.subject", "faster.verdict", "fit.arm_trained.p"]
    (tmp_path / "_quarto.yml").write_text("project: {type: default}\n")
    (tmp_path / "paper.qmd").write_text("; ".join(f"{{{{< var rt.{name} >}}}}" for name in names) + "\n")
    text = rendered(["quarto", "render", "paper.qmd", "--to", "gfm", "--output", "out.md"], tmp_path)

    assert line in text
    assert f"; 2; 40; held; {study.study.adjudicate('rt').endpoints['fit'].rows[0]['arm[trained].p']:.4g}" in text
    assert "gap.low > 0" in rendered(
        ["quarto", "pandoc", "table.docx", "-t", "plain", "--wrap=none", "-o", "out.md"], tmp_path
    )


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_markdown_renders_the_values_and_stops_at_an_unknown_name(study, line, tmp_path):
    study.audit("table", "macros", "-o", tmp_path / "values.R")
    inline = '`r audit("rt/gap/apa")`; `r audit("rt/excluded/codes/records")`; `r audit("rt/collected/subject")`.'
    (tmp_path / "paper.Rmd").write_text(f'```{{r, include=FALSE}}\nsource("values.R")\n```\n{inline}\n')
    script = 'knitr::knit("paper.Rmd", "out.md"); stopifnot(inherits(try(audit("rt/nothing")), "try-error"))'
    text = rendered(["Rscript", "-e", script], tmp_path)

    assert line in text
    assert text.endswith("; 2; 43.")


@pytest.mark.parametrize(("unit", "test"), [("replicate", "by a paired t test"), ("trial", "by Welch's t test")])
def test_the_paragraph_names_the_test_that_the_data_called_for(lab, unit, test):
    lab.judge(
        lab.coin(
            ("replicates: 200", "replicates: 20, factors: {arm: [a, b]}"),
            ("heads: bool", "heads: float"),
            ("rate, of: heads", f"difference, of: heads, between: {{arm: [a, b]}}, unit: {unit}"),
            code="import random\n\ndef toss(arm, seed):\n    return {'heads': random.Random(seed).random()}\n",
        )
    )

    assert f"(arm: a minus b), {test}, widened for skew." in lab.study.methods()
    assert "or where most units are on both sides" in lab.study.export("coin").markdown()
