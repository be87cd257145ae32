"""SurveyMonkey. A question's title stands over its first column, and a second row names each column's part in it."""

from itertools import zip_longest

from audit.formats.exports.export import Export, Times, Top, stamps
from audit.formats.grid import Layout

_IDS = ("respondent_id", "respondentid")
_WHOLE_ANSWER = ("", "Response", "Open-Ended Response")
_DATES = ("start_date", "end_date", "startdate", "enddate", "date_created", "date_modified")


class SurveyMonkey(Export):
    title = "SurveyMonkey"

    def starts(self, top: Top) -> bool:
        if top.under(_IDS) != [""]:
            return False
        # In a table of one's own, the first respondent may just lack an id.
        spans = any(top.under([""]))
        no_collector = top.under(("collector_id", "collectorid")) == [""]
        return spans or no_collector or any(part.strip() in _WHOLE_ANSWER[1:] for part in top.below[0])

    def layout(self, top: Top) -> Layout:
        if not top.below or any(top.under(_IDS)):
            return top.layout()
        names, aliases, question = [], [], ""
        for index, (title, part) in enumerate(zip_longest(top.header, top.below[0], fillvalue="")):
            question, part = title.strip() or question, part.strip()
            if part in _WHOLE_ANSWER:
                names.append(question if title.strip() or part else "")
            else:
                names.append(f"{question} - {part}")
                aliases.append((part, index))
        return top.layout(1, names=tuple(names), aliases=tuple(aliases))

    def times(self, top: Top) -> Times:
        return dict.fromkeys(_DATES, stamps("%m/%d/%Y %I:%M:%S %p"))
