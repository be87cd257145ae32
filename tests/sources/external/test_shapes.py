import json
import os

import pytest

from tests.formats.reading import Reader, protocol_text

ARMS = "design: {factors: {arm: [new_drug, placebo]}, replicates: 2}"


def folder_of(root, files):
    for name, content in files.items():
        (root / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "data" / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root / "data"


def test_a_folder_is_its_data_files_in_natural_order(tmp_path):
    data = {"p10.csv": "x\n10\n", "p2.json": {"x": 2}, "late/p1.tsv": "y\tx\n0\t1\n"}
    others = {"README.txt": "Read me", "p2.log": "", ".p2.csv": "", "~$p2.xlsx": "", ".git/a.json": ""}
    intake = Reader(tmp_path, "{x: int}").intake(folder_of(tmp_path, data | others))
    assert intake.records["x"].to_list() == [1, 2, 10]
    assert (intake.formats, intake.skipped) == ({"csv": 2, "json": 1}, {".txt": 1, ".log": 1})


def test_a_folder_with_no_data_or_a_link_to_itself(tmp_path):
    reader, folder = Reader(tmp_path, "{x: int}"), folder_of(tmp_path, {"notes.md": "x"})
    assert reader.refusal(folder).code == "no-files"
    if os.name != "nt":
        (folder / "again").symlink_to(folder)
    assert reader.rows(folder_of(tmp_path, {"a.txt": "x\n1\n"})) == [(1,)]


def test_columns_from_the_path_tell_equal_files_apart(tmp_path):
    files = {"placebo/01.json": {"x": 1}, "placebo/02.json": {"x": 1}, "New_Drug/03.json": {"x": 2, "y": 5}}
    reader = Reader(tmp_path, "{subject: str, x: int, y: int}", '{from_path: "{arm}/{subject}.json"}', ARMS)
    rows = [("new_drug", "03", 2, 5), ("placebo", "01", 1, None), ("placebo", "02", 1, None)]
    assert reader.rows(folder := folder_of(tmp_path, files)) == rows
    assert reader.refusal(folder, folder / "placebo/01.json").code == "repeated-file"
    assert reader.refusal(folder_of(tmp_path, {"placebo/04.json": {"other": 1}})).code == "missing-column"


@pytest.mark.parametrize(
    ("template", "name", "found"),
    [
        ("{arm}_{subject}.csv", "new_drug_p_1.csv", ("new_drug", "p_1")),
        ("{arm}/{subject}_*.csv", "placebo/007_stroop_2026.csv", ("placebo", "007")),
        ("{arm}/{subject}/sub-{subject}.csv", "placebo/7/sub-7.csv", ("placebo", "7")),
        ("{arm}/{subject}_{day}.csv", "placebo/a_b_c.csv", "ambiguous-name"),
        ("{arm}/sub-{subject}.csv", "placebo/summary.csv", "unmatched-path"),
        ("{arm}/{subject}.csv", "pilot/1.csv", "unknown-level"),
    ],
)
def test_a_path_is_read_in_one_way_or_refused(tmp_path, template, name, found):
    reader = Reader(tmp_path, "{subject: str, x: int}", f'{{from_path: "{template}"}}', ARMS)
    folder = folder_of(tmp_path, {name: "x\n1\n"})
    assert (reader.refusal(folder).code if isinstance(found, str) else reader.rows(folder)[0][:2]) == found


def test_the_path_and_the_file_must_agree(tmp_path):
    reader = Reader(tmp_path, "{subject: int, x: int}", '{from_path: "{subject}.csv"}')
    assert reader.rows(folder_of(tmp_path, {"07.csv": "subject,x\n7,1\n"})) == [(7, 1)]
    assert reader.refusal(folder_of(tmp_path, {"08.csv": "subject,x\n7,2\n"})).code == "path-disagrees"


def test_a_folder_joined_to_a_table(tmp_path):
    reader = Reader(tmp_path, "{x: int, age: int}", '{from_path: "{who}.csv", join: who}')
    folder = folder_of(tmp_path, {"a.csv": "x\n1\n", "b.csv": "x\n2\n"})
    assert reader.rows(folder, "who,age\nb,30\na,40\n") == [(1, 40), (2, 30)]
    assert reader.refusal(folder).code == "no-table-to-join"


def test_each_file_keeps_its_own_marks_and_dates(tmp_path):
    reader = Reader(tmp_path, "{x: float, at: datetime}")
    files = "x;at\n1,25;13/01/2026\n1,125;01/02/2026\n", "x;at\n2.5;01/13/2026\n1.125;01/02/2026\n"
    assert [(x, at[5:10]) for x, at in reader.rows(*files)] == [
        (1.25, "01-13"),
        (1.125, "02-01"),
        (2.5, "01-13"),
        (1.125, "01-02"),
    ]
    assert reader.refusal(files[0], "x;at\n1;01/02/2026\n").code == "ambiguous-date"


WIDE = "who,rt_1,rt_2,rt_mean,ok_2,ok_1\na,510,620,565,no,yes\nb,480,,480,,no\n"
LONG = '{columns: "rt_{trial}", into: rt}'


def test_wide_to_long(tmp_path):
    reader = Reader(tmp_path, "{who: str, trial: int, rt: float}", f"{{long: {LONG}}}")
    assert reader.rows(WIDE) == [("a", 1, 510), ("a", 2, 620), ("b", 1, 480), ("b", 2, None)]
    assert reader.refusal(WIDE.replace("620", "slow")).problem.startswith("Row 2, column `rt_2`: `slow`")
    assert reader.refusal("who,rt\na,1\n").problem == "No column's name fits `rt_{trial}`."


def test_several_measures_with_where_and_unique(tmp_path):
    longs = f'[{LONG}, {{columns: "ok_{{trial}}", into: ok}}]'
    options = f"{{long: {longs}, where: not missing(rt), unique: {{by: who, keep: first}}}}"
    reader = Reader(tmp_path, "{trial: int, rt: float, ok: bool}", options)
    assert reader.rows(WIDE + "a,1,2,3,no,no\n") == [(1, 510, True), (2, 620, False), (1, 480, False)]


def test_long_fills_factors_and_leaves_declared_columns_alone(tmp_path):
    rest = "design: {factors: {cue: [left, right], time: [pre, post]}, replicates: 1}"
    reader = Reader(tmp_path, "{y: int, y_of_birth: int}", '{long: {columns: "y_{cue}_{time}", into: y}}', rest)
    assert reader.rows("y_of_birth,Y Left pre,y_right_post\n1990,1,2\n") == [
        ("left", "pre", 1, 1990),
        ("right", "post", 2, 1990),
    ]


RECODE = '{"Q5_*": {Strongly disagree: 1, Strongly agree: 7, "Don\'t know": null}, Q5_2: {Strongly agree: 0}}'


def test_answers_given_as_words(tmp_path):
    reader = Reader(tmp_path, "{Q5_1: int, Q5_2: int, Q6: str}", f"{{recode: {RECODE}}}")
    text = "Q5_1,Q5_2,Q6\nstrongly  AGREE,Strongly agree,Strongly agree\n4,Don't know,\n"
    assert reader.rows(text) == [(7, 0, "Strongly agree"), (4, None, None)]
    assert reader.refusal(text + "Agree,1,\n").code == "wrong-type"


def test_recode_is_applied_once_and_reaches_wide_and_renamed_columns(tmp_path):
    assert Reader(tmp_path, "{x: int}", "{recode: {x: {1: 2, 2: 1}}}").rows("x\n1\n2.0\n3\n") == [(2,), (1,), (3,)]
    options = f'{{recode: {RECODE}, long: {{columns: "Q5_{{item}}", into: y}}}}'
    assert Reader(tmp_path, "{y: int}", options).rows("Q5_1,Q5_2\nStrongly agree,Strongly agree\n") == [(7,), (0,)]
    options = f'{{recode: {RECODE}, rename: {{"Q5_*": "fear*"}}}}'
    assert Reader(tmp_path, "{fear1: int, fear2: int}", options).rows("Q5_2,Q5_1\n3,Strongly agree\n") == [(7, 3)]


def test_faults_of_one_kind_are_reported_once(lab):
    names = [f"Q5_{at}" for at in range(23)]
    lab.audit("file", lab.write("p.yaml", protocol_text(json.dumps(dict.fromkeys(names, "int") | {"at": "datetime"}))))
    rows = [",".join([word] * 23) + ",2026-01-01\n" for word in ["Agree", "Disagree"] * 29]
    lab.write("data.csv", ",".join(names) + ",at\n" + "".join(rows) + "Agree," * 23 + "soon\n")
    words, time = lab.json("import", "survey", "data.csv", status=2)["error"]["problems"]
    assert words["problem"].startswith("Row 2, column `Q5_0`: `Agree` is not a whole number")
    assert "1,357 such cells" in words["problem"]
    assert "`recode:" in words["remedy"]
    assert (time["line"], "recode" in time["remedy"]) == (60, False)


@pytest.mark.parametrize(("cell", "remedy"), [("n/a", "missing_values"), ("1,2,3", "`str`"), ("1.5", "`float`")])
def test_the_remedy_fits_the_cells(tmp_path, cell, remedy):
    found = Reader(tmp_path, "{x: int}").refusal(f'x,y\n1,1\n"{cell}",1\n').remedy
    assert remedy in found
    assert "recode" not in found


def test_a_column_that_many_files_lack_is_reported_once(tmp_path):
    folder = folder_of(tmp_path, {f"{at}.csv": f"x,score\n{at},1\n" for at in range(40)})
    problem = Reader(tmp_path, "{x: int, scores: int}").refusal(folder)
    assert problem.problem == "There is no column `scores`, in this file and 39 more."


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("{from_path: data.csv}", "bad-value"),
        ('{from_path: "{a}{b}.csv"}', "bad-value"),
        ('{long: {columns: "y_{t}", into: y}}', "unknown-column"),
        ('{long: [{columns: "x_{t}", into: x}, {columns: "z_{u}", into: x}]}', "bad-value"),
        ('{recode: {"Q5_*": {a: 1}}}', "unknown-column"),
        ('{rename: {"Q5_*": "y*"}}', "unknown-column"),
    ],
)
def test_mistakes_in_shapes_are_found_before_filing(lab, options, code):
    lab.write("p.yaml", protocol_text("{x: int}", options))
    assert lab.json("check", "p.yaml", status=2)["error"]["code"] == code


def test_a_folder_from_filing_to_verify(lab):
    options = (
        '{from_path: "{arm}/{subject}.json", recode: {y: {1: 5, yes: 1, true: 2}}, long: {columns: "y{t}", into: y}}'
    )
    rest = "design: {factors: {arm: [a, b]}, replicates: 3}"
    lab.audit("file", lab.write("p.yaml", protocol_text("{subject: str, t: int, y: int}", options, rest)))
    folder_of(lab.root, {f"{arm}/{arm}1.json": {"y1": 1, "y2": "Yes", "y3": True} for arm in "ab"})
    assert lab.json("import", "survey", "data")["formats"] == {"json": 2}
    lines = lab.ledger.run("survey").records.read_text().splitlines()
    assert [json.loads(line)["y"] for line in lines] == [5, 1, 2] * 2
    lab.audit("adjudicate", "--run", "survey")
    lab.audit("verify")
