"""Sealed files, and the looks at them."""

import csv
import hashlib
import io
import random

import pytest

from audit.errors import InputError
from audit.seals.splitting import split
from tests.trust.scenes import EXTERNAL, TOSSES, assert_sound, commit, forge, found, named, refused

INPUT = ("columns:", "inputs: [test.csv]\ncolumns:")
PANEL = "home,heads\n" + "".join(f"h{row // 4},{row % 7 > 0}\n" for row in range(80))
QUALTRICS = 'ResponseId,Q1\nResponse ID,Age?\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\nR_1,3\nR_2,4\n'


@pytest.fixture
def sealed(lab):
    lab.study.seal("test", lab.write("test.csv", TOSSES))
    return lab


def take(lab, name, how="import", file="test.csv"):
    lab.study.file(lab.coin(named(name), *(EXTERNAL if how == "import" else [INPUT])))
    return lab.study.import_(name, file) if how == "import" else lab.study.run(name)


@pytest.mark.parametrize("first", ["import", "inputs"])
def test_22_one_look_too_many_is_refused(sealed, first):
    assert take(sealed, "one", first).labels == ["look 1 of 1 at sealed test"]
    assert [type(entry).__name__ for entry in sealed.ledger.entries.values()][:4] == ["Seal", "Filing", "Look", "Start"]
    sealed.study.file(sealed.coin(named("two"), *EXTERNAL))
    assert "no-look-left" in [each.code for each in sealed.study.file(sealed.coin(named("three"), INPUT)).warnings]
    for copy in ("test.csv", sealed.write("copy.csv", TOSSES), sealed.write("crlf.csv", TOSSES.replace("\n", "\r\n"))):
        assert refused(sealed, sealed.study.import_, "two", copy) == "no-look-left"
    folder = sealed.write("data/a.csv", TOSSES).parent
    assert refused(sealed, sealed.study.import_, "two", folder) == "no-look-left"
    assert refused(sealed, sealed.study.run, "three") == "no-look-left"
    assert sealed.study.import_("two", sealed.write("new.csv", "heads\n" + "true\nfalse\n" * 10)).labels == []
    assert_sound(sealed)


def test_each_look_that_was_allowed_is_shown(lab):
    lab.write("test.csv", TOSSES)
    assert lab.json("seal", "test", "test.csv", "--looks", 2)["sha256"] == hashlib.sha256(TOSSES.encode()).hexdigest()
    assert "Sealed test: 0 of 2 looks taken." in lab.audit("status").stdout
    take(lab, "one")
    take(lab, "two", "inputs")
    assert "look 2 of 2 at sealed test" in lab.audit("adjudicate", "--run", "two").stdout
    assert "2 of 2 looks taken, by one, two" in lab.audit("status").stdout
    assert "two took a look at sealed test" in lab.audit("log").stdout
    lab.study.report()
    assert "look 2 of 2 at sealed test" in lab.read("report.html")
    assert_sound(lab)


def test_the_look_is_recorded_first_and_serves_amendments_and_repeats(sealed):
    sealed.study.file(sealed.coin(EXTERNAL[0]))
    assert sealed.json("import", "coin", "test.csv", status=2)["error"]["code"] == "wrong-size"
    assert sealed.study.status().seals[0].taken == ["coin"]
    sealed.study.file(sealed.coin(*EXTERNAL), amend="There are 20.")
    assert sealed.study.import_("coin", "test.csv").labels == ["look 1 of 1 at sealed test"]
    sealed.study.import_("coin", "test.csv", again="To check.")
    assert sealed.study.status().seals[0].taken == ["coin"]
    assert_sound(sealed)


def test_a_run_that_the_gate_refuses_takes_no_look(sealed):
    sealed.study.file(sealed.coin(INPUT))
    sealed.study.note("coin", "Not needed.", kind="withdrawal")
    assert refused(sealed, sealed.study.run, "coin") == "withdrawn"


