"""Keeps keys and machine paths out of what is recorded or shown, also when a server or program echoes them."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath

_HIDDEN = "[hidden]"
# Shorter keys are placeholders for servers that want none, and hiding one could rewrite an answer.
_SHORTEST_KEY = 8
_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_PATH = re.compile(r"""(?<![\w:/.])(?:/|[A-Za-z]:\\)(?:[^\s/\\"']+[/\\]+)+""")


def without_folders(model: str) -> str:
    """llama.cpp and vLLM may name a model by its absolute path. Windows' rules read either kind."""
    path = PureWindowsPath(model)
    return path.name if path.root else model


def machine_folders(copy: Path, study: Path) -> list[Path]:
    environment = [Path(sys.prefix)] if sys.prefix != sys.base_prefix else []
    folders = [copy.parent, study, Path(os.path.expanduser("~")), *environment]
    return [*folders, *(folder.resolve() for folder in folders)]


def _folder_pattern(folders: Iterable[PurePath]) -> re.Pattern[str] | None:
    """Whole folders, also as JSON spells them. One as short as `/app` or `/root` could be ordinary text."""
    specific = (folder for folder in folders if folder.is_absolute() and len(folder.parts) > 2)
    spellings = {text for at in specific for text in (str(at), at.as_posix(), str(at).replace("\\", "\\\\"))}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.compile(rf"(?:(?<!\w)|(?<=\\[nrt])|(?<=[0-9]m))(?:{either})(?![\w-])") if either else None


class Redactor:
    def __init__(self, key_variables: Iterable[str], folders: Iterable[PurePath] = ()) -> None:
        self._folders = _folder_pattern(folders)
        named = (os.environ.get(name, "").strip() for name in key_variables)
        # A command-line agent finds its key by itself, under a name that the protocol does not give.
        ambient = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name) and len(value) >= 16)
        self._keys = sorted({key for key in (*named, *ambient) if len(key) >= _SHORTEST_KEY}, key=len, reverse=True)

    def text(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, _HIDDEN)
        # Still a path, so that a model named by its file is recognised.
        return self._folders.sub(f"/{_HIDDEN}", text) if self._folders else text

    def error(self, message: str) -> str:
        """Also drops the folders from paths, and keys that are quoted in part."""
        words = self.text(message).split()[:80]
        return _PATH.sub("", " ".join(_HIDDEN if self._part_of_key(word) else word for word in words)[:400])

    def _part_of_key(self, word: str) -> bool:
        pieces = (key[at : at + _SHORTEST_KEY] for key in self._keys for at in range(len(key) - _SHORTEST_KEY + 1))
        return "***" in word or any(piece in word for piece in pieces)
