"""Whether a script or a template so much as mentions a source of chance."""

import re

from audit.protocol.pins import SCRIPTS

_OUTSIDE = "secrets|uuid|time|datetime|socket|https?|httpx|urllib|requests|subprocess|environ|openai|anthropic|curl"
_DRAWS = r"\w*(seed|rand|rng)\w*|sample|shuffle|rvs|draw|r(norm|unif|binom|pois|exp|gamma|beta)"
_IN_A_SCRIPT = re.compile(rf"\b({_OUTSIDE}|{_DRAWS})\b".encode(), re.IGNORECASE)
_IN_A_TEMPLATE = re.compile(rb"\{[{%][^}]{0,500}\b(draw|seed|replicate)\b")
_PARAMETERS = re.compile(rb"\bdef \w+\([^)]*\)")


def is_script(path: str) -> bool:
    return path.lower().endswith(SCRIPTS)


def may_vary(path: str, content: bytes) -> bool:
    return bool(
        _IN_A_SCRIPT.search(_PARAMETERS.sub(b"", content)) if is_script(path) else _IN_A_TEMPLATE.search(content)
    )
