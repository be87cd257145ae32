"""A plain, slow evaluator over Python's own syntax tree: the oracle for the vectorised one.

None is missing, and BROKEN is a computation that failed.
"""

import ast
import math
import operator
from itertools import pairwise

BROKEN = object()
ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
FUNCTIONS = {"abs": abs, "log": math.log, "exp": math.exp, "sqrt": math.sqrt, "round": round, "min": min, "max": max}


def unknown(values):
    return [value for value in (BROKEN, None) if any(item is value for item in values)]


def applied(function, values):
    if gaps := unknown(values):
        return gaps[0]
    try:
        found = function(*map(float, values))
    except (ArithmeticError, ValueError):
        return BROKEN
    return found if math.isfinite(found) else BROKEN


def logical(deciding, values):
    return deciding if any(value is deciding for value in values) else [*unknown(values), not deciding][0]


def compared(op, a, b):
    if isinstance(op, ast.In):
        return logical(True, [compared(ast.Eq(), a, item) for item in b])
    if gaps := unknown([a, b]):
        return gaps[0]
    equal = a == b if isinstance(a, str) else math.isclose(a, b, rel_tol=1e-12)
    if isinstance(op, ast.Eq | ast.NotEq):
        return equal == isinstance(op, ast.Eq)
    return isinstance(op, ast.LtE | ast.GtE) if equal else (a < b) == isinstance(op, ast.Lt | ast.LtE)


def evaluate(source, row):
    def value(node):
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return row[node.id]
            case ast.List():
                return [value(item) for item in node.elts]
            case ast.UnaryOp(op=ast.Not()):
                return [*unknown([inner := value(node.operand)]), not inner][0]
            case ast.UnaryOp():
                return applied(operator.neg, [value(node.operand)])
            case ast.BinOp():
                return applied(ARITHMETIC[type(node.op)], [value(node.left), value(node.right)])
            case ast.BoolOp():
                return logical(isinstance(node.op, ast.Or), [value(item) for item in node.values])
            case ast.Compare():
                pairs = pairwise(map(value, [node.left, *node.comparators]))
                return logical(False, [compared(op, a, b) for op, (a, b) in zip(node.ops, pairs, strict=True)])
            case ast.IfExp():
                return [*unknown([test := value(node.test)]), value(node.body if test else node.orelse)][0]
            case ast.Call(func=ast.Name(id="missing")):
                return BROKEN if (inner := value(node.args[0])) is BROKEN else inner is None
            case ast.Call():
                return applied(FUNCTIONS[node.func.id], [value(item) for item in node.args])

    return value(ast.parse(source, mode="eval").body)
