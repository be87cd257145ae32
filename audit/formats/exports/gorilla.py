"""Gorilla. Its files end in a row that says so."""

from datetime import UTC, datetime, timedelta

from audit.formats.exports.export import Export, Times, Top, stamps
from audit.formats.grid import Layout

_DATES = ("utc_date", "utc_date_and_time", "local_date", "local_date_and_time")


class Gorilla(Export):
    title = "Gorilla"

    def starts(self, top: Top) -> bool:
        return "event_index" in top.names or "participant_private_id" in top.names

    def layout(self, top: Top) -> Layout:
        return top.layout(footer="end of file")

    def times(self, top: Top) -> Times:
        dates = dict.fromkeys(_DATES, stamps("%d/%m/%Y %H:%M:%S"))
        return dates | dict.fromkeys(("utc_timestamp", "local_timestamp"), _from_milliseconds)


def _from_milliseconds(cell: str) -> str:
    # A spreadsheet rounds these to 1.77E+12, which is no time.
    if len(digits := cell.strip().partition(".")[0]) != 13 or not digits.isdecimal():
        return cell
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(digits))).isoformat()
