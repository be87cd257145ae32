"""What every source must pass. It is taken through a real study, in a temporary folder."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from audit.errors import InputError
from audit.protocol.base import written_out
from audit.protocol.parts import SourceKeys
from audit.sources.contract import Source
from audit.steps.starting import scratch_repository
from audit.study import Study

_REPLICATES = 6


def check_source(
    acquire: Mapping[str, Any], columns: Mapping[str, Any], files: Mapping[str, str] | None = None
) -> None:
    """Checks an installed source that runs trials, given what stands under `acquire` and `columns`, and any files.

    Its keys must survive filing, a misspelt key must be refused, a tryout must work, and a run must have records for
    each trial, verify, and come back the same when it is replayed.

    Raises:
        AssertionError: With the first thing that it does wrong.
    """
    source = SourceKeys.read(dict(acquire))
    _require(isinstance(source, Source), "is not a `Source`")
    _require(SourceKeys.read(written_out(source)) == source, "does not read back its own keys, as filing stores them")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        study = _scratch_study(Path(folder).resolve(), files or {})
        try:
            study.check(_draft(study, {**acquire, "no_such_key": 1}, columns))
        except InputError:
            pass
        else:
            _require(False, "accepts a key that it does not know")
        tried = study.try_(_draft(study, acquire, columns), limit=2)
        _require(tried.trials == 2 and not tried.errors, f"fails a tryout: {tried.errors[:1]}")
        study.file(_draft(study, acquire, columns))
        _check_run(study)


def _check_run(study: Study) -> None:
    _require(study.run("check").state == "complete", "does not complete a run")
    trials = {record["replicate"] for record in study.records("check")}
    _require(trials == set(range(_REPLICATES)), "leaves trials without a record")
    study.adjudicate("check")
    faults = study.verify().faults
    _require(not faults, f"leaves a run that does not verify: {faults[:1]}")
    replayed = study.replay("check")
    _require(replayed.ok, f"gives other records for the same seeds: {replayed.differences[:1]}")
    try:
        study.methods("check")
    except NotImplementedError:
        _require(False, "has no `describe`")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(f"This source {otherwise}.")


def _scratch_study(root: Path, files: Mapping[str, str]) -> Study:
    scratch_repository(root)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return Study(root, search=False)


def _draft(study: Study, acquire: Mapping[str, Any], columns: Mapping[str, Any]) -> Path:
    protocol = {
        "format": 2,
        "id": "check",
        "title": "A check of a source",
        "foreknowledge": "none",
        "design": {"replicates": _REPLICATES},
        "acquire": acquire,
        "columns": columns,
        "endpoints": {"gaps": {"method": "rate", "of": f"missing({next(iter(columns))})"}},
        "predictions": {"filled": {"claim": "Few values are missing.", "criteria": {"few": "gaps < 0.5"}}},
    }
    (draft := study.root / "check.yaml").write_text(json.dumps(protocol), encoding="utf-8")
    return draft
