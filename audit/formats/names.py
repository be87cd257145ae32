"""Matching the names that a protocol wants with those that a file has."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache


def fold(text: str) -> str:
    """One spelling for labels that differ in letter case, spacing or width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=1 << 14)
def fold_name(text: str) -> str:
    return re.sub(r"[ _-]+", "_", fold(text.lstrip("\ufeff")))


def identifier(name: str) -> str:
    """A name that a protocol can declare: `Duration (in seconds)` becomes `Duration_in_seconds`."""
    return re.sub(r"\W+", " ", name).strip().replace(" ", "_")


@lru_cache(maxsize=1 << 10)
def _pattern(pattern: str) -> re.Pattern[str]:
    first, *middle, last = map(re.escape, fold_name(pattern).split("*"))
    # Atomic groups keep the time linear, however many stars there are.
    return re.compile(first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}", re.DOTALL)


def matches(pattern: str, name: str) -> bool:
    """Whether a name is this one, or fits it where `*` stands for any text."""
    return bool(_pattern(pattern).fullmatch(fold_name(name))) if "*" in pattern else pattern == name


class Wanted:
    """Names, paths such as `response.Q0`, and patterns such as `Q5_*`. With `rest`, every other column too."""

    def __init__(self, names: Iterable[str] = (), *, rest: bool = False, elsewhere: int = 0) -> None:
        self.names, self.rest = dict.fromkeys(names), rest
        # A row that has this many is the header. The others come from `elsewhere`, such as the file's path.
        self.expected = len(self.names) - elsewhere
        self.patterns = [name for name in self.names if "*" in name]
        # The columns in whose cells a path may continue.
        self.holders = {name[:at] for name in self.names for at, mark in enumerate(name) if mark == "." and at}
        self.has_paths = bool(self.holders)
        self.holders -= self.names.keys()
        self._known = self.names.keys() | self.holders
        spellings = Counter(map(fold_name, self._known))
        self._folded = {fold_name(name): name for name in self._known if spellings[fold_name(name)] == 1}
        self.locate = lru_cache(maxsize=256)(self._locate)

    def _locate(self, header: tuple[str, ...]) -> dict[str, list[int]]:
        """Where each wanted name stands. An exact spelling wins, so `n` and `N` can be different columns."""
        exact, loose = defaultdict(list), defaultdict(list)
        for at, cell in enumerate(map(str.strip, header)):
            if cell in self._known:
                exact[cell].append(at)
            elif name := self._folded.get(fold_name(cell)):
                loose[name].append(at)
            elif cell and any(matches(pattern, cell) for pattern in self.patterns):
                exact[cell].append(at)
        return {**loose, **exact}

    def among(self, header: Sequence[str]) -> list[str]:
        """The names in a header that are worth reading."""
        places = sorted(at for found in self.locate(tuple(header)).values() for at in found)
        return list(header) if self.rest else [header[at] for at in places]


EVERYTHING = Wanted(rest=True)
