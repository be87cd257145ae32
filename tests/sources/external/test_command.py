import json
import shutil

import pytest

from tests.formats.reading import protocol_text

DESIGN = "design: {factors: {arm: [a, b]}, replicates: 2}"
NAMES = ("ann", "bo", "cy", "di")
DATA = "arm,x,email\na,1,ann@example.org\na,,bo@example.org\nb,3,cy@example.org\nb,4,di@example.org\n"


def filed(lab, external="{}", rest=DESIGN, columns="{x: int}"):
    lab.audit("file", lab.write("survey.yaml", protocol_text(columns, external, rest)))
    lab.write("data.csv", DATA)


def verdict(lab, run="survey"):
    return lab.json("adjudicate", "--run", run)["predictions"]["some"]["verdict"]


def test_an_import_is_one_commit_that_stores_only_declared_columns(lab):
    filed(lab, "{private: [email], unique: {by: email}}", columns="{x: int, email: str}")
    commits = len(lab.git("log", "--oneline").splitlines())
    run = lab.json("import", "survey", "data.csv")
    assert (run["state"], run["standing"], run["records"], run["missing"]) == ("complete", "declared", 4, {"x": 1})
    assert len(lab.git("log", "--oneline").splitlines()) == commits + 1
    assert json.loads(lab.ledger.run("survey").records.read_text().splitlines()[0]) == {"arm": "a", "x": 1}
    assert verdict(lab) == "held"
    history = lab.git("log", "-p", "--format=%s")
    assert not any(secret in history for secret in ("ann@", "data.csv", str(lab.root)))
    lab.audit("verify")


@pytest.mark.parametrize(
    ("old", "new", "code", "facts"),
    [
        ("b,3", "a,3", "wrong-size", "arm=a has 3; arm=b has 1"),
        ("b,3,cy@example.org\n", "", "wrong-size", "There are 3 records, and the protocol plans 4"),
        ("b,3", "c,3", "unknown-level", "Row 4, column `arm`: `c`"),
        ("b,3", "b,three", "wrong-type", "Row 4, column `x`: `three`"),
    ],
)
def test_a_refused_import_changes_nothing(lab, old, new, code, facts):
    filed(lab)
    lab.edit("data.csv", old, new)
    before = lab.snapshot()
    error = lab.json("import", "survey", "data.csv", status=2)["error"]
    assert error["code"] == code
    assert facts in json.dumps(error)
    assert lab.snapshot() == before


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("stopping: {records: 4}", 0),
        ("stopping: {records: [5, 9]}", 2),
        ("stopping: {records: [2, 3]}", 2),
        ("design: {factors: {arm: [a, b]}, replicates: 3}\nstopping: {records: [4, 6]}", 0),
        ("design: {factors: {arm: [a, b, c, d]}, replicates: 1}\nstopping: {records: 4}", 2),
        ("design: {factors: {arm: [a, b]}, replicates: 1}\nstopping: {records: 4}", 0),
    ],
)
def test_the_size_under_a_rule_for_records(lab, rest, status):
    filed(lab, rest=rest)
    lab.audit("import", "survey", "data.csv", status=status)


@pytest.mark.parametrize("data", [DATA, DATA + "b,5,ed@example.org\n"])
def test_a_deviation_never_holds(lab, data):
    filed(lab)
    run = lab.json("import", "survey", lab.write("data.csv", data), "--deviation", "We went on recruiting")
    assert run["state"] == "outside-rule"
    assert run["reason"].startswith("We went on recruiting")
    assert verdict(lab) == "inconclusive"
    lab.audit("verify")


def test_a_second_import_needs_a_reason_and_does_not_replace_the_first(lab):
    filed(lab)
    lab.audit("import", "survey", "data.csv")
    lab.edit("data.csv", "b,3", "b,9")
    assert lab.json("import", "survey", "data.csv", status=3)["error"]["code"] == "already-run"
    run = lab.json("import", "survey", "data.csv", "--again", "A second site")
    assert (run["run"], run["counts"]) == ("survey.2", False)


def test_the_gate_comes_before_the_data(lab):
    filed(lab)
    assert lab.json("import", "other", "data.csv", status=3)["error"]["code"] == "unfiled"
    assert lab.json("import", "survey", "absent.csv", status=2)["error"]["code"] == "unreadable-file"
    lab.edit("protocols/survey.yaml", "> 1", "> 0")
    assert lab.json("import", "survey", "data.csv", status=3)["error"]["code"] == "protocol-changed"
    lab.audit("file", lab.coin())
    assert lab.json("import", "coin", "data.csv", status=2)["error"]["code"] == "not-external"


@pytest.mark.parametrize(("before", "standing"), [(True, "retrospective"), (False, "declared")])
def test_data_that_git_held_before_the_filing(lab, before, standing):
    def commit():
        lab.git("add", lab.write("old-name.csv", DATA))
        lab.git("commit", "-m", "Data")

    for step in (commit, lambda: filed(lab))[:: 1 if before else -1]:
        step()
    assert lab.json("import", "survey", "data.csv")["standing"] == standing


def test_the_same_data_under_a_later_protocol_are_post_hoc(lab):
    filed(lab)
    lab.audit("import", "survey", "data.csv")
    lab.audit("file", lab.write("b.yaml", protocol_text("{x: float}", rest=DESIGN).replace("id: survey", "id: later")))
    assert lab.json("import", "later", "data.csv")["standing"] == "post-hoc"


def test_hashed_records_stay_out_of_git_and_verify_when_absent(lab):
    filed(lab, "{records: hashed}")
    lab.audit("import", "survey", "data.csv")
    assert verdict(lab) == "held"
    lab.git("add", "ledger")
    assert "records.jsonl" not in lab.git("ls-files")
    shutil.rmtree(lab.ledger.run("survey").folder)
    assert "not checked" in lab.audit("verify").stdout


@pytest.mark.parametrize(("measured", "standing"), [("x", "declared"), ("x / age", "retrospective")])
def test_a_joined_table_counts_as_data_only_if_it_is_measured(lab, measured, standing):
    lab.git("add", lab.write("people.csv", "email,age\n" + "".join(f"{n}@example.org,30\n" for n in NAMES)))
    lab.git("commit", "-m", "Participants")
    text = protocol_text("{x: int, age: int}", "{join: email}", DESIGN).replace("of: 1", f"of: {measured}")
    lab.audit("file", lab.write("survey.yaml", text))
    assert lab.json("import", "survey", lab.write("data.csv", DATA), "people.csv")["standing"] == standing


@pytest.mark.parametrize(("quiet_seconds", "shown"), [(0, True), (600, False)])
def test_a_long_import_shows_progress_beside_its_json(lab, monkeypatch, quiet_seconds, shown):
    monkeypatch.setattr("audit.cli.waiting.QUIET_SECONDS", quiet_seconds)
    filed(lab)
    result = lab.audit("import", "survey", "data.csv", "--json")
    assert json.loads(result.stdout)["records"] == 4
    assert ("Importing survey" in result.stderr) == shown
