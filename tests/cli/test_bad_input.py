"""Each mistake in a draft is a located error, and leaves nothing behind."""

import pytest

from audit import InputError
from tests.lab import COIN, Lab

BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "column", "words"),
    [
        ("title:", "titel:", "unknown-key", 3, 1, "`title`"),
        ("{replicates:", "{replicate:", "unknown-key", 5, 10, "`replicates`"),
        ("of: heads", "of: heads, confidense: 0.9", "unknown-key", 9, 36, "`confidence`"),
        ("    claim:", "    clam:", "unknown-key", 12, 5, "`claim`"),
        ("foreknowledge: none", "foreknowledge: none\nid: other", "duplicate-key", 5, 1, "line 2"),
        ("foreknowledge: none", "foreknowledge: nome", "bad-value", 4, 16, "`none`"),
        ("foreknowledge: none\n", "", "missing-key", 1, 1, "foreknowledge"),
        ("method: rate", "method: rates", "bad-value", 9, 19, "`rate`"),
        ("heads: bool", "heads: boolean", "bad-value", 7, 18, "`bool`"),
        ("replicates: 200", "replicates: 0", "bad-value", 5, 22, "1"),
        ("replicates: 200", "replicates: true", "wrong-type", 5, 22, "whole number"),
        ("replicates: 200", "replicates: 2000000000", "too-large", 5, 1, "20,000,000"),
        ("replicates: 200", "factors: {v: [1.10, 1.1]}", "duplicate-cell", 5, 10, "1.10"),
        ("replicates: 200", "factors: {v: [1, a]}", "mixed-levels", 5, 20, "mix"),
        ("coin.py:toss", "../coin.py:toss", "outside-study", 6, 19, "outside"),
        ("coin.py:toss", "'C:\\coin.py:toss'", "outside-study", 6, 19, "outside"),
        ("coin.py:toss", "coin.py:tos", "missing-function", 6, 19, "`toss`"),
        ("coin.py:toss", "coins.py:toss", "missing-file", 6, 19, "`coin.py`"),
        ("replicates: 200", "constants: {bias: 0.7}", "bad-signature", 6, 19, "`bias`"),
        ("format: 1", "format: '1'", "wrong-type", 1, 9, "quotes"),
        ("id: coin", "id:\N{NO-BREAK SPACE}coin", "bad-yaml", 2, 4, "no-break"),
        ("id: coin", "id: aux", "bad-value", 2, 5, "Windows"),
        ("favours heads", "of run #3", "cut-at-hash", 3, 8, "quotes"),
        ("      above-half: share.low > 0.5", "      {a: within(share, 0.7, 0.1)}", "split-at-comma", 14, 11, "quotes"),
        ("  share:", "\tshare:", "bad-yaml", 9, 1, "tabs"),
        ("format: 1", "format: 1\nnotes: " + "[" * 5000, "too-deep", 2, 39, "nested"),
        ("format: 1", "format: 1\namends: {id: nobody, reason: x}", "unfiled", 2, 14, "not filed"),
    ],
)
def test_mistake_is_located(lab, old, new, code, line, column, words):
    draft = lab.coin((old, new))
    before = lab.snapshot()
    with pytest.raises(InputError) as raised:
        lab.study.file(draft)
    problem = raised.value.problems[0]
    assert (problem.code, problem.file, problem.line, problem.column) == (code, "coin.yaml", line, column)
    assert words in str(problem)
    assert lab.snapshot() == before


def test_check_reports_problems_of_every_kind_at_once(lab):
    lab.coin(
        ("title:", "titel:"), ("coin.py:toss", "coin.py:tos"), ("of: heads", "of: head"), ("share.low", "shar.low")
    )
    error = lab.json("check", "coin.yaml", status=2)["error"]
    assert [problem["line"] for problem in error["problems"]] == [3, 6, 9, 14]


def test_yaml_bomb_is_refused_without_expanding_it(lab):
    with pytest.raises(InputError) as raised:
        lab.study.check(lab.write("bomb.yaml", BOMB))
    assert raised.value.code == "too-large"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + COIN.encode(),
        COIN.replace("\n", "\r\n").encode(),
        f"---\n{COIN}...\n".encode(),
        COIN.rstrip().encode(),
    ],
)
def test_ways_of_saving_a_protocol_are_filed_byte_for_byte(lab, content):
    lab.coin()
    assert lab.study.file(lab.write("coin.yaml", content)).trials == 200
    assert (lab.root / "protocols/coin.yaml").read_bytes() == content


def test_text_that_looks_like_a_number_keeps_its_spelling(lab):
    lab.coin(("id: coin", "id: 0012"), ("The coin favours heads", "1.10"))
    checked = lab.study.check("coin.yaml")
    assert (checked.id, checked.title) == ("0012", "1.10")


def test_newer_format_is_refused(lab):
    lab.coin(("format: 1", "format: 3\nnovelty: 1"))
    assert lab.json("file", "coin.yaml", status=2)["error"]["code"] == "newer-format"


def test_link_out_of_the_study_is_not_pinned(lab, tmp_path):
    lab.coin(("format: 1", "format: 1\npins: [data.txt]"))
    (tmp_path / "private.txt").write_text("private")
    (lab.root / "data.txt").symlink_to(tmp_path / "private.txt")
    assert lab.json("file", "coin.yaml", status=2)["error"]["code"] == "outside-study"


@pytest.mark.parametrize("name", [".env", ".env.local", "id_ecdsa", "keys/credentials.json"])
def test_secret_is_not_pinned(lab, name):
    lab.coin(("format: 1", f"format: 1\npins: [{name}]"))
    lab.write(name, "KEY=1")
    assert lab.json("file", "coin.yaml", status=2)["error"]["code"] == "secret"


def test_a_template_of_settings_is_no_secret(lab):
    lab.coin(("format: 1", "format: 1\npins: [.env.example]"))
    lab.write(".env.example", "KEY=")
    lab.audit("check", "coin.yaml")


def test_no_git_identity(lab, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    lab.coin()
    before = lab.snapshot()
    assert lab.json("file", "coin.yaml", status=2)["error"]["code"] == "no-git-identity"
    assert lab.snapshot() == before
    bare = Lab(tmp_path / "bare", None)
    bare.coin()
    bare.audit("file", "coin.yaml", status=2)
    assert sorted(file.name for file in bare.root.iterdir()) == ["coin.py", "coin.yaml"]


def test_merge_in_progress(lab):
    lab.coin()
    lab.git("commit", "-q", "--allow-empty", "-m", "base")
    lab.git("checkout", "-q", "-b", "side")
    lab.git("commit", "-q", "--allow-empty", "-m", "side")
    lab.git("checkout", "-q", "main")
    lab.git("merge", "-q", "--no-ff", "--no-commit", "side")
    before = lab.snapshot()
    assert lab.json("file", "coin.yaml", status=2)["error"]["code"] == "merge-in-progress"
    assert lab.snapshot() == before
