"""Dates and times as people and spreadsheets write them. All become UTC; one with no zone is taken to be in it."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from audit.formats.names import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: at for at, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}
_PLAIN = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?$"
# A date whose day and month could be the other way round.
EITHER_ORDER = r"\b\d\d?[-/]\d\d?[-/]\d{4}"
_TIME = (
    r"(?:(?:t|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?P<seconds>:\d\d(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d|(?<=[tc][+-])\d)(?::?(?P<minutes>\d\d))?(?: \([^()]+\))?)?)?"
)
_FORMS = [
    re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?" + date + _TIME)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -]?(?P<month>[a-z]+)\.?,?[ -]?(?P<year>\d{4})",
        r"(?P<month>[a-z]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4})",
    )
]

Parts = dict[str, str]


def read_dates(text: pl.Series, order: str | None) -> tuple[pl.Series, pl.Series | None]:
    """Each cell's moment or null, and which cells could have their day or their month first."""
    plain = text.str.contains(_PLAIN)
    iso = text.str.replace(" ", "T", literal=True).str.strip_suffix("Z").set(~plain.fill_null(False), None)
    zoned = iso.zip_with(iso.str.contains(r"[+-]\d\d:\d\d$"), iso + "+00:00")
    moments = zoned.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_unit="us", strict=False).dt.replace_time_zone(None)
    others = {cell: parts for cell in text.filter(~plain).unique() if (parts := _parts(cell))}
    if not others:
        return moments, None
    order = order or _shown_order([parts for parts in others.values() if "first" in parts])
    read = {cell: _moment(parts, order == "month-first") for cell, parts in others.items()}
    unsure = [] if order else [cell for cell, parts in others.items() if _either_order(parts)]
    spelt = text.replace_strict(list(read), pl.Series(read.values(), dtype=pl.Datetime("us")), default=None)
    return moments.fill_null(spelt), text.is_in(unsure)


def _parts(text: str) -> Parts | None:
    """A zone may be named in brackets at the end, as in `[Europe/Oslo]`."""
    text, _, place = text.removesuffix("]").partition("[") if text.endswith("]") else (text, "", "")
    text = fold(text).replace("\u2212", "-")
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    return match and match.groupdict("") | {"place": place}


def _shown_order(dates: list[Parts]) -> str | None:
    """A number above 12 can only be a day, which settles the order for its column."""
    day_first, month_first = (sum(int(parts[key]) > 12 for parts in dates) for key in ("first", "second"))
    return None if not (day_first or month_first) else "day-first" if day_first >= month_first else "month-first"


def _either_order(parts: Parts) -> bool:
    return "first" in parts and int(parts["first"]) != int(parts["second"])


def _moment(parts: Parts, month_first: bool) -> datetime | None:
    day, month = parts.get("day") or parts["first"], parts.get("month") or parts["second"]
    if month_first and "first" in parts:
        day, month = month, day
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    date = f"{parts['year']}-{_MONTH_NUMBERS.get(month, month):0>2}-{day:0>2}"
    zone = parts["sign"] and f"{parts['sign']}{parts['hours']:0>2}:{parts['minutes'] or '00'}"
    try:
        moment = datetime.fromisoformat(f"{date}T{hour:02}:{parts['minute'] or '00'}{parts['seconds']}{zone}")
        if parts["place"] and not (moment.tzinfo or parts["utc"]):
            moment = moment.replace(tzinfo=ZoneInfo(parts["place"]))
            # When the clocks change, an hour comes twice or not at all.
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                return None
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, ZoneInfoNotFoundError, OSError):
        return None
