"""Scripts that know nothing of this tool."""

import hashlib
import json
import shutil

import pytest

from audit.errors import BrokenOffError, InputError
from audit.runner.record import RecordMismatchError
from audit.scripts.placeholders import arguments
from audit.scripts.results import read_results
from tests.lab import Lab
from tests.scripts.training import COMMAND, kept, write
from tests.trust.scenes import found, unchecked


def run(lab, draft, *options):
    lab.study.file(draft)
    said = lab.audit("run", "train", *options).output
    return list(lab.study.records("train")), " ".join(said.split())


def test_values_go_in_results_come_out_and_artefacts_are_kept_out_of_git_and_verified(lab, tmp_path):
    records, said = run(lab, write(lab))
    assert [record["val_loss"] for record in records] == [record["lr"] * record["seed"] for record in records]
    assert said.count("cache/big.bin, which will be discarded") == 1
    folder, lines = kept(lab)
    for record, line in zip(records, lines, strict=True):
        assert line["trial"].items() <= record.items()
        assert set(line["files"]) == {"out/best.ckpt", "out/metrics.json", "stdout.txt", "stderr.txt"}
        content = (folder / line["folder"] / "out/best.ckpt").read_bytes()
        assert content.decode() == f"{float(record['lr'])} {record['seed']}"
        assert line["files"]["out/best.ckpt"]["sha256"] == hashlib.sha256(content).hexdigest()
    assert (folder / "0/stdout.txt").read_text() == "epoch 1\n"
    lab.git("add", "-A")
    assert "ckpt" not in lab.git("ls-files")
    assert lab.study.replay("train").ok
    assert (len(list(folder.iterdir())), unchecked(lab)) == (5, {"witnesses"})

    lab.git("clone", "-q", ".", tmp_path / "clone")
    assert unchecked(Lab(tmp_path / "clone", None)) == {"witnesses", "hashes"}
    (folder / "1/out/best.ckpt").write_text("better")
    shutil.rmtree(folder / "2")
    assert found(lab)["hashes"] == {"artefact-changed", "artefact-missing"}


def test_a_tryout_says_what_would_be_lost(lab):
    warnings = lab.json("try", write(lab, artefacts=["{out}/*.pt"]), "--limit", 1)["warnings"]
    said = {warning["code"]: warning["problem"] for warning in warnings}
    assert "{out}/best.ckpt" in said["output-discarded"]
    assert "*.pt" in said["no-artefact"]


def test_a_python_trial_is_told_of_its_files_too_and_can_keep_them(lab):
    code = "def trial(lr, seed):\n    open('a.ckpt', 'w').write(str(seed))\n    open('b.txt', 'w').write('b')\n    return {'val_loss': 1}"  # noqa: E501
    keys = {"command": None, "read": None, "python": "train.py:trial"}
    assert "a.ckpt, b.txt" in str(lab.json("try", write(lab, code, artefacts=None, **keys))["warnings"])
    records, said = run(lab, write(lab, code, artefacts="*.ckpt", **keys))
    assert "wrote b.txt," in said
    assert (kept(lab)[0] / "3/work/a.ckpt").read_text() == str(records[3]["seed"])


def test_a_failed_trial_keeps_its_files_and_the_run_resumes(lab, monkeypatch):
    monkeypatch.setenv("FAIL", "2")
    lab.study.file(write(lab))
    with pytest.raises(BrokenOffError, match=r"(?s)diverged.*artefacts/1"):
        lab.study.run("train")
    monkeypatch.delenv("FAIL")
    lab.study.run("train")
    folder, lines = kept(lab)
    assert [(line["folder"], line.get("failed")) for line in lines[:3]] == [("0", None), ("1", True), ("1-2", None)]
    assert (folder / "1/out/best.ckpt").exists()
    assert unchecked(lab) == {"witnesses"}


def test_no_result_is_taken_from_an_earlier_trial_or_from_the_study(lab):
    lab.write("result.csv", "val_loss\n7\n")
    script = "import sys\nif sys.argv[1] == '0.5':\n    open('result.csv', 'w').write('step,val_loss\\n1,3\\n2,1\\n')"
    lab.study.file(write(lab, script, top={"pins": ["result.csv"]}, read="result.csv", artefacts=None))
    with pytest.raises(BrokenOffError, match="needs one file at result"):
        lab.study.run("train")
    assert [json.loads(line)["val_loss"] for line in lab.ledger.run("train").records.read_text().splitlines()] == [1]


