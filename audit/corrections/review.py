"""What today's code makes of a run that was judged earlier."""

from msgspec import Struct

from audit.caveats import Caveat
from audit.store.judgement import Judgement


class Review(Struct, kw_only=True):
    today: Judgement | None = None  # if it differs from the last that the ledger holds
    errata: list[str] = []  # those that account for any difference from the first recorded judgement
    by_prediction: dict[str, list[str]] = {}
    unexplained: list[str] = []  # differences that no erratum covers
    caveats: dict[str, list[Caveat]] = {}  # for each prediction, by rules that are newer than its record
