"""Files, imports and adjudicates through the command line."""

from audit.steps.examples import example_text
from tests.lab import ROOT


def judged(lab, protocol, *data):
    name = lab.json("file", protocol)["id"]
    lab.audit("import", name, *data)
    return lab.json("adjudicate", "--run", name)


def with_log(lab, text, *data, name="log"):
    """`text` is a protocol from its `design` on. One prediction is added that holds for any data."""
    head = f"format: 1\nid: {name}\ntitle: A released log\nforeknowledge: seen\n"
    tail = "predictions: {any: {claim: It can be read., criteria: {read: 1 > 0}, despite: {cannot-fail: No test.}}}\n"
    return judged(lab, lab.write(f"{name}.yaml", head + text + tail), *data)


def typed(lab, name):
    """One of this repository's protocols, on the counts that come with it."""
    protocol = lab.write(f"{name}.yaml", example_text(ROOT / "protocols" / f"{name}.yaml"))
    return judged(lab, protocol, ROOT / "protocols" / "data" / f"{name}.csv")


def verdicts(judgement):
    return {name: prediction["verdict"] for name, prediction in judgement["predictions"].items()}


def failing(judgement, prediction):
    criteria = judgement["predictions"][prediction]["criteria"]
    return [name for name, outcome in criteria.items() if outcome["result"] != "pass"]


def rows(judgement, endpoint, **keys):
    found = judgement["endpoints"][endpoint]["rows"]
    return [row for row in found if all(row[key] == level for key, level in keys.items())]
