"""A small probe to vary, and ways to look at what its run left."""

import asyncio
import json

from audit.protocol.model import Protocol
from audit.protocol.parsing import parse
from audit.sources.probe.journal_file import Journal, Sent
from audit.sources.probe.providers.redaction import Redactor
from audit.sources.probe.providers.served import Served
from audit.sources.probe.reading.reader import Reader

SCRIPTED = {"provider": "scripted", "function": "agent.py:reply"}
AGENT = """\
def reply(prompt, seed):
    return '{"action": "give"}' if seed % 2 else '{"action": "keep"}'
"""


def draft(model=SCRIPTED, replicates=4, top=(), **probe):
    probe = {"model": model, "prompt": "ask.jinja", "answer": "action", **probe}
    return {
        "format": 1,
        "id": "ask",
        "title": "Asking",
        "foreknowledge": "none",
        "design": {"factors": {"arm": ["a", "b"]}, "replicates": replicates},
        "acquire": {"probe": {key: value for key, value in probe.items() if value is not None}},
        "columns": {"action": ["give", "keep"]},
        "endpoints": {"give": {"method": "rate", "of": 'action == "give"'}},
        "predictions": {"gives": {"claim": "It gives.", "criteria": {"mostly": "give > 0.5"}}},
        **dict(top),
    }


def protocol(*arguments, **keys):
    return parse(Protocol, json.dumps(draft(*arguments, **keys)).encode(), "ask.yaml")


def write(lab, *arguments, template="{{ arm }} {{ seed }}", agent=AGENT, **keys):
    lab.write("ask.jinja", template)
    lab.write("agent.py", agent)
    return lab.write("ask.yaml", json.dumps(draft(*arguments, **keys), indent=1))


def file(lab, *arguments, **keys):
    lab.study.file(write(lab, *arguments, **keys))


def records(lab, run="ask"):
    return [json.loads(line) for line in lab.ledger.run(run).records.read_bytes().splitlines()]


def attempts(lab, run="ask"):
    return list(Journal(lab.ledger.run(run).folder).attempts())


def connect(filed):
    probe = filed.acquire.own
    return Served(probe.model, Reader(probe, filed.columns).schema(""), probe.timeout, Redactor(["LAB_ACCESS"]))


def send(block, timeout=20, **sent):
    async def once():
        provider = connect(protocol(block, timeout=timeout))
        try:
            return await provider.send(Sent(**{"trial": 0, "prompt": "Give?", **sent}))
        finally:
            await provider.close()

    return asyncio.run(once())
