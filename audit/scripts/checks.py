"""Mistakes in a script's placeholders and paths."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath, PureWindowsPath

from audit.errors import suggest
from audit.protocol.base import Finding, Place
from audit.protocol.model import Protocol
from audit.runner.executor import TrialCode
from audit.scripts.placeholders import OUT, named_in

_BEFORE_CODE = ("-c", "-e", "-lc")


def script_findings(code: TrialCode, protocol: Protocol) -> Iterator[Finding]:
    known = _known(protocol)
    paths: dict[Place, str] = {("acquire", "artefacts", at): path for at, path in enumerate(code.artefacts)}
    for at, path in (paths | ({("acquire", "read"): code.read} if code.read else {})).items():
        yield from _unknown(at, path, known)
        windows = PureWindowsPath(path)
        if PurePosixPath(path).is_absolute() or windows.anchor or ".." in windows.parts or path.startswith("~"):
            remedy = "Have the script write to `{out}`, or give the path from the folder that it runs in."
            yield Finding(at, "outside-study", f"`{path}` is outside the trial's folders.", remedy)
    if code.batch and code.as_it_is:
        problem = "Placeholders, `read` and `artefacts` need a process for each trial."
        yield Finding(("acquire", "batch"), "bad-value", problem, "Remove `batch`.")
    if code.devices and (code.workers or 0) > len(code.devices):
        problem = f"{code.workers} workers cannot each have one of {len(code.devices)} devices."
        yield Finding(("acquire", "workers"), "bad-value", problem, "To share a device, list it twice.")


def has_placeholders(command: Sequence[str], protocol: Protocol) -> bool:
    known = _known(protocol)
    return any(
        name in known or f"{{{{{name}}}}}" in word
        for word in command
        for name in re.findall(r"(?<!\$)\{([\w.]+)\}", word)
    )


def command_findings(command: Sequence[str], protocol: Protocol) -> Iterator[Finding]:
    yield from _word_findings(command, known := _known(protocol))
    used = {name for word in command for name in named_in(word)} & set(known)
    for name in protocol.design.names if used else ():
        if name not in used and len(protocol.design.levels[name]) > 1:
            problem = f"The command has no `{{{name}}}`, so every level runs alike, unless it reads standard input."
            yield Finding(("acquire", "command"), "unused-factor", problem, "Pass it.", warning=True)
    if used and not used & {"seed", "replicate"} and (protocol.design.replicates or 1) > 1:
        problem = "The command has no `{seed}`, so its replicates are copies, or cannot be repeated."
        yield Finding(("acquire", "command"), "seed-ignored", problem, "Pass it.", warning=True)


def _known(protocol: Protocol) -> list[str]:
    items = protocol.design.items
    fields = [f"item.{name}" for name in items.found.fields] if items and items.found else []
    return [*protocol.design.crossed, *protocol.constants, *fields, "seed", "replicate", OUT, "device"]


def _word_findings(command: Sequence[str], known: list[str]) -> Iterator[Finding]:
    for position, word in enumerate(command):
        at = ("acquire", "command", position)
        if not position and set(named_in(word)) & set(known):
            yield Finding(at, "bad-placeholder", "The program is the same for every trial.", "Write its name.")
        elif not position or command[position - 1] not in _BEFORE_CODE or " " not in word:
            yield from _unknown(at, word, known)
        elif any(name.partition(".")[0] == "item" for name in named_in(word) if name in known):
            problem = "An item's text would become part of this code."
            yield Finding(at, "bad-placeholder", problem, "Pass it as an argument of its own.")


def _unknown(at: Place, text: str, known: list[str]) -> Iterator[Finding]:
    for name in named_in(text):
        if name not in known:
            remedy = f"{suggest(name, known)} For the braces themselves, write `{{{{{name}}}}}`."
            yield Finding(at, "unknown-placeholder", f"Nothing fills `{{{name}}}`.", remedy)
