"""Gorilla. Its files end in a row that says so."""

from datetime import UTC, datetime, timedelta

from audit.formats.exports.export import Export, Times, stamps
from audit.formats.grid import Layout
from audit.formats.notes import Row

_DATES = ("UTC Date", "UTC Date and Time", "Local Date", "Local Date and Time")


class Gorilla(Export):
    title = "Gorilla"

    def starts(self, header: Row, below: list[Row]) -> bool:
        return header[0] == "Event Index" or "Participant Private ID" in header

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        return Layout(at, tuple(header), footer="END OF FILE")

    def times(self, header: Row, below: list[Row]) -> Times:
        dates = dict.fromkeys(_DATES, stamps("%d/%m/%Y %H:%M:%S"))
        return dates | dict.fromkeys(("UTC Timestamp", "Local Timestamp"), _from_milliseconds)


def _from_milliseconds(cell: str) -> str:
    # A spreadsheet rounds these to 1.77E+12, which is no time.
    if len(digits := cell.strip().partition(".")[0]) != 13 or not digits.isdecimal():
        return cell
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(digits))).isoformat()