@pytest.mark.parametrize("looks", [1, 2])
@pytest.mark.parametrize("knew", [True, False], ids=["both-knew", "one-branch-had-no-seal"])
def test_23_looks_are_counted_after_a_merge(lab, looks, knew):
    lab.study.file(lab.coin())
    fork = lab.git("rev-parse", "HEAD").strip()
    lab.study.seal("test", lab.write("test.csv", TOSSES), looks=looks)
    lab.git("branch", "other", "HEAD" if knew else fork)
    take(lab, "one")
    lab.git("switch", "-q", "other")
    take(lab, "two")
    assert_sound(lab)
    lab.git("merge", "-q", "--no-edit", "main")
    assert found(lab) == ({"graph": {"too-many-looks"}} if looks == 1 else {})
    assert ("2 were taken" in lab.study.adjudicate("one").labels[0]) == (looks == 1)


def test_23_a_look_that_was_taken_out_is_found(sealed):
    take(sealed, "one")
    forge(sealed, look=None)
    assert found(sealed) == {"graph": {"look-unrecorded"}}


def test_24_sealing_again_wins_no_look(sealed):
    before = sealed.snapshot()
    sealed.study.seal("test", "test.csv")
    assert sealed.snapshot() == before
    for name, options in (("test", {"looks": 2}), ("other", {}), ("other", {"holdout": 0.5})):
        assert refused(sealed, sealed.study.seal, name, "test.csv", **options) == "already-sealed"
    other = sealed.write("other.csv", "heads\n" + "true\n" * 20)
    assert refused(sealed, sealed.study.seal, "Test", other) == "id-taken"
    take(sealed, "one", file=other)
    assert refused(sealed, sealed.study.seal, "other", other) == "already-read"


def test_a_file_that_a_hashed_import_has_read_cannot_be_sealed(lab):
    lab.study.file(lab.coin(*EXTERNAL, ("columns:", "records: hashed\ncolumns:")))
    lab.study.import_("coin", lab.write("test.csv", TOSSES))
    assert refused(lab, lab.study.seal, "test", "test.csv") == "already-read"
    assert lab.study.seal("test", lab.write("new.csv", TOSSES + "true\n")).looks == 1


def test_a_file_that_trials_were_tried_on_cannot_be_sealed_and_one_tried_blind_can(lab):
    lab.write("test.csv", TOSSES)
    lab.study.try_(lab.coin(INPUT))
    assert refused(lab, lab.study.seal, "test", "test.csv") == "already-read"
    lab.study.try_(lab.coin(*EXTERNAL), lab.write("blind.csv", TOSSES.replace("false", "true")))
    assert lab.study.seal("blind", "blind.csv").looks == 1


def test_a_reuse_that_took_its_look_and_broke_off_can_be_abandoned(lab):
    lab.study.seal("test", lab.write("test.csv", "heads,age\n" + "true,old\n" * 18 + "false,3\n" * 2), looks=2)
    take(lab, "one")
    reuse = ("{python: coin.py:toss}", "{reuse: one}"), ("design: {replicates: 200}\n", ""), ("heads: bool", "age: int")
    lab.study.file(lab.coin(named("two"), *reuse))
    assert lab.json("run", "two", status=2)["error"]["code"] == "wrong-type"
    lab.study.abandon("two", "The ages are words.")
    assert_sound(lab)


def test_a_seals_name_does_not_set_its_run_apart(lab):
    lab.study.seal("avoidance", lab.write("test.csv", TOSSES))
    take(lab, "one")
    lab.study.adjudicate("one")
    assert [row[0] for row in lab.study.table("scoreboard").rows] == ["declared"]


def test_24_a_draft_cannot_read_or_pin_sealed_bytes(sealed):
    assert refused(sealed, sealed.study.check, sealed.coin(INPUT), prompts=1) == "sealed"
    with pytest.raises(InputError) as error:
        sealed.study.file(sealed.coin(("columns:", "pins: [test.csv]\ncolumns:")))
    assert [problem.code for problem in error.value.problems] == ["sealed"]
    assert sealed.study.check(sealed.coin(INPUT)).warnings == []


