"""A throwaway study in a real git repository."""

import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

from audit import Study
from audit.cli import main
from audit.steps.examples import example_files
from audit.store.ledger import Ledger

ROOT = Path(__file__).parent.parent

COIN_CODE = "import random\n\n\ndef toss(seed):\n    return {'heads': random.Random(seed).random() < 0.7}\n"
COIN = """\
format: 1
id: coin
title: The coin favours heads
foreknowledge: none
design: {replicates: 200}
acquire: {python: coin.py:toss}
columns: {heads: bool}
endpoints:
  share: {method: rate, of: heads}
predictions:
  biased:
    claim: Heads come up more than half the time.
    criteria:
      above-half: share.low > 0.5
"""

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, file names or shell scripts")


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Lab:
    """`study` is the Python API, `audit` the command in this process, and `spawn` the command in a new one."""

    def __init__(self, root, *git_init):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        if git_init != (None,):
            self.git("init", "-q", "-b", "main", *git_init)
        self.study = Study(self.root, search=False)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def edit(self, path, old, new):
        content = (self.root / path).read_bytes()
        assert old.encode() in content
        (self.root / path).write_bytes(content.replace(old.encode(), new.encode(), 1))

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def audit(self, *arguments, status=0):
        """Click's result, with `stdout`, `stderr` and `output`. `status=None` accepts any."""
        with chdir(self.root):
            result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, prog_name="audit")
        assert status is None or result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self.audit(*arguments, "--json", status=status).stdout)

    def spawn(self, *arguments, env=None, **options):
        command = [sys.executable, "-P", "-m", "audit", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.root, env={**os.environ, **(env or {})}, **{**pipes, **options})

    def coin(self, *replacements, code=COIN_CODE):
        """Write coin.py and coin.yaml, with each (old, new) replaced in the protocol."""
        text = COIN
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        self.write("coin.py", code)
        return self.write("coin.yaml", text)

    def copy_examples(self, pattern):
        """Bundled protocols by their ids, with what they pin."""
        for path, content in example_files((ROOT / "protocols").glob(f"{pattern}.yaml")).items():
            self.write(path, content)

    def judge(self, draft):
        """File, run and adjudicate."""
        name = self.study.file(self.root / draft).id
        self.study.run(name)
        return self.study.adjudicate(name)

    @property
    def ledger(self):
        return Ledger.read(self.root)

    def snapshot(self):
        """Every file outside .git, the index and HEAD."""
        files = (file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts)
        state = self.git("log", "--all", "--format=%H"), self.git("ls-files", "--stage")
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in files}, state
