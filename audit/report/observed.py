"""A condition's figures against its rule, without saying an expression twice."""

import re

from audit.expressions.syntax import ExpressionError, parse
from audit.store.judgement import Outcome


def _sides(rule: str) -> list[str]:
    """What it compares, as written."""
    try:
        nodes = list(parse(rule).walk())
    except ExpressionError:
        return []  # a section's conditions may be in words
    comparisons = (node for node in nodes if node.op == "compare" or (node.op, node.value) == ("call", "within"))
    return list(dict.fromkeys(side.text for node in comparisons for side in node.args))


def _alone(side: str) -> str:
    return rf"(?<![^ ]){re.escape(side)}"


def beside_its_rule(outcome: Outcome) -> str:
    """The figures, for a reader who sees the rule. They keep their names where several parts would be confused."""
    text, sides = outcome.explanation, _sides(outcome.rule)
    subjects = [side for side in sides if re.search(_alone(side) + "( = \\S+ is| runs from) ", text)]
    for side in sorted(sides, key=len, reverse=True) if len(subjects) < 2 else ():
        text = re.sub(rf"(?<=; ){re.escape(side)} = (?=[^ ;]+(;|$))", "it is ", text)
        text = re.sub(_alone(side) + " = ", "", text)
        text = re.sub(_alone(side) + " runs from ", "it runs from ", text)
    return text


def in_one_line(outcome: Outcome) -> str:
    """The figures alone if they name every side of the rule, and otherwise after it."""
    sides = _sides(outcome.rule)
    if sides and all(re.search(_alone(side) + r"(?![\w.(])", outcome.explanation) for side in sides):
        return outcome.explanation
    return "; observed: ".join(filter(None, (outcome.rule, beside_its_rule(outcome))))
