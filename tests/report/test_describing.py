from audit.protocol.labels import Labels

LABELS = ("columns:", "labels: {heads: Came up heads, %s}\ncolumns:")


def test_labels_are_found_however_a_level_is_spelt():
    labels = Labels({"arm": "Encoding", "arm = B": "Binned", "on=true": "Switched on", "N=1000": "Large"})
    assert labels.cell({"arm": "B", "on": True, "N": 1000.0, "k": 2}) == "Binned, Switched on, Large, k = 2"
    assert labels.cell({"arm": "T"}) == "Encoding = T"


def test_a_label_for_nothing_is_refused(lab):
    assert "`shar` is not a column" in lab.audit("check", lab.coin((LABELS[0], LABELS[1] % "shar: x")), status=2).stderr


def test_the_newest_description_stands_and_a_filed_label_cannot_be_replaced(lab):
    lab.judge(lab.coin((LABELS[0], LABELS[1] % "share.low: Lower end")))
    lab.audit("describe", "--title", "First", "--summary", "About coins.")
    lab.audit("describe", "--title", "Second", "--label", "coin", "share", "Share")
    assert lab.json("describe") == {
        "title": "Second",
        "summary": "About coins.",
        "labels": {"coin": {"share": "Share"}},
    }
    for wrong in (("--title", " "), ("--label", "coin", "heads", "Tails"), ("--label", "coin", "shar", "x")):
        lab.audit("describe", *wrong, status=2)
    assert lab.study.verify().ok


def test_one_run_is_verified_without_recomputing_the_others(lab):
    lab.judge(lab.coin())
    lab.study.run("coin", again="Once more.")
    lab.study.adjudicate("coin.2")
    assert lab.json("verify", "--run", "coin.2")["verdicts"]["summary"] == "1 verdict recomputed, of coin.2 only"
    assert lab.json("verify", "--run", "coin.3", status=2)["error"]["code"] == "unknown-run"
    lab.edit(lab.ledger.run("coin.2").records, "false", "true")
    lab.audit("verify", "--run", "coin.2", status=1)
