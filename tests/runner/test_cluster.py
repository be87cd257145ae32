"""A real scheduler with two worker processes, on loopback."""

import time

import psutil
import pytest

distributed = pytest.importorskip("distributed")

CODE = """
    import random, time
    def toss(seed):
        time.sleep(0.05)
        return {"heads": random.Random(seed).random() < float(open("bias.txt").read())}
"""


def recorded(lab):
    return sum(file.read_bytes().count(b"\n") for file in lab.root.glob("ledger/runs/coin-*/records.jsonl"))


def wait_for(lab, process, count):
    while recorded(lab) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def test_records_survive_a_killed_worker_and_coordinator(lab):
    lab.write("bias.txt", "0.7")
    for name in ("coin", "local"):
        changes = ("id: coin", f"id: {name}\ninputs: [bias.txt]"), ("200", "120, seed: 4")
        lab.study.file(lab.coin(*changes, code=CODE))
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with lab.spawn("run", "coin", "--scheduler", cluster.scheduler_address) as coordinator:
            wait_for(lab, coordinator, 5)
            psutil.Process(next(iter(cluster.workers.values())).pid).kill()
            wait_for(lab, coordinator, recorded(lab) + 15)
            coordinator.kill()
        assert recorded(lab) < 120
        assert lab.study.run("coin", scheduler=cluster.scheduler_address).records == 120
    lab.study.run("local", workers=6)
    assert list(lab.study.records("coin")) == list(lab.study.records("local"))


def test_bad_address_starts_no_run(lab):
    lab.study.file(lab.coin())
    assert lab.json("run", "coin", "--scheduler", "nonsense://127.0.0.1:1", status=2)["error"]["code"] == "no-cluster"
    assert not lab.ledger.runs


def test_a_late_worker_that_cannot_be_set_up_is_left_out(lab, tmp_path):
    lab.write("bias.txt", "0.7")
    # Trials are slow until the late worker has had its turn, however long that takes to start.
    hold = lab.write("../hold", "")
    code = CODE.replace("random, time", "os, random, time").replace("0.05", f"os.path.exists({str(hold)!r})")
    lab.study.file(lab.coin(("id: coin", "id: coin\ninputs: [bias.txt]"), ("200", "100"), code=code))
    # Its scratch disk is not there.
    broken = lab.write("../broken.py", f"import tempfile\ntempfile.tempdir = {str(tmp_path / 'absent')!r}\n")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        with lab.spawn("run", "coin", "--scheduler", cluster.scheduler_address) as coordinator:
            wait_for(lab, coordinator, 1)
            late = {**cluster.new_spec["options"], "preload": [str(broken)], "local_directory": str(tmp_path)}
            cluster.new_spec = {**cluster.new_spec, "options": late}
            cluster.scale(2)
            said = next((line for line in coordinator.stderr if "Leaving out" in line), "")
            hold.unlink()
            said += coordinator.stderr.read()
        assert (coordinator.returncode, recorded(lab), said.count("Leaving out the worker")) == (0, 100, 1), said
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        cluster.scale(1)
        stopped = lab.json("run", "coin", "--again", "why not", "--scheduler", cluster.scheduler_address, status=5)
        assert stopped["error"]["code"] == "worker-failed"
