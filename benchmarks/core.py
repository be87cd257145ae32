"""Start-up, the runner's overhead, a large ledger, and more workers."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from audit import Study
from audit.store import hashes, layout
from audit.store.entries import Adjudication, Close, Filing, Start
from audit.store.judgement import PredictionVerdict
from audit.store.writer import writing
from benchmarks.timing import AUDIT, Row, audit, cost, peak_megabytes, run, scratch_study
from tests.lab import COIN, COIN_CODE

IDENTITY = {f"GIT_{role}_{part}": "benchmark" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
BARE_POOL = """
import json, multiprocessing, sys
from coin import toss

def line(replicate):
    return json.dumps({"replicate": replicate, "seed": replicate, **toss(seed=replicate)}) + "\\n"

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool() as pool, open("bare.jsonl", "w") as out:
        out.writelines(pool.imap(line, range(int(sys.argv[1])), chunksize=1000))
"""
BUSY = """
import time

def toss(seed):
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
    return {"heads": True}
"""


def draft(root, name, trials=200, code=COIN_CODE):
    (root / "coin.py").write_text(code, encoding="utf-8")
    (root / f"{name}.yaml").write_text(COIN.replace("id: coin", f"id: {name}").replace("200", str(trials)))
    return root / f"{name}.yaml"


def filed(root, name, trials=200, code=COIN_CODE):
    return Study(root).file(draft(root, name, trials, code)).id


def start_up():
    ours = cost(lambda: run(*AUDIT, "--help"), 20).wall
    yield Row(
        "`audit --help`",
        ours,
        "`import click`",
        cost(lambda: run(sys.executable, "-c", "import click"), 20).wall,
        1 / 1.5,
        "s",
    )


def first_study():
    """The README's, in a folder that is not yet a repository."""

    def three_commands():
        with tempfile.TemporaryDirectory() as folder:
            steps = ["file", draft(Path(folder), "coin").name], ["run", "coin"], ["adjudicate", "--run", "coin"]
            return cost(lambda: [audit(folder, *step) for step in steps]).cpu

    with patch.dict(os.environ, IDENTITY):
        ours = min(three_commands() for _ in range(5))
    numpy = cost(lambda: [run(sys.executable, "-c", "import numpy") for _ in range(10)], 3).cpu / 10
    yield Row("The README's three commands", ours, "`import numpy`", numpy, 1 / 10)


def trivial_trials(trials):
    with scratch_study() as root:
        (root / "bare.py").write_text(BARE_POOL, encoding="utf-8")
        names = [filed(root, f"coin{n}", trials) for n in range(4)]
        repeats = 2 if trials <= 100_000 else 1
        bare = cost(lambda: run(sys.executable, "bare.py", trials, cwd=root), repeats).wall
        command = cost(lambda: audit(root, "run", names.pop()), repeats).wall
        api = cost(lambda: Study(root).run(names.pop()), repeats).wall
        for how, ours in (("`audit run`", command), ("`Study.run`", api)):
            yield Row(f"{trials:,} trivial trials, {how}", ours, "a bare process pool", bare, 1 / 1.5, "s")
        if names:
            yield Row(
                f"{trials:,} trivial trials, memory", peak_megabytes(*AUDIT, "run", names.pop(), cwd=root), unit="MB"
            )


def fill(root, entries):
    """Protocols that were each filed, run and adjudicated, written in one go."""
    run("git", "config", "gc.auto", "0", cwd=root)
    with writing(root) as writer:
        ledger, manifest = writer.ledger, writer.manifest
        blank = writer.add_object(b"{}\n")
        for number in range(entries // 4):
            name, writer.manifest = f"p{number}", b""
            writer.put(layout.protocol_path(name), document := COIN.replace("id: coin", f"id: {name}").encode())
            filing = Filing(
                protocol=name, title=name, document=writer.add_object(document), source="python", predictions={}
            )
            start = writer.append(
                Start(filing=writer.append(filing), attempt=1, seed=number, nonce="", environment=blank)
            )
            close = writer.append(Close(start=start, ending="complete", standing="prospective"))
            held = {"biased": PredictionVerdict(claim="Heads come up more than half the time.", verdict="held")}
            writer.append(Adjudication(close=close, levels={}, predictions=held, tables=blank, environment=blank))
        writer.manifest = hashes.extended(hashes.rendered(hashes.expected(ledger)) + manifest, {})
        writer.commit("fill")
    run("git", "gc", "--quiet", cwd=root)
    run("git", "status", cwd=root)


def large_ledger():
    with scratch_study() as empty, scratch_study() as large:
        fill(large, 10_000)

        def times(root):
            drafts = [draft(root, f"new{n}") for n in range(5)]
            status = cost(lambda: audit(root, "status"), 7).wall
            return {"status": status, "file": cost(lambda: audit(root, "file", drafts.pop()), 5).wall}

        before, after = times(empty), times(large)
        for command in before:
            yield Row(f"`audit {command}`, 10,000 entries", after[command], "an empty study", before[command], 0.5, "s")


def more_workers():
    import distributed

    for where in ("locally", "on Dask"):
        seconds = {}
        for workers in (1, 2):
            with scratch_study() as root, ExitStack() as stack:
                name, options = filed(root, "busy", 100, BUSY), {"workers": workers}
                if where == "on Dask":
                    local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
                    cluster = distributed.LocalCluster(
                        n_workers=workers, threads_per_worker=1, dashboard_address=None, **local
                    )
                    options = {"scheduler": stack.enter_context(cluster).scheduler_address}
                seconds[workers] = cost(
                    lambda root=root, name=name, options=options: Study(root).run(name, **options)
                ).wall
        yield Row(f"100 trials of 100 ms, two workers {where}", seconds[2], "one worker", seconds[1], 1.8, "s")


def measure():
    yield from start_up()
    yield from first_study()
    yield from trivial_trials(100_000)
    yield from trivial_trials(1_000_000)
    yield from large_ledger()
    yield from more_workers()
