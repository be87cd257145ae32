"""A training script, a protocol to vary, and what its run kept."""

import json
import sys

TRAIN = """\
import json, os, pathlib, sys, time
lr, seed, out = float(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
assert not os.path.exists("cache") and not os.listdir(out)
print("epoch 1"); print("slow", file=sys.stderr)
os.mkdir("cache"); pathlib.Path("cache/big.bin").write_text("x")
(out / "best.ckpt").write_text(f"{lr} {seed}")
began = time.time(); time.sleep(float(os.environ.get("PAUSE", 0)))
if lr == float(os.environ.get("FAIL", 0)):
    sys.exit("diverged")
device = os.environ.get("CUDA_VISIBLE_DEVICES", "")
results = {"val": {"loss": lr * seed}, "device": device, "began": began, "ended": time.time(), "other": 1}
(out / "metrics.json").write_text(json.dumps(results))
"""
COMMAND = [sys.executable, "train.py", "{lr}", "{seed}", "{out}"]


def write(lab, script=TRAIN, columns=None, top=(), **acquire):
    lab.write("train.py", script)
    keys = {"command": COMMAND, "read": "{out}/metrics.json", "artefacts": ["{out}/*.ckpt"], **acquire}
    columns = columns or {"val_loss": "float"}
    protocol = {
        "format": 2,
        "id": "train",
        "title": "Training",
        "foreknowledge": "none",
        "design": {"factors": {"lr": [0.5, 2]}, "replicates": 2},
        "acquire": {key: value for key, value in keys.items() if value is not None},
        "columns": columns,
        "endpoints": {"mean": {"method": "mean", "of": next(iter(columns))}},
        **dict(top),
    }
    return lab.write("train.yaml", json.dumps(protocol))


def kept(lab):
    folder = lab.ledger.run("train").folder
    return folder / "artefacts", [json.loads(line) for line in (folder / "artefacts.jsonl").read_text().splitlines()]
