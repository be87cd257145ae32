"""A small survey, and a search of everything that git holds."""

import subprocess
import zipfile

SURVEY = """\
format: 1
id: survey
title: Scores are above 50
foreknowledge: none
design: {factors: {arm: [a, b]}}
stopping: {records: [1, 100]}
acquire: external
records: hashed
columns: {who: id, score: float}
unit: who
endpoints:
  each: {method: mean, of: score, by: who, unit: record}
  overall: {method: mean, of: score}
predictions:
  high:
    claim: The mean is above 50.
    criteria:
      above: overall.value > 50
  positive:
    claim: Everyone scores.
    criteria:
      all: all(each.value > 0)
"""
# Twelve people with two equal rows each. Their scores have digits that no summary shares.
SCORES = {
    f"person{number:02}@example.org": round(51 + number + 0.731937 * (number + 1) ** 0.5, 6) for number in range(12)
}
FIRST, SECOND, *_, LAST = SCORES


def table(scores=SCORES):
    rows = (f"{who},{'ab'[place % 2]},{score!r}\n" * 2 for place, (who, score) in enumerate(scores.items()))
    return "who,arm,score\n" + "".join(rows)


def draft(lab, *replacements):
    text = SURVEY
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return lab.write("survey.yaml", text)


def imported(lab, *replacements, scores=SCORES):
    name = lab.study.file(draft(lab, *replacements)).id
    data = lab.root.parent / "data.csv"
    data.write_text(table(scores), encoding="utf-8")
    return lab.study.import_(name, data)


def after_the_others(text):
    return "predictions:\n", f"  {text}\npredictions:\n"


def in_git(lab):
    """Every object, reachable or not, after the user has added whatever git would take."""
    lab.git("add", "-A")
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=lab.root).decode(
        "latin-1"
    )


def published(lab):
    report, bundle = lab.root.parent / "report.html", lab.root.parent / "study.zip"
    lab.study.report(report)
    lab.study.bundle(bundle)
    with zipfile.ZipFile(bundle) as archive:
        packed = b"".join(map(archive.read, archive.namelist())).decode()
    shown = [lab.audit(*command).stdout for command in (["status"], ["log"], ["failures"])]
    return "".join([in_git(lab), report.read_text(encoding="utf-8"), packed, *shown])
