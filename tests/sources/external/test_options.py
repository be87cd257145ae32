import pytest

from tests.formats.reading import Reader, protocol_text

ACTION = "{cell: str, action: [give, keep]}"
LOG = """\
{"_header": true}
{"cell": "a", "i": 0, "action": "timeout"}
{"cell": "a", "i": 1, "action": "keep"}
{"cell": "a", "i": 0, "action": "give"}
"""


@pytest.mark.parametrize("rename", ["{Q1 (total): score}", "{score: Q1 (total)}"])
def test_rename(tmp_path, rename):
    assert Reader(tmp_path, "{score: int}", f"{{rename: {rename}}}").rows("score,Q1 (total)\n1,2\n") == [(2,)]


@pytest.mark.parametrize("copies", [1, 20_000])
def test_rename_reaches_into_nested_json(tmp_path, copies):
    reader = Reader(tmp_path, "{tokens: int}", "{rename: {usage.total: tokens}}")
    assert reader.rows('{"usage": {"total": 7}}\n' * copies, name="a.jsonl") == [(7,)] * copies


def test_a_header_and_a_superseded_line_are_left_out_whatever_they_hold(tmp_path):
    options = "{private: {_header: bool}, where: missing(_header), unique: {by: [cell, i], keep: last}}"
    intake = Reader(tmp_path, ACTION, options).intake(LOG, name="a.jsonl")
    assert intake.records.rows() == [("a", "keep"), ("a", "give")]
    assert intake.left_out == {"`where` is false": 1, "repeated key": 1}


def test_where_sees_undeclared_levels_and_counts_missing_values_apart(tmp_path):
    design = "design: {factors: {cell: [a]}, replicates: 2}"
    reader = Reader(tmp_path, "{action: [give, keep]}", """{where: 'action != "timeout"'}""", design)
    intake = reader.intake(LOG, name="a.jsonl")
    assert intake.records.height == 2
    assert intake.left_out == {"`where` is false": 1, "`where` is undetermined": 1}


@pytest.mark.parametrize("design", ["design: {replicates: 2}", "design: {factors: {g: [a]}, replicates: 2}"])
def test_where_drops_a_missing_answer_only_if_the_protocol_says_so(tmp_path, design):
    data = "g,y\na,1\na,\na,-1\n"
    problem = Reader(tmp_path, "{y: int}", "{where: y > 0}", design).refusal(data)
    assert (problem.code, problem.line) == ("undetermined-where", 3)
    for where, rest, kept in (("y > 0", "missing: drop", [1]), ("missing(y) or y > 0", "", [1, None])):
        reader = Reader(tmp_path, "{y: int}", f"{{where: {where}}}", f"{design}\n{rest}")
        assert reader.intake(data).records["y"].to_list() == kept


def test_where_does_not_hide_a_cell_that_it_cannot_read(tmp_path):
    problem = Reader(tmp_path, "{x: int}", "{where: not missing(x)}").refusal("x\n1\nten\n")
    assert (problem.code, problem.line) == ("wrong-type", 3)


def test_where_on_a_time(tmp_path):
    reader = Reader(tmp_path, "{x: int}", """{private: {at: datetime}, where: 'at >= "2026-03-01"'}""")
    assert reader.rows("x,at\n1,28 Feb 2026\n2,1 Mar 2026\n") == [(2,)]


def test_unique_spans_files(tmp_path):
    files = "id,x\na,1\nb,2\n", "x,id\n3,a\n"
    assert Reader(tmp_path, "{x: int}", "{unique: {by: id, keep: first}}").rows(*files) == [(1,), (2,)]
    assert Reader(tmp_path, "{x: int}", "{unique: {by: id, keep: last}}").rows(*files) == [(2,), (3,)]
    problem = Reader(tmp_path, "{x: int}", "{unique: {by: id}}").refusal(*files)
    assert (problem.code, problem.line) == ("repeated-key", 2)
    assert problem.file.endswith("1-data.csv")
    assert problem.problem.endswith("0-data.csv:2.")


def test_rows_without_a_key_are_not_merged(tmp_path):
    problem = Reader(tmp_path, "{x: int}", "{unique: {by: id, keep: last}}").refusal("id,x\n,1\n,2\n")
    assert problem.code == "missing-value"


def test_the_same_file_twice(tmp_path):
    assert Reader(tmp_path, "{x: int}").refusal("x\n1\n", "x\n1\n").code == "repeated-file"


def test_wide_and_long_counts_give_the_same_records(tmp_path):
    wide = Reader(tmp_path, ACTION, "{counts: {into: action, columns: {gave: give, kept: keep, failed: null}}}")
    expected = [("a", "give"), ("a", "give"), ("a", None), ("b", "keep")]
    assert wide.rows("cell,gave,kept,failed\na,2,0,1\nb,0,1,0\n") == expected
    long = Reader(tmp_path, ACTION, "{counts: n}")
    assert long.rows("cell,action,n\na,give,2\na,keep,0\na,,1\nb,keep,1\n") == expected


@pytest.mark.parametrize(
    ("count", "code"),
    [("-1", "wrong-type"), ("1.5", "wrong-type"), ("", "missing-value"), ("1e12", "too-large"), ("0", "no-records")],
)
def test_a_bad_count(tmp_path, count, code):
    assert Reader(tmp_path, ACTION, "{counts: n}").refusal(f"cell,action,n\na,give,{count}\n").code == code


def test_join(tmp_path):
    reader = Reader(tmp_path, "{x: int, arm: [a, b]}", "{join: person}")
    trials = "person,x\np2,1\np1,2\np2,3\n"
    assert reader.rows(trials, "person,arm\np1,a\np2,b\np3,withdrew\n") == [(1, "b"), (2, "a"), (3, "b")]
    assert reader.refusal(trials, "person,arm\np1,a\n").code == "unmatched-key"
    assert reader.refusal(trials, "person,arm\np1,a\np2,b\np2,a\n").code == "repeated-key"
    assert reader.refusal(trials).code == "no-table-to-join"
    problem = reader.refusal(trials, "person,arm\np1,a\np2,c\n")
    assert (problem.code, problem.line, problem.file[-10:]) == ("unknown-level", 3, "1-data.csv")


def test_each_row_must_be_in_a_cell_of_the_design(tmp_path):
    rest = "design: {factors: [{f: 1, N: [10, 20]}, {f: 2, N: 20}], replicates: 1}"
    reader = Reader(tmp_path, "{x: int}", rest=rest)
    assert reader.rows("f,N,x\n2,20.0,5\n") == [(2, 20, 5)]
    assert reader.refusal("f,N,x\n2,10,5\n").code == "unknown-level"
    assert reader.refusal("f,N,x\n2,,5\n").code == "missing-value"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("{where: finished}", "unknown-name"),
        ("{where: x + 1}", "wrong-type"),
        ("{rename: {Q1: y}}", "unknown-column"),
        ("{rename: {Q1: x, Q2: x}}", "repeated-column"),
        ("{counts: x}", "stored-count"),
        ("{counts: {into: y, columns: {n: 1}}}", "unknown-column"),
        ("{counts: {into: x, columns: {n: many}}}", "unknown-level"),
        ("{private: [arm]}", "private-factor"),
    ],
)
def test_mistakes_in_the_options_are_found_before_filing(lab, options, code):
    lab.write("p.yaml", protocol_text("{x: int}", options, "design: {factors: {arm: [a, b]}, replicates: 2}"))
    assert lab.json("check", "p.yaml", status=2)["error"]["code"] == code
