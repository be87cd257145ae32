"""What a model at temperature 0 will say again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from audit.protocol.base import written_out
from audit.protocol.model import Protocol
from audit.sources.chance_in_code import may_vary
from audit.sources.probe.journal_file import Journal, Reply
from audit.sources.probe.keys import Probe, probe_of
from audit.sources.probe.model_keys import LanguageModel
from audit.store import layout

_WHO = {"provider", "name", "run", "function", "options"}


def _who(model: LanguageModel) -> dict[str, Any]:
    """Wherever it is served, and whatever it costs."""
    return {key: written_out(value) for key, value in model.members() if key in _WHO}


def identity(probe: Probe) -> Any:
    wording = written_out([probe.prompt, probe.messages, probe.trial, probe.system])
    return [wording, [_who(model) for model in probe.roster.values()]]


def is_deterministic(protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
    probe = probe_of(protocol)
    named = {**{name: [value] for name, value in protocol.constants.items()}, **protocol.design.levels}
    given = (model.temperature for model in probe.roster.values())
    cold = all(each == 0 for own in given for each in (named.get(own, [None]) if isinstance(own, str) else [own]))
    # A stand-in for a model is no part of what is asked.
    answering = {model.function.path for model in probe.roster.values() if model.function}
    answering.update(part for model in probe.roster.values() for part in model.run or ())
    return cold and not any(may_vary(path, content) for path, content in pinned.items() if path not in answering)


def settled_questions(protocol: Protocol, folder: Path) -> set[str]:
    """A closed loop counts by every call, since its first is often the same in all trials."""
    models = {level: _who(model) for level, model in probe_of(protocol).roster.items()}
    return {
        layout.sha256(msgspec.json.encode([models[sent.level], sent.texts], order="sorted"))
        for sent, outcome in Journal(folder).attempts()
        if sent.temperature == 0 and sent.level in models and isinstance(outcome, Reply)
    }
