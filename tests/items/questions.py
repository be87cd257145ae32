"""A test set whose questions must not reach git."""

import json

ITEMS = [
    {"id": f"q{n:02}", "question": f"SECRET {n}?", "gold": n, "topic": "ab"[n % 2], "choices": [n, n + 1]}
    for n in range(40)
]


def jsonl(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def codes(lab, draft):
    return {warning.code for warning in lab.study.check(draft).warnings}
