"""The rules that filing refuses as weak, unless a prediction files them `despite` that."""

from typing import Literal, get_args

WeakRule = Literal["accepts-null", "cannot-fail", "tests-winner", "few-units", "untested-range", "many-chances"]
WEAK_RULES: tuple[str, ...] = get_args(WeakRule)
