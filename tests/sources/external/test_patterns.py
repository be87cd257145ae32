import json

import pytest

from audit import Study
from tests.formats.reading import protocol_text

DATA = "id,Q5_1,Q5_2,Q5_3,Q6\na,Agree,2,3,x\nb,4,4,Agree,y\n"
RECODE = '{recode: {"Q5_*": {Agree: 7}}}'


def filed(lab, columns, derive, external=RECODE, name="survey"):
    text = protocol_text(columns, external, f'stopping: {{records: 2}}\nderive: {{total: "{derive}"}}')
    text = text.replace("of: 1", "of: total").replace("all.n > 1", "all > 13").replace("id: survey", f"id: {name}")
    return lab.write(f"{name}.yaml", text)


def total(lab, run="survey"):
    lab.audit("adjudicate", "--run", run)
    table = Study(lab.root).table("endpoint", endpoint="all", run=run)
    return float(table.rows[0][table.columns.index("value")])


@pytest.mark.parametrize(
    ("columns", "derive", "value"),
    [
        ('{"Q5_*": [1, 2, 3, 4, 5, 6, 7]}', "sum([Q5_*])", 13.5),
        ('{"Q5_*": int}', "Q5_1*Q5_2", 15),
        ("{Q5_1: int, Q5_2: int, Q5_3: int}", "sum([Q5_*]) + max(Q5_*)", 20.5),
        ('{"*": int, id: str, Q6: [x, y, "Q5_*)"]}', "sum([Q5_*]) if Q6 != 'Q5_*)' else 0", 13.5),
    ],
)
def test_a_pattern_from_filing_to_verify(lab, columns, derive, value):
    lab.audit("file", filed(lab, columns, derive))
    lab.audit("verify")
    lab.audit("import", "survey", lab.write("data.csv", DATA))
    record = json.loads(lab.ledger.run("survey").records.read_text().splitlines()[0])
    assert [record[f"Q5_{at}"] for at in (1, 2, 3)] == [7, 2, 3]
    assert total(lab) == value
    for command in (["verify"], ["report"], ["records", "survey"], ["check", "protocols/survey.yaml"]):
        lab.audit(*command)


def test_the_first_import_settles_which_columns_fit(lab):
    lab.audit("file", filed(lab, '{"fear_*": int}', "sum([fear_*])", '{rename: {"Q5_*": "fear_*"}}'))
    assert lab.json("import", "survey", lab.write("a.csv", "Q5_1,Q5_2\n1,2\n3,4\n"))["fitted"] == ["fear_1", "fear_2"]
    fewer = lab.json("import", "survey", lab.write("b.csv", "Q5_1\n1\n3\n"), "--again", "A site", status=2)
    assert fewer["error"]["code"] == "missing-column"
    lab.audit("import", "survey", lab.write("b.csv", "Q5_1,Q5_2,Q5_3\n5,5,9\n5,5,9\n"), "--again", "A site")
    assert (total(lab), total(lab, "survey.2")) == (5, 10)
    lab.audit("verify")


@pytest.mark.parametrize(
    ("columns", "derive", "data", "code"),
    [
        ('{"Q5_*": int}', "sum([Q5_*])", "Q6\n1\n2\n", "missing-column"),
        ('{"Q5_*": int}', "Q5_9", "Q5_1\n1\n2\n", "missing-column"),
        ('{"*": int}', "x", "x,total\n1,1\n2,2\n", "bad-pattern"),
    ],
)
def test_data_that_do_not_fit(lab, columns, derive, data, code):
    lab.audit("file", filed(lab, columns, derive, "{}"))
    assert lab.json("import", "survey", lab.write("a.csv", data), status=2)["error"]["code"] == code


def test_where_may_use_a_column_that_a_pattern_declares(lab):
    lab.audit("file", filed(lab, '{"Q5_*": int}', "sum([Q5_*])", "{where: Q5_2 > 0}"))
    lab.audit("import", "survey", lab.write("a.csv", "Q5_1,Q5_2\n1,2\n3,4\n9,0\n"))
    assert total(lab) == 5


def test_a_pattern_that_fits_no_declared_column(lab):
    assert lab.json("check", filed(lab, "{x: int}", "sum([Q5_*])", "{}"), status=2)["error"]["code"] == "unknown-name"
