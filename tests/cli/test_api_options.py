"""What the command line's parser would refuse, the Python API refuses too, and never takes for something else."""

import pytest

from audit import InputError
from tests.lab import Lab
from tests.trust.scenes import EXTERNAL, TOSSES, named


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("options"))
    lab.judge(lab.coin())
    lab.study.file(lab.coin(named("survey"), *EXTERNAL))
    lab.write("tosses.csv", TOSSES)
    return lab


@pytest.mark.parametrize(
    ("method", "arguments", "options", "code"),
    [
        ("import_", ["survey", "tosses.csv"], {"dates": "month_first"}, "bad-option"),
        ("import_", ["survey", "tosses.csv"], {"decimal": "comma"}, "bad-option"),
        ("try_", ["coin.yaml", "tosses.csv"], {"dates": "US"}, "bad-option"),
        ("note", ["coin", "A bug."], {"kind": "voided"}, "bad-option"),
        ("new", ["other"], {"template": "survey"}, "bad-option"),
        ("table", ["result"], {}, "bad-option"),
        ("table", ["results"], {"style": "APA"}, "bad-option"),
        ("methods", [], {"format": "tex"}, "bad-option"),
        ("macros", [], {"format": "markdown"}, "bad-option"),
        ("export", ["coin"], {"form": "AsPredicted"}, "bad-option"),
        ("report", [], {"plots": "plots", "plot_format": "jpg"}, "bad-option"),
        ("replay", ["coin"], {"sample": -1}, "bad-option"),
        ("replay", ["coin"], {"workers": -1}, "bad-option"),
        ("run", ["coin"], {"again": "To check.", "workers": 0}, "bad-option"),
        ("run", ["coin"], {"again": " "}, "no-reason"),
        ("file", ["coin.yaml"], {"amend": " "}, "no-reason"),
        ("import_", ["survey", "tosses.csv"], {"again": " "}, "no-reason"),
        ("import_", ["survey", "tosses.csv"], {"deviation": ""}, "no-reason"),
        ("abandon", ["coin", ""], {}, "no-reason"),
        ("erase", ["coin"], {"where": "heads", "reason": ""}, "no-reason"),
    ],
)
def test_a_bad_option_changes_nothing(judged, method, arguments, options, code):
    before = judged.snapshot()
    with pytest.raises(InputError) as raised:
        getattr(judged.study, method)(*arguments, **options)
    assert raised.value.code == code
    assert judged.snapshot() == before


def test_the_command_says_the_same_of_a_blank_reason(judged):
    assert judged.json("run", "coin", "--again", " ", status=2)["error"]["code"] == "no-reason"
