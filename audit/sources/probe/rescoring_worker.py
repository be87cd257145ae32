"""The process in which a run is scored anew, since scoring functions are study code."""

import base64
import pickle
import queue
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import AuditError, InputError
from audit.runner.child import Child, Inbox, connect
from audit.runner.executor import Job
from audit.runner.frozen_code import UnpinnedCodeError, enter, load_function, user_traceback
from audit.runner.record import RecordEncoder
from audit.runner.seeding import SeededCalls
from audit.sources.probe.rescoring import Rescoring, new_scores
from audit.sources.probe.script import scoring


def rescore(job: Job, records: Path, target: Path, calls: dict[str, Any] | None) -> dict[str, Any]:
    """Writes the new records to `target`, and gives the new account of calls. `job.folder` holds the journal."""
    inbox: Inbox = queue.SimpleQueue()
    child = Child("audit.sources.probe.rescoring_worker", inbox)
    try:
        child.send(pickle.dumps((job, job.folder.resolve(), records.resolve(), target.resolve(), calls)))
        _, lines = inbox.get()
    finally:
        child.stop()
    problem, account = msgspec.json.decode(lines[0]) if lines else ("Its process ended unexpectedly.", None)
    if problem:
        raise InputError(
            "scoring-failed", f"The replies could not be scored.\n{problem}", f"Mend it, and {job.how_to_change}."
        )
    return dict(account or {})


def _write(job: Job, folder: Path, records: Path, target: Path, calls: dict[str, Any] | None) -> dict[str, Any]:
    protocol, copy = job.protocol, job.copy.resolve()
    rescoring, scores = Rescoring(protocol, job.trials, records, folder), new_scores(protocol)
    pinned = {name: score.function for name, score in scores.items() if score.function}
    check_guard = enter(copy, job.study, (function.path for function in pinned.values()))
    functions = {name: scoring(load_function(copy, function)) for name, function in pinned.items()}
    seeded, encoder = SeededCalls(str(copy), always=True), RecordEncoder(protocol.columns)

    def compute(name: str, text: str, offered: dict[str, Any]) -> Any:
        return seeded(lambda **_: functions[name](text, offered), offered)

    with target.open("wb") as stream:
        for record in rescoring.records(compute):
            label = {name: value for name, value in record.items() if name not in protocol.columns}
            stream.write(encoder.lines(label, record))
    check_guard()
    return rescoring.calls(calls)


def main() -> None:
    parent = connect()
    try:
        parent.send([None, _write(*pickle.loads(base64.b64decode(next(iter(parent)))))])
    except AuditError as error:
        parent.send([error.problem, None])
    except UnpinnedCodeError as error:
        parent.send([f"It used {error}, which is not pinned.", None])
    except BaseException as error:
        parent.send([user_traceback(error), None])


if __name__ == "__main__":
    main()
