import pytest
from ruamel.yaml import YAML

from audit import Study
from tests.formats.reading import Reader
from tests.formats.samples import EXPORTS

PILOT = """\
participant,Email address,How often? (days),rt,arm,finished,started,1st: why,if
007,a@example.org,3,0.5,old,yes,2026-03-01,Near,1
007,a@example.org,NA,1,new,no,2026-03-02,Warm,1
008,b@example.org,5,2,old,yes,2026-03-03,,1
008,b@example.org,2,3,new,yes,2026-03-04,Cheap,1
"""


def drafted(lab, content):
    lab.audit("new", "survey", "--like", lab.write("pilot.csv", content))
    lab.audit("check", "protocols/survey.yaml")
    return YAML(typ="safe").load(lab.root / "protocols/survey.yaml")


def test_a_draft_like_a_pilot(lab):
    draft = drafted(lab, PILOT)
    assert draft["columns"] == {
        "participant": "id",
        "How_often_days": "int",
        "rt": "float",
        "arm": ["new", "old"],
        "finished": "bool",
        "started": "datetime",
        "q_1st_why": "str",
        "q_if": "int",
    }
    assert (draft["unit"], draft["foreknowledge"]) == ("participant", "related")
    assert not any(
        value in (lab.root / "protocols/survey.yaml").read_text() for value in ("example.org", "Cheap", "007")
    )


def test_a_draft_like_a_header(lab):
    draft = drafted(lab, "age;score\n")
    assert (draft["columns"], draft["foreknowledge"]) == ({"age": "str", "score": "str"}, "none")
    assert lab.json("new", "other", "--like", "absent.csv", status=2)["error"]["code"] == "unreadable-file"


@pytest.mark.parametrize("name", EXPORTS)
def test_a_draft_reads_the_export_that_it_is_like(lab, name):
    sample, study = EXPORTS[name], Study(lab.root)
    content = sample.content if isinstance(sample.content, bytes) else sample.content.encode()
    (path := lab.root / sample.name).write_bytes(content)
    study.check(draft := lab.root / study.new("survey", like=path).files[0])
    assert Reader.of(lab.root, draft.read_bytes()).intake(path).records.height == len(sample.records)