@pytest.mark.parametrize(
    ("keys", "options", "devices"),
    [({}, [], {""}), ({"devices": [3, 5]}, [], {"3", "5"}), ({}, ["--devices", "7"], {"7"})],
)
def test_no_device_has_two_trials_at_once(lab, monkeypatch, keys, options, devices):
    monkeypatch.setenv("PAUSE", "0.8")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    records, _ = run(lab, write(lab, columns={"began": "float", "ended": "float", "device": "str"}, **keys), *options)
    assert {record["device"] for record in records} <= devices
    for device in devices:
        times = [time for r in records if r["device"] == device for time in (r["began"], r["ended"])]
        assert times == sorted(times)


def test_a_file_that_a_factor_names_is_pinned_for_every_level(lab):
    for level in ("0.5", "2"):
        lab.write(f"configs/{level}.yaml", "depth: 2")
    checked = lab.study.check(write(lab, command=[*COMMAND, "--config=configs/{lr}.yaml", "{out}/made.py"]))
    assert checked.pins == ["configs/0.5.yaml", "configs/2.yaml", "train.py"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"command": [*COMMAND, "{sede}"]}, "unknown-placeholder"),
        ({"read": "{output}/m.json"}, "unknown-placeholder"),
        ({"artefacts": ["../*.ckpt"]}, "outside-study"),
        ({"batch": 2}, "bad-value"),
        ({"workers": 3, "devices": [0, 1]}, "bad-value"),
    ],
)
def test_mistakes_are_refused_at_filing(lab, keys, code):
    with pytest.raises(InputError) as caught:
        lab.study.check(write(lab, **keys))
    assert caught.value.code == code


def test_a_command_that_omits_a_factor_or_the_seed_is_warned_of(lab):
    assert not lab.study.check(write(lab)).warnings
    warnings = lab.study.check(write(lab, command=[*COMMAND[:2], "{out}"])).warnings
    assert {warning.code for warning in warnings} == {"unused-factor", "seed-ignored"}


def test_only_placeholders_are_filled_and_text_stays_text():
    values = {"a": "{b} $(x)", "b": True, "sizes": [64, 32], "item": {"q": "1 + 1"}}
    words = ["{a}", "--b={b}", "{sizes}", "{item.q}", "{{a}}", "${a}", '{"k": {"a": 1}}']
    filled = ["{b} $(x)", "--b=true", "64", "32", "1 + 1", "{a}", "${a}", '{"k": {"a": 1}}']
    assert list(arguments(words, values)) == filled


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("m.csv", "epoch,val/acc\r\n1,0.5\r\n2,0.75\r\n\r\n", 0.75),
        ("m.jsonl", '{"val_acc": 0.5}\n{"val_acc": 0.75}\n', 0.75),
        ("stdout.txt", 'epoch 1\n{"val": {"acc": 0.75}}\ndone\n', 0.75),
        ("m.csv", "val_acc\n0.5\nnan\n", None),
        ("m.jsonl", '{"val_acc": 0.5}\n{"val_acc": 0.', "cannot be read"),
        ("m.csv", "val_acc,epoch\n0.5,1\n0.", "does not fit"),
        ("m.json", '{"val_ac": 1}', "Did you mean"),
        ("m.json", '{"val/acc": 1, "val": {"acc": 0}}', "more than one"),
        ("m.json", "3", "no result"),
    ],
)
def test_results_are_the_last_row_or_an_error(tmp_path, name, content, expected):
    (file := tmp_path / name).write_bytes(content.encode())
    if isinstance(expected, str):
        with pytest.raises(RecordMismatchError, match=expected):
            read_results(file, {"val_acc": "float"})
    else:
        assert read_results(file, {"val_acc": "float"}) == [{"val_acc": expected}]


def test_artefacts_come_back_from_a_cluster(lab):
    distributed = pytest.importorskip("distributed")
    keys = {"n_workers": 2, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp://", **keys) as cluster:
        records, said = run(lab, write(lab), "--scheduler", cluster.scheduler_address)
    assert "discarded" in said
    for index, record in enumerate(records):
        assert (kept(lab)[0] / f"{index}/out/best.ckpt").read_text().endswith(f" {record['seed']}")
    assert unchecked(lab) == {"witnesses"}


def test_the_template_runs_as_it_is(lab):
    lab.audit("new", "fit", "--template", "script")
    assert not lab.study.check(lab.root / "protocols/fit.yaml").warnings
    assert lab.judge("protocols/fit.yaml").predictions["faster-is-better"].verdict == "held"
