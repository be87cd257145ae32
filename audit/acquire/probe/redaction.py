"""Keeps keys and machine paths out of what is recorded or shown, also when a server or program echoes them."""

import os
import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

_HIDDEN = "[hidden]"
# Shorter keys are placeholders for servers that want none, and hiding one could rewrite an answer.
_SHORTEST_KEY = 8
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_PATH = re.compile(r"""(?<![\w:/.])(?:/|[A-Za-z]:\\)(?:[^\s/\\"']+[/\\]+)+""")


def without_folders(model: str) -> str:
    """llama.cpp and vLLM may name a model by its absolute path. Windows' rules read either kind."""
    path = PureWindowsPath(model)
    return path.name if path.root else model


class Redactor:
    def __init__(self, key_variables: Iterable[str]) -> None:
        named = (os.environ.get(name, "").strip() for name in key_variables)
        # A command-line agent finds its key by itself, under a name that the protocol does not give.
        ambient = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name) and len(value) >= 16)
        self._keys = sorted({key for key in (*named, *ambient) if len(key) >= _SHORTEST_KEY}, key=len, reverse=True)

    def text(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, _HIDDEN)
        return text

    def error(self, message: str) -> str:
        """Also drops the folders from paths, and keys that are quoted in part."""
        words = self.text(message).split()[:80]
        return _PATH.sub("", " ".join(_HIDDEN if self._part_of_key(word) else word for word in words)[:400])

    def _part_of_key(self, word: str) -> bool:
        pieces = (key[at : at + _SHORTEST_KEY] for key in self._keys for at in range(len(key) - _SHORTEST_KEY + 1))
        return "***" in word or any(piece in word for piece in pieces)
