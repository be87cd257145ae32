"""Amazon Mechanical Turk's batch results. Rows stop after their last answer, and times are Pacific."""

from audit.formats.exports.export import Export, Times, stamps
from audit.formats.grid import Layout
from audit.formats.notes import Row

_TIMES = ("CreationTime", "Expiration", "AcceptTime", "SubmitTime", "AutoApprovalTime", "ApprovalTime", "RejectionTime")
_ZONES = {"PST": "-0800", "PDT": "-0700", "GMT": "+0000", "UTC": "+0000"}
_read = stamps("%a %b %d %H:%M:%S %z %Y")


class MTurk(Export):
    title, missing = "MTurk", ("{}",)

    def starts(self, header: Row, below: list[Row]) -> bool:
        return "HITId" in header and ("WorkerId" in header or "AssignmentId" in header)

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        optional = (name.startswith("Answer.") or name in ("Approve", "Reject") for name in header)
        shortest = next((index for index, may_lack in enumerate(optional) if may_lack), None)
        return Layout(at, tuple(header), shortest=shortest)

    def times(self, header: Row, below: list[Row]) -> Times:
        return dict.fromkeys(_TIMES, _with_offset)


def _with_offset(cell: str) -> str:
    text = " ".join(_ZONES.get(word, word) for word in cell.split())
    return cell if (moment := _read(text)) == text else moment