def test_a_holdout_keeps_groups_whole_and_stays_out_of_git(lab):
    lab.write(".gitignore", "*.log")
    lab.write("panel.csv", PANEL)
    result = lab.json("seal", "panel", "panel.csv", "--holdout", 0.25, "--by", "home")
    assert (result["development_rows"], result["sealed_rows"]) == (60, 20)
    free, held = (lab.read(f"panel.{part}.csv").splitlines() for part in ("development", "sealed"))
    assert sorted(free + held[1:]) == sorted(PANEL.splitlines())
    assert {row.split(",")[0] for row in free} & {row.split(",")[0] for row in held} == {"home"}
    assert ".gitignore" not in lab.git("ls-files")
    lab.git("add", "--dry-run", "panel.development.csv")
    assert lab.git("check-ignore", "panel.sealed.csv", "a.log").split() == ["panel.sealed.csv", "a.log"]
    lab.study.file(lab.coin(named("free"), EXTERNAL[0], ("200", "60")))
    assert lab.study.import_("free", "panel.development.csv").labels == []
    assert take(lab, "one", file="panel.sealed.csv").labels == ["look 1 of 1 at sealed panel"]
    lab.study.file(lab.coin(named("whole"), EXTERNAL[0], ("200", "80")))
    assert refused(lab, lab.study.import_, "whole", "panel.csv") == "no-look-left"
    commit(lab)
    (lab.root / "panel.sealed.csv").unlink()
    lab.study.seal("panel", "panel.csv", holdout=0.25, by="home")
    assert lab.read("panel.sealed.csv").splitlines() == held
    assert lab.git("status", "--porcelain") == ""
    assert_sound(lab)


@pytest.mark.parametrize("seed", range(20))
def test_a_split_loses_and_changes_no_row(tmp_path, seed):
    chance = random.Random(seed)
    separator, ending = chance.choice(",;\t"), chance.choice(["\n", "\r\n"])
    cells = ["a", 'say "x"', "two\nlines", "1,5;2", "é", "", "007"]
    rows = [[str(row), f"g{chance.randrange(9)}", chance.choice(cells)] for row in range(60)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([["n", "group", "text"], *rows])
    (file := tmp_path / "table.csv").write_bytes(
        text.getvalue().rstrip(ending).encode(chance.choice(["utf-8-sig", "utf-8"]))
    )
    parts = split(file, 0.3, "group")
    free, held = (
        list(csv.reader(io.StringIO(part.decode("utf-8-sig"), newline=""), delimiter=separator))[1:]
        for part in (parts.development, parts.sealed)
    )
    groups = {row[1] for row in held}
    assert (free, held) == ([row for row in rows if row[1] not in groups], [row for row in rows if row[1] in groups])


def test_each_row_is_as_likely_to_be_sealed(tmp_path):
    counts = [0] * 10
    for number in range(400):
        (file := tmp_path / "items.jsonl").write_text(
            "".join(f'{{"row": {row}, "n": {number}}}\n' for row in range(10))
        )
        for line in split(file, 0.3, None).sealed.splitlines():
            counts[int(line[8:9])] += 1
    # Binomial(400, 0.3) has a mean of 120 and a standard deviation of 9.2.
    assert sum(counts) == 1200
    assert all(abs(count - 120) < 37 for count in counts)


@pytest.mark.parametrize(
    ("content", "options", "code"),
    [
        (PANEL, ["--by", "home"], "bad-option"),
        (PANEL, ["--looks", 0], "bad-option"),
        (PANEL, ["--holdout", 30], "bad-option"),
        (PANEL, ["--holdout", "nan"], "bad-option"),
        (PANEL, ["--holdout", 0.001], "too-few"),
        (PANEL, ["--holdout", 0.5, "--by", "house"], "unknown-column"),
        (PANEL + ",True\n", ["--holdout", 0.5, "--by", "home"], "missing-value"),
        (PANEL + "a note\n", ["--holdout", 0.5], "ragged-row"),
        (PANEL + '"open,True\n', ["--holdout", 0.5], "bad-quote"),
        (PANEL.encode("utf-16"), ["--holdout", 0.5], "unknown-format"),
        ("", [], "empty-file"),
        (QUALTRICS, ["--holdout", 0.5], "extra-rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_bad_input_leaves_nothing_behind(lab, content, options, code):
    lab.write("panel.csv", content)
    before = lab.snapshot()
    assert lab.json("seal", "panel", "panel.csv", *options, status=2)["error"]["code"] == code
    assert lab.snapshot() == before
