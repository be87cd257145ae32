import pytest

PROTOCOL = """\
format: 1
id: waves
title: Most people agree
foreknowledge: none
design: {replicates: 100}
acquire: {external: {unique: {by: id}}}
columns: {id: int, agrees: bool}
unit: record
stopping:
  test: {endpoint: share, against: 0.5, spending: pocock}
  looks: 5
endpoints:
  share: {method: rate, of: agrees}
predictions:
  majority:
    claim: More than half agree.
    criteria:
      above-half: share.low > 0.5
"""


@pytest.fixture
def wave(lab):
    lab.audit("file", lab.write("waves.yaml", PROTOCOL))

    def take(start, stop, *options, status=0):
        """Half of the first 20 agree, and everyone after them."""
        lab.write("wave.csv", "id,agrees\n" + "".join(f"{at},{at >= 20 or at % 2}\n" for at in range(start, stop)))
        return lab.json("import", "waves", "wave.csv", *options, status=status)

    return take


def verdict(lab):
    return lab.json("adjudicate", "--run", "waves")["predictions"]["majority"]["verdict"]


def test_waves_go_on_until_a_look_stops_them(lab, wave):
    assert [wave(0, 15)["state"], wave(15, 30)["state"]] == ["open", "open"]
    lab.audit("adjudicate", "--run", "waves", status=3)
    lab.audit("verify")
    last = wave(30, 40)
    assert (last["state"], last["records"]) == ("complete", 40)
    assert [look["size"] for look in lab.ledger.run("waves").close.looks] == [20, 40]
    assert verdict(lab) == "held"
    lab.audit("verify")


@pytest.mark.parametrize(
    ("rows", "code"), [((0, 15), "repeated-wave"), ((0, 30), "repeated-wave"), ((9, 30), "repeated-key")]
)
def test_no_row_is_counted_twice(lab, wave, rows, code):
    wave(0, 15)
    assert wave(*rows, status=2)["error"]["code"] == code
    assert lab.ledger.run("waves").latest.records == 15


def test_data_past_the_stop_are_refused(wave):
    assert wave(0, 100, status=2)["error"]["code"] == "wrong-size"


def test_a_deviation_ends_an_open_run_outside_its_rule(lab, wave):
    wave(0, 15)
    assert wave(15, 35, "--deviation", "The money ran out")["state"] == "outside-rule"
    assert verdict(lab) == "inconclusive"
    lab.audit("verify")


def test_records_edited_between_waves_are_refused(lab, wave):
    wave(0, 15)
    lab.edit(lab.ledger.run("waves").records, "false", "true")
    assert wave(15, 30, status=3)["error"]["code"] == "records-changed"
