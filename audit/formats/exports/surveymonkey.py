"""SurveyMonkey. A question's title stands over its first column, and a second row names each column's part in it."""

from itertools import zip_longest

from audit.formats.exports.export import Export, Times, stamps
from audit.formats.grid import Layout
from audit.formats.notes import Row, is_blank

_IDS = ("Respondent ID", "RespondentID", "respondent_id")
_WHOLE_ANSWER = ("", "Response", "Open-Ended Response")
_DATES = ("Start Date", "End Date", "StartDate", "EndDate", "date_created", "date_modified")


class SurveyMonkey(Export):
    title = "SurveyMonkey"

    def starts(self, header: Row, below: list[Row]) -> bool:
        if header[0] not in _IDS or not below or not is_blank(below[0][:1]):
            return False
        # In a table of one's own, the first respondent may just lack an id.
        spans = any(part.strip() and not title.strip() for title, part in zip_longest(header, below[0], fillvalue=""))
        collector = header[1:2] in (["Collector ID"], ["CollectorID"], ["collector_id"])
        return spans or collector or any(part in _WHOLE_ANSWER[1:] for part in below[0])

    def layout(self, at: int, header: Row, below: list[Row]) -> Layout:
        if not below or (header[0] in _IDS and not is_blank(below[0][:1])):
            return Layout(at, tuple(header))
        names, aliases, question = [], [], ""
        for index, (title, part) in enumerate(zip_longest(header, below[0], fillvalue="")):
            question, part = title.strip() or question, part.strip()
            if part in _WHOLE_ANSWER:
                names.append(question if title.strip() or part else "")
            else:
                names.append(f"{question} - {part}")
                aliases.append((part, index))
        return Layout(at, tuple(names), 2, tuple(aliases))

    def times(self, header: Row, below: list[Row]) -> Times:
        return dict.fromkeys(_DATES, stamps("%m/%d/%Y %I:%M:%S %p"))
