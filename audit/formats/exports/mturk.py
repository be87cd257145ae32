"""Amazon Mechanical Turk's batch results. Rows stop after their last answer, and times are Pacific."""

from audit.formats.exports.export import Export, Times, Top, stamps
from audit.formats.grid import Layout

_TIMES = ("creationtime", "expiration", "accepttime", "submittime", "autoapprovaltime", "approvaltime", "rejectiontime")
_ZONES = {"PST": "-0800", "PDT": "-0700", "GMT": "+0000", "UTC": "+0000"}
_read = stamps("%a %b %d %H:%M:%S %z %Y")


class MTurk(Export):
    title, missing = "MTurk", ("{}",)

    def starts(self, top: Top) -> bool:
        return "hitid" in top.names and ("workerid" in top.names or "assignmentid" in top.names)

    def layout(self, top: Top) -> Layout:
        optional = (name.startswith("answer.") or name in ("approve", "reject") for name in top.names)
        shortest = next((index for index, may_lack in enumerate(optional) if may_lack), None)
        return top.layout(shortest=shortest)

    def times(self, top: Top) -> Times:
        return dict.fromkeys(_TIMES, _with_offset)


def _with_offset(cell: str) -> str:
    text = " ".join(_ZONES.get(word, word) for word in cell.split())
    return cell if (moment := _read(text)) == text else moment
