import polars as pl
import pytest

from audit import registry
from audit.errors import InputError
from audit.extend import Format
from audit.formats import files, reading
from audit.formats.reading import read_batches, read_columns
from audit.testing import check_format
from tests.formats import samples, test_libraries
from tests.plugin.audit_example.tally import Tally

VOTES = {"name": ["ann", "bo"], "count": [3, 1]}


@pytest.fixture
def votes(tmp_path):
    (path := tmp_path / "votes.tally").write_text("TALLY\nann: |||\nbo: |\n")
    return path


def test_every_built_in_is_checked_somewhere():
    checked = {sample.format for sample in samples.EXPORTS.values()} | {"sas", *test_libraries.LABELLED.values()}
    checked |= {format for format, _ in test_libraries.WRITERS.values()}
    checked |= {"inspect", "lm-eval"}  # beside their logs, in tests/scripts/test_harnesses.py
    own = {name for name in registry.names("format") if registry.find("format", name).distribution == "prereg-audit"}
    assert checked == own


def test_the_example_passes(votes):
    check_format(Tally, votes, VOTES)


BROKEN = {
    "tuple": {"suffixes": ".tally"},
    "revision": {"revision": 0},
    "signature": {"signature": b"VOTES"},
    "plain csv": {"recognises": lambda self, file: True},
    "differ in length": {"read": lambda self, file: {"name": ["ann"], "count": [3, 1]}},
    "no rows": {"read": lambda self, file: {"name": []}},
    "and not": {"read": lambda self, file: VOTES | {"count": [3, 2]}},
    "cannot read": {"read": lambda self, file: Tally().read(files.DataFile(file.path))},
    "`batches`": {"batches": lambda self, file: iter([VOTES, VOTES])},
    "line endings": {"read": lambda self, file: VOTES | {"size": [len(file.data)] * 2}},
    "damaged": {"read": lambda self, file: file.text.splitlines()[2] and VOTES},
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_format_fails(votes, fault):
    with pytest.raises(AssertionError, match=fault):
        check_format(type("Broken", (Tally,), BROKEN[fault]), votes, VOTES)


def test_a_plug_in_takes_its_own_files_and_no_others(votes, monkeypatch):
    greedy = type("Greedy", (Format,), {"suffixes": (".csv",)})
    formats = reading.installed() | {"tally": Tally(), "greedy": greedy()}
    monkeypatch.setattr(reading, "installed", lambda: formats)
    assert reading.choose(files.DataFile(votes.with_name("download"), votes.read_bytes())) == "tally"
    assert reading.choose(files.DataFile(votes.with_name("a.csv"), b"TALLY,x\n1,2\n")) == "csv"
    formats["twin"] = Tally()
    with pytest.raises(InputError, match="ambiguous-format"):
        read_columns(votes)


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", "Title\n\nid;x\n007;1,5\nb;\n", {"id": ["007", "b"], "x": ["1,5", None]}),
        ("a.csv", '"","x"\n"1",NA\n"2","NA"\n', {"column 1": ["1", "2"], "x": [None, "NA"]}),
        ("a.csv", samples.LEGACY, {"V1": ["R_1aB"], "V2": ["Default Response Set"], "V10": ["1"], "Q1": ["Yes"]}),
        (
            "a.jsonl",
            '{"id": 1, "to": ["a", "b"]}\n{"id": 2, "x": ""}\n',
            {"id": [1, 2], "to": [["a", "b"], None], "x": [None, ""]},
        ),
        ("a.json", '{"by": "ann", "rows": [{"x": 1.5}, {"x": true}]}', {"by": ["ann", "ann"], "x": [1.5, True]}),
    ],
)
def test_columns_without_a_protocol(tmp_path, name, text, columns):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    assert list(read_columns(path).items()) == list(columns.items())


def test_expected_names_come_in_their_own_spelling(tmp_path):
    (path := tmp_path / "a.csv").write_text('Item ID,meta\n1,"{""gold"": 4}"\n')
    assert read_columns(path, ["item_id", "meta.gold"]) == {"item_id": ["1"], "meta": ['{"gold": 4}'], "meta.gold": [4]}


@pytest.mark.parametrize("kind", ["csv", "ndjson", "parquet", "ipc"])
def test_batches_are_bounded_and_hold_every_row(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(files, "CHUNK", 200_000)
    monkeypatch.setattr(files, "LARGEST_FILE", 300_000)
    frame = pl.select(id=pl.int_range(120_000).cast(pl.String), text=pl.lit('two\n"lines"'))
    getattr(frame, f"write_{kind}")(path := tmp_path / f"a.{kind}")
    batches = [pl.DataFrame(batch) for batch in read_batches(path)]
    assert max(map(len, batches)) <= 50_000
    assert pl.concat(batches).equals(frame)
