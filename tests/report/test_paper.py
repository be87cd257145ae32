import csv
import io
import shutil
import subprocess
import zipfile
from typing import get_args

import pytest

from audit.report.forms import UNANSWERED
from audit.report.paper import TableKind
from tests.lab import Lab
from tests.report.hostile import HOSTILE


def arguments(kind):
    return ["table", kind, *{"endpoint": ["words", "--run", "grid"], "composition": ["--run", "grid"]}.get(kind, [])]


def test_csv_keeps_every_digit_and_runs_no_formula(judged):
    rows = list(csv.DictReader(io.StringIO(judged.audit(*arguments("endpoint"), "--format", "csv").stdout)))
    assert [row["word"] for row in rows] == [f"'{HOSTILE}", "plain"]
    assert [float(row["value"]) for row in rows] == list(judged.study.adjudicate("grid").to_pandas("words")["value"])
    assert f",'{HOSTILE}," in judged.audit("records", "grid").stdout


def test_markdown_keeps_its_columns(judged):
    lines = judged.audit("table", "deviations").stdout.splitlines()
    assert len({line.replace("\\|", "").count("|") for line in lines}) == 1
    assert "<script>" not in lines[2]
    assert "after results were known" in lines[2]
    assert "Added a plot." in judged.audit("table", "unregistered").stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_and_the_macros_hold_the_values(judged, tmp_path):
    parts = [
        judged.audit(*arguments(kind), "--format", "latex").stdout
        for kind in (*get_args(TableKind), "macros", "methods")
    ]
    show = r"\typeout{VERDICT=\audit{grid/flat/verdict}} \audit{grid/fit/dose.value} \audit{grid/lattice/k=5,N=10/low}"
    body = "\n\n".join([*parts, show])
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1500:].decode(errors="replace")
    assert b"VERDICT=failed" in done.stdout
    assert f"{judged.study.adjudicate('grid').endpoints['fit'].rows[0]['dose.value']:.4g}" in parts[-2]


def test_methods_tell_what_ran(judged):
    methods = judged.study.methods("grid")
    for fact in (judged.ledger.filings["grid"].entry.document, "18 cells", "108 records", "flat (failed)", "numpy"):
        assert fact in methods


@pytest.mark.parametrize(("form", "questions"), [("aspredicted", 9), ("osf", 22)])
def test_forms_mark_what_the_protocol_cannot_answer(judged, form, questions):
    filled = judged.study.export("grid", form=form)
    text = judged.audit("export", "grid", "--form", form).stdout
    assert len(filled.answers) == questions
    assert text.count(UNANSWERED) == sum(not each.answer for each in filled.answers) > 0
    assert judged.ledger.filings["grid"].entry.document in text
    assert "<script>" not in text


def test_bundle_is_reproducible_anonymous_and_verifies_without_git(judged, tmp_path):
    judged.git("clone", "-q", ".", tmp_path / "clone")
    first = judged.study.bundle(tmp_path / "a.zip")
    assert Lab(tmp_path / "clone", None).study.bundle(tmp_path / "b.zip").sha256 == first.sha256
    with zipfile.ZipFile(first.path) as archive:
        archive.extractall(tmp_path / "reader")
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(secret.encode() in content for secret in ("Test Lab", "lab@example", str(judged.root)))
    found = Lab(tmp_path / "reader", None).study.verify()
    assert (found.ok, found.verdicts.status, found.history.status) == (True, "passed", "not checked")


def test_bundle_refuses_to_carry_a_name_from_the_users_own_code(lab):
    lab.study.file(lab.coin(code="# Written by Test Lab\ndef toss(seed): pass\n"))
    assert lab.json("bundle", status=2)["error"]["code"] == "not-anonymous"
    assert not (lab.root / "study.zip").exists()
    assert lab.json("bundle", "--identified")["files"] == 7


def test_results_show_in_notebooks_and_convert_to_pandas(judged):
    study = judged.study
    for result in (study.adjudicate("grid"), study.status(), study.failures(), study.log(), study.verify()):
        assert result._repr_html_().count("<tr>") == len(result.to_pandas()) + 1
        assert "<script>" not in result._repr_html_()
    assert study.records("grid").to_pandas().shape == (108, 6)


def test_a_void_repeat_says_so_in_macros_and_tables(lab):
    lab.judge(lab.coin())
    lab.study.run("coin", again="Hoping.")
    lab.study.adjudicate("coin.2")
    lab.study.note("coin.2", "Bent.", kind="void")
    assert r"coin.2/standing\endcsname{prospective, repeat, void, attempt 2}" in lab.study.macros()
    assert (
        "coin.2 (prospective, repeat, void, attempt 2)"
        in lab.audit("table", "endpoint", "share", "--run", "coin.2").stdout
    )
    assert "share.low > 0.5" in lab.audit("export", "coin").stdout


def test_wide_letters_fit_the_terminal(lab):
    lab.study.file(lab.coin(("The coin favours heads", "硬" * 90)))
    text = lab.audit("status").stdout
    assert text.count("硬") == 90
    assert max(len(line) + line.count("硬") for line in text.splitlines()) <= 80
