import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.expressions.syntax import ExpressionError, names_in, parse


@pytest.mark.parametrize(
    ("source", "offset", "remedy"),
    [
        ("x ^ 2", 0, "**"),
        ("  a + (b & c)", 7, "`and`"),
        ("µ + größe[0]", 4, "give(N=8)"),
        ("x = 1", 2, "=="),
        ('give(cell="T"', 4, "quotes"),
        ("a > 1 # or b", 6, "Remove"),
        ("a +\n (lambda: 1)", 12, "syntax"),
        ("[x for x in y]", 1, "syntax"),
        ('f"{x}"', 0, "Use names"),
        ("(x := 1)", 1, "Use names"),
        ("log(x).real", 0, "Use names"),
        ("__import__('os').system('true')", 0, "Use names"),
        ("give(N=1, N=2)", 0, "Use names"),
        ("give(**keys)", 0, "Use names"),
        ("log(x, **base)", 0, "Use names"),
        ("1j", 0, "Use names"),
        ("x < 1e999", 4, "1e20"),
    ],
)
def test_mistakes_have_a_place_and_a_remedy(source, offset, remedy):
    with pytest.raises(ExpressionError) as error:
        parse(source)
    assert (error.value.offset, remedy in error.value.remedy) == (offset, True)


@pytest.mark.parametrize(
    "source", ["x" * 5000, "-" * 3000 + "1", "1" + "+1" * 1500, "a" + ".b" * 1500, "(" * 900 + "1" + ")" * 900]
)
def test_size_and_depth_are_limited(source):
    with pytest.raises(ExpressionError):
        parse(source)


def test_names_keep_their_spelling():
    assert names_in('lambda * µ + class.from(is="in if") if true else\n  ﬁt') == ["lambda", "µ", "class", "ﬁt"]
    assert parse('class(is="#").from')[4:] == (("class", "from"), ("is",))


PIECES = [*"()[],.=<>+-*/\\\"'#\n\0 xµ😀1", "==", " in ", " if ", " else ", "not ", "lambda", "log(", "N=", "1e9"]


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_parses_or_is_refused_with_a_place(source):
    with contextlib.suppress(ExpressionError):
        for node in parse(source).walk():
            assert "".join(source[node.offset :].split()).startswith("".join(node.text.split()))
        return
    with pytest.raises(ExpressionError) as error:
        parse(source)
    assert 0 <= error.value.offset <= len(source)
