"""Catches a server that cut a prompt to its context without saying so, as Ollama does."""

import re

from audit.sources.probe.journal_file import Fault, Sent

# No usual tokenizer joins two of these: a word in Latin letters, four digits, four characters of Chinese or Japanese.
_PIECE = re.compile(r"[A-Za-z\u00c0-\u024f'\u2019]++|[0-9]{1,4}+|[\u3040-\u9fff]{1,4}+")
_MARGIN = 0.9
# No context is smaller, so a lower count is a server's placeholder, unless the prompt is far longer.
_LEAST_CONTEXT = 256


def least_tokens(text: str) -> int:
    return int(_MARGIN * max(len(text.split()), _PIECE.subn("", text)[1]))


def truncation(sent: Sent, reported: int) -> Fault | None:
    texts, allowed = sent.texts, reported if reported >= _LEAST_CONTEXT else 4 * _LEAST_CONTEXT
    if not reported or sum(map(len, texts)) <= allowed or (needed := sum(map(least_tokens, texts))) <= allowed:
        return None
    return Fault(kind="truncated", error=f"The server read {reported:,} tokens of a prompt of at least {needed:,}.")
